"""What a claim means to CDI and KubeVirt: its modes, and the name and size of its disk. Pure."""

import hashlib
import math

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import MIB, dig

FOR_DATA_VOLUME = "cdi.kubevirt.io/createdForDataVolume"
# The share of a file system claim that is left to the file system.
_OVERHEAD = 0.06


def is_block(claim: Object) -> bool:
    return bool(dig(claim, "spec.volumeMode") == "Block")


def overhead(claim: Object) -> float:
    return 0 if is_block(claim) else _OVERHEAD


def requested(claim: Object) -> float:
    return objects.amount(claim["spec"]["resources"]["requests"]["storage"])


def volume_name(claim: Object) -> str:
    return f"pvc-{objects.uid(claim)}"


def disk_name(claim: Object) -> str:
    """A restored claim finds its disk by volumeName. No other claim can, whatever volumeName it gives."""
    namespace, name = objects.address(claim)
    volume = claim["spec"].get("volumeName") or volume_name(claim)
    return f"{namespace}.{name[:100]}.{hashlib.sha256(f'{name}/{volume}'.encode()).hexdigest()[:16]}"


def padded(size: float, claim: Object) -> int:
    """What CDI asks for, to hold a disk of that size."""
    return math.ceil(math.ceil(size / MIB) * MIB * (1 + overhead(claim)))


def disk_size(claim: Object) -> int:
    """The size of a new disk in the claim."""
    padding = overhead(claim) if FOR_DATA_VOLUME in objects.annotations(claim) else 0
    return int(requested(claim) / (1 + padding) / MIB + 1e-6) * MIB


def grown_size(claim: Object) -> int:
    """What KubeVirt grows a smaller disk to. It subtracts the overhead where CDI divides by it."""
    return int(requested(claim) * (1 - overhead(claim)) / MIB) * MIB


def info(claim: Object) -> Object:
    """A VMI's persistentVolumeClaimInfo."""
    return {
        "claimName": claim["metadata"]["name"],
        "accessModes": claim["spec"]["accessModes"],
        "volumeMode": claim["spec"]["volumeMode"],
        "requests": claim["spec"]["resources"]["requests"],
        "capacity": dig(claim, "status.capacity", {}),
        "filesystemOverhead": str(overhead(claim)),
    }


def with_modes(storage: Object, profile: Object | None) -> Object:
    """A DataVolume's `storage`, completed from the StorageProfile of its class."""
    sets, name = dig(profile, "status.claimPropertySets", []), dig(profile, "metadata.name")
    if modes := set(dig(storage, "accessModes", [])):
        return next((each for each in sets if modes & set(each["accessModes"])), {}) | storage
    if not profile:
        raise GridwireError("PVC spec is missing accessMode and no storageClass to choose profile")
    mode = storage.get("volumeMode")
    if chosen := next((each for each in sets if mode in (None, each["volumeMode"])), None):
        return storage | dict(chosen)
    raise GridwireError(f"no {'matching ' if mode else ''}accessMode specified in StorageProfile {name}")
