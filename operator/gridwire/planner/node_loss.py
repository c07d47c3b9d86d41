"""Instances on a node that has stopped answering.

Its guests may still be writing, so none boots again until the node is back, is marked out of service or is deleted.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gridwire.planner.actions import Event
from gridwire.planner.boot_checks import claims_of
from gridwire.planner.conditions import some
from gridwire.planner.facts import Facts, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.views import View

_BOOT_SECONDS = 60
"""A guest that is not ready this soon after its boot gives no cause to look at its node."""
_RECOVERY_SECONDS = 60
"""A node that is back gets this long to report on its guests."""


@dataclass(slots=True)
class Losses:
    nodes: dict[str, str] = field(default_factory=dict)
    """By instance, for the ledger: deleting a pod by force removes the instance's record, and not its guest."""
    held: dict[View, Reason] = field(default_factory=dict)
    """Their guests may still run. They are left alone, and no other is started."""
    ended: dict[View, Reason] = field(default_factory=dict)
    """Their guests are known to be gone. They are powered off until KubeVirt has let go, and then start in order."""
    recovering: set[View] = field(default_factory=set)
    takeovers: dict[str, bool] = field(default_factory=dict)
    """Requests to power on standbys."""
    events: list[Event] = field(default_factory=list)
    deadlines: list[float] = field(default_factory=list)

    def __contains__(self, view: View) -> bool:
        return view in self.held or view in self.ended


def find(facts: Facts, views: Sequence[View], known: Mapping[str, str], surroundings: Surroundings) -> Losses:
    losses = Losses()
    for view in views:
        vmi = view.vmi
        if vmi and vmi.node:
            if known.get(view.name) == vmi.node or _is_suspect(vmi, facts.now, losses):
                _judge(view, vmi.node, view.name in known, facts, surroundings, losses)
        elif view.name in known:
            _judge(view, known[view.name], True, facts, surroundings, losses)
    new = [view for view in views if view in losses and view.wanted and view.name not in known]
    for node in sorted({losses.nodes[view.name] for view in new}):
        names = [view.name for view in new if losses.nodes[view.name] == node]
        losses.events.append(Event("NodeLost", f"{node} is lost, with {some(names, 10)}", warning=True))
    _take_over(new, views, losses)
    return losses


def _is_suspect(vmi: Vmi, now: float, losses: Losses) -> bool:
    """Kubernetes marks the pods of a silent node not ready, so no other node needs reading."""
    if vmi.phase == "terminating":
        return vmi.is_overdue(now)
    if vmi.probe.passes:
        return False
    if vmi.probe.since > vmi.running_since or now >= vmi.running_since + _BOOT_SECONDS:
        return True
    losses.deadlines.append(vmi.running_since + _BOOT_SECONDS)
    return False


def _judge(
    view: View, name: str, was_lost: bool, facts: Facts, surroundings: Surroundings, losses: Losses
) -> None:
    try:
        found = surroundings.nodes(name)
    except Unreadable:
        if was_lost:
            losses.nodes[view.name], losses.held[view] = name, Reason(Cause.NODE_LOST, name)
        return
    if found is None:
        return
    node = found[0] if found else None
    if node and node.is_alive:
        if facts.now < node.alive_since + _RECOVERY_SECONDS:
            losses.recovering.add(view)
            losses.deadlines.append(node.alive_since + _RECOVERY_SECONDS)
    elif node and not node.is_out_of_service:
        losses.nodes[view.name], losses.held[view] = name, Reason(Cause.NODE_LOST, name)
    elif view.vmi:
        losses.nodes[view.name], losses.ended[view] = name, Reason(Cause.NODE_FENCED, name)


def _take_over(new: Sequence[View], views: Sequence[View], losses: Losses) -> None:
    """One standby for each lost instance of its failover group. It runs until somebody stops it."""
    standbys = [view for view in views if view.group.member.standby and view not in losses] if new else []
    spare = Counter(view.group.member.failover_group for view in standbys if view.wanted)
    spare.subtract(
        view.group.member.failover_group
        for view in views
        if view in losses and view.wanted and view not in new
    )
    for lost in new:
        if not (group := lost.group.member.failover_group):
            continue
        if spare[group] > 0:
            spare[group] -= 1
            continue
        candidates = (
            view
            for view in standbys
            if view.group.member.failover_group == group
            and not view.wanted
            and view.name not in losses.takeovers
            and claims_of(view.machine).keys().isdisjoint(_written_by(lost))
        )
        chosen = min(
            candidates, key=lambda view: view.group.definition != lost.group.definition, default=None
        )
        if chosen:
            losses.takeovers[chosen.name] = True
            losses.events.append(Event("StandbyStarted", f"{chosen.name} takes over from {lost.name}"))


def _written_by(view: View) -> list[str]:
    return [claim for claim, writes in claims_of(view.own or view.machine).items() if writes]
