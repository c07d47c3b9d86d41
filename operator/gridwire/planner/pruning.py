"""Removes what is no longer wanted, unless it may hold data or something still uses it."""

from collections.abc import Mapping, Set

from gridwire.compiler.names import member_of
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation
from gridwire.model.status import VolumeStatus
from gridwire.planner.actions import Action
from gridwire.planner.inventory import Inventory, is_owned, references, removal

_DISKS = (kinds.DATA_VOLUME, kinds.CLAIM)


class Pruning:
    """Comes last, once the inventory knows all that is wanted."""

    def __init__(
        self, inventory: Inventory, waits: Mapping[str, str] | str, reclone: Set[str], at_once: bool
    ) -> None:
        """`waits` says what the removal of a member's instances waits for, or what all removals wait for."""
        self.actions: list[Action] = []
        self.leaving: dict[str, str] = {}
        """Instances that are no longer wanted, each with what it waits for."""
        self.retained: list[VolumeStatus] = []
        self._inventory = inventory
        for vmi in self._unwanted(kinds.VMI, like=kinds.VM):
            self.leaving[annotation(vmi, labels.INSTANCE)] = ""
        for vm in self._unwanted(kinds.VM):
            instance = annotation(vm, labels.INSTANCE)
            wait = self.leaving[instance] = (
                waits if isinstance(waits, str) else waits.get(member_of(instance), "")
            )
            if at_once or not wait:
                self.actions += removal(vm, reason="it is no longer in the Application")
        in_use = set() if at_once else self._in_use()
        for kind in (kind for kind in kinds.CHILDREN if kind not in (kinds.VM, kinds.VMI)):
            for obj in self._unwanted(kind):
                if (kind, obj["metadata"]["name"]) not in in_use:
                    self._prune(kind, obj, reclone)

    def _unwanted(self, kind: Kind, like: Kind | None = None) -> list[Object]:
        inventory = self._inventory
        return [
            obj
            for obj in inventory.all(kind)
            if (like or kind, obj["metadata"]["name"]) not in inventory.wanted
        ]

    def _in_use(self) -> set[tuple[Kind, str]]:
        machines = (*self._inventory.all(kinds.VM), *self._inventory.all(kinds.VMI))
        in_use = {reference for machine in machines for reference in references(machine)}
        for volume in self._inventory.all(kinds.DATA_VOLUME):
            source = volume["spec"].get("source", {}).get("pvc")
            if source and volume.get("status", {}).get("phase") != "Succeeded":
                in_use |= {(kind, source["name"]) for kind in _DISKS}
        return in_use

    def _prune(self, kind: Kind, obj: Object, reclone: Set[str]) -> None:
        metadata = obj["metadata"]
        if kind is kinds.CLAIM and any(
            each["kind"] == kinds.DATA_VOLUME.name for each in metadata.get("ownerReferences", ())
        ):
            return
        if kind not in _DISKS:
            self.actions += [] if annotation(obj, labels.RETAIN) else removal(obj)
        elif kind is kinds.DATA_VOLUME and metadata["uid"] in reclone:
            self.actions += removal(obj, reason="a reset was requested")
        elif is_owned(obj) and not annotation(obj, labels.RETAIN):
            self.actions += removal(obj, reason="it is disposable and no longer used")
        else:
            self.retained.append(
                VolumeStatus(name=annotation(obj, labels.VOLUME), claim=metadata["name"], state="Retained")
            )
