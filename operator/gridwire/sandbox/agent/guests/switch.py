"""The network between nodes: a bridge on the control plane's host, which is also their router."""

import asyncio
import functools
from pathlib import Path

from gridwire.sandbox.agent import relay
from gridwire.sandbox.agent.guests.netns import Netns
from gridwire.sandbox.agent.guests.node import Node, pod_subnet
from gridwire.sandbox.controlplane import SERVICE_NETWORK
from gridwire.sandbox.layout import KILLED, NODE_NETWORK, Layout, node_address

_BRIDGE = "switch"


def publish(netns: Netns, link: Path) -> None:
    """So that other processes can enter it."""
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(netns.path)


class Switch:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._numbers = range(1, layout.options.nodes + 1)
        self._relays: dict[str, asyncio.Server] = {}
        self._killed: set[str] = set()
        self.control = Node(0, Netns(new=False))
        self.nodes: dict[str, Node] = {}

    async def start(self) -> None:
        # A switch neither tracks nor translates what it forwards.
        self.control.netns.set("bridge/bridge-nf-call-iptables", 0)
        await self.control.start(
            # Without an address of its own, a bridge takes that of a port, which may leave.
            f"link add name {_BRIDGE} address 02:00:00:00:00:01 up type bridge mcast_snooping 0",
            f"address add {self.control.address}/{NODE_NETWORK.prefixlen} dev {_BRIDGE}",
            # Services need some route to be translated or refused on. All else is unreachable at once.
            f"route add {SERVICE_NETWORK} dev {_BRIDGE}",
            *self._routes(0),
        )
        await asyncio.gather(*map(self._power_on, self._numbers))

    async def set_outage(self, name: str, outage: str) -> None:
        node = self.nodes[name]
        node.online = False
        if name in self._killed:
            # Nothing in a node's kernel outlasts the loss of power.
            self._relays.pop(name).close()
            await self.control.netns.ip(f"link delete {name}")
            node.netns.close()
            node = await self._power_on(node.number)
            self._killed.remove(name)
        if outage == KILLED:
            self._killed.add(name)
        await self.control.netns.ip(f"link set {name} {'nomaster' if outage else f'master {_BRIDGE}'}")
        node.online = not outage

    async def _power_on(self, number: int) -> Node:
        name, node, port = f"node-{number}", Node(number, Netns()), self._layout.ports.apiserver
        peer = f"peer name eth0 address 02:00:00:00:01:{number:02x} netns {node.netns.path}"
        await self.control.netns.ip(f"link add name {name} master {_BRIDGE} up type veth {peer}")
        await node.start(
            "link set eth0 up",
            f"address add {node.address}/{NODE_NETWORK.prefixlen} dev eth0",
            f"route add default via {self.control.address}",
            *self._routes(number),
        )
        dial = functools.partial(_dial, node.netns, self.control.address, port)
        self._relays[name] = await relay.serve(relay.listen(node.netns.tcp(), port), dial)
        publish(node.netns, self._layout.netns(name))
        self.nodes[name] = node
        return node

    def _routes(self, own: int) -> list[str]:
        return [
            f"route add {pod_subnet(each)} via {node_address(each)}" for each in self._numbers if each != own
        ]


async def _dial(netns: Netns, host: str, port: int) -> relay.Streams:
    return await relay.connect(netns.tcp(), host, port)
