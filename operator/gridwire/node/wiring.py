"""Pure. From a node's ports, its pods and the cluster's tunnels, to what the node should have."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from gridwire.compiler.names import Names
from gridwire.model import labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation
from gridwire.model.wires import NICS, NicNote, Nics, TunnelEnd
from gridwire.node.links import Link
from gridwire.node.registry import Tunnel
from gridwire.node.tunnels import Device, device_name, is_tunnel

_CLIENT_PREFIX = "0e:c1:"
_QUOTABLE = re.compile(r"[\w.-]+", re.ASCII)


@dataclass(frozen=True, slots=True)
class Launcher:
    nics: Mapping[tuple[str, str], NicNote]
    """By bridge and MAC."""
    has_tunnels: bool = False
    is_undescribed: bool = False
    """It has wires, and was started by a release that did not say which."""
    created: str = ""

    @classmethod
    def of(cls, pod: Object) -> "Launcher":
        metadata, text = pod["metadata"], annotation(pod, NICS)
        if not text:
            return cls({}, is_undescribed=labels.LAUNCHER_WIRED in metadata["labels"])
        try:
            told = Nics.model_validate_json(text)
        except ValidationError:
            return cls({})
        names = Names(metadata["namespace"], metadata["labels"][labels.LAUNCHER])
        return cls(
            {(names.network(nic.wire), nic.mac): nic for nic in told.nics},
            told.tunnel,
            created=metadata.get("creationTimestamp", ""),
        )


@dataclass(slots=True)
class Wiring:
    elements: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Of the ruleset's sets."""
    ends: dict[str, TunnelEnd] = field(default_factory=dict)
    """What the other nodes should know of this one, by bridge."""
    devices: dict[str, Device] = field(default_factory=dict)
    closed: set[int] = field(default_factory=set)
    """The ports that belong to no NIC of any pod."""


def ports_of(links: Mapping[int, Link]) -> dict[Link, list[Link]]:
    """By bridge, without the tunnels."""
    ports: dict[int, list[Link]] = {index: [] for index, link in links.items() if link.is_wire}
    for link in links.values():
        if link.master in ports and not is_tunnel(link):
            ports[link.master].append(link)
    return {links[index]: each for index, each in ports.items()}


def wire_up(
    node: str,
    links: Mapping[int, Link],
    macs: Mapping[int, str],
    launchers: Iterable[Launcher],
    tunnels: Mapping[str, Tunnel],
    others: Mapping[str, str],
) -> Wiring:
    """`tunnels` goes by bridge, and `others` has the addresses of the other nodes."""
    # An instance's last pod may linger beside its new one, which knows better.
    wiring, launchers = Wiring(), sorted(launchers, key=lambda each: each.created)
    sets = wiring.elements
    nics = {key: (nic, each.has_tunnels) for each in launchers for key, nic in each.nics.items()}
    expects_undescribed = any(each.is_undescribed for each in launchers)
    for bridge, ports in ports_of(links).items():
        servers, is_open, wants_tunnel = set(), False, False
        for port in ports:
            name, mac = f'"{port.name}"', macs.get(port.index, "")
            sets["ports"].add(name)
            if known := nics.get((bridge.name, mac)):
                _bind(sets, name, *known)
                role, wants_tunnel = known[0].role, wants_tunnel or known[1]
            elif expects_undescribed:
                role = "client" if port.is_isolated or mac.startswith(_CLIENT_PREFIX) else "server"
            else:
                sets["closed"].add(name)
                wiring.closed.add(port.index)
                continue
            is_open = True
            if role == "client":
                sets["clients"].add(name)
            elif role == "server" and mac:
                servers.add(mac)
        tunnel = tunnels.get(bridge.name)
        remote = {name: end for name, end in tunnel.ends.items() if name in others} if tunnel else {}
        # While an application moves to or from vxlan, those that are on bridge must reach those that are not.
        if wants_tunnel or (is_open and not all(end.follows for end in remote.values())):
            wiring.ends[bridge.name] = TunnelEnd(servers=sorted(servers), follows=not wants_tunnel)
            if tunnel and node in tunnel.ends:
                name = device_name(bridge.name)
                wiring.devices[name] = Device(
                    tunnel.identifier, bridge.index, frozenset(map(others.__getitem__, remote))
                )
                sets["servers"].update(f'"{name}" . {mac}' for end in remote.values() for mac in end.servers)
    # The rules must know a device before it is made, and until it has gone.
    sets["tunnels"] = {
        f'"{name}"' for name in (*wiring.devices, *(each.name for each in links.values() if is_tunnel(each)))
    }
    sets["ports"] |= sets["tunnels"]
    sets["nodes"] = set(others.values())
    sets["strangers"] = {
        f'"{each.name}"'
        for each in links.values()
        if each.kind == "bridge"
        and each.name.startswith("gw")
        and not each.is_wire
        and _QUOTABLE.fullmatch(each.name)
    }
    return wiring


def _bind(sets: Mapping[str, set[str]], port: str, nic: NicNote, has_tunnel: bool) -> None:
    """Across nodes clients are told from servers by MAC, so there even a NIC that forwards keeps to its own."""
    if nic.forwarding and not (has_tunnel and nic.role != "peer"):
        return
    sets["mac_bound"].add(port)
    sets["macs"].add(f"{port} . {nic.mac}")
    if nic.address and (nic.role == "client" or not nic.forwarding):
        sets["address_bound"].add(port)
        sets["addresses"].add(f"{port} . {nic.address}")
        if nic.forwarding:
            sets["routers"].add(port)
