"""The bridges of wires. The bridge CNI plugin makes them, and never removes one that no pod uses.

The kernel cannot delete a bridge only if it is empty, but it can delete one only if it is down, and a
CNI ADD sets the bridge up before it adds its port. So an empty bridge is first set down, and deleted a
sweep later unless an ADD has claimed it meanwhile.
"""

import errno
import fcntl
import logging
import socket
from collections.abc import Mapping
from dataclasses import dataclass

from pyroute2 import AsyncIPRoute

from gridwire.node.links import Link
from gridwire.node.tunnels import unless_gone

_SIOCBRDELBR = 0x89A1
_LLDP = 1 << 0x0E

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Bridge:
    index: int
    name: str
    is_up: bool
    has_ports: bool


async def forward_lldp(netlink: AsyncIPRoute, links: Mapping[int, Link]) -> None:
    """A bridge that keeps a frame for LLDP's group learns its source and hands it to the node, past every rule."""
    for link in links.values():
        if not link.group_mask & _LLDP and link.is_wire:
            with unless_gone():
                await netlink.link(
                    "set", index=link.index, kind="bridge", br_group_fwd_mask=link.group_mask | _LLDP
                )


async def wire_bridges(netlink: AsyncIPRoute, links: Mapping[int, Link]) -> set[Bridge]:
    """Those that are empty or down. A wire's bridge has no IPv4 address, so one that has is someone else's."""
    masters = {link.master for link in links.values()}
    found = {
        Bridge(link.index, link.name, link.is_up, link.index in masters)
        for link in links.values()
        if not (link.is_up and link.index in masters) and link.is_wire
    }
    if not found:
        return found
    addressed = {address["index"] async for address in await netlink.addr("dump", family=socket.AF_INET)}
    return {each for each in found if each.index not in addressed}


async def sweep(netlink: AsyncIPRoute, now: set[Bridge], before: set[Bridge]) -> None:
    """Takes an empty bridge one step further if it is as the previous sweep found it."""
    for bridge in now:
        # The DaemonSet of an older release may have been first.
        with unless_gone():
            if bridge.has_ports:
                # An ADD that was under way when the bridge was set down has finished since.
                await netlink.link("set", index=bridge.index, state="up")
            elif bridge in before and await _is_still_empty(netlink, bridge):
                if bridge.is_up:
                    await netlink.link("set", index=bridge.index, state="down")
                else:
                    _delete_if_down(bridge.name)


async def _is_still_empty(netlink: AsyncIPRoute, bridge: Bridge) -> bool:
    """Without a filter of its own, pyroute2 leaves the search to the kernel and need not read every link."""
    return not [each async for each in await netlink.link("dump", master=bridge.index, dump_filter=None)]


def _delete_if_down(name: str) -> None:
    """Netlink would delete the bridge in any state. Only this ioctl refuses one that is up."""
    with socket.socket(socket.AF_UNIX) as handle:
        try:
            fcntl.ioctl(handle, _SIOCBRDELBR, name.encode() + b"\0")
        except OSError as error:
            if error.errno not in (errno.EBUSY, errno.ENXIO):
                raise
        else:
            log.info("removed the empty bridge %s", name)
