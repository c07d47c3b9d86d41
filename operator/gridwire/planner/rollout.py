"""Whose turn it is to take the active revision, or to restart.

Members take a change in turn, servers first, and a replica at a time. One that fails stops the rest.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from gridwire.compiler.topology import Group, Topology, ToServers
from gridwire.planner.boot_checks import BootChecks, claims_of
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.views import View


@dataclass(slots=True)
class Turns:
    in_flight: set[View] = field(default_factory=set)
    """Given a change, now or earlier, and not ready with it yet."""
    proving: set[str] = field(default_factory=set)
    granted: set[View] = field(default_factory=set)
    """They may take the active revision."""
    vacating: set[View] = field(default_factory=set)
    """They need each other's disks, so all stop before any starts."""
    restarts: set[View] = field(default_factory=set)
    """They restart on request, on the revision that they are on."""
    away: set[View] = field(default_factory=set)
    """Their balancers leave them out, so they do not count as serving."""
    held: dict[View, Reason] = field(default_factory=dict)


def by_group(views: Iterable[View]) -> dict[Group, list[View]]:
    groups: dict[Group, list[View]] = defaultdict(list)
    for view in views:
        groups[view.group].append(view)
    return groups


def servers_of(topology: Topology) -> Mapping[Group, list[Group]]:
    servers: dict[Group, list[Group]] = defaultdict(list)
    for end, link in topology.links.items():
        if isinstance(link, ToServers):
            servers[end.group] += (server.group for server in link.ends)
    return servers


def in_flight(views: Sequence[View], rolling: Set[str], proving: Set[str]) -> set[View]:
    """Stopping a replica that a change has broken must not hand that change to the next."""
    return {
        view
        for view in views
        if view.name in rolling and not view.is_settled
        if view.wanted or (view.name in proving and not view.is_behind and not view.group.member.standby)
    }


def take_turns(
    views: Sequence[View],
    topology: Topology,
    flying: Set[View],
    proving: Set[str],
    checks: BootChecks,
    stuck: Mapping[Group, str],
    refused: Set[View],
    may_change: bool,
) -> Turns:
    """`stuck` has the groups that cannot take the change yet, each with one of its instances.

    `refused` has the instances that serve as they were, because a write of the change has been refused.
    """
    turns = Turns(set(flying), {view.name for view in flying if view.name in proving})
    turns.away.update(view for view in views if view.name in topology.allocations.away)
    groups = by_group(views)
    if may_change and any(view.is_stale for view in views):
        _Rollout(views, turns, checks, stuck, refused).run(groups, servers_of(topology))
    for replicas in groups.values():
        _restart_on_request(replicas, turns, checks)
    return turns


