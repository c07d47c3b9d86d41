"""The claims of an application, and the disks through which instances use them."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from gridwire.compiler import checks, names, placement
from gridwire.compiler.context import Context
from gridwire.compiler.topology import Claim, Disk, Group
from gridwire.model import units
from gridwire.model.faults import Place
from gridwire.model.ledger import CloneName, existing_claim_key
from gridwire.model.volumes import ApplicationVolume, ClaimSource, ClassVolume, Storage, VolumeSource

_SHARED_MODES = {"ReadOnlyMany", "ReadWriteMany"}
_KEPT = "kept"


def is_read_only(volume: ClassVolume) -> bool:
    return volume.read_only or volume.cdrom or volume.type == "common"


def _users(context: Context) -> dict[str, list[tuple[Group, str]]]:
    """For each application volume, the groups and placeholders that it fills."""
    users: dict[str, list[tuple[Group, str]]] = defaultdict(list)
    for group in context.groups:
        for slot, name in group.slots.items():
            users[name].append((group, slot))
    return users


def check_application_volumes(
    volumes: Mapping[str, ApplicationVolume], place: Place, context: Context
) -> None:
    faults = context.faults
    users = _users(context)
    claims: dict[str, str] = {}
    for name, volume in sorted(volumes.items()):
        here = place / name
        checks.check_storage(volume, here, faults)
        checks.exactly_one(volume, here, faults, "size", "existing_claim")
        if volume.existing_claim and (volume.source or volume.per_replica or volume.disposable):
            faults.add(
                here, "an existingClaim is used as it is: it takes no source, perReplica or disposable"
            )
        claim = volume.existing_claim or context.names.of(name)
        key = existing_claim_key(name, claim) if volume.existing_claim else claim
        claim = context.allocations.replacements.get(key, claim)
        if (holder := claims.setdefault(claim, name)) != name:
            faults.add(here, f'volume "{holder}" is the same claim')
        _check_users(name, volume, users[name], here, context)


def _check_users(
    name: str, volume: ApplicationVolume, users: list[tuple[Group, str]], place: Place, context: Context
) -> None:
    if len({group for group, _ in users}) < len(users):
        context.faults.add(place, "fills two placeholders of one member")
    if volume.per_replica:
        return
    count = sum(
        max(group.replicas, group.member.scaling.max if group.member.scaling else 0) for group, _ in users
    )
    writers = [
        group for group, slot in users if group.replicas and not is_read_only(group.spec.volumes[slot])
    ]
    if writers and count > 1:
        others = [group.path for group, _ in users if group is not writers[0]] or ["its other replicas"]
        message = f'"{writers[0].path}" writes to volume "{name}", so {", ".join(others[:5])} cannot use it'
        way_out = "" if writers[0].spec.max_replicas == 1 else ", unless it is perReplica"
        context.faults.add(place, f"{message}: a volume has one writer or only readers{way_out}")
    elif (
        count > 1
        and context.settings.wires == "ovn"
        and volume.access_modes
        and not _SHARED_MODES & {*volume.access_modes}
    ):
        context.faults.add(place / "accessModes", "readers on several nodes need ReadWriteMany")


class Claims:
    """Decides which claim each volume is. A name that has held data never comes to stand for other content."""

    def __init__(self, volumes: Mapping[str, ApplicationVolume], context: Context) -> None:
        self._volumes = volumes
        self._replacements = context.allocations.replacements
        # A volume that has been moved holds data, whatever has become of its first claim.
        self._kept = {*context.past.kept, *self._replacements}
        self._context = context
        self._names = context.names
        self._spans_nodes = context.settings.wires == "ovn"
        self._users = _users(context)
        self._namings: dict[str, _Naming] = {}
        self.by_name: dict[str, Claim] = {}
        self.clones = dict(context.allocations.clones)
        self.clones_in_use: dict[str, CloneName] = {}
        self.notes: dict[str, None] = {}

    def add_unused(self) -> None:
        """A volume exists from the moment it is declared, so that it can be filled before anything mounts it."""
        for name, volume in sorted(self._volumes.items()):
            if not volume.per_replica:
                self._application_claim(name, shared=False)

    def disks(self, group: Group, index: int) -> tuple[Disk, ...]:
        volumes, order = group.spec.volumes, group.spec.machine.disk_order
        disks = []
        for name in dict.fromkeys(
            (*order, *sorted(volumes, key=lambda name: (not volumes[name].boot, name)))
        ):
            volume = volumes[name]
            if volume.type == "common":
                claim = self._imported(volume, group, "common")
            elif volume.type != "placeholder":
                claim = self._private(name, volume, group, index)
            elif name in group.slots:
                claim = self._application_claim(group.slots[name], is_read_only(volume), group, index)
            else:
                continue
            disks.append(Disk(names.disk_name(name), name, claim, is_read_only(volume)))
        return tuple(disks)

    def _add(self, claim: Claim) -> Claim:
        if claim.is_kept and (name := self._replacements.get(claim.key)):
            claim = dataclasses.replace(claim, name=name, stands_for=claim.key)
        return self.by_name.setdefault(claim.name, claim)

    def _use(self, key: str, clone: CloneName) -> CloneName:
        self.clones[key] = self.clones_in_use[key] = clone
        return clone

    def _class_claim(self, volume: ClassVolume, group: Group) -> Claim:
        """A claim as its class describes it, still without a name."""
        claim = _describe(volume, group.definition.namespace)
        return dataclasses.replace(claim, source_digest=names.digest(volume.source, claim.source_namespace))

    def _imported(self, volume: ClassVolume, group: Group, purpose: str) -> Claim:
        claim = self._class_claim(volume, group)
        if purpose == "common" and self._spans_nodes and not claim.access_modes:
            claim = dataclasses.replace(claim, access_modes=("ReadWriteMany",))
        suffix = names.digest(claim)
        if purpose == "common":
            # Its readers keep it when it grows.
            key = f"{purpose}@{_origin(claim)}"
            suffix = self._use(key, self.clones.get(key) or CloneName(suffix=suffix, source="")).suffix
        role: Literal["image", "class"] = "image" if purpose == "image" else "class"
        return self._add(
            dataclasses.replace(
                claim,
                name=self._names.of(purpose, revision=suffix),
                volume=f"{purpose} of {group.definition.name}",
                role=role,
            )
        )

    def _private(self, name: str, volume: ClassVolume, group: Group, index: int) -> Claim:
        claim = self._class_claim(volume, group)
        key = f"{group.storage_path}/{name}"
        clone = self._disposable_clone(key, claim) if volume.disposable else self._kept_clone(key, claim)
        stored_as = names.instance_name(group.storage_path, index)
        # Resetting a disposable volume must not rename the kept one that stood in its place.
        reset_key = f"{stored_as}/{name}@disposable" if volume.disposable and key in self.clones else ""
        resets = self._context.allocations.resets.get(reset_key or f"{stored_as}/{name}", 0)
        if volume.source and not volume.source.pvc:
            image = self._imported(volume, group, "image")
            source = VolumeSource(pvc=ClaimSource(name=image.name))
            claim = dataclasses.replace(claim, source=source, source_namespace=self._names.namespace)
        if (
            volume.boot
            and not claim.access_modes
            and placement.needs_one_node(group, self._context.settings.wires)
        ):
            # Nothing else tells KubeVirt that the VM cannot migrate, and its workload updater would try for ever.
            claim = dataclasses.replace(claim, access_modes=("ReadWriteOnce",), has_default_modes=True)
        return self._add(
            dataclasses.replace(
                claim,
                name=self._names.of(
                    stored_as, name, revision=clone.suffix + (f"+{resets}" if resets else "")
                ),
                volume=f"{stored_as}/{name}",
                retain=not volume.disposable,
                resets=resets,
                reset_key=reset_key,
                instance=names.instance_name(group.path, index),
            )
        )

    def _kept_clone(self, key: str, claim: Claim) -> CloneName:
        """It stays the same disk under any image. A disposable one of the same image becomes it."""
        clone = self.clones.get(key) or self.clones.pop(f"{key}@{_origin(claim)}", None)
        if clone is None:
            return self._use(key, CloneName(suffix="", source=names.digest(claim)))
        return self._use(key, CloneName(suffix=clone.suffix, source=_KEPT) if clone.suffix else clone)

    def _disposable_clone(self, key: str, claim: Claim) -> CloneName:
        """Each image has a name of its own, so that a new one is an ordinary change that can be reverted."""
        own_key, made_from, kept = f"{key}@{_origin(claim)}", names.digest(claim), self.clones.get(key)
        if kept and kept.suffix and kept.source == made_from:
            # Ledgers of the first release have disposable volumes under the plain key.
            return self._use(own_key, self.clones.pop(key))
        suffix = names.digest(made_from) if kept and kept.suffix == made_from else made_from
        return self._use(own_key, self.clones.get(own_key) or CloneName(suffix=suffix, source=made_from))

    def _application_claim(
        self, name: str, shared: bool, group: Group | None = None, index: int = 0
    ) -> Claim:
        volume = self._volumes[name]
        if volume.existing_claim:
            return self._add(Claim(volume.existing_claim, name, "existing"))
        if name not in self._namings:
            self._namings[name] = self._naming(name, volume)
        naming = self._namings[name]
        spans_nodes = shared and self._spans_nodes and not volume.per_replica
        claim = dataclasses.replace(
            _describe(volume, self._names.namespace),
            name=self._claim_name(name, naming.named_after.get("", ""), naming.suffix),
            volume=name,
            role="application",
            access_modes=tuple(volume.access_modes) or (("ReadWriteMany",) if spans_nodes else ()),
            source_digest=names.digest(volume.source),
        )
        if volume.per_replica and group:
            stored_as = names.instance_name(group.storage_path, index)
            claim = dataclasses.replace(
                claim,
                name=self._claim_name(name, naming.named_after.get(stored_as, stored_as), naming.suffix),
                volume=f"{name}@{stored_as}",
                instance=names.instance_name(group.path, index),
            )
        # A source that comes too late changes nothing, so the guest is told nothing new.
        if volume.source is None or (f"{name}@blank" in self.clones and claim.name in self._kept):
            self._use(f"{name}@blank", CloneName(suffix="", source=""))
            claim = dataclasses.replace(claim, began_blank=True)
        if volume.disposable and claim.name in self._kept:
            self.notes[f'volume "{name}" stays kept although it is disposable now: it may hold data'] = None
        return self._add(dataclasses.replace(claim, retain=not volume.disposable or claim.name in self._kept))

    def _claim_name(self, name: str, stored_as: str, suffix: str) -> str:
        if not stored_as:
            return self._names.of(name, revision=suffix)
        # The digest keeps it apart from the class volume of an instance whose path reads the same.
        return self._names.of(name, *stored_as.split("."), revision=f"perReplica{suffix}")

    def _naming(self, name: str, volume: ApplicationVolume) -> "_Naming":
        """When perReplica is turned on or off, the data stays with replica 0."""
        users = sorted(self._users[name], key=lambda user: is_read_only(user[0].spec.volumes[user[1]]))
        firsts = [names.instance_name(group.storage_path, 0) for group, _ in users]
        suffix = self._source_suffix(name, volume)
        with_data = [each for each in ("", *firsts) if self._claim_name(name, each, suffix) in self._kept]
        shared, heir = self.clones.get(f"{name}@shared"), self.clones.get(f"{name}@heir")
        if not volume.per_replica:
            shared_as = shared.suffix if shared else next(iter(with_data), "")
            self._use(f"{name}@shared", CloneName(suffix=shared_as, source=next(iter(firsts), "")))
            if heir:
                self.clones[f"{name}@last-heir"] = self.clones.pop(f"{name}@heir")
            return _Naming(suffix, {"": shared_as})
        is_unclaimed = (
            shared
            and shared.suffix not in firsts
            and self._claim_name(name, shared.suffix, suffix) in self._kept
        )
        if shared and is_unclaimed and not heir:
            favoured = (self.clones.get(f"{name}@last-heir", shared).source, shared.source)
            blank = (each for each in (*favoured, *firsts) if each in firsts and each not in with_data)
            heir = next((CloneName(suffix=shared.suffix, source=each) for each in blank), None)
        if heir is None:
            return _Naming(suffix, {})
        self._use(f"{name}@heir", heir)
        # Should the replica that it was named after come back beside its heir, they must not share it.
        swapped = {heir.suffix: heir.source} if heir.suffix and heir.source in firsts else {}
        return _Naming(suffix, {heir.source: heir.suffix} | swapped)

    def _source_suffix(self, name: str, volume: ApplicationVolume) -> str:
        """A disposable volume gets a new name with each new source. A kept one keeps the name that it has."""
        source = names.digest(volume.source)
        clone = self.clones.get(name) or CloneName(suffix="", source=source)
        if volume.disposable and clone.source != source:
            replicas = (
                names.instance_name(group.storage_path, index)
                for group, _ in self._users[name]
                for index in range(max(group.replicas, 1))
            )
            if not any(self._claim_name(name, each, clone.suffix) in self._kept for each in ("", *replicas)):
                clone = CloneName(suffix=source, source=source)
        return self._use(name, clone).suffix if volume.disposable or clone.suffix else ""


class _Naming(NamedTuple):
    """How the claims of one application volume are named."""

    suffix: str
    named_after: Mapping[str, str]
    """The replicas whose claim is named after another. The empty name stands for all replicas together."""


def _origin(claim: Claim) -> str:
    """What a claim is made from. Its size is no part of that, since it can grow."""
    return names.digest(dataclasses.replace(claim, size=None))


def _describe(volume: Storage, namespace: str) -> Claim:
    return Claim(
        name="",
        volume="",
        role="class",
        size=None if volume.size is None else units.whole(volume.size),
        storage_class=volume.storage_class,
        access_modes=tuple(volume.access_modes),
        source=volume.source,
        # Only a claim beside the class or Application that names it: CDI would lend the operator's rights.
        source_namespace=namespace if volume.source and volume.source.pvc else "",
    )
