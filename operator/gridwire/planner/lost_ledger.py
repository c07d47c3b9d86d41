"""A new ledger may move addresses, catalog versions, reset volumes and replica counts. That needs consent."""

from gridwire.compiler.names import digest
from gridwire.model import kinds, labels
from gridwire.model.objects import annotation
from gridwire.planner.conditions import some
from gridwire.planner.desired import Desired, names_of
from gridwire.planner.observed import Observed
from gridwire.planner.reconciliation import Reconciliation


def objection(observed: Observed, desired: Desired, work: Reconciliation) -> str:
    """Empty unless the ledger is gone, and a new one would disturb instances that exist."""
    names = names_of(observed.application)
    is_remembered = desired.past and desired.past.allocations
    if is_remembered or work.inventory.get(kinds.CONFIG_MAP, names.ledger):
        return ""
    changed = [view.name for view in work.views if view.vm and (view.boot_changes or view.live_changes)]
    if not (disturbed := [*changed, *work.pruning.leaving]):
        return ""
    # Consent is for these machines as they stand, so that it does not cover a later loss.
    standing = [
        [each["metadata"]["uid"], annotation(each, labels.DIGEST)]
        for kind in (kinds.VM, kinds.CONFIG_MAP)
        for each in work.inventory.all(kind)
        if annotation(each, labels.INSTANCE)
    ]
    token = digest(standing, disturbed)
    if annotation(observed.application, labels.NEW_LEDGER) == token:
        return ""
    return (
        f"ConfigMap {names.ledger} is gone, and a new one would change or remove {some(disturbed)}. "
        f"Restore it, or accept that with `kubectl annotate --overwrite -n {names.namespace} "
        f"gwapp {names.application} {labels.NEW_LEDGER}={token}`"
    )
