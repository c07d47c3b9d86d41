"""Makes, keeps, grows and watches over claims, and says who may have one. Only `pruning` deletes one with content."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from gridwire.compiler.topology import Claim
from gridwire.manifests.volumes import data_volume
from gridwire.model import kinds, labels, units
from gridwire.model.questions import Neighbours
from gridwire.model.status import VolumeStatus
from gridwire.planner import writes
from gridwire.planner.actions import Action
from gridwire.planner.desired import Compiled
from gridwire.planner.facts import Facts, Volume
from gridwire.planner.observe import recipe_of
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.revisions import Revisions
from gridwire.planner.snapshots.declared import Declared
from gridwire.planner.surroundings import ClaimUser, Surroundings
from gridwire.planner.views import View

_IDENTITY = (labels.MADE_AS, labels.VOLUME, labels.INSTANCE, labels.RETAIN, labels.STANDS_FOR, labels.RESETS)
_USABLE_SHARE = 0.94
"""Of a claim on a file system, under CDI's default overhead."""
_MIB = 2**20


@dataclass(frozen=True, slots=True)
class Storage:
    claims: Mapping[str, Claim]
    """Those of the active revision, and of the instances that are still on another."""
    actions: Sequence[Action]
    unusable: Mapping[str, Reason]
    """Why no instance may boot with a claim."""
    initialised: Set[str]
    attention: Sequence[VolumeStatus]
    notes: Sequence[str]
    restore: Declared | None = None
    device_states: Set[str] = frozenset()
    """The claims with the TPMs of instances."""


def state_of(vm: str) -> str:
    """Stands in `unusable` for the claim with a VirtualMachine's TPM, which no template names."""
    return f"{vm}:state"


def bind(
    facts: Facts, revisions: Revisions, active: Compiled, views: Sequence[View], recorded: Set[str] | None
) -> Storage:
    """`recorded` holds the claims that may hold data, and is None when the ledger is gone."""
    claims = {claim.name: claim for claim in active.topology.claims}
    withdrawn = set(active.withdrawn)
    for number in sorted({view.revision for view in views if view.is_behind and view.own}):
        older = revisions.in_use[number]
        machines = (view.own for view in views if view.revision == number and view.own)
        used = {name for each in machines for disk in each.instance.disks for name in _with_image(disk.claim)}
        claims = {each.name: each for each in older.topology.claims if each.name in used} | claims
        withdrawn |= older.withdrawn
    initialised = _initialised(facts, claims, views, recorded)
    actions: list[Action] = []
    unusable: dict[str, Reason] = {}
    attention: list[VolumeStatus] = []
    notes: list[str] = []
    sizes = _guest_sizes(views)
    for claim in claims.values():
        volume = facts.volumes.get(claim.name)
        reason = (
            unavailability(claim.volume, volume, facts)
            if volume
            else _unmakeable(claim, initialised, withdrawn)
        )
        if reason:
            unusable[claim.name] = reason
        if claim.role == "existing":
            actions += keep(volume)
        elif reason and reason.cause is Cause.VOLUME_MISSING:
            attention.append(VolumeStatus(name=claim.volume, claim=claim.name, state="Missing"))
        elif volume is None:
            if not reason:
                actions.append(writes.create(facts.inventory, data_volume(claim, facts.inventory.names)))
        elif volume.is_deleting:
            notes.append(f"the claim {claim.name} has been deleted, and goes when its VM stops")
        elif volume.data_volume and _is_mistaken(claim, volume, initialised, facts):
            actions += writes.removal(volume.data_volume, reason="it was never made, and has been corrected")
            unusable[claim.name] = Reason(Cause.VOLUME_UNMADE, claim.volume)
        else:
            actions += _maintain(claim, volume, facts)
            attention += _attention(claim, volume, sizes.get(claim.name))
            notes += _notes(claim, volume)
    return Storage(claims, actions, unusable, initialised, attention, notes)


def with_restore(facts: Facts, bound: Storage, restore: Declared | None) -> Storage:
    """Makes the claims of a declared restore. No instance boots on an empty volume that is about to be filled."""
    if restore is None:
        return bound
    claims, actions = dict(bound.claims), list(bound.actions)
    for each in restore.successors:
        claim = dataclasses.replace(
            each.claim, name=each.name, stands_for=each.claim.key, retain=True, size=None, source=None
        )
        claims[each.name] = claim
        if volume := facts.volumes.get(each.name):
            actions += _maintain(claim, volume, facts)
        elif each.data_volume:
            actions.append(writes.create(facts.inventory, each.data_volume))
    booted = {name for vmi in facts.vmis.values() for name in vmi.booted.claims}
    empty = {
        claim.name: Reason(Cause.VOLUME_UNMADE, claim.volume)
        for claim in bound.claims.values()
        if claim.retain and restore.covers(claim.volume) and claim.name not in {*bound.initialised, *booted}
    }
    return dataclasses.replace(
        bound, claims=claims, actions=actions, unusable={**bound.unusable, **empty}, restore=restore
    )


