"""Removes the bridges of wires that no pod uses. The bridge CNI plugin makes them and never does.

The kernel cannot delete a bridge only if it is empty, but it can delete one only if it is down, and a
CNI ADD sets the bridge up before it adds its port. So an empty bridge is first set down, and deleted a
sweep later unless an ADD has claimed it meanwhile.
"""

import errno
import fcntl
import logging
import re
import socket
from dataclasses import dataclass

from pyroute2 import IPRoute, NetlinkError

WIRE_NAME = re.compile(r"gw[a-z2-7]{13}")
_IFF_UP = 1
_SIOCBRDELBR = 0x89A1

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Bridge:
    index: int
    name: str
    is_up: bool
    has_ports: bool


def wire_bridges(netlink: IPRoute) -> set[Bridge]:
    """A wire's bridge has no IPv4 address, so one that has belongs to someone else."""
    links = list(netlink.get_links())
    masters = {link.get("master") for link in links}
    addressed = {address["index"] for address in netlink.get_addr(family=socket.AF_INET)}
    return {
        Bridge(link["index"], link.get("ifname"), bool(link["flags"] & _IFF_UP), link["index"] in masters)
        for link in links
        if WIRE_NAME.fullmatch(link.get("ifname"))
        and link.get(("linkinfo", "kind")) == "bridge"
        and link["index"] not in addressed
    }


def sweep(netlink: IPRoute, now: set[Bridge], before: set[Bridge]) -> None:
    """Takes an empty bridge one step further if it is as the previous sweep found it."""
    for bridge in now:
        try:
            if bridge.has_ports:
                # An ADD that was under way when the bridge was set down has finished since.
                if not bridge.is_up:
                    netlink.link("set", index=bridge.index, state="up")
            elif bridge in before and _is_still_empty(netlink, bridge):
                if bridge.is_up:
                    netlink.link("set", index=bridge.index, state="down")
                else:
                    _delete_if_down(bridge.name)
        except NetlinkError as error:
            # The DaemonSet of another release may have been first.
            if error.code != errno.ENODEV:
                raise


def _is_still_empty(netlink: IPRoute, bridge: Bridge) -> bool:
    """Without a filter of its own, pyroute2 leaves the search to the kernel and need not read every link."""
    return not list(netlink.link("dump", master=bridge.index, dump_filter=None))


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
