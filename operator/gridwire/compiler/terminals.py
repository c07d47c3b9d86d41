"""The terminals and NICs of one instance."""

from collections.abc import Mapping, Set
from ipaddress import IPv4Address

from gridwire.compiler import names, placement, protocols
from gridwire.compiler.context import Context
from gridwire.compiler.guest import GuestTerminal, Peer
from gridwire.compiler.topology import End, Group, Nic, ToRemote, ToServers, Wire
from gridwire.compiler.wiring import mtu_to_set

_REMOTES = IPv4Address("169.254.100.1")


class TerminalPlan:
    def __init__(self, placed: Mapping[End, Wire], waits: Set[End], context: Context) -> None:
        self._placed = placed
        self._waits = waits
        self._context = context
        self._peers: dict[object, tuple[Peer, ...]] = {}

    def terminals(self, group: Group, instance: str) -> tuple[GuestTerminal, ...]:
        ends = (End(group, name) for name in sorted(group.spec.terminals))
        return tuple(self._terminal(end, position, instance) for position, end in enumerate(ends))

    def nics(self, group: Group, instance: str) -> tuple[Nic, ...]:
        nics: list[Nic] = []
        for name in dict.fromkeys((*group.spec.machine.nic_order, *sorted(group.spec.terminals))):
            end = End(group, name)
            if wire := self._placed.get(end):
                address = wire.addresses.get((instance, name))
                by_dhcp = group.is_sealed and (wire.network is None or wire.network.dhcp)
                nic = Nic(
                    name=names.nic_name(name),
                    mac=self._mac(end, instance),
                    wire=wire,
                    isolated=isinstance(self._context.links.get(end), ToServers),
                    forwarding=end.terminal.forwarding,
                    bandwidth=group.hardware.bandwidth,
                    dhcp_address=f"{address}/{wire.subnet.prefixlen}"
                    if by_dhcp and address and wire.subnet
                    else "",
                    repeat=sum(each.wire is wire for each in nics),
                )
                nics.append(nic)
        return tuple(nics)

    def _mac(self, end: End, instance: str) -> str:
        identity = end.group.member.identity
        kept = identity.macs.get(end.name) if identity else None
        is_client = end.terminal.direction == "output" and self._placed[end].kind != "lan"
        return (
            kept.lower()
            if kept
            else self._context.names.mac(end.group.first_known_as(instance), end.name, is_client)
        )

    def _terminal(self, end: End, position: int, instance: str) -> GuestTerminal:
        terminal, link, wire = end.terminal, self._context.links.get(end), self._placed.get(end)
        ports, peers, wait = protocols.ports_of(terminal), tuple[Peer, ...](), False
        address = wire.addresses.get((instance, end.name), "") if wire else ""
        router = wire.network.router if wire and wire.network else None
        if isinstance(link, ToServers):
            ports = protocols.client_ports(terminal, link.ends[0].terminal)
            peers = self._peers_at(id(link), link.ends, link.replica)
            if (away := self._context.allocations.away) and placement.balances(end.group, link):
                peers = tuple(each for each in peers if each.name not in away) or peers
            wait = end in self._waits and bool(peers) and not link.ends[0].group.member.standby
            router = peers[0].address if peers else None
        elif isinstance(link, ToRemote):
            address = str(_REMOTES + position)
        elif terminal.direction == "peer":
            peers = self._peers_at(end, (end,), None)
        return GuestTerminal(
            name=end.name,
            direction=terminal.direction,
            protocol=protocols.canonical(terminal.protocol),
            ports=ports,
            aliases=tuple(terminal.aliases),
            gateway=terminal.gateway,
            forwarding=terminal.forwarding,
            mac=self._mac(end, instance) if wire else "",
            address=address,
            prefix=wire.subnet.prefixlen if wire and wire.subnet and address else 0,
            peers=peers,
            wait=wait,
            lan=wire is not None and wire.kind == "lan",
            router=router if router and terminal.gateway else "",
            remote=link.remote if isinstance(link, ToRemote) else None,
            mtu=mtu_to_set(end.group, wire, self._context.settings) if wire else 0,
        )

    def _peers_at(self, key: object, ends: tuple[End, ...], replica: int | None) -> tuple[Peer, ...]:
        if key not in self._peers:
            self._peers[key] = tuple(
                Peer(instance, address, index)
                for end in ends
                for index, instance in enumerate(end.group.instances)
                if replica in (None, index)
                and (address := self._placed[end].addresses.get((instance, end.name)))
            )
        return self._peers[key]
