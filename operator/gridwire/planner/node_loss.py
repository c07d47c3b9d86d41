"""Instances on a node that has stopped answering.

Its guests may still be writing, so none boots again until the node is back, is marked out of service or is deleted.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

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
_CLAIM = "claim/"

_State = Literal["sound", "recovering", "lost", "fenced"]


@dataclass(slots=True)
class Losses:
    nodes: dict[str, str] = field(default_factory=dict)
    """By instance and by claim, for the ledger: deleting a pod by force removes the instance's record, and not its guest."""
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

    def writers(self) -> Iterator[tuple[str, dict[str, bool]]]:
        """The guests that may still run, each in words and with a claim that it has."""
        for key, node in self.nodes.items():
            if key.startswith(_CLAIM):
                yield f"a guest on the lost node {node}", {key.removeprefix(_CLAIM): True}


def find(facts: Facts, views: Sequence[View], known: Mapping[str, str], surroundings: Surroundings) -> Losses:
    losses = Losses()
    for key, node in known.items():
        # An edit may give the claim to another instance, or remove the instance and bring it back.
        if _state(node, True, facts.now, surroundings, losses) == "lost":
            losses.nodes[key] = node
    for view in views:
        vmi, node = view.vmi, known.get(view.name, "")
        if vmi and vmi.node and vmi.node != node:
            losses.nodes.pop(view.name, None)
            node = vmi.node if _is_suspect(vmi, facts, losses) else ""
        if node:
            _note(view, node, _state(node, view.name in known, facts.now, surroundings, losses), losses)
    new = [view for view in views if view in losses and view.wanted and view.name not in known]
    for node in sorted({losses.nodes[view.name] for view in new}):
        names = [view.name for view in new if losses.nodes[view.name] == node]
        losses.events.append(Event("NodeLost", f"{node} is lost, with {some(names, 10)}", warning=True))
    _take_over(new, views, losses)
    return losses


def _is_suspect(vmi: Vmi, facts: Facts, losses: Losses) -> bool:
    """Kubernetes marks the pods of a silent node not ready, so no other node needs reading."""
    if vmi.phase == "terminating":
        return vmi.is_overdue(facts.now)
    if vmi.probe.passes:
        return False
    has_served = vmi.probe.since > vmi.running_since or (
        vmi.instance in facts.last_status.ready and not vmi.report
    )
    if has_served or facts.now >= vmi.running_since + _BOOT_SECONDS:
        return True
    losses.deadlines.append(vmi.running_since + _BOOT_SECONDS)
    return False


def _state(name: str, was_lost: bool, now: float, surroundings: Surroundings, losses: Losses) -> _State:
    try:
        found = surroundings.nodes(name)
    except Unreadable:
        return "lost" if was_lost else "sound"
    if found is None:
        return "sound"
    if not found or not found[0].is_alive:
        return "lost" if found and not found[0].is_out_of_service else "fenced"
    losses.deadlines.append(recovered := found[0].alive_since + _RECOVERY_SECONDS)
    return "recovering" if now < recovered else "sound"


def _note(view: View, node: str, state: _State, losses: Losses) -> None:
    if state == "recovering":
        losses.recovering.add(view)
    elif state == "lost":
        losses.nodes[view.name], losses.held[view] = node, Reason(Cause.NODE_LOST, node)
        written = (claim for claim, writes in view.vmi.booted.claims.items() if writes) if view.vmi else ()
        losses.nodes |= {f"{_CLAIM}{claim}": node for claim in written}
    elif state == "fenced" and view.vmi:
        losses.nodes[view.name], losses.ended[view] = node, Reason(Cause.NODE_FENCED, node)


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
