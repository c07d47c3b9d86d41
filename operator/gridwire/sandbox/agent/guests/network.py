"""The pod network: a routed veth for each pod, with Services, NetworkPolicies and DNS."""

import asyncio
import contextlib
import dataclasses
import functools
import ipaddress
import itertools
from collections.abc import AsyncIterator

from gridwire import paths
from gridwire.kube.client import NAMESPACE
from gridwire.model.kinds import NETWORK_POLICY, SERVICE
from gridwire.sandbox.agent import objects, relay
from gridwire.sandbox.agent.guests import datagrams, rulesets
from gridwire.sandbox.agent.guests.netns import Netns
from gridwire.sandbox.agent.guests.rulesets import Endpoint
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.controlplane import SERVICE_NETWORK
from gridwire.sandbox.layout import NODE_ADDRESS, OUTSIDE_ADDRESS, OUTSIDE_NAME

POD_NETWORK = ipaddress.IPv4Network("10.244.0.0/16")
OTHER_NODE_ADDRESS = "10.244.0.2"


@dataclasses.dataclass(eq=False)
class Pod(Endpoint):
    netns: Netns = dataclasses.field(default_factory=Netns)
    link: str = ""
    """The node's end of its veth."""

    async def dial(self, host: str, port: int) -> relay.Streams:
        return await relay.connect(self.netns.tcp(), host, port)


class PodNetwork:
    def __init__(self, store: Store) -> None:
        self.node = Netns(new=False)
        self._store = store
        self._pods: list[Pod] = []
        self._numbers = itertools.cycle(range(10, POD_NETWORK.num_addresses - 1))
        self._loading = asyncio.Lock()
        self._loaded = ""
        self._dns: Pod | None = None

    async def start(self, cleanup: contextlib.AsyncExitStack) -> None:
        for setting, value in (("ip_forward", 1), ("conf/all/rp_filter", 1), ("icmp_ratemask", 0)):
            self.node.set(f"ipv4/{setting}", value)
        await self.node.ip("link set lo up", f"address add {NODE_ADDRESS}/32 dev lo")
        await self.node.nft((paths.CHARTS / "gridwire/files/node.nft").read_text())
        self._dns = await cleanup.enter_async_context(self.pod("kube-system", {"k8s-app": "kube-dns"}))
        server = self._dns.netns.udp()
        server.bind((self._dns.ip, 53))
        cleanup.enter_context(
            datagrams.serving(server, functools.partial(datagrams.dns_answer, self._resolve))
        )
        self._store.queue.add((self._reconcile, "", ""))

    @contextlib.asynccontextmanager
    async def pod(
        self, namespace: str | None, labels: dict[str, str], address: str = OUTSIDE_ADDRESS
    ) -> AsyncIterator[Pod]:
        """With no namespace it is no pod, but a host at that address."""
        taken = {pod.ip for pod in self._pods}
        number = next(number for number in self._numbers if str(POD_NETWORK[number]) not in taken)
        pod = Pod(
            namespace or "",
            labels,
            str(POD_NETWORK[number]) if namespace else address,
            link=f"pod{number}",
        )
        try:
            self._pods += [pod] if namespace else []
            pod.netns.set("ipv6/conf/default/disable_ipv6", 1)
            pod.netns.set("bridge/bridge-nf-call-iptables", 0)
            await self.node.ip(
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
            self._pods = [other for other in self._pods if other is not pod]
            pod.netns.close()
            self.changed()

    def changed(self) -> None:
        self._store.queue.changed(self)

    async def enforce(self) -> None:
        """Returns once the rules cover every pod that there is now."""
        async with self._loading:
            if (ruleset := self._ruleset()) != self._loaded:
                await self.node.nft(ruleset)
                self._loaded = ruleset

    async def _reconcile(self, _namespace: str, _name: str) -> None:
        self._store.queue.depend(self)
        await self.enforce()

    def _ruleset(self) -> str:
        policies = self._store.all(NETWORK_POLICY)
        namespaces = {each["metadata"]["name"]: objects.labels(each) for each in self._store.all(NAMESPACE)}
        peers = rulesets.Peers(self._pods, namespaces)
        ingress, egress = (
            [
                rule
                for pod in self._pods
                for rule in rulesets.policy_rules(pod, f'{side} "{pod.link}"', direction, policies, peers)
            ]
            for side, direction in (("oifname", "Ingress"), ("iifname", "Egress"))
        )
        services = [
            rule for each in self._store.all(SERVICE) for rule in rulesets.service_rules(each, self._pods)
        ]
        if self._dns:
            services.append(f"ip daddr {datagrams.DNS_ADDRESS} dnat to {self._dns.ip}")
        hairpins = [f"ip saddr {pod.ip} ip daddr {pod.ip} masquerade" for pod in self._pods]
        unserved = f"ip daddr {SERVICE_NETWORK} meta l4proto tcp reject with tcp reset"
        chains = rulesets.filters(ingress, egress)
        chains["to_node"] = ("filter hook input priority 0", chains["egress_policy"][1])
        chains["from_pods"] = ("nat hook prerouting priority -100", services)
        chains["from_node"] = ("nat hook output priority -100", services)
        chains["hairpin"] = ("nat hook postrouting priority 100", hairpins)
        chains["unserved"] = ("filter hook forward priority -1", [unserved])
        return rulesets.table("sandbox", chains)

    def _resolve(self, name: str) -> list[str]:
        if name == OUTSIDE_NAME:
            return [OUTSIDE_ADDRESS]
        match name.removesuffix(f".{datagrams.DOMAIN}").split("."):
            case [service_name, namespace, "svc"] if name.endswith(datagrams.DOMAIN):
                service = self._store.get(SERVICE, namespace, service_name)
                address = objects.dig(service, "spec.clusterIP")
                if service and address == "None":
                    return [backend.ip for backend in rulesets.backends(service, self._pods)]
                return [address] if address else []
        return []