def keep(volume: Volume | None) -> list[Action]:
    """An existingClaim is never deleted, even one that was made as disposable."""
    parts = (volume.data_volume, volume.claim) if volume else ()
    return [action for part in parts if part for action in writes.keep(part)]


def _with_image(claim: Claim) -> list[str]:
    return [*([claim.source.pvc.name] if claim.source and claim.source.pvc else ()), claim.name]


def _initialised(
    facts: Facts, claims: Mapping[str, Claim], views: Sequence[View], recorded: Set[str] | None
) -> set[str]:
    kept = {name: volume for name, volume in facts.volumes.items() if volume.is_kept}
    # What a ready guest has booted with may hold data, and so may all that a lost ledger would have listed.
    used = {name for view in views if view.ready and view.vmi for name in view.vmi.booted.claims}
    for name, volume in kept.items():
        claim = claims.get(name)
        is_seeded = claim is not None and claim.role == "application" and claim.source is not None
        if volume.progress == "made" and (recorded is None or (is_seeded and volume.data_volume)):
            used.add(name)
    still_named = (
        name
        for name in recorded or ()
        if name in kept or (name in claims and claims[name].role != "existing")
    )
    return {*still_named, *used.intersection(kept)}


def _unmakeable(claim: Claim, initialised: Set[str], withdrawn: Set[tuple[str, str]]) -> Reason | None:
    if claim.name in initialised:
        return Reason(Cause.VOLUME_MISSING, claim.volume, claim.name)
    source = claim.source.pvc.name if claim.source and claim.source.pvc else ""
    if (claim.source_namespace, source) in withdrawn:
        return Reason(Cause.VOLUME_FAILING, claim.name, f"no class offers the claim {source} any more")
    return None


def unavailability(name: str, volume: Volume, facts: Facts) -> Reason | None:
    if volume.is_deleting:
        return Reason(Cause.VOLUME_DELETING, name)
    is_locked = volume.locked_by not in ("", facts.inventory.names.application)
    return Reason(Cause.VOLUME_LOCKED, name, volume.locked_by) if is_locked else None


def unreadiness(claim: Claim, facts: Facts) -> Reason | None:
    """Why a boot would have to wait for a claim of the Application's own. One that awaits its consumer is ready."""
    parts = [volume for name in _with_image(claim) if (volume := facts.volumes.get(name))]
    own = facts.volumes.get(claim.name)
    if own and own.progress == "made":
        return None
    # CDI complains of a clone whose image is still on its way.
    unmade = [each for each in parts if each.progress != "made"][:1]
    if failing := next((each for each in unmade if each.trouble), None):
        return Reason(Cause.VOLUME_FAILING, failing.name, failing.trouble)
    if own and own.progress == "awaiting consumer" and all(each.progress == "made" for each in parts[:-1]):
        return None
    return Reason(Cause.VOLUME_UNMADE, claim.volume)


def _is_mistaken(claim: Claim, volume: Volume, initialised: Set[str], facts: Facts) -> bool:
    """A DataVolume's spec cannot change, so a corrected one takes the place of one that has never had content."""
    if not volume.is_unfinished or claim.name in initialised:
        return False
    was, wanted = volume.recipe, recipe_of(data_volume(claim, facts.inventory.names))
    # By the digest first: a webhook may have changed what was asked for.
    if was.digest == wanted.digest or volume.trouble:
        return was.digest != wanted.digest
    return (was.source, was.storage_class) != (wanted.source, wanted.storage_class)


def _maintain(claim: Claim, volume: Volume, facts: Facts) -> list[Action]:
    """A DataVolume's spec cannot change, and a claim's only by growing."""
    inventory = facts.inventory
    wanted = data_volume(claim, inventory.names)["metadata"]["annotations"]
    notes = {key: value for key, value in wanted.items() if key in _IDENTITY}
    if volume.is_kept:
        notes[labels.RETAIN] = "true"
    if volume.is_releasing:
        return []
    actions = writes.mend(inventory, volume.data_volume, {"annotations": notes}) if volume.data_volume else []
    if not volume.claim:
        return actions
    if volume.progress == "made" and volume.capacity and claim.size and claim.size > volume.size:
        request = claim.size if volume.is_block else math.ceil(claim.size / _USABLE_SHARE / _MIB) * _MIB
        storage = {"storage": units.format_bytes(max(request, volume.request))}
        spec = volume.claim["spec"] | {"resources": {"requests": storage}}
        notes |= {labels.SIZE: str(claim.size), labels.GROWN_FROM: str(volume.size)}
        reason = f"it grows to {units.format_bytes(claim.size)}"
        return actions + writes.replace(
            inventory, volume.claim, {"spec": spec}, {"annotations": notes}, "update", reason
        )
    is_due = volume.data_volume is not None and volume.is_kept and volume.progress == "made"
    if is_due:
        notes |= {labels.SIZE: str(volume.size), labels.SOURCE: volume.source_digest}
    if volume.data_volume is None or volume.is_kept:
        actions += writes.mend(inventory, volume.claim, {"annotations": notes})
    if is_due and volume.data_volume and not actions:
        # While it has a DataVolume, CDI would make a deleted claim again as if nothing had been lost.
        uid = volume.data_volume["metadata"]["uid"]
        actions.append(Action("release", kinds.DATA_VOLUME, claim.name, "record", "it is made", uid=uid))
    return actions


