"""The wire backend that an Application began on. It stays there, whatever becomes of the operator's default."""

from collections.abc import Iterable

from gridwire.manifests.networks import backend_of
from gridwire.model import kinds
from gridwire.model.ledger import Ledger
from gridwire.model.revision import Revision
from gridwire.model.settings import Backend
from gridwire.planner.inventory import Inventory, applications_owning


def first_backend(
    revisions: Iterable[Revision | None], inventory: Inventory, ledger: Ledger | None, default: Backend
) -> Backend | None:
    """None for a new Application. Without a revision that says, its attachments show it."""
    for revision in revisions:
        if revision and revision.first_backend:
            return revision.first_backend
    # What an earlier Application of this name has left is on its way out.
    attachments, machines = (
        [each for each in inventory.all(kind) if applications_owning(each) in ([], [inventory.owner])]
        for kind in (kinds.ATTACHMENT, kinds.VM)
    )
    if attachments:
        return backend_of(attachments[0])
    is_from_first_release = machines and not (ledger and ledger.rollout)
    return "bridge" if is_from_first_release and default == "vxlan" else None
