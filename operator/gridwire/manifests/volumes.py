"""Claims, as the DataVolumes that make them."""

import dataclasses

from gridwire.compiler.names import Names
from gridwire.compiler.topology import Claim
from gridwire.manifests.metadata import child
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Object

BIND_AT_ONCE = "cdi.kubevirt.io/storage.bind.immediate.requested"


def data_volume(claim: Claim, names: Names) -> Object:
    """Standalone, since a VirtualMachine's own DataVolumes die with it. `storage` follows the StorageProfile."""
    source: Object = claim.source.model_dump(exclude_none=True) if claim.source else {"blank": {}}
    if "pvc" in source:
        source["pvc"]["namespace"] = claim.source_namespace
    storage: Object = {}
    if claim.size:
        storage["resources"] = {"requests": {"storage": units.format_bytes(claim.size)}}
    if claim.access_modes:
        storage["accessModes"] = list(claim.access_modes)
    if claim.storage_class:
        storage["storageClassName"] = claim.storage_class
    notes = {
        labels.VOLUME: claim.volume,
        labels.SOURCE: claim.source_digest,
        labels.SIZE: str(claim.size or ""),
        labels.RESETS: str(claim.resets or ""),
        labels.RESET_KEY: claim.reset_key,
        labels.STANDS_FOR: claim.stands_for,
        # No VM ever consumes an image, so first-consumer storage would never import it.
        BIND_AT_ONCE: "true" if claim.role == "image" else "",
    }
    return child(
        kinds.DATA_VOLUME,
        claim.name,
        names,
        {"spec": {"source": source, "storage": storage}},
        instance=claim.instance,
        retain=claim.retain,
        annotations={key: value for key, value in notes.items() if value},
    )


def replacement(claim: Claim, name: str, names: Names, spec: Object, size: int, source_digest: str) -> Object:
    """A copy that is to take the claim's place. `size` and `source_digest` are those of what is copied."""
    successor = dataclasses.replace(
        claim, name=name, stands_for=claim.key, retain=True, size=size, source_digest=source_digest
    )
    made = data_volume(successor, names) | {"spec": spec}
    # It must be whole before any guest has it.
    made["metadata"]["annotations"][BIND_AT_ONCE] = "true"
    return made
