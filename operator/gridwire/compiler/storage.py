"""The claims of an application, and the disks through which instances use them."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from gridwire.compiler import checks, names
from gridwire.compiler.context import Context
from gridwire.compiler.topology import Claim, Disk, Group
from gridwire.model import units
from gridwire.model.faults import Place
from gridwire.model.ledger import CloneName
from gridwire.model.volumes import ApplicationVolume, ClaimSource, ClassVolume, Storage, VolumeSource

_SHARED_MODES = {"ReadOnlyMany", "ReadWriteMany"}


def is_read_only(volume: ClassVolume) -> bool:
    return volume.read_only or volume.cdrom or volume.type == "common"


def check_application_volumes(
    volumes: Mapping[str, ApplicationVolume], place: Place, context: Context
) -> None:
    faults = context.faults
    users: dict[str, list[tuple[Group, str]]] = defaultdict(list)
    for group in context.groups:
        for slot, name in group.slots.items():
            users[name].append((group, slot))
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
        context.faults.add(
            place, f"{message}: a volume has one writer or only readers, unless it is perReplica"
        )
    elif (
        count > 1
        and context.settings.wires == "ovn"
        and volume.access_modes
        and not _SHARED_MODES & {*volume.access_modes}
    ):
        context.faults.add(place / "accessModes", "readers on several nodes need ReadWriteMany")


class Storeroom:
    def __init__(self, volumes: Mapping[str, ApplicationVolume], context: Context) -> None:
        self._volumes = volumes
        self._context = context
        self._names = context.names
        self._spans_nodes = context.settings.wires == "ovn"
        self.claims: dict[str, Claim] = {}
        self.clones = dict(context.allocations.clones)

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

    def _keep(self, claim: Claim) -> Claim:
        return self.claims.setdefault(claim.name, claim)

    def _class_claim(self, volume: ClassVolume, group: Group) -> Claim:
        """A claim as its class describes it, still without a name."""
        claim = _describe(volume, group.definition.namespace)
        return dataclasses.replace(claim, source_digest=names.digest(volume.source, claim.source_namespace))

    def _imported(self, volume: ClassVolume, group: Group, purpose: str) -> Claim:
        claim = self._class_claim(volume, group)
        if purpose == "common" and self._spans_nodes and not claim.access_modes:
            claim = dataclasses.replace(claim, access_modes=("ReadWriteMany",))
        name = self._names.of(purpose, revision=names.digest(claim))
        role: Literal["image", "class"] = "image" if purpose == "image" else "class"
        return self._keep(
            dataclasses.replace(claim, name=name, volume=f"{purpose} of {group.definition.name}", role=role)
        )

    def _private(self, name: str, volume: ClassVolume, group: Group, index: int) -> Claim:
        claim = self._class_claim(volume, group)
        key, made_from = f"{group.storage_path}/{name}", names.digest(claim)
        clone = self.clones.get(key)
        if clone is None or (volume.disposable and clone.source != made_from):
            # A new name makes a new image an ordinary change, which rolls out and can be reverted.
            clone = self.clones[key] = CloneName(
                suffix=made_from if volume.disposable else "", source=made_from
            )
        stored_as = names.instance_name(group.storage_path, index)
        resets = self._context.allocations.resets.get(f"{stored_as}/{name}", 0)
        if volume.source and not volume.source.pvc:
            image = self._imported(volume, group, "image")
            source = VolumeSource(pvc=ClaimSource(name=image.name))
            claim = dataclasses.replace(claim, source=source, source_namespace=self._names.namespace)
        return self._keep(
            dataclasses.replace(
                claim,
                name=self._names.of(
                    stored_as, name, revision=clone.suffix + (f"+{resets}" if resets else "")
                ),
                volume=f"{stored_as}/{name}",
                retain=not volume.disposable,
                resets=resets,
                instance=names.instance_name(group.path, index),
            )
        )

    def _application_claim(
        self, name: str, shared: bool, group: Group | None = None, index: int = 0
    ) -> Claim:
        volume = self._volumes[name]
        if volume.existing_claim:
            return self._keep(Claim(volume.existing_claim, name, "existing"))
        claim = dataclasses.replace(
            _describe(volume, self._names.namespace),
            name=self._names.of(name),
            volume=name,
            role="application",
            access_modes=tuple(volume.access_modes)
            or (
                "ReadWriteMany"
                if shared and self._spans_nodes and not volume.per_replica
                else "ReadWriteOnce",
            ),
            retain=not volume.disposable,
        )
        if volume.per_replica and group:
            stored_as = names.instance_name(group.storage_path, index)
            claim = dataclasses.replace(
                claim,
                # The digest keeps it apart from the class volume of an instance whose path reads the same.
                name=self._names.of(name, *stored_as.split("."), revision="perReplica"),
                volume=f"{name}@{stored_as}",
                instance=names.instance_name(group.path, index),
            )
        return self._keep(claim)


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
