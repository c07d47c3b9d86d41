"""What should exist: the costly half of planning, which the operator keeps between reconciles."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gridwire.compiler.compile import compile_application
from gridwire.compiler.names import Names
from gridwire.compiler.properties import random_secret
from gridwire.compiler.sources import Sources
from gridwire.compiler.topology import Topology
from gridwire.manifests import records
from gridwire.manifests.render import Manifests, manifests_of
from gridwire.model import kinds, labels
from gridwire.model.faults import Invalid
from gridwire.model.kinds import Object
from gridwire.model.ledger import Allocations, Ledger
from gridwire.model.objects import annotation
from gridwire.model.settings import Settings
from gridwire.planner.inventory import Inventory
from gridwire.planner.observed import Observed
from gridwire.planner.requests import Requests


@dataclass(frozen=True, slots=True)
class Past:
    """The compiler's inputs that earlier reconciles have written. None stands for a missing object."""

    allocations: Allocations | None = None
    generated: Mapping[str, str] | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Desired:
    past: Past | None
    """None when the ledger or the generated Secret cannot be read."""
    topology: Topology | None = None
    manifests: Manifests | None = None
    invalid: Invalid | None = None

    def fits(self, observed: Observed) -> bool:
        """A deleted ledger or Secret fits too, so that it is written again as it was."""
        try:
            past = _past(observed)
        except Invalid:
            return False
        if self.past is None or self.topology is None or self.topology.waiting:
            return past == self.past
        return past.allocations in (None, self.past.allocations, self.topology.allocations) and (
            past.generated in (None, self.past.generated, self.topology.generated)
        )


def names_of(application: Object) -> Names:
    return Names(application["metadata"]["namespace"], application["metadata"]["name"])


def stored_ledger(inventory: Inventory, names: Names) -> Ledger | None:
    """Raises Invalid if it is damaged or from a later release."""
    stored = inventory.get(kinds.CONFIG_MAP, names.ledger)
    return records.read_ledger(stored) if stored else None


def with_reset(allocations: Allocations, data_volume: Object) -> Allocations:
    """Gives the volume's next clone a new name. Doing it twice for one DataVolume changes nothing more."""
    volume, done = annotation(data_volume, labels.VOLUME), annotation(data_volume, labels.RESETS)
    count = max(allocations.resets.get(volume, 0), (int(done) if done.isdecimal() else 0) + 1)
    return allocations.model_copy(update={"resets": allocations.resets | {volume: count}})


def _past(observed: Observed) -> Past:
    inventory, names = Inventory(observed), names_of(observed.application)
    ledger, secret = stored_ledger(inventory, names), inventory.get(kinds.SECRET, names.generated)
    allocations = ledger.allocations if ledger else None
    if allocations and (reclone := Requests.of(observed.application).reclone):
        for volume in inventory.all(kinds.DATA_VOLUME):
            if volume["metadata"]["uid"] in reclone and "/" in annotation(volume, labels.VOLUME):
                allocations = with_reset(allocations, volume)
    return Past(allocations, records.read_generated(secret) if secret else None)


def desire(observed: Observed, sources: Sources, settings: Settings) -> Desired:
    past = None
    try:
        past = _past(observed)
        topology = compile_application(
            observed.application, sources, settings, past.allocations, past.generated, random_secret
        )
    except Invalid as invalid:
        return Desired(past, invalid=invalid.with_traceback(None))
    return Desired(past, topology, manifests_of(topology))
