"""Claims as DataVolumes and PersistentVolumeClaims."""

from gridwire.compiler.names import Names
from gridwire.compiler.topology import Claim
from gridwire.manifests.metadata import child
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Kind, Object

_BIND_AT_ONCE = "cdi.kubevirt.io/storage.bind.immediate.requested"


def data_volume(claim: Claim, names: Names) -> Object:
    """Standalone, since a VirtualMachine's own DataVolumes die with it."""
    source: Object = claim.source.model_dump(exclude_none=True) if claim.source else {"blank": {}}
    if "pvc" in source:
        source["pvc"]["namespace"] = claim.source_namespace
    return _volume(kinds.DATA_VOLUME, claim, names, {"source": source, "storage": _storage(claim)})


def persistent_claim(claim: Claim, names: Names) -> Object:
    """Plain, since CDI would make a deleted DataVolume's claim again, blank."""
    return _volume(kinds.CLAIM, claim, names, _storage(claim))


def _storage(claim: Claim) -> Object:
    storage: Object = {}
    if claim.size:
        storage["resources"] = {"requests": {"storage": units.format_bytes(claim.size)}}
    if claim.access_modes:
        storage["accessModes"] = list(claim.access_modes)
    if claim.storage_class:
        storage["storageClassName"] = claim.storage_class
    return storage


def _volume(kind: Kind, claim: Claim, names: Names, spec: Object) -> Object:
    annotations = {labels.VOLUME: claim.volume}
    if claim.source_digest:
        annotations[labels.SOURCE] = claim.source_digest
    if claim.resets:
        annotations[labels.RESETS] = str(claim.resets)
    if claim.role == "image":
        # No VM ever consumes it, so first-consumer storage would never import it.
        annotations[_BIND_AT_ONCE] = "true"
    body = {"spec": spec}
    return child(
        kind, claim.name, names, body, instance=claim.instance, retain=claim.retain, annotations=annotations
    )
