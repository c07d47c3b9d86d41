"""Hands out subnets and addresses. What the ledger holds is kept, so no edit elsewhere moves them."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping
from ipaddress import IPv4Address, IPv4Network

from gridwire.compiler.context import Context
from gridwire.compiler.topology import End, Group, ToNetwork, Wire
from gridwire.model.ledger import WireAddresses

PREFIX = 22
_KEPT_UNUSED = 2000
"""Addresses that nothing uses are remembered up to this many, so that undoing an edit restarts nothing."""


def assign_addresses(placed: Mapping[End, Wire], context: Context) -> dict[str, WireAddresses]:
    """Fills in the wires, and returns the ledger's new entries."""
    wires = list(dict.fromkeys(placed.values()))
    known = context.allocations.wires
    _assign_subnets([wire for wire in wires if wire.kind in ("input", "peer")], known, context)
    entries = {}
    for wire in wires:
        fixed = _settle_lan(wire, context) if wire.kind == "lan" else {}
        if wire.subnet:
            before = known.get(wire.name)
            hosts = before.hosts if before and before.subnet == str(wire.subnet) else {}
            entries[wire.name] = _assign_hosts(wire, wire.subnet, hosts, fixed, context)
    remembered = {**known, **entries}
    in_use = sum(len(wire.addresses) for wire in wires)
    if sum(1 + len(entry.hosts) for entry in remembered.values()) - len(entries) - in_use <= _KEPT_UNUSED:
        return remembered
    return {wire.name: _entry_in_use(wire, entries[wire.name]) for wire in wires if wire.name in entries}


def _entry_in_use(wire: Wire, entry: WireAddresses) -> WireAddresses:
    return WireAddresses(
        subnet=entry.subnet, hosts={key: entry.hosts[key] for key in map(":".join, wire.addresses)}
    )


def _assign_subnets(wires: list[Wire], known: Mapping[str, WireAddresses], context: Context) -> None:
    """Wires are separate networks, so once the range runs out, two that share no guest share a subnet."""
    taken_by: dict[Group, set[str]] = defaultdict(set)
    uses = Counter(entry.subnet for entry in known.values())
    pool = _pool(context.settings.wire_range, len(wires) + len(known))
    for wire in sorted(wires, key=lambda wire: wire.name not in known):
        groups = {end.group for end in wire.ends}
        taken = set().union(*(taken_by[group] for group in groups))
        subnet = known[wire.name].subnet if wire.name in known else None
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
        if network.dhcp and (network.attachment or context.settings.wires != "bridge"):
            faults.add(
                link.place, f'dhcp on network "{wire.name}" needs the bridge backend and no attachment'
            )
        for index, instance in enumerate(end.group.instances if link.address else ()):
            offset = int(IPv4Address(link.address)) + index - int(subnet.network_address)
            if not 0 < offset < subnet.num_addresses - 1:
                faults.add(link.place / "address", f"{instance} would get an address outside {subnet}")
            elif (holder := holders.setdefault(offset, instance)) != instance:
                faults.add(link.place / "address", f"{holder} has {subnet[offset]} too")
            else:
                fixed[f"{instance}:{end.name}"] = offset
    return fixed


def _assign_hosts(
    wire: Wire, subnet: IPv4Network, before: Mapping[str, int], fixed: Mapping[str, int], context: Context
) -> WireAddresses:
    base, network = int(subnet.network_address), wire.network
    reserved = {
        *fixed.values(),
        *([int(IPv4Address(network.router)) - base] if network and network.router else []),
    }
    wanted = [(instance, end.name) for end in wire.ends for instance in end.group.instances]
    if network and network.attachment:
        # Someone else hands out the addresses of a site's network.
        wanted = [each for each in wanted if ":".join(each) in fixed]
    keys = dict.fromkeys(map(":".join, wanted))
    hosts = {key: offset for key, offset in before.items() if offset not in reserved} | dict(fixed)
    if len(hosts.keys() | keys) + 1 > subnet.num_addresses - 2:
        hosts = {key: offset for key, offset in hosts.items() if key in keys}
    taken = reserved | set(hosts.values())
    free = (offset for offset in range(1, subnet.num_addresses - 1) if offset not in taken)
    for (instance, terminal), key in zip(wanted, keys, strict=True):
        offset = hosts.get(key) or next(free, None)
        if offset is None:
            context.faults.add(wire.ends[0].group.place, f'{subnet} of "{wire.name}" has too few addresses')
            break
        hosts[key] = offset
        wire.addresses[instance, terminal] = str(IPv4Address(base + offset))
    return WireAddresses(subnet=str(subnet), hosts=hosts)
