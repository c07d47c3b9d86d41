"""What should exist: the costly half of planning, which the operator keeps between reconciles."""

import contextlib
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field

from gridwire.compiler.compile import compile_application, compile_revision
from gridwire.compiler.context import Past
from gridwire.compiler.library import Definition
from gridwire.compiler.names import digest
from gridwire.compiler.properties import random_secret
from gridwire.compiler.sources import RevisionSources, Sources
from gridwire.compiler.topology import Topology
from gridwire.manifests import records
from gridwire.manifests.machines import Machine
from gridwire.manifests.render import manifests_of
from gridwire.model import kinds, labels
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.faults import Invalid
from gridwire.model.kinds import Object
from gridwire.model.ledger import Allocations, Ledger
from gridwire.model.objects import annotation, is_terminating
from gridwire.model.revision import Revision
from gridwire.model.settings import Settings
from gridwire.planner.backend import first_backend
from gridwire.planner.facts import Volume
from gridwire.planner.inventory import Inventory, applications_owning
from gridwire.planner.observe import volumes_of
from gridwire.planner.observed import Observed
from gridwire.planner.requests import Requests


@dataclass(frozen=True, slots=True)
class StoredRevision:
    number: int
    digest: str
    body: Object = field(repr=False)

    def read(self) -> Revision | None:
        """None if it is damaged, or from a later release."""
        try:
            return records.read_revision(self.body)
        except Invalid:
            return None


@dataclass(frozen=True, slots=True)
class Records:
    """What earlier reconciles have written."""

    ledger: Ledger | None
    generated: Mapping[str, str] = field(repr=False)
    revisions: Mapping[int, StoredRevision]
    """Oldest first."""
    last_number: int
    allocations: Allocations
    """The ledger's, with the resets that have been asked for."""


@dataclass(frozen=True, slots=True)
class Compiled:
    topology: Topology
    digest: str
    machines: Mapping[str, Machine]
    shared: tuple[Object, ...]
    withdrawn: Set[tuple[str, str]] = frozenset()
    """Claims of a catalog that its classes no longer offer. A tenant could have written them into a revision."""

    @classmethod
    def of(cls, topology: Topology, withdrawn: Set[tuple[str, str]] = frozenset()) -> "Compiled":
        providers, manifests = topology.inputs.providers, manifests_of(topology)
        whole = digest(topology.revision, providers) if providers else topology.revision
        machines = {each.instance.name: each for each in manifests.machines}
        return cls(topology, whole, machines, manifests.shared, withdrawn)


@dataclass(frozen=True, slots=True)
class Desired:
    allocations: Allocations | None
    """As they were compiled with. None when the ledger or the generated Secret cannot be read."""
    generated: Mapping[str, str] = field(default_factory=dict, repr=False)
    newest: Compiled | None = None
    """From the spec as it is now, which may not be a revision yet."""
    invalid: Invalid | None = None
    stored: Mapping[str, Compiled | None] = field(default_factory=dict)
    """The revisions in use, by digest. None stands for one that no longer compiles."""

    def compiled(self, wanted: str) -> Compiled | None:
        newest = self.newest
        if newest and newest.digest == wanted and not newest.topology.waiting:
            return newest
        return self.stored.get(wanted)

    def fits(self, observed: Observed) -> bool:
        try:
            past = read_records(observed)
        except Invalid:
            return False
        needed = (each.digest for each in _in_use(past))
        return self._has_past(past) and all(each in self.stored or self.compiled(each) for each in needed)

    def _has_past(self, past: Records) -> bool:
        made = self.newest.topology if self.newest and not self.newest.topology.waiting else self
        return past.allocations in (self.allocations, made.allocations) and (
            past.generated in (self.generated, made.generated)
        )


