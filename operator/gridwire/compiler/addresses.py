"""Hands out subnets and addresses. What the ledger holds is kept, so no edit elsewhere moves them.

The ledger knows wires and instances by their storage paths, so a rename or a move changes no address.
A host is INSTANCE:TERMINAL, or INSTANCE/TERMINAL while its member goes by another name. The slash tells such a
ledger from one of the first release, which went by current names.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Address, IPv4Network
from typing import TypeVar

from gridwire.compiler.context import Context
from gridwire.compiler.topology import End, Group, ToNetwork, Wire
from gridwire.model.ledger import WireAddresses

PREFIX = 22
T = TypeVar("T")


def assign_addresses(placed: Mapping[End, Wire], context: Context) -> dict[str, WireAddresses]:
    """Fills in the wires, and returns the ledger's entries: those that it had, and those in use."""
    wires: dict[str, Wire] = {}
    for wire in dict.fromkeys(placed.values()):
        if (other := wires.setdefault(_wire_key(wire), wire)) is not wire:
            message = f'wires "{other.name}" and "{wire.name}" have the same former name'
            context.faults.add(wire.ends[0].group.place, message)
    known: Mapping[str, WireAddresses] = context.allocations.wires
    if not context.past.has_storage_paths and _goes_by_current_names(known, wires):
        known = _by_storage_path(known, wires, context.groups)
    _assign_subnets(
        {key: wire for key, wire in wires.items() if wire.kind in ("input", "peer")}, known, context
    )
    entries = dict(known)
    for key, wire in wires.items():
        fixed = _settle_lan(wire, context) if wire.kind == "lan" else {}
        if wire.subnet:
            before = known.get(key)
            hosts = before.hosts if before and before.subnet == str(wire.subnet) else {}
            entries[key] = _assign_hosts(wire, wire.subnet, hosts, fixed, context)
    return entries


def entries_in_use(wires: Iterable[Wire]) -> dict[str, set[str]]:
    """The keys of the ledger's entries that these wires need, each with the keys of its hosts."""
    return {
        _wire_key(wire): {key for key, nic in _nics(wire).items() if nic in wire.addresses}
        for wire in wires
        if wire.subnet
    }


def _wire_key(wire: Wire) -> str:
    if wire.network:
        return wire.network.former_name or wire.name
    end = next(end for end in wire.ends if str(end) == wire.name)
    return f"{end.group.storage_path}.{end.name}"


def _host_key(end: End, instance: str) -> str:
    return f"{end.group.first_known_as(instance)}{'/' if _is_renamed(end) else ':'}{end.name}"


def _is_renamed(end: End) -> bool:
    return end.group.path != end.group.storage_path


def _nics(wire: Wire) -> dict[str, tuple[str, str]]:
    """Instance and terminal, by the key in the ledger."""
    return {_host_key(end, each): (each, end.name) for end in wire.ends for each in end.group.instances}


def _goes_by_current_names(known: Mapping[str, WireAddresses], wires: Mapping[str, Wire]) -> bool:
    """Whether the ledger has seen no rename, yet has every NIC that a rename touches under its present name."""
    touched = [
        (wire.name, f"{instance}:{end.name}", _is_renamed(end))
        for key, wire in wires.items()
        for end in wire.ends
        if (key != wire.name or _is_renamed(end)) and _gets_address(wire)
        for instance in end.group.instances
    ]
    return (
        any(is_renamed for _, _, is_renamed in touched)
        and all(name in known and host in known[name].hosts for name, host, _ in touched)
        and not any("/" in host for entry in known.values() for host in entry.hosts)
    )


def _gets_address(wire: Wire) -> bool:
    if wire.network:
        return bool(wire.network.subnet and not wire.network.attachment)
    return wire.kind != "stub"


def _by_storage_path(
    known: Mapping[str, WireAddresses], wires: Mapping[str, Wire], groups: Iterable[Group]
) -> Mapping[str, WireAddresses]:
    storage_paths = {group.path: group.storage_path for group in groups}
    entries = {}
    for name, entry in known.items():
        moves = {
            key: f"{storage_paths[path]}.{rest}"
            for key in entry.hosts
            for path, _, rest in [key.rpartition(".")]
            if path in storage_paths
        }
        entries[name] = WireAddresses(subnet=entry.subnet, hosts=_moved(entry.hosts, moves))
    return _moved(entries, {wire.name: key for key, wire in wires.items()})


def _moved(values: Mapping[str, T], moves: Mapping[str, str]) -> dict[str, T]:
    staying = {key: value for key, value in values.items() if key not in moves}
    return staying | {moves[key]: value for key, value in values.items() if key in moves}


