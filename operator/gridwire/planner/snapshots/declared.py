"""The restore that a manifest declares: the new claims are made while the application runs, and then switched to."""

from collections.abc import Sequence
from dataclasses import dataclass

from gridwire.compiler.names import digest
from gridwire.compiler.topology import Topology
from gridwire.errors import GridwireError
from gridwire.model.application import Restore
from gridwire.model.ledger import Ledger
from gridwire.planner.conditions import Verdict, some
from gridwire.planner.facts import Facts
from gridwire.planner.snapshots import restoring
from gridwire.planner.snapshots.restoring import Successor
from gridwire.planner.surroundings import Surroundings, Unreadable


@dataclass(frozen=True, slots=True)
class Declared:
    request: Restore
    verdict: Verdict
    successors: Sequence[Successor] = ()
    is_made: bool = False
    """All the new claims are whole, so this pass switches to them."""

    def covers(self, volume: str) -> bool:
        named = self.request.volumes
        return not named or volume in named or volume.partition("@")[0] in named

    @property
    def note(self) -> str:
        what = some(self.request.volumes, 10) or "every kept volume"
        who = "their instances" if self.request.volumes else "all instances"
        return (
            f"spec.restore puts {what} back to the snapshot {self.request.snapshot}: "
            f"{who} restart, and the present claims are retained"
        )

    def applied_to(self, ledger: Ledger) -> Ledger:
        if not self.is_made:
            return ledger
        purpose = f"to restore the snapshot {self.request.snapshot}"
        switched = restoring.restored(ledger, self.successors, purpose, not self.request.volumes)
        return restoring.with_done(switched, self.request)


def declared(facts: Facts, ledger: Ledger, topology: Topology, surroundings: Surroundings) -> Declared | None:
    """None unless the active revision asks for one that has not happened."""
    request = topology.spec.restore
    if request is None or not restoring.is_due(ledger, request):
        return None
    subject = f'spec.restore: the snapshot "{request.snapshot}"'
    try:
        snapshot = surroundings.snapshot(request.snapshot)
        if snapshot is None or snapshot.status.phase not in ("Ready", "Failed", "Damaged"):
            state = "is not ready" if snapshot else "does not exist"
            return Declared(request, Verdict("Reconciling", "Restoring", f"{subject} {state}"))
        if snapshot.status.phase != "Ready" or snapshot.application != topology.names.application:
            state = (
                snapshot.status.phase if snapshot.status.phase != "Ready" else f"of {snapshot.application}"
            )
            return Declared(request, Verdict("Stalled", "RestoreRefused", f"{subject} is {state}"))
        volumes, tag = (
            restoring.selected(snapshot.status.volumes, request.volumes),
            digest(request, snapshot.uid),
        )
        chosen = restoring.successors(topology, volumes, topology.names.namespace, tag)
    except Unreadable as unreadable:
        return Declared(request, Verdict("Reconciling", "Restoring", str(unreadable.reason)))
    except GridwireError as error:
        return Declared(request, Verdict("Stalled", "RestoreRefused", f"spec.restore: {error}"))
    unmade = [
        f"{each.claim.volume}: {volume.trouble}" if volume and volume.trouble else each.claim.volume
        for each in chosen
        if not ((volume := facts.volumes.get(each.name)) and volume.data_volume is None and volume.capacity)
        or volume.is_deleting
    ]
    message = (
        f"{subject} is being copied to new claims: {some(unmade)}"
        if unmade
        else f"{subject} is being switched to"
    )
    return Declared(request, Verdict("Reconciling", "Restoring", message), chosen, not unmade)
