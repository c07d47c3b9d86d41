"""Checks the connections of one interior and follows them down to the terminals of appliances."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gridwire.compiler import checks, protocols, services
from gridwire.compiler.context import Context, Scope
from gridwire.compiler.topology import End, Link, ToNetwork, ToServers
from gridwire.model.boundary import Boundary, Terminal
from gridwire.model.faults import Place
from gridwire.model.structure import Connection, Interior, Member

Ends = Mapping[str, tuple[End, ...]]
"""The terminals of appliances behind each terminal of a boundary."""
_OPPOSITE = {"input": "output", "output": "input"}


def _facing(terminals: Mapping[str, Terminal], direction: str | None) -> list[str]:
    return [name for name, terminal in terminals.items() if direction in (None, terminal.direction)]


@dataclass(frozen=True, slots=True)
class Part:
    """An expanded member."""

    member: Member
    place: Place
    spec: Boundary | None
    """None when its class is faulty, which has been reported."""
    copies: list[Ends]


class Socket(NamedTuple):
    """One side of a connection, as written."""

    ref: str
    terminal: Terminal
    part: Part | None
    """None on the interior's own boundary."""

    def ends(self, copy: int | None = None) -> tuple[End, ...]:
        copies = self.part.copies if self.part else []
        chosen = copies if copy is None else copies[copy : copy + 1]
        return tuple(end for each in chosen for end in each.get(self.ref.rpartition(".")[2], ()))


