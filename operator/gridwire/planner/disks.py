"""Creates, grows and watches over claims. Nothing here deletes one."""

from collections.abc import Sequence

from gridwire.compiler.topology import Claim, Topology
from gridwire.manifests import volumes
from gridwire.manifests.render import retained_claims
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, is_terminating
from gridwire.model.status import VolumeStatus
from gridwire.planner.actions import Action
from gridwire.planner.inventory import Inventory
from gridwire.planner.views import View

_IDENTITY = (labels.MADE_AS, labels.VOLUME, labels.INSTANCE, labels.RETAIN)


class Disks:
    def __init__(
        self, topology: Topology, inventory: Inventory, initialised: Sequence[str], views: Sequence[View]
    ) -> None:
        self._names = topology.names
        self._inventory = inventory
        self._recorded = set(initialised)
        self.actions: list[Action] = []
        self.notes: list[str] = []
        self.attention: list[VolumeStatus] = []
        self.unusable: dict[str, str] = {}
        """Why no instance may boot with a claim, by its name."""
        # A volume that a ready guest has booted with may hold data.
        served = (view for view in views if view.ready and not view.boot_changes)
        self.initialised = self._recorded.union(*(retained_claims(view.machine.instance) for view in served))
        for claim in topology.claims:
            self._tend(claim)
        wanted = {claim.name for claim in topology.claims if claim.retain}
        self.initialised = {name for name in self.initialised if name in wanted or self._exists(name)}

    def _exists(self, name: str) -> bool:
        return bool(self._inventory.get(kinds.CLAIM, name) or self._inventory.get(kinds.DATA_VOLUME, name))

    def _tend(self, claim: Claim) -> None:
        inventory = self._inventory
        if claim.role == "existing":
            inventory.wanted |= {(kinds.CLAIM, claim.name), (kinds.DATA_VOLUME, claim.name)}
            return
        plain = claim.role == "application"
        data_volume = inventory.want(kinds.DATA_VOLUME, claim.name) if claim.source or not plain else None
        # CDI makes a DataVolume's claim, which need not carry our annotations.
        pvc = (
            inventory.get(kinds.CLAIM, claim.name) if data_volume else inventory.want(kinds.CLAIM, claim.name)
        )
        inventory.wanted.add((kinds.CLAIM, claim.name))
        if borrower := annotation(pvc, labels.LENT):
            self.unusable[claim.name] = (
                f'volume "{claim.volume}" is lent to {borrower}; if that was cut short, run `gridwire volume release`'
            )
        live = data_volume or pvc
        if live is None:
            self._create(claim)
        elif is_terminating(live) and not (plain and pvc and not is_terminating(pvc)):
            self.unusable[claim.name] = f'volume "{claim.volume}" is being deleted'
            self.notes.append(f"{live['kind']} {claim.name} has been deleted, and goes when its VM stops")
        elif plain and data_volume and data_volume.get("status", {}).get("phase") == "Succeeded":
            self.initialised.add(claim.name)
            if not is_terminating(data_volume):
                uid = data_volume["metadata"]["uid"]
                self.actions.append(
                    Action("release", kinds.DATA_VOLUME, claim.name, "record", "it is seeded", uid=uid)
                )
        else:
            self._maintain(claim, live, pvc)

    def _create(self, claim: Claim) -> None:
        if claim.retain and claim.name in self._recorded:
            self.attention.append(VolumeStatus(name=claim.volume, claim=claim.name, state="Missing"))
            self.unusable[claim.name] = (
                f'volume "{claim.volume}" held data and its claim {claim.name} is gone; '
                "restore it, or accept the loss with `gridwire volume purge`"
            )
        elif claim.role == "application" and not claim.source:
            self.actions.append(self._inventory.create(volumes.persistent_claim(claim, self._names)))
        else:
            self.actions.append(self._inventory.create(volumes.data_volume(claim, self._names)))

    def _maintain(self, claim: Claim, live: Object, pvc: Object | None) -> None:
        """A DataVolume's spec cannot change, and a claim's only by growing."""
        metadata = volumes.persistent_claim(claim, self._names)["metadata"]
        metadata["annotations"] = {
            key: value for key, value in metadata["annotations"].items() if key in _IDENTITY
        }
        if claim.role == "class" and annotation(live, labels.SOURCE) not in ("", claim.source_digest):
            self.attention.append(VolumeStatus(name=claim.volume, claim=claim.name, state="Outdated"))
        spec = live["spec"].get("storage", live["spec"])
        if claim.storage_class and spec.get("storageClassName") != claim.storage_class:
            self.notes.append(f'volume "{claim.volume}" keeps its storage class: a claim cannot change it')
        if claim.size and claim.size < _size(spec) and claim.source is None:
            self.notes.append(
                f'volume "{claim.volume}" stays at {units.format_bytes(_size(spec))}: a claim cannot shrink'
            )
        # Only a bound claim can grow.
        if (
            pvc
            and claim.size
            and _size(pvc["spec"]) < claim.size
            and pvc.get("status", {}).get("phase") == "Bound"
        ):
            size = units.format_bytes(claim.size)
            grown = pvc | {"spec": pvc["spec"] | {"resources": {"requests": {"storage": size}}}}
            self.actions.append(
                Action("replace", kinds.CLAIM, claim.name, "update", f"it grows to {size}", grown)
            )
        else:
            self.actions += self._inventory.mend(live, metadata)


def _size(storage: Object) -> int:
    try:
        return units.whole(storage["resources"]["requests"]["storage"])
    except (KeyError, ValueError):
        return 0
