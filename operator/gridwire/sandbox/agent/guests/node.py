"""One node's network namespace, and the routed veth of each pod on it."""

import contextlib
import dataclasses
import ipaddress
import itertools
from collections.abc import AsyncIterator

from gridwire.sandbox.agent import relay
from gridwire.sandbox.agent.guests.netns import Netns
from gridwire.sandbox.agent.guests.rulesets import Endpoint
from gridwire.sandbox.layout import NODE_ADDRESS, node_address

POD_NETWORK = ipaddress.IPv4Network("10.244.0.0/16")


def pod_subnet(number: int) -> ipaddress.IPv4Network:
    return ipaddress.IPv4Network((POD_NETWORK[number * 256], 24))


@dataclasses.dataclass(eq=False, kw_only=True)
class Pod(Endpoint):
    node: Netns
    link: str
    """The node's end of its veth."""
    netns: Netns = dataclasses.field(default_factory=Netns)

    async def dial(self, host: str, port: int) -> relay.Streams:
        return await relay.connect(self.netns.tcp(), host, port)


class Node:
    def __init__(self, number: int, netns: Netns) -> None:
        self.number = number
        self.netns = netns
        self.address = node_address(number)
        self.subnet = pod_subnet(number)
        self.pods: list[Pod] = []
        self.online = True
        self._numbers = itertools.cycle(range(3, self.subnet.num_addresses - 1))
        self._loaded = ""

    async def start(self, *links: str) -> None:
        for setting, value in (("ip_forward", 1), ("conf/all/rp_filter", 1), ("icmp_ratemask", 0)):
            self.netns.set(f"ipv4/{setting}", value)
        await self.netns.ip("link set lo up", f"address add {NODE_ADDRESS}/32 dev lo", *links)

    async def load(self, ruleset: str) -> None:
        if ruleset != self._loaded:
            await self.netns.nft(ruleset)
            self._loaded = ruleset

    @contextlib.asynccontextmanager
    async def pod(self, namespace: str, labels: dict[str, str], address: str = "") -> AsyncIterator[Pod]:
        """With an address it is no pod, but a host at that address."""
        taken = {pod.ip for pod in self.pods}
        number = next(number for number in self._numbers if str(self.subnet[number]) not in taken)
        pod = Pod(
            namespace, labels, address or str(self.subnet[number]), node=self.netns, link=f"pod{number}"
        )
        try:
            self.pods += [] if address else [pod]
            pod.netns.set("ipv6/conf/default/disable_ipv6", 1)
            pod.netns.set("bridge/bridge-nf-call-iptables", 0)
            await self.netns.ip(
                f"link add name {pod.link} up type veth peer name eth0 netns {pod.netns.path}",
                f"route replace {pod.ip}/32 dev {pod.link} src {NODE_ADDRESS}",
            )
            await pod.netns.ip(
                "link set lo up",
                "link set eth0 up",
                f"address add {pod.ip}/32 dev eth0",
                f"route add default via {NODE_ADDRESS} dev eth0 onlink",
            )
            yield pod
        finally:
            self.pods = [other for other in self.pods if other is not pod]
            pod.netns.close()
