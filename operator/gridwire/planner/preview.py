"""All that an edit will come to, from the same pass that the operator makes a step at a time."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gridwire.errors import GridwireError
from gridwire.model import kinds, labels
from gridwire.model.objects import annotation
from gridwire.planner import lost_ledger
from gridwire.planner.desired import Desired
from gridwire.planner.observed import Observed
from gridwire.planner.plan import current_ledger
from gridwire.planner.reconciliation import Reconciliation

_PART_OF_AN_INSTANCE = (kinds.CONFIG_MAP, kinds.SECRET)


@dataclass(frozen=True, slots=True)
class Change:
    effect: Literal[
        "create", "update", "start", "stop", "live", "restart", "delete", "retain", "outdated", "missing"
    ]
    kind: str
    """Instance, Volume, or the kind of another object."""
    name: str
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Preview:
    changes: list[Change]
    notes: list[str]


def preview(observed: Observed, desired: Desired, now: datetime) -> Preview:
    """Raises where the operator would change nothing and say why."""
    topology, manifests = desired.topology, desired.manifests
    if topology is None or manifests is None:
        raise desired.invalid or GridwireError("the Application is invalid")
    if topology.waiting:
        raise GridwireError("\n".join(topology.waiting))
    work = Reconciliation(
        observed, topology, manifests, current_ledger(observed), now.timestamp(), at_once=True
    )
    if work.inventory.taken:
        raise GridwireError(
            "\n".join(
                f"{kind.name} {name} exists and is not Gridwire's" for kind, name in work.inventory.taken
            )
        )
    changes: dict[Change, None] = {}
    for action in (action for stage in work.stages for action in stage):
        instance = annotation(action.body or work.inventory.get(action.kind, action.name), labels.INSTANCE)
        if action.effect == "record":
            continue
        if action.kind in (kinds.VM, kinds.VMI) or action.effect == "live":
            changes[Change(action.effect, "Instance", instance, action.reason)] = None
        elif action.kind not in _PART_OF_AN_INSTANCE:
            changes[Change(action.effect, action.kind.name, action.name, action.reason)] = None
    for volume in (*work.pruning.retained, *work.disks.attention):
        if volume.state == "Retained":
            change = Change("retain", "Volume", volume.name, f"claim {volume.claim} may hold data")
        elif volume.state == "Outdated":
            change = Change(
                "outdated",
                "Volume",
                volume.name,
                "its class has a new image; `gridwire reset` clones it anew",
            )
        else:
            change = Change("missing", "Volume", volume.name, work.disks.unusable[volume.claim])
        changes[change] = None
    notes = [*work.disks.notes, *topology.notes]
    if topology.spec.suspend:
        notes.append("nothing happens while spec.suspend is true")
    if objection := lost_ledger.objection(observed, desired, work):
        notes.append(f"nothing happens yet: {objection}")
    if work.needs_approval and changes:
        notes.append("changes to existing instances wait for `gridwire approve`")
    return Preview(list(changes), notes)
