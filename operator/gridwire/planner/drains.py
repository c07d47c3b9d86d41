"""Answers evictions. KubeVirt refuses each one and marks the instance, and whoever drains the node asks again.

An instance migrates if it can. Otherwise it restarts in its turn, or with all that must share its node.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from gridwire.compiler.placement import balances, role_of
from gridwire.compiler.topology import Group, Topology, ToServers
from gridwire.model import kinds
from gridwire.model.ledger import Ledger
from gridwire.model.status import DrainOutcome
from gridwire.planner import migrations, preflight
from gridwire.planner.actions import Action
from gridwire.planner.boot_checks import BootChecks
from gridwire.planner.conditions import some
from gridwire.planner.facts import Facts, Vmi
from gridwire.planner.node_loss import Losses
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.views import View

STUCK_LAUNCHER_SECONDS = 60
BALANCER_SECONDS = 180
"""A balancer that has not dropped a replica by then holds up the drain no longer."""


@dataclass(slots=True)
class Drains:
    actions: list[Action] = field(default_factory=list)
    restarts: dict[View, str] = field(default_factory=dict)
    off: dict[View, Reason] = field(default_factory=dict)
    """They must share a node, so none starts until all have left the old one."""
    waits: dict[View, Reason] = field(default_factory=dict)
    away: dict[str, int] = field(default_factory=dict)
    moving: set[str] = field(default_factory=set)
    deadlines: list[float] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Setting:
    facts: Facts
    topology: Topology
    ledger: Ledger | None
    """None while it cannot be written."""
    losses: Losses
    busy: Set[View]
    """Those that this pass restarts for another reason."""
    checks: BootChecks
    surroundings: Surroundings


def by_role(views: Sequence[View]) -> Mapping[str, list[View]]:
    """The instances that stand in for each other: a member's replicas, in every copy of its assembly."""
    roles = defaultdict(list)
    for view in views:
        if view.wanted:
            roles[role_of(view.group.path)].append(view)
    return roles


def outcomes(views: Sequence[View]) -> dict[View, DrainOutcome]:
    """What a drain of its node would do to each running instance."""
    roles, found = by_role(views), dict[View, DrainOutcome]()
    blocked = {view.vmi.node for view in views if view.vmi and _is_pinned(view) and _blocks(view)}
    for view in views:
        if not (view.wanted and view.vmi) or (obstacle := migrations.obstacle(view)) is None:
            continue
        if not obstacle:
            found[view] = "Migrate"
        elif _blocks(view) or (_is_pinned(view) and view.vmi.node in blocked):
            found[view] = "Block"
        elif (
            not _is_pinned(view) and len(roles[role_of(view.group.path)]) > view.group.member.max_unavailable
        ):
            found[view] = "Roll"
        else:
            found[view] = "Restart"
    return found


def notes(views: Sequence[View], on_drain: Mapping[View, DrainOutcome]) -> Iterator[str]:
    def named(chosen: Iterator[View]) -> str:
        return some([view.name for view in chosen], 5).replace(";", ",")

    if lone := named(view for view, each in on_drain.items() if each == "Restart"):
        yield f"a drain restarts {lone}, with nothing to serve meanwhile"
    if blocking := named(view for view, each in on_drain.items() if each == "Block"):
        yield f"a drain waits for you to restart or stop {blocking}"
    running = [(view, view.vmi) for view in views if view.vmi and view.vmi.is_running]
    if old := named(view for view, vmi in running if not vmi.booted.leaves_drains_to_us):
        yield f"an earlier release booted {old}; until the next boot, KubeVirt alone answers a drain there"
    stuck = (
        view for view, vmi in running if vmi.is_outdated and _is_pinned(view) and vmi.not_migratable == ""
    )
    if outdated := named(stuck):
        yield f"KubeVirt's workload updater cannot move {outdated}; `gridwire restart` brings the new launcher"


def is_moving(facts: Facts, ledger: Ledger) -> bool:
    return bool(ledger.moving) and any(vmi.uid in ledger.moving for vmi in facts.vmis.values())


def answer(views: Sequence[View], setting: Setting) -> Drains:
    return _Drain(views, setting).run()


def _is_pinned(view: View) -> bool:
    return view.vmi is not None and view.vmi.booted.is_pinned


def _blocks(view: View) -> bool:
    return view.wanted and view.group.member.on_drain == "Block"