class Connector:
    def __init__(
        self,
        parts: Mapping[str, Part],
        interior: Interior,
        intercepts: Mapping[str, str],
        scope: Scope,
        context: Context,
    ) -> None:
        self._parts = parts
        self._networks = interior.networks
        self._boundary: Mapping[str, Terminal] = interior.terminals if isinstance(interior, Boundary) else {}
        self._intercepts = intercepts
        self._scope = scope
        self._context = context
        self._faults = context.faults
        self._mentioned: set[str] = set()
        self._wired: dict[str, Place] = {}
        self._behind: dict[str, list[End]] = {name: [] for name in self._boundary}
        for name in self._networks.keys() & parts.keys():
            self._faults.add(scope.place / "networks" / name, "a member has this name too")

    def connect(self, connection: Connection, place: Place) -> None:
        source = self._find(connection.from_, place / "from", None if connection.network else "output")
        target = self._find(connection.to, place / "to", "input") if connection.to else None
        well_formed = checks.exactly_one(
            connection, place, self._faults, "to", "network", "service", "external"
        )
        for field, needs in (("replica", "to"), ("link", "to"), ("address", "network")):
            if getattr(connection, field) is not None and getattr(connection, needs) is None:
                self._faults.add(place / field, f"applies only with {needs}")
        if source and source.ref in self._wired:
            message = f'"{source.ref}" is wired twice: {self._wired[source.ref].path} wires it too'
            self._faults.add(place / "from", message)
            well_formed = False
        elif source:
            self._wired[source.ref] = place
        if not (well_formed and source and self._join(source, target, connection, place)):
            self._settle(source, target)

    def expose(self, ref: str, place: Place) -> Socket | None:
        socket = self._find(self._intercepts.get(ref, ref), place, "input")
        self._settle(socket)
        return socket if socket and self._faces(socket, "input", place) else None

    def finish(self) -> Ends:
        """Reports what was left open, and gives what stands behind the interior's own boundary."""
        for name, part in self._parts.items():
            for terminal_name, terminal in sorted(part.spec.terminals.items()) if part.spec else ():
                ref = f"{name}.{terminal_name}"
                if terminal.mandatory and terminal.direction != "peer" and ref not in self._mentioned:
                    self._faults.add(part.place, f'mandatory {terminal.direction} "{ref}" is not connected')
                    self._settle(Socket(ref, terminal, part))
        for name, terminal in sorted(self._boundary.items()):
            if terminal.direction == "peer":
                self._faults.add(
                    self._scope.place / "terminals" / name, "an assembly cannot have a peer terminal"
                )
            elif terminal.direction == "input" and name not in self._mentioned:
                self._faults.add(self._scope.place / "terminals" / name, "this input leads to no member")
        return {name: tuple(ends) for name, ends in self._behind.items()}

    def _find(self, ref: str, place: Place, direction: str | None) -> Socket | None:
        """`direction` is the one that a member's terminal needs here, if any."""
        self._mentioned.add(ref)
        member, _, name = ref.rpartition(".")
        if not member and name in self._boundary:
            return Socket(ref, self._boundary[name], None)
        if not member and name in self._parts:
            near = self._parts[name].spec
            fitting = _facing(near.terminals, direction) if near else []
            hint = f'; did you mean "{name}.{fitting[0]}"?' if len(fitting) == 1 else ""
            if near and not fitting:
                hint = f", and it has no {direction or 'terminal'}"
            self._faults.add(place, f'must be MEMBER.TERMINAL: "{name}" is a member', hint)
        elif not member:
            self._faults.unknown(
                place, "terminal", name, _facing(self._boundary, _OPPOSITE.get(direction or ""))
            )
        elif member not in self._parts:
            self._faults.unknown(place, "member", member, self._parts)
        elif (spec := self._parts[member].spec) and name in spec.terminals:
            return Socket(ref, spec.terminals[name], self._parts[member])
        elif spec:
            self._faults.unknown(
                place, "terminal", name, _facing(spec.terminals, direction), f'member "{member}"'
            )
        return None

    def _settle(self, *sockets: Socket | None) -> None:
        self._context.settled.update(end for socket in sockets if socket for end in socket.ends())

    def _faces(self, socket: Socket, direction: str, place: Place) -> bool:
        # Seen from inside, the boundary's inputs are sources and its outputs are targets.
        wanted = direction if socket.part else _OPPOSITE[direction]
        if socket.terminal.direction != wanted:
            self._faults.add(
                place, f'must be an {wanted}, and "{socket.ref}" has direction {socket.terminal.direction}'
            )
        return socket.terminal.direction == wanted

    def _join(self, source: Socket, target: Socket | None, connection: Connection, place: Place) -> bool:
        if source.part is None and not (target and target.part):
            if target or not connection.to:
                self._faults.add(place, "an input of the assembly must lead to a member")
            return False
        if connection.network:
            return self._join_network(source, connection.network, connection.address, place)
        if not self._faces(source, "output", place / "from"):
            return False
        if not connection.to:
            for end in source.ends():
                if link := services.link_to_remote(end, connection, place, self._context):
                    self._link(end, link, place)
            return False
        if not target or not self._faces(target, "input", place / "to"):
            return False
        if not self._speak_alike(source.ref, source.terminal, target.ref, target.terminal, place):
            return False
        if source.part and target.part:
            return self._join_members(source, target, connection.replica, place)
        if connection.replica is not None:
            self._faults.add(place / "replica", "applies only between two members")
        own, inner = (target, source) if source.part else (source, target)
        self._behind[own.ref] += inner.ends()
        return True

    def _join_members(self, source: Socket, target: Socket, replica: int | None, place: Place) -> bool:
        assert target.part
        is_assembly = isinstance(target.part.spec, Interior)
        servers = target.ends(replica if is_assembly else None)
        if replica is not None:
            count = len(target.part.copies) if is_assembly else servers[0].group.replicas
            if replica >= count and not self._scope.is_empty:
                self._faults.add(place / "replica", f'"{target.ref}" has {count} replicas, numbered from 0')
                return False
        if not servers:
            return False
        link, server = ToServers(servers, None if is_assembly else replica), servers[0]
        self._context.count(len(servers), place)
        self._context.settled.update(servers)
        for end in source.ends():
            self._speak_alike(str(end), end.terminal, str(server), server.terminal, place)
            ports = protocols.client_ports(end.terminal, server.terminal)
            if end.terminal.ports and not protocols.overlap(ports, protocols.ports_of(server.terminal)):
                self._faults.add(place, f'"{end}" and "{server}" have no port in common')
            self._link(end, link, place)
        return True

    def _speak_alike(
        self, one: str, terminal: Terminal, other: str, other_terminal: Terminal, place: Place
    ) -> bool:
        if protocols.compatible(terminal.protocol, other_terminal.protocol):
            return True
        message = f'protocol mismatch: "{one}" speaks {terminal.protocol} and "{other}" speaks {other_terminal.protocol}'
        self._faults.add(place, message)
        return False

    def _join_network(self, source: Socket, name: str, address: str | None, place: Place) -> bool:
        if name not in self._networks:
            self._faults.unknown(place / "network", "network", name, self._networks)
            return False
        offset = 0
        for end in source.ends():
            first = address and str(
                ipaddress.IPv4Address((int(ipaddress.IPv4Address(address)) + offset) % 2**32)
            )
            self._link(end, ToNetwork(self._scope.prefix + name, self._networks[name], first, place), place)
            offset += end.group.replicas
        return True

    def _link(self, end: End, link: Link, place: Place) -> None:
        if self._context.links.setdefault(end, link) is not link:
            self._faults.add(place, f'"{end}" is wired twice')
        self._context.settled.add(end)
