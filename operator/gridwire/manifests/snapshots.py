"""The objects that hold an ApplicationSnapshot's data. It owns them, and its Application does not."""

from gridwire.compiler.names import object_name
from gridwire.manifests import records
from gridwire.manifests.volumes import BIND_AT_ONCE
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Kind, Object
from gridwire.model.snapshot import SnapshotRecord, SnapshotVolume


def part_name(snapshot: Object, part: str) -> str:
    """A new snapshot of the same name must not find what the last one has yet to clear away."""
    return object_name(snapshot["metadata"]["name"], part, revision=snapshot["metadata"]["uid"])


def record_name(snapshot: Object) -> str:
    return part_name(snapshot, "snapshot record")


def selector(snapshot: Object) -> str:
    return f"{labels.SNAPSHOT}={snapshot['metadata']['uid']}"


def member_label(snapshot: Object) -> str:
    """Marks the claims of a group snapshot while it is cut. Two Applications may share one, so each has its own key."""
    return f"snapshot.{labels.GROUP}/{snapshot['metadata']['uid']}"


def owner(snapshot: Object) -> Object:
    return {
        "apiVersion": labels.API_VERSION,
        "kind": kinds.APPLICATION_SNAPSHOT.name,
        "name": snapshot["metadata"]["name"],
        "uid": snapshot["metadata"]["uid"],
        "controller": True,
    }


def _part(kind: Kind, name: str, snapshot: Object, body: Object) -> Object:
    metadata = {
        "name": name,
        "namespace": snapshot["metadata"]["namespace"],
        "labels": {labels.SNAPSHOT: snapshot["metadata"]["uid"]},
        "ownerReferences": [owner(snapshot)],
    }
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, **body}


def record_object(snapshot: Object, record: SnapshotRecord) -> Object:
    return _part(
        kinds.SECRET, record_name(snapshot), snapshot, records.snapshot_body(record) | {"immutable": True}
    )


def volume_snapshot(snapshot: Object, volume: SnapshotVolume, class_name: str | None) -> Object:
    spec: Object = {"source": {"persistentVolumeClaimName": volume.claim}}
    spec |= {"volumeSnapshotClassName": class_name} if class_name else {}
    return _part(kinds.VOLUME_SNAPSHOT, part_name(snapshot, volume.name), snapshot, {"spec": spec})


def group_snapshot(snapshot: Object, class_name: str) -> Object:
    source = {"selector": {"matchLabels": {member_label(snapshot): "true"}}}
    spec = {"source": source, "volumeGroupSnapshotClassName": class_name}
    return _part(kinds.GROUP_SNAPSHOT, part_name(snapshot, "all volumes"), snapshot, {"spec": spec})


def copy(snapshot: Object, volume: SnapshotVolume) -> Object:
    spec = _clone_spec(snapshot["metadata"]["namespace"], volume.claim, volume)
    made = _part(kinds.DATA_VOLUME, part_name(snapshot, volume.name), snapshot, {"spec": spec})
    made["metadata"]["annotations"] = {BIND_AT_ONCE: "true"}
    return made


def restoring_spec(namespace: str, volume: SnapshotVolume) -> Object:
    """Of a DataVolume that gets the volume's data, on the storage that it had."""
    if volume.copy_claim:
        return _clone_spec(namespace, volume.copy_claim, volume)
    # `storage` would add the file system's overhead to the claim once more with each restore.
    claim = _modes(volume) | {"resources": {"requests": {"storage": units.format_bytes(volume.capacity)}}}
    return {"source": {"snapshot": {"namespace": namespace, "name": volume.volume_snapshot}}, "pvc": claim}


def _clone_spec(namespace: str, claim: str, volume: SnapshotVolume) -> Object:
    """CDI takes the size from the source."""
    return {"source": {"pvc": {"namespace": namespace, "name": claim}}, "storage": _modes(volume)}


def _modes(volume: SnapshotVolume) -> Object:
    modes: Object = {"accessModes": volume.access_modes, "volumeMode": volume.volume_mode}
    return modes | ({"storageClassName": volume.storage_class} if volume.storage_class else {})
