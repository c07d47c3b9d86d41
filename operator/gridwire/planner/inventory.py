"""Tells Gridwire's own objects from others', and reads what a machine uses."""

from collections.abc import Iterator

from gridwire.compiler.names import Names
from gridwire.manifests.machines import HALTED, HELD
from gridwire.manifests.metadata import made_as
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation, epoch
from gridwire.planner.actions import Name
from gridwire.planner.observed import Observed


def names_of(application: Object) -> Names:
    return Names(application["metadata"]["namespace"], application["metadata"]["name"])


class Inventory:
    def __init__(self, observed: Observed) -> None:
        self._observed = observed
        self.names = names_of(observed.application)
        self.owner = {
            "apiVersion": labels.API_VERSION,
            "kind": kinds.APPLICATION.name,
            "name": self.names.application,
            "uid": observed.application["metadata"].get("uid", ""),
            "controller": True,
            "blockOwnerDeletion": True,
        }

    def get(self, kind: Kind, name: str) -> Object | None:
        obj = self._observed.children.get(kind, {}).get(name)
        return obj if annotation(obj, labels.MADE_AS) == made_as(self.names.application, name) else None

    def all(self, kind: Kind) -> Iterator[Object]:
        return filter(None, (self.get(kind, name) for name in sorted(self._observed.children.get(kind, ()))))

    def records(self) -> dict[Name, Object]:
        """The ledger and the generated values, which are worth remembering in case they are deleted."""
        names = ((kinds.CONFIG_MAP, self.names.ledger), (kinds.SECRET, self.names.generated))
        return {name: obj for name in names if (obj := self.get(*name))}

    def last_seen(self, kind: Kind, name: str) -> Object | None:
        return self.get(kind, name) or self._observed.remembered.get((kind, name))

    def is_taken(self, kind: Kind, name: str) -> bool:
        """Something that Gridwire did not create has the name."""
        observed = self._observed
        exists = name in observed.children.get(kind, ()) or (kind, name) in observed.strangers
        return exists and not self.get(kind, name)


def running_since(vmi: Object) -> float:
    phases = vmi.get("status", {}).get("phaseTransitionTimestamps", ())
    since = next((each["phaseTransitionTimestamp"] for each in phases if each["phase"] == "Running"), None)
    return epoch(since or vmi["metadata"].get("creationTimestamp"))


def is_halted(vm: Object) -> bool:
    return bool(vm["spec"].get("runStrategy") == HALTED)


def is_active(user: Object) -> bool:
    """Whether a VirtualMachine, its instance or a pod has its disks, or is about to."""
    if "template" in user["spec"]:
        strategy = user["spec"].get("runStrategy") or ("Always" if user["spec"].get("running") else HALTED)
        if strategy == HELD and annotation(user, labels.MADE_AS):
            return True  # Its guest may still run on a lost node.
        # Under the other strategies, a VirtualMachine that has no instance waits to be asked.
        return strategy in ("Always", "RerunOnFailure")
    return user.get("status", {}).get("phase") not in ("Succeeded", "Failed")


def applications_owning(obj: Object) -> list[Object]:
    return [
        owner
        for owner in obj["metadata"].get("ownerReferences", ())
        if owner["kind"] == kinds.APPLICATION.name and owner["apiVersion"].startswith(f"{labels.GROUP}/")
    ]


def _machine_spec(obj: Object) -> Object:
    spec: Object = obj["spec"].get("template", obj).get("spec", {})
    return spec


def references(obj: Object) -> Iterator[Name]:
    """What a VirtualMachine or its instance uses."""
    spec = _machine_spec(obj)
    for network in spec.get("networks", ()):
        if name := network.get("multus", {}).get("networkName"):
            yield from ((kinds.ATTACHMENT, name), (kinds.WIRE_POLICY, name))
    for volume in spec.get("volumes", ()):
        if claim := claim_of(volume):
            yield from ((kinds.CLAIM, claim), (kinds.DATA_VOLUME, claim))
            continue
        backing = volume.get("sysprep", volume)
        if name := backing.get("configMap", {}).get("name"):
            yield kinds.CONFIG_MAP, name
        secret = backing.get("secret") or backing.get("cloudInitNoCloud", {}).get("secretRef") or {}
        if name := secret.get("secretName") or secret.get("name"):
            yield kinds.SECRET, name


def claims_used(machine: Object) -> Iterator[tuple[str, bool]]:
    """Each claim of a VirtualMachine, its instance or a pod, and whether it may write to it."""
    spec = _machine_spec(machine)
    read_only = {
        disk["name"]
        for disk in spec.get("domain", {}).get("devices", {}).get("disks", ())
        if disk.get("disk", {}).get("readonly") or ("cdrom" in disk and disk["cdrom"].get("readonly", True))
    }
    for volume in spec.get("volumes", ()):
        if claim := claim_of(volume):
            is_reader = volume["name"] in read_only or volume.get("persistentVolumeClaim", {}).get("readOnly")
            yield claim, not is_reader


def claim_of(volume: Object) -> str | None:
    name: str | None = volume.get("dataVolume", {}).get("name") or volume.get(
        "persistentVolumeClaim", {}
    ).get("claimName")
    return name
