"""One learning VXLAN device for each wire that may cross nodes."""

import contextlib
import errno
import re
import socket
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address

from pyroute2 import AsyncIPRoute, NetlinkError
from pyroute2.netlink import NLM_F_DUMP, NLM_F_REQUEST
from pyroute2.netlink.rtnl import RTM_GETNEIGH
from pyroute2.netlink.rtnl.ifinfmsg import ifinfmsg

from gridwire.node.links import Link

SOURCE_PORTS = range(512, 1024)
"""Network plugins that masquerade without netfilter, out of our rules' sight, pick higher ones for pods."""
_NAME = re.compile(r"gx[a-z2-7]{13}")
_FLOOD = "00:00:00:00:00:00"
_MTU = 65000
"""The attachments set a wire's MTU. A frame that the nodes' network cannot carry is then fragmented, not lost."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    address: IPv4Address | IPv6Address
    port: int

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET if self.address.version == 4 else socket.AF_INET6

    @property
    def overhead(self) -> int:
        return 50 if self.address.version == 4 else 70


@dataclass(frozen=True, slots=True)
class Device:
    identifier: int
    bridge: int
    remotes: frozenset[str]
    """The other nodes that hold a member of the wire."""


def device_name(bridge: str) -> str:
    return f"gx{bridge[2:]}"


def is_tunnel(link: Link) -> bool:
    return link.kind == "vxlan" and bool(_NAME.fullmatch(link.name))


@contextlib.contextmanager
def unless_gone() -> Iterator[None]:
    """The kernel's notice of what has gone brings another pass."""
    try:
        yield
    except NetlinkError as error:
        if error.code not in (errno.ENODEV, errno.ENOENT):
            raise


class Tunnels:
    def __init__(self, netlink: AsyncIPRoute, endpoint: Endpoint) -> None:
        self._netlink = netlink
        self._endpoint = endpoint
        self._remotes: dict[int, frozenset[str]] = {}

    async def converge(self, links: Iterable[Link], wanted: Mapping[str, Device]) -> list[str]:
        """Takes each device one step on, and returns what failed. One that is right is left alone."""
        present = {link.name: link for link in links if is_tunnel(link)}
        indices = {link.index for link in present.values()}
        self._remotes = {index: remotes for index, remotes in self._remotes.items() if index in indices}
        failures = []
        for name in (*wanted, *(present.keys() - wanted.keys())):
            try:
                with unless_gone():
                    await self._step(name, present.get(name), wanted.get(name))
            except NetlinkError as error:
                failures.append(f"{name} on UDP port {self._endpoint.port}: {error}")
        return failures

    async def _step(self, name: str, link: Link | None, device: Device | None) -> None:
        address, port = self._endpoint.address, self._endpoint.port
        if link and not (device and link.tunnel == (device.identifier, str(address), port)):
            await self._netlink.link("del", index=link.index)
        elif device and not link:
            await self._netlink.link(
                "add",
                ifname=name,
                kind="vxlan",
                master=device.bridge,
                mtu=_MTU,
                state="up",
                vxlan_id=device.identifier,
                vxlan_port=port,
                vxlan_port_range={"low": SOURCE_PORTS.start, "high": SOURCE_PORTS.stop},
                vxlan_learning=1,
                **{"vxlan_local" if address.version == 4 else "vxlan_local6": str(address)},
            )
        elif device and link:
            if not link.is_up or link.master != device.bridge:
                await self._netlink.link("set", index=link.index, master=device.bridge, state="up")
            if self._remotes.get(link.index) != device.remotes:
                await self._flood(link.index, device.remotes)
                self._remotes[link.index] = device.remotes

    async def _flood(self, index: int, remotes: frozenset[str]) -> None:
        """Also forgets what was learnt from a node that has left, so that a guest which moved is found again."""
        # The kernel lists one device's entries only when it is asked with a link's header.
        request = ifinfmsg()
        request["family"], request["index"] = socket.AF_BRIDGE, index
        answers = await self._netlink.nlm_request(request, RTM_GETNEIGH, NLM_F_REQUEST | NLM_F_DUMP)
        entries = {(each.get("lladdr"), each.get("dst")) async for each in answers if each.get("dst")}
        for remote in remotes - {remote for mac, remote in entries if mac == _FLOOD}:
            await self._netlink.fdb("append", ifindex=index, lladdr=_FLOOD, dst=remote)
        for mac, remote in entries:
            if remote not in remotes:
                with unless_gone():
                    await self._netlink.fdb("del", ifindex=index, lladdr=mac, dst=remote)