class _Rollout:
    def __init__(
        self,
        views: Sequence[View],
        turns: Turns,
        checks: BootChecks,
        stuck: Mapping[Group, str],
        refused: Set[View],
    ) -> None:
        self._views = views
        self._by_vm = {view.machine.instance.vm_name: view for view in views}
        self._turns = turns
        self._checks = checks
        self._stuck = dict(stuck)
        self._refused = refused

    def run(self, groups: Mapping[Group, Sequence[View]], servers: Mapping[Group, Sequence[Group]]) -> None:
        turns = self._turns
        was_quiet, ahead = not turns.in_flight, None
        for view in self._views:
            if view.wanted and not view.is_on and (was_quiet or view in turns.in_flight):
                self._free_disks_of(view)
        for group, replicas in groups.items():
            own = [each for each in servers.get(group, ()) if each is not group]
            server = next((self._stuck[each] for each in own if each in self._stuck), None)
            if not server and any(view.ready and "wires" in view.change.boot for view in replicas):
                # It is not wired to a server that does not serve yet.
                server = next(filter(None, (_unserved(groups.get(each, ())) for each in own)), None)
            busy = self._schedule(replicas, Reason(Cause.TURN, server) if server else ahead)
            if busy and all(view in self._refused for view in replicas if view in turns.in_flight):
                self._stuck[group] = busy.subject
            else:
                ahead = ahead or busy
        is_over = not turns.in_flight and not turns.held
        for view in self._views:
            if view.is_stale and not view.is_on:
                # A deleted VirtualMachine comes back as it was, and one that is off takes no unproven change.
                is_starting = view.wanted and was_quiet and not (view.own and view.vm is None)
                if is_starting or (view.wanted and view in turns.in_flight) or (is_over and not view.wanted):
                    turns.granted.add(view)

    def _free_disks_of(self, view: View) -> None:
        """Others may be waiting for it to serve, so whoever has its disk must not wait for them."""
        rival = self._checks.own_rival(view.machine.instance.vm_name, claims_of(view.machine))
        other = self._by_vm.get(rival.subject) if rival else None
        if other and other.wanted and other.is_on and other.is_stale:
            self._turns.in_flight.add(other)

    def _schedule(self, replicas: Sequence[View], ahead: Reason | None) -> Reason | None:
        """Returns what later members must wait for, if anything."""
        turns = self._turns
        stale = [view for view in replicas if view.wanted and view.is_on and view.is_stale]
        waiting = [view for view in stale if view not in turns.in_flight]
        # A correction replaces the broken replica at once.
        chosen = [view for view in stale if view in turns.in_flight]
        behind = _flight(replicas, turns)
        if waiting and not ahead and _is_broken_cluster(replicas):
            chosen = stale
        elif waiting and not behind:
            first = min(waiting, key=lambda view: view.ready)
            behind = None if _follows_peers(first) else ahead or _weak_sibling(first, replicas, turns)
            chosen = [] if behind else [first]
        for view in chosen:
            if reason := self._grant(view):
                turns.held[view] = reason
        flight = _flight(replicas, turns)
        for view in waiting:
            if view not in turns.granted and view not in turns.held:
                turns.held[view] = flight or behind or Reason(Cause.TURN, chosen[0].name)
        if not flight and (held := next((view for view in (*chosen, *waiting) if view in turns.held), None)):
            # Only its clients need wait for one that cannot go.
            self._stuck[held.group] = held.name
        return flight

    def _grant(self, view: View) -> Reason | None:
        """If another instance has a disk that it needs, that one goes first."""
        chain, reason = [view], None
        while (last := chain[-1]).change.boot or last.change.template or last.request:
            is_stopped = last.ready and bool(last.change.boot or last.request)
            if obstacle := self._checks.before_stopping(last.machine, last.current_vmi, is_stopped):
                return obstacle
            rival = self._checks.own_rival(last.machine.instance.vm_name, claims_of(last.machine))
            if rival is None:
                break
            reason, other = reason or rival, self._by_vm.get(rival.subject)
            if (
                other is None
                or not (other.wanted and other.is_on and other.is_stale)
                or self._is_busy(other, chain)
            ):
                return reason
            if other in chain:
                circle = chain[chain.index(other) :]
                if refusal := next(
                    filter(None, (self._checks.admission(each.machine) for each in circle)), None
                ):
                    return refusal
                self._turns.vacating.update(circle)
                self._give(circle)
                return None if view in circle else reason
            chain.append(other)
        self._give(chain[-1:])
        return reason

    def _is_busy(self, view: View, chain: Sequence[View]) -> bool:
        return any(
            each.group is view.group and each is not view and each not in chain
            for each in self._turns.in_flight
        )

    def _give(self, views: Sequence[View]) -> None:
        turns = self._turns
        turns.proving.update(view.name for view in views if view.ready)
        turns.granted.update(views)
        turns.in_flight.update(views)
        for view in views:
            turns.held.pop(view, None)
            self._checks.users.add(view.machine.instance.vm_name, claims_of(view.machine))


def _restart_on_request(replicas: Sequence[View], turns: Turns, checks: BootChecks) -> None:
    asked = [
        view for view in replicas if view.request and view.wanted and view.is_on and view not in turns.granted
    ]
    behind = None
    for view in sorted(asked, key=lambda view: view.ready):
        reason = None
        if view.ready:
            reason = behind or _flight([each for each in replicas if each is not view], turns)
            reason = reason or _weak_sibling(view, replicas, turns)
            behind = behind or Reason(Cause.TURN, view.name)
        if view.own and not reason:
            reason = checks.before_stopping(view.own, view.current_vmi, view.ready)
            reason = reason or checks.own_rival(view.own.instance.vm_name, claims_of(view.own))
        if reason:
            turns.held[view] = reason
        else:
            turns.restarts.add(view)


def _flight(replicas: Sequence[View], turns: Turns) -> Reason | None:
    view = next((view for view in replicas if view in turns.in_flight), None)
    return Reason(Cause.TURN if view.wanted else Cause.UNPROVEN, view.name) if view else None


def _weak_sibling(view: View, replicas: Sequence[View], turns: Turns) -> Reason | None:
    others = (each for each in replicas if view.ready and each is not view and each.wanted)
    weak = (each for each in others if not each.ready or (each in turns.away and view not in turns.away))
    return next((Reason(Cause.TURN, each.name) for each in weak), None)


def _unserved(replicas: Sequence[View]) -> str | None:
    wanted = [view for view in replicas if view.wanted]
    return wanted[0].name if wanted and not any(view.ready for view in wanted) else None


def _follows_peers(view: View) -> bool:
    """A balancer must learn of replicas that come and go, whatever else is rolling."""
    change = view.change
    if view.own is None or view.own.instance.group.definition.digest != view.group.definition.digest:
        return False
    return (
        not (change.boot or change.template)
        and "wires" in change.live
        and {*change.live} <= {"wires", "files"}
    )


def has_peers(group: Group) -> bool:
    return any(each.direction == "peer" for each in group.spec.terminals.values())


def _is_broken_cluster(replicas: Sequence[View]) -> bool:
    """Peers that need a quorum cannot come back one at a time, and with none serving there is nothing to lose."""
    return has_peers(replicas[0].group) and not any(view.ready for view in replicas)
