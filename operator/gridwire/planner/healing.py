"""Replaces guests that have hung, and replicas that miss their start timeout. The kit heals dead services."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gridwire.compiler.topology import Topology, ToServers
from gridwire.model import ledger
from gridwire.planner.actions import Event
from gridwire.planner.facts import Facts, Vmi, Volume
from gridwire.planner.node_loss import Losses
from gridwire.planner.views import View

SILENCE = 120
_FIRST_BACK_OFF = 60
_LONGEST_BACK_OFF = 3600


@dataclass(slots=True)
class Healing:
    history: dict[str, ledger.Healing] = field(default_factory=dict)
    restarts: dict[str, str] = field(default_factory=dict)
    """Why, by the UID of the VirtualMachineInstance."""
    discarded: list[Volume] = field(default_factory=list)
    """Disposable volumes to clone anew."""
    events: list[Event] = field(default_factory=list)
    deadlines: list[float] = field(default_factory=list)


def heal(
    facts: Facts,
    views: Sequence[View],
    topology: Topology,
    history: Mapping[str, ledger.Healing],
    losses: Losses,
) -> Healing:
    healing, now = Healing(), facts.now
    serving = {view.group for view in views if view.ready}
    starved = {
        end.group
        for end, link in topology.links.items()
        if isinstance(link, ToServers)
        and end.terminal.mandatory
        and not any(each.group in serving for each in link.ends)
    }
    for view in views:
        past, vmi = history.get(view.name), view.vmi
        if past and now - past.last < 2 * _LONGEST_BACK_OFF:
            healing.history[view.name] = past
        else:
            past = None
        if not (vmi and vmi.is_running and view.wanted) or view.ready or view.request or vmi.is_paused:
            continue
        if view in losses or view in losses.recovering or vmi.migrating_to:
            continue
        hung_since = _hung_since(vmi)
        is_replica = view.group.replicas > 1 or view.group.member.scaling is not None
        if hung_since is not None:
            due, cause = hung_since + SILENCE, "the guest has stopped answering"
        elif is_replica and view.group not in starved and view.start_deadline is not None:
            due, cause = view.start_deadline, f"it missed its start timeout of {view.start_timeout} s"
        else:
            continue
        if past:
            due = max(due, past.last + min(_FIRST_BACK_OFF << min(past.attempts - 1, 16), _LONGEST_BACK_OFF))
        if now < due:
            healing.deadlines.append(due)
            continue
        healing.history[view.name] = ledger.Healing(attempts=past.attempts + 1 if past else 1, last=int(now))
        healing.restarts[vmi.uid] = cause
        healing.events.append(Event("Replacing", f"{view.name}: {cause}", warning=True))
        if hung_since is None:
            volumes = filter(None, map(facts.volumes.get, vmi.booted.claims))
            healing.discarded += (each for each in volumes if "/" in each.volume and not each.is_kept)
    return healing


def _hung_since(vmi: Vmi) -> float | None:
    """The kubelet must agree, or a network fault on the operator's side would reboot healthy guests."""
    if vmi.silent_since is None or vmi.probe.passes is not False or vmi.report:
        return None
    return max(vmi.silent_since, vmi.probe.since)
