"""A new ledger may move addresses, catalog versions, reset volumes and replica counts. That needs consent."""

from collections.abc import Sequence

from gridwire.compiler.names import digest
from gridwire.model import labels
from gridwire.model.objects import annotation
from gridwire.planner.conditions import some
from gridwire.planner.desired import Records
from gridwire.planner.facts import Facts
from gridwire.planner.views import View


def objection(facts: Facts, past: Records, views: Sequence[View]) -> str:
    """Empty unless the ledger is gone, and a new one would disturb instances or volumes that exist."""
    if past.ledger:
        return ""
    staying = {view.name for view in views}
    disturbed = [view.name for view in views if view.vm and view.change]
    disturbed += (vm.instance for vm in facts.vms.values() if vm.instance not in staying)
    # With no machine to show it, only the ledger knew which claim a moved or restored volume is on.
    moved = (each for each in facts.volumes.values() if annotation(each.claim, labels.STANDS_FOR))
    disturbed += (f'volume "{each.volume}", which may be on {each.name}' for each in moved if not facts.vms)
    if not disturbed:
        return ""
    # Consent is for these machines as they stand, so that it does not cover a later loss.
    standing = [[vm.uid, vm.digest] for vm in facts.vms.values()]
    token = digest(standing, [each.revision for each in facts.live_configs.values()], disturbed)
    if facts.requests.new_ledger == token:
        return ""
    names = facts.inventory.names
    return (
        f"ConfigMap {names.ledger} is gone, and a new one would change or remove {some(disturbed)}. "
        f"Restore it, or accept that with `kubectl annotate --overwrite -n {names.namespace} "
        f"gwapp {names.application} {labels.NEW_LEDGER}={token}`"
    )
