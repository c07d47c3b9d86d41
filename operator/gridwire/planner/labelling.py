"""The last step of a plan: the user's labels and annotations ride on its writes, or get writes of their own."""

import dataclasses
from collections.abc import Sequence

from gridwire.compiler.topology import Topology
from gridwire.manifests.user_metadata import UserMetadata, has_any
from gridwire.model import kinds
from gridwire.planner import writes
from gridwire.planner.actions import Action, needing
from gridwire.planner.inventory import Inventory

_REASON = "its labels or annotations change"


def labelled(actions: Sequence[Action], inventory: Inventory, topology: Topology) -> list[Action]:
    """A stop carries nothing new, since a policy could refuse a label."""
    metadata = UserMetadata(topology)
    is_wanted, written = bool(metadata), {action.target for action in actions}
    ledger = written & {(kinds.CONFIG_MAP, inventory.names.ledger)}
    result = [
        dataclasses.replace(each, body=metadata.on(each.body))
        if each.body and each.effect != "stop" and (is_wanted or has_any(each.body))
        else each
        for each in actions
    ]
    for kind in (kind for kind in kinds.CHILDREN if kind not in (kinds.VMI, kinds.MIGRATION)):
        for obj in inventory.all(kind):
            is_due = (is_wanted or has_any(obj)) and (kind, obj["metadata"]["name"]) not in written
            if is_due and (changed := metadata.on(obj)) is not obj:
                result += needing(writes.replace(inventory, changed, {}, None, "update", _REASON), ledger)
    return result
