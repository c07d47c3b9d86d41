"""The node's network interfaces, kept up to date from the kernel's notices. Listing thousands takes seconds."""

import asyncio
import contextlib
import errno
import re
import socket
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pyroute2 import AsyncIPRoute, NetlinkDumpInterrupted, NetlinkError
from pyroute2.netlink import NLM_F_DUMP, NLM_F_REQUEST
from pyroute2.netlink.rtnl import RTM_GETLINK, RTMGRP_LINK
from pyroute2.netlink.rtnl.ifinfmsg import IFF_UP, ifinfmsg

from gridwire.model.wires import BRIDGE_PATTERN

_WIRE_NAME = re.compile(BRIDGE_PATTERN)
_INDEX = struct.Struct("=20xi")
"""Of the link that a notice is about."""
_SO_RCVBUFFORCE = 33
_NOTICE_BYTES = 8 << 20


@dataclass(frozen=True, slots=True)
class Link:
    index: int
    name: str
    kind: str
    is_up: bool = True
    master: int = 0
    is_isolated: bool = False
    peer: tuple[int, int] | None = None
    """The namespace and the index of a veth's other end."""
    tunnel: tuple[int, str, int] | None = None
    """A VXLAN device's network identifier, address and port."""
    group_mask: int = 0
    """The link-local groups that a bridge forwards."""

    @property
    def is_wire(self) -> bool:
        return self.kind == "bridge" and bool(_WIRE_NAME.match(self.name))


def _link(message: Any) -> Link:
    kind, namespace, tunnel = message.get(("linkinfo", "kind")) or "", message.get("link_netnsid"), None
    if kind == "vxlan":
        data = message.get(("linkinfo", "data"))
        tunnel = (
            data.get("vxlan_id"),
            data.get("vxlan_local") or data.get("vxlan_local6"),
            data.get("vxlan_port"),
        )
    is_bridged = message.get(("linkinfo", "slave_kind")) == "bridge"
    return Link(
        message["index"],
        message.get("ifname"),
        kind,
        bool(message["flags"] & IFF_UP),
        message.get("master") or 0,
        is_bridged and bool(message.get(("linkinfo", "slave_data")).get_attr("IFLA_BRPORT_ISOLATED")),
        (namespace, message.get("link")) if kind == "veth" and namespace is not None else None,
        tunnel,
        message.get(("linkinfo", "data")).get_attr("IFLA_BR_GROUP_FWD_MASK") if kind == "bridge" else 0,
    )


class Links:
    def __init__(self, netlink: AsyncIPRoute, on_change: Callable[[], None]) -> None:
        self._netlink = netlink
        self._on_change = on_change
        self.by_index: dict[int, Link] = {}
        self._changed: set[int] = set()
        self._is_listed = False
        self._notices = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW | socket.SOCK_NONBLOCK)
        # It is refused in a user namespace. A small buffer only costs a new listing now and then.
        with contextlib.suppress(PermissionError):
            self._notices.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _NOTICE_BYTES)
        self._notices.bind((0, RTMGRP_LINK))
        asyncio.get_running_loop().add_reader(self._notices, self._read_notices)

    def _read_notices(self) -> None:
        while True:
            try:
                self._changed.add(_INDEX.unpack(self._notices.recv(_INDEX.size))[0])
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno != errno.ENOBUFS:
                    raise
                self._is_listed = False
            self._on_change()

    async def refresh(self) -> set[int]:
        """Returns the indices of those that have changed."""
        self._read_notices()
        if not self._is_listed:
            self._is_listed, self._changed = True, set()
            self.by_index = {each.index: each for each in await self._list(_link)}
            return set(self.by_index)
        changed, self._changed = self._changed, set()
        for index in changed:
            try:
                (message,) = await self._netlink.link("get", index=index)
                self.by_index[index] = _link(message)
            except NetlinkError as error:
                if error.code != errno.ENODEV:
                    raise
                self.by_index.pop(index, None)
        return changed

    async def macs_behind(self, ports: Iterable[Link]) -> dict[int, str]:
        """The MAC of the NIC behind each port, which is empty where the pod does not show one.

        The CNI plugin gives it to the pod's end of the veth. KubeVirt later renames that end from podX to X-nic,
        gives it another MAC, and leaves the NIC's on a placeholder with the old name. No guest can change either.
        """
        macs: dict[int, str] = {}
        pods: dict[int, list[tuple[int, str, str]]] = {}
        for port in ports:
            macs[port.index] = ""
            if not port.peer:
                continue
            namespace, peer = port.peer
            if namespace not in pods:
                pods[namespace] = await self._in_pod(namespace)
            name = next((name for index, name, _ in pods[namespace] if index == peer), "")
            stem = name.removesuffix("-nic")
            holders = (stem, f"pod{stem}") if stem != name else (name,)
            macs[port.index] = next((mac for _, name, mac in pods[namespace] if name in holders), "")
        return macs

    async def _in_pod(self, namespace: int) -> list[tuple[int, str, str]]:
        try:
            return await self._list(
                lambda each: (each["index"], each.get("ifname"), each.get("address")),
                ("IFLA_IF_NETNSID", namespace),
            )
        except NetlinkError as error:
            # The pod has gone.
            if error.code != errno.EINVAL:
                raise
            return []

    async def _list(self, read: Callable[[Any], Any], *attributes: tuple[str, int]) -> list[Any]:
        while True:
            # The kernel spoils a listing when a link comes or goes during it, and the rest would clog the socket.
            with contextlib.suppress(NetlinkDumpInterrupted):
                async with AsyncIPRoute(groups=0) as netlink:
                    request = ifinfmsg()
                    request["attrs"] = list(attributes)
                    answers = await netlink.nlm_request(request, RTM_GETLINK, NLM_F_REQUEST | NLM_F_DUMP)
                    return [read(each) async for each in answers]