def _guest_sizes(views: Sequence[View]) -> dict[str, int]:
    return {
        disk.claim.name: view.report.disks[disk.name]
        for view in views
        if view.report and view.report.disks and view.own and not view.own_change.boot
        for disk in view.own.instance.disks
        if disk.name in view.report.disks
    }


def _has_other_source(claim: Claim, volume: Volume) -> bool:
    if claim.source is None:
        return False
    return volume.source_digest != claim.source_digest if volume.source_digest else not volume.was_filled


def _attention(claim: Claim, volume: Volume, guest_size: int | None) -> Iterator[VolumeStatus]:
    if volume.is_kept and _has_other_source(claim, volume):
        yield VolumeStatus(name=claim.volume, claim=claim.name, state="Outdated")
    has_room = volume.capacity >= volume.request
    size = guest_size if guest_size is not None else None if has_room else volume.grown_from
    if volume.grown_from and size is not None and size <= volume.grown_from:
        yield VolumeStatus(
            name=claim.volume, claim=claim.name, state="Growing", size=units.rounded_bytes(size)
        )


def _notes(claim: Claim, volume: Volume) -> Iterator[str]:
    name = f'volume "{claim.volume}"'
    way_out = "`gridwire volume move` copies it to a new one" if volume.is_kept else "only a new one follows"
    if claim.storage_class and volume.storage_class != claim.storage_class:
        yield f"{name} keeps its storage class: a claim cannot change it, and {way_out}"
    asked = set() if claim.has_default_modes else {*claim.access_modes}
    if asked and volume.access_modes and asked != volume.access_modes:
        yield f"{name} keeps its access modes: a claim cannot change them, and {way_out}"
    if claim.size and claim.size < volume.size and claim.source is None:
        yield f"{name} stays at {units.format_bytes(volume.size)}: a claim cannot shrink"
    if claim.role == "application" and _has_other_source(claim, volume):
        yield f"{name} keeps what it holds: a source fills only a new volume"


class Users:
    """A claim has one writer or only readers, judged by what runs or is about to."""

    def __init__(self, facts: Facts, claims: Iterable[str], surroundings: Surroundings) -> None:
        self._facts = facts
        self._claims = claims
        self._surroundings = surroundings
        self._outside: Mapping[str, Sequence[ClaimUser]] | None = None
        self._own: dict[str, list[ClaimUser]] = defaultdict(list)
        for vm in facts.vms.values():
            self.add(vm.name, vm.template.claims if not vm.is_halted else {})
        for vmi in facts.vmis.values():
            self.add(vmi.name, vmi.booted.claims)
        for name, used in facts.copies.items():
            self.add(name, used)

    def add(self, vm: str, claims: Mapping[str, bool]) -> None:
        for claim, may_write in claims.items():
            self._own[claim].append(ClaimUser(vm, may_write))

    def own_rivals(self, vm: str, claims: Mapping[str, bool]) -> Iterator[tuple[str, str]]:
        """Each as the rival's VirtualMachine and the claim."""
        for claim, may_write in claims.items():
            yield from _rivals(vm, claim, may_write, self._own.get(claim, ()))

    def outside_rivals(self, vm: str, claims: Mapping[str, bool], new: Set[str]) -> Iterator[tuple[str, str]]:
        """Nobody can have one of the `new` claims, which do not exist yet."""
        for claim, may_write in claims.items():
            if claim not in new:
                yield from _rivals(vm, claim, may_write, self._outsiders().get(claim, ()))

    def _outsiders(self) -> Mapping[str, Sequence[ClaimUser]]:
        if self._outside is None:
            claims = frozenset(self._claims).union(*(vm.template.claims for vm in self._facts.vms.values()))
            self._outside = self._surroundings.claim_users(
                Neighbours(self._facts.inventory.names.application, claims)
            )
        return self._outside


def _rivals(vm: str, claim: str, may_write: bool, users: Iterable[ClaimUser]) -> Iterator[tuple[str, str]]:
    return ((user.name, claim) for user in users if user.name != vm and (may_write or user.writes))