def _assign_subnets(wires: Mapping[str, Wire], known: Mapping[str, WireAddresses], context: Context) -> None:
    """Wires are separate networks, so once the range runs out, two that share no guest share a subnet."""
    taken_by: dict[Group, set[str]] = defaultdict(set)
    uses = Counter(entry.subnet for entry in known.values())
    pool = _pool(context.settings.wire_range, len(wires) + len(known))
    for key, wire in sorted(wires.items(), key=lambda item: item[0] not in known):
        groups = {end.group for end in wire.ends}
        taken = set().union(*(taken_by[group] for group in groups))
        subnet = known[key].subnet if key in known else None
        if subnet is None or subnet in taken or not subnet.endswith(f"/{PREFIX}"):
            subnet = min((each for each in pool if each not in taken), key=uses.__getitem__, default=None)
            if subnet is None:
                context.faults.add(wire.ends[0].group.place, f'no subnet is left for wire "{wire.name}"')
                continue
            uses[subnet] += 1
        wire.subnet = IPv4Network(subnet)
        for group in groups:
            taken_by[group].add(subnet)


def _pool(wire_range: IPv4Network, wanted: int) -> list[str]:
    return [str(each) for each in itertools.islice(wire_range.subnets(new_prefix=PREFIX), min(wanted, 256))]


def _settle_lan(wire: Wire, context: Context) -> dict[str, int]:
    """Sets the subnet of a named network, and returns the addresses that connections name."""
    assert wire.network
    network, faults = wire.network, context.faults
    subnet = wire.subnet = IPv4Network(network.subnet) if network.subnet else None
    fixed: dict[str, int] = {}
    holders: dict[int, str] = {}
    for end in wire.ends:
        link = context.links[end]
        assert isinstance(link, ToNetwork)
        if subnet is None:
            if link.address or network.router or network.dhcp:
                faults.add(link.place, f'address, router and dhcp need a subnet on network "{wire.name}"')
            continue
        if subnet.overlaps(context.settings.wire_range):
            faults.add(
                link.place,
                f'network "{wire.name}" overlaps {context.settings.wire_range}, the range of wires',
            )
        if network.router and IPv4Address(network.router) not in subnet:
            faults.add(link.place, f'the router of network "{wire.name}" is outside its subnet')
        if network.dhcp and (network.attachment or context.settings.wires == "ovn"):
            faults.add(
                link.place, f'dhcp on network "{wire.name}" needs vxlan or bridge wires, and no attachment'
            )
        for index, instance in enumerate(end.group.instances if link.address else ()):
            offset = int(IPv4Address(link.address)) + index - int(subnet.network_address)
            if not 0 < offset < subnet.num_addresses - 1:
                faults.add(link.place / "address", f"{instance} would get an address outside {subnet}")
            elif (holder := holders.setdefault(offset, instance)) != instance:
                faults.add(link.place / "address", f"{holder} has {subnet[offset]} too")
            else:
                fixed[_host_key(end, instance)] = offset
    return fixed


def _assign_hosts(
    wire: Wire, subnet: IPv4Network, before: Mapping[str, int], fixed: Mapping[str, int], context: Context
) -> WireAddresses:
    base, network = int(subnet.network_address), wire.network
    reserved = {
        *fixed.values(),
        *([int(IPv4Address(network.router)) - base] if network and network.router else []),
    }
    wanted = _nics(wire)
    spelling = {key.replace("/", ":"): key for key in wanted}
    before = {spelling.get(key.replace("/", ":"), key): offset for key, offset in before.items()}
    if network and network.attachment:
        # Someone else hands out the addresses of a site's network.
        wanted = {key: nic for key, nic in wanted.items() if key in fixed}
    hosts = {key: offset for key, offset in before.items() if offset not in reserved} | dict(fixed)
    if len(hosts.keys() | wanted) + 1 > subnet.num_addresses - 2:
        hosts = {key: offset for key, offset in hosts.items() if key in wanted}
    taken = reserved | set(hosts.values())
    free = (offset for offset in range(1, subnet.num_addresses - 1) if offset not in taken)
    for key, nic in wanted.items():
        offset = hosts.get(key) or next(free, None)
        if offset is None:
            context.faults.add(wire.ends[0].group.place, f'{subnet} of "{wire.name}" has too few addresses')
            break
        hosts[key] = offset
        wire.addresses[nic] = str(IPv4Address(base + offset))
    return WireAddresses(subnet=str(subnet), hosts=hosts)