class _Drain:
    def __init__(self, views: Sequence[View], setting: Setting) -> None:
        self._views = views
        self._setting = setting
        self._facts = setting.facts
        self._roles = by_role(views)
        self._was_away = setting.topology.allocations.away
        self._drains = Drains(actions=list(migrations.removals(setting.facts)))

    def run(self) -> Drains:
        setting, drains = self._setting, self._drains
        evicted = {
            view: view.vmi
            for view in self._views
            if view.vmi and view.vmi.is_evicted and view.vmi.is_current and view.wanted and view.is_on
            if view not in setting.losses
        }
        self._keep_away(evicted.keys())
        together = self._move_together(evicted)
        # One that does not serve costs nothing to restart, and may be what the others wait for.
        for view in sorted(evicted.keys() - together, key=lambda view: (view.ready, view.name)):
            if reason := self._evict(view, evicted[view]):
                drains.waits[view] = reason
        for view, reason in list(drains.waits.items()):
            is_held = reason.cause in (Cause.DRAIN_BLOCKED, Cause.DRAIN_TURN, Cause.DRAIN_UNSAFE)
            if is_held and view in evicted and self._is_closed(evicted[view]) is False:
                # The drain was called off, and KubeVirt would keep its mark. Whoever still wants the pod asks again.
                drains.actions.append(_unmark(evicted[view]))
                del drains.waits[view]
        self._end_stuck_launchers()
        return drains

    def _end_stuck_launchers(self) -> None:
        """KubeVirt refuses to evict a launcher that is not ready yet, and does not mark its instance either."""
        for view in (view for view in self._views if view.wanted):
            vmi = view.current_vmi
            if vmi and vmi.launcher_node and not vmi.node and vmi.booted.leaves_drains_to_us:
                self._drains.deadlines.append(due := vmi.created + STUCK_LAUNCHER_SECONDS)
                if self._facts.now >= due and self._is_closed(replace(vmi, node=vmi.launcher_node)):
                    self._drains.restarts[view] = f"it has not started, and {vmi.launcher_node} is drained"

    def _keep_away(self, evicted: Set[View]) -> None:
        for replicas in self._roles.values():
            for view in replicas if len(replicas) > 1 else ():
                is_lost = view in self._setting.losses and not view.ready
                if is_lost or (view.name in self._was_away and (view in evicted or not view.ready)):
                    self._drains.away[view.name] = self._was_away.get(view.name, int(self._facts.now))

    def _is_closed(self, vmi: Vmi) -> bool | None:
        """Whether its node would refuse it after a restart. None if that cannot be read."""
        try:
            return preflight.is_closed(vmi, self._setting.surroundings)
        except Unreadable:
            return None

    def _move_together(self, evicted: Mapping[View, Vmi]) -> set[View]:
        """Returns the instances that it has dealt with."""
        drains, ledger = self._drains, self._setting.ledger
        pinned = {view: view.vmi for view in self._views if view.vmi and _is_pinned(view) and view.vmi.node}
        recorded = set(ledger.moving if ledger else ())
        drains.moving = {vmi.uid for vmi in pinned.values() if vmi.uid in recorded}
        # Its owner may choose to block while the others are already stopping.
        if any(_blocks(view) and view.is_on and vmi.uid in recorded for view, vmi in pinned.items()):
            drains.moving = set()
        dealt_with: set[View] = set()
        for node in sorted({vmi.node for vmi in pinned.values() if vmi.is_evicted}):
            here = {view: vmi for view, vmi in pinned.items() if vmi.node == node}
            marked = next(vmi for vmi in here.values() if vmi.is_evicted)
            if marked.uid in drains.moving or not (here.keys() & evicted.keys() or ledger is None):
                continue
            is_closed = self._is_closed(marked)
            # Also on an open node, where the marks may be left over from a drain that this objection held up.
            if reason := next(filter(None, (self._objection(view, node) for view in here)), None):
                drains.waits |= dict.fromkeys(here.keys() & evicted.keys(), reason)
                dealt_with.update(here)
            elif all(vmi.is_evicted for vmi in here.values()) if is_closed is None else is_closed:
                drains.moving.update(vmi.uid for vmi in here.values())
        going = {view: vmi for view, vmi in pinned.items() if vmi.uid in drains.moving}
        if going:
            self._stop_in_order(going)
        return dealt_with | going.keys()

    def _stop_in_order(self, going: Mapping[View, Vmi]) -> None:
        reason = Reason(Cause.MOVING_TOGETHER, next(iter(going.values())).node)
        top = max(
            (view.group.level for view, vmi in going.items() if not vmi.is_overdue(self._facts.now)),
            default=0,
        )
        for view in self._views:
            if view in going and view.is_on and view.group.level < top:
                self._drains.waits[view] = reason
            elif view in going or (view.vm and view.vm.template.is_pinned and not view.is_on):
                self._drains.off[view] = reason

    def _objection(self, view: View, node: str) -> Reason | None:
        """Against a restart. A missing node is none: the drain must end, and the instance can wait for one."""
        if _blocks(view):
            return Reason(Cause.DRAIN_BLOCKED, node, view.name)
        if (
            view.wanted
            and view.own
            and (reason := self._setting.checks.before_stopping(view.own, None, False))
        ):
            return Reason(Cause.DRAIN_UNSAFE, node, f"{view.name} could not boot again: {reason}")
        return None

    def _evict(self, view: View, vmi: Vmi) -> Reason | None:
        setting, drains = self._setting, self._drains
        obstacle = migrations.obstacle(view)
        if obstacle is None or view in setting.busy:
            return None
        cause = f"it was evicted from {vmi.node}"
        if not obstacle and view.name not in self._was_away and self._may_have_a_target(view, vmi):
            attempt = migrations.for_a_drain(view, vmi, self._facts, may_give_up=not _blocks(view))
            if attempt.failure and self._is_closed(vmi) is False:
                return Reason(Cause.DRAIN_UNSAFE, vmi.node, attempt.failure)
            drains.actions += attempt.actions
            drains.deadlines += filter(None, [attempt.next_at])
            if not attempt.is_given_up:
                return Reason(Cause.MIGRATION_FAILED, vmi.node, attempt.failure) if attempt.failure else None
            cause += f", and {migrations.TRIES} migrations failed"
        if reason := self._objection(view, vmi.node) or self._turn(view, vmi) or self._balancers(view, vmi):
            if reason.cause is not Cause.BALANCER and view.ready:
                drains.away.pop(view.name, None)
            return reason
        drains.restarts[view] = cause
        return None

    def _may_have_a_target(self, view: View, vmi: Vmi) -> bool:
        if migrations.progress(vmi, self._facts):
            return True
        group = view.group.member.failover_group
        rivals = (each.vmi for each in self._views if group and each.group.member.failover_group == group)
        taken = {vmi.node, *(each.node for each in rivals if each)}
        volumes = filter(None, map(self._facts.volumes.get, vmi.booted.claims))
        bound = [each.persistent_volume for each in volumes if each.persistent_volume]
        try:
            return preflight.has_another_node(vmi.body, bound, taken, self._setting.surroundings)
        except Unreadable:
            return True

    def _turn(self, view: View, vmi: Vmi) -> Reason | None:
        others = (each for each in self._roles[role_of(view.group.path)] if each is not view)
        down = [each for each in others if view.ready and not self._serves(each)]
        if view.name in self._was_away:
            # It has had its turn, unless another has failed since.
            down = [each for each in down if each.name not in self._was_away or not each.ready]
        if len(down) >= view.group.member.max_unavailable:
            return Reason(Cause.DRAIN_TURN, vmi.node, down[0].name)
        return None

    def _serves(self, view: View) -> bool:
        """One that has just come back counts from the next pass, which sees a drain that was called off."""
        is_leaving = view.name in self._drains.away or view.name in self._was_away
        is_changing = view in self._drains.restarts or view in self._setting.busy
        passes_probe = view.vmi is not None and bool(view.vmi.probe.passes)
        return view.ready and passes_probe and not (is_leaving or is_changing)

    def _balancers(self, view: View, vmi: Vmi) -> Reason | None:
        """The ledger tells the compiler, which changes the peers of each client that follows live changes."""
        if len(self._roles[role_of(view.group.path)]) == 1 or self._setting.ledger is None:
            return None
        since = self._drains.away.setdefault(view.name, int(self._facts.now))
        followers = set(_followers(view.group, self._setting.topology))
        for client in (each for each in self._views if view.ready and each.group in followers and each.ready):
            is_told = view.name in self._was_away and "wires" not in client.own_change.live
            if not (is_told and client.has_applied) and self._facts.now < since + BALANCER_SECONDS:
                self._drains.deadlines.append(since + BALANCER_SECONDS)
                return Reason(Cause.BALANCER, vmi.node, client.name)
        return None


def _followers(group: Group, topology: Topology) -> Iterator[Group]:
    for end, link in topology.links.items():
        if isinstance(link, ToServers) and balances(end.group, link):
            yield from (end.group for server in link.ends if server.group is group)


def _unmark(vmi: Vmi) -> Action:
    status = {key: value for key, value in vmi.body["status"].items() if key != "evacuationNodeName"}
    reason = "its node is no longer being drained"
    return Action(
        "replace", kinds.VMI, vmi.name, "record", reason, vmi.body | {"status": status}, instance=vmi.instance
    )