def read_records(observed: Observed) -> Records:
    """Raises Invalid if the ledger or the generated Secret is damaged, or from a later release."""
    inventory = Inventory(observed)
    stored = inventory.last_seen(kinds.CONFIG_MAP, inventory.names.ledger)
    secret = inventory.last_seen(kinds.SECRET, inventory.names.generated)
    ledger = records.read_ledger(stored) if stored else None
    allocations = ledger.allocations if ledger else Allocations()
    if reclone := Requests.of(observed.application).reclone:
        for volume in volumes_of(inventory).values():
            if volume.uids & reclone and "/" in volume.volume:
                allocations = with_reset(allocations, volume)
    found = sorted(stored_revisions(inventory.all(kinds.SECRET)), key=lambda each: each.number)
    # Those of an earlier Application of this name are on their way out.
    ours = (
        each
        for each in found
        if applications_owning(each.body) in ([], [inventory.owner]) and not is_terminating(each.body)
    )
    revisions = {each.number: each for each in ours}
    generated = records.read_generated(secret) if secret else {}
    if not generated.keys() >= set(allocations.generated) or not (secret or ledger):
        for copy in filter(None, (each.read() for each in reversed(revisions.values()))):
            generated = copy.generated | generated
    recorded = ledger.rollout.revision if ledger and ledger.rollout else 0
    return Records(
        ledger, generated, revisions, max([recorded, *(each.number for each in found)]), allocations
    )


def stored_revisions(secrets: Iterator[Object] | list[Object]) -> Iterator[StoredRevision]:
    for secret in secrets:
        number = secret["metadata"].get("labels", {}).get(labels.REVISION, "")
        if number.isdecimal() and 0 < int(number) < 2**31:
            yield StoredRevision(int(number), annotation(secret, labels.DIGEST), secret)


def with_reset(allocations: Allocations, volume: Volume) -> Allocations:
    """Gives the volume's next clone a new name. Doing it twice for one claim changes nothing more."""
    count = max(allocations.resets.get(volume.reset_key, 0), volume.resets + 1)
    return allocations.model_copy(update={"resets": allocations.resets | {volume.reset_key: count}})


def _in_use(past: Records) -> list[StoredRevision]:
    rollout = past.ledger.rollout if past.ledger else None
    numbers = {
        max(past.revisions, default=0),
        *((rollout.revision, *rollout.behind.values()) if rollout else ()),
    }
    return [each for number, each in past.revisions.items() if number in numbers]


def desire(
    observed: Observed, sources: Sources, settings: Settings, previous: Desired | None = None
) -> Desired:
    """`previous` spares compiling again the revisions that it has."""
    try:
        past = read_records(observed)
    except Invalid as damaged:
        return Desired(None, invalid=damaged.with_traceback(None))
    inventory = Inventory(observed)
    kept = {name for name, volume in volumes_of(inventory).items() if volume.is_kept}
    kept.update(past.ledger.initialised if past.ledger else ())
    revisions = (each.read() for each in reversed([*past.revisions.values()]))
    cluster = Past(
        kept,
        has_storage_paths=bool(past.ledger and past.ledger.rollout),
        first_backend=first_backend(revisions, inventory, past.ledger, settings.wires),
    )
    newest, invalid = None, None
    try:
        newest = Compiled.of(
            compile_application(
                observed.application,
                sources,
                settings,
                past.allocations,
                past.generated,
                random_secret,
                cluster,
            )
        )
    except Invalid as faults:
        invalid = faults.with_traceback(None)
    known = previous if previous and previous._has_past(past) else Desired(None)
    stored: dict[str, Compiled | None] = {}
    for each in _in_use(past):
        if newest and newest.digest == each.digest and not newest.topology.waiting:
            continue
        stored[each.digest] = known.compiled(each.digest)
        if not stored[each.digest] and (revision := each.read()):
            with contextlib.suppress(Invalid):
                topology = compile_revision(
                    revision, inventory.names, settings, past.allocations, past.generated, cluster
                )
                if not topology.waiting:
                    stored[each.digest] = Compiled.of(topology, _withdrawn(revision, sources))
    return Desired(past.allocations, past.generated, newest, invalid, stored)


def _withdrawn(revision: Revision, sources: Sources) -> set[tuple[str, str]]:
    def offered(definitions: Iterator[Definition]) -> set[tuple[str, str]]:
        return {
            (each.namespace, volume.source.pvc.name)
            for each in definitions
            if isinstance(each.spec, ApplianceClassSpec)
            for volume in each.spec.volumes.values()
            if volume.source and volume.source.pvc
        }

    then = RevisionSources(revision)
    classes = [
        (namespace, name)
        for namespace in {each.metadata.namespace for each in revision.definitions}
        for name in then.class_names(namespace)
    ]
    named = offered(each for address in classes for each in then.definitions(*address))
    return named and named - offered(each for address in classes for each in sources.definitions(*address))
