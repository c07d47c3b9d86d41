"""Whose turn it is: to be powered on or off, to take a change, or to go."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from gridwire.compiler.names import member_of
from gridwire.compiler.topology import Group, Topology, ToServers
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation
from gridwire.planner.inventory import Inventory, claims_used, is_halted
from gridwire.planner.views import View

APPROVAL = "approval"


def by_group(views: Iterable[View]) -> dict[Group, list[View]]:
    groups: dict[Group, list[View]] = defaultdict(list)
    for view in views:
        groups[view.group].append(view)
    return groups


def hold_starts(views: Sequence[View], topology: Topology) -> None:
    """Sets the blocker of each instance that startOrder or requires holds back."""
    closed: dict[str, str] = {}
    for view in views:
        if view.wanted and not view.ready:
            for gate in view.group.order.holds:
                closed.setdefault(gate, view.name)
    for gate, earlier in topology.earlier_gates.items():
        if earlier in closed:
            closed[gate] = closed[earlier]
    for view in views:
        if view.wanted and not view.is_on and not view.current_vmi:
            waits_for = next((closed[gate] for gate in view.group.order.waits_at if gate in closed), None)
            view.blocker = view.blocker or (f"waits for {waits_for} to be ready" if waits_for else "")


def hold_stops(views: Sequence[View]) -> None:
    leaving = [view for view in views if not view.wanted and view.vmi]
    if last := max(leaving, key=lambda view: view.group.level, default=None):
        for view in leaving:
            if view.is_on and view.group.level < last.group.level:
                view.blocker = f"waits for {last.name} to stop"


def disk_conflicts(
    views: Sequence[View], inventory: Inventory, neighbours: Iterable[Object]
) -> dict[View, str]:
    """Instances that must not boot as they should, because another machine still has one of their disks."""
    users: dict[str, list[tuple[str, bool]]] = defaultdict(list)
    for machine in (
        *inventory.all(kinds.VMI),
        *(vm for vm in inventory.all(kinds.VM) if not is_halted(vm)),
        *neighbours,
    ):
        for claim, writes in claims_used(machine):
            users[claim].append((machine["metadata"]["name"], writes))
    writers = {claim: [each for each in using if each[1]] for claim, using in users.items()}
    conflicts = {}
    for view in views:
        instance = view.machine.instance
        for disk in instance.disks:
            rivals = (writers if disk.read_only else users).get(disk.claim.name, ())
            if other := next((name for name, _ in rivals if name != instance.vm_name), None):
                conflicts[view] = f'waits for {other} to let go of volume "{disk.claim.volume}"'
    return conflicts


class Rollout:
    """Members take changes in turn, providers first, and a replica at a time. One that fails stops the rest."""

    def __init__(self, views: Sequence[View], rolling: Iterable[str], needs_approval: bool) -> None:
        recorded = set(rolling)
        self._needs_approval = needs_approval
        self.in_flight = {
            view for view in views if view.name in recorded and view.wanted and not view.is_settled
        }
        self.turns: set[View] = set()
        ahead = ""
        for replicas in by_group(view for view in views if view.wanted).values():
            busy = self._schedule(replicas, ahead)
            ahead = ahead or busy

    def _schedule(self, replicas: Sequence[View], ahead: str) -> str:
        """Returns the replica for which later members must wait, if any."""
        stale = [view for view in replicas if view.is_stale and view.is_on]
        for view in stale:
            if self._needs_approval and not view.request and not _is_switched(view):
                view.held_by = APPROVAL
        movable = [view for view in stale if not view.held_by]
        in_flight = [view for view in replicas if view in self.in_flight]
        # A correction replaces the broken replica at once.
        self.turns.update(view for view in movable if view in self.in_flight)
        waiting = [view for view in movable if view not in self.in_flight]
        behind = in_flight[0].name if in_flight else ""
        if waiting and _is_broken_cluster(replicas):
            self.turns.update(waiting)
        elif waiting and not behind:
            first = min(waiting, key=lambda view: (not view.request, view.ready))
            weak = next((view.name for view in replicas if not view.ready), "") if first.ready else ""
            behind = ("" if first.request or _follows_peers(first) else ahead) or weak
            if not behind:
                self.turns.add(first)
                behind = first.name
        for view in waiting:
            view.held_by = "" if view in self.turns else behind
        return behind

    @property
    def rolling(self) -> list[str]:
        return sorted(view.name for view in self.in_flight | self.turns)


def _is_switched(view: View) -> bool:
    """Its VirtualMachine already has the change, so the restart that remains was approved."""
    template = {"metadata": {}} | view.vm["spec"]["template"] if view.vm else None
    return (
        bool(view.boot_changes) and annotation(template, labels.BOOT_REVISION) == view.machine.boot_revision
    )


def _follows_peers(view: View) -> bool:
    """A balancer must learn of replicas that come and go, whatever else is rolling."""
    return not view.needs_boot and "wires" in view.live_changes and "properties" not in view.live_changes


def _is_broken_cluster(replicas: Sequence[View]) -> bool:
    """Peers that need a quorum cannot come back one at a time, and with none serving there is nothing to lose."""
    has_peers = any(each.direction == "peer" for each in replicas[0].group.spec.terminals.values())
    return has_peers and not any(view.ready for view in replicas)


def undrained(views: Sequence[View], topology: Topology) -> Mapping[str, str]:
    """For each member, a client that may still send requests to a replica that is leaving."""
    lagging = {
        view.group: view.name for view in views if view.wanted and view.is_running and _knows_old_peers(view)
    }
    return {
        server.group.path: lagging[end.group]
        for end, link in topology.links.items()
        if isinstance(link, ToServers) and end.group in lagging
        for server in link.ends
    }


def _knows_old_peers(view: View) -> bool:
    return "wires" in (*view.boot_changes, *view.live_changes) or (not view.is_stale and not view.has_applied)


def level_of(machine: Object, levels: Mapping[str, int]) -> int:
    """A member that is no longer known stops first."""
    return levels.get(member_of(annotation(machine, labels.INSTANCE)), 1 << 30)
