"""The ApplicationSnapshot kind, and the record in which one keeps all that is not on a disk."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from gridwire.model.base import Model, cel
from gridwire.model.fields import Duration, ObjectName
from gridwire.model.ledger import Allocations, Record
from gridwire.model.revision import Revision
from gridwire.model.status import DefinitionStatus

Consistency = Literal["Application", "FileSystem", "Crash"]


class ApplicationSnapshotSpec(Model):
    """One point in time of a whole application: its kept volumes, manifest, classes, addresses and passwords."""

    model_config = cel(("self == oldSelf", "a snapshot cannot be changed; make another"))

    application: ObjectName
    """The Application, in the same namespace."""
    method: Literal["Snapshot", "Copy"] = "Snapshot"
    """Snapshot: the storage cuts the volumes while the guests run. Copy: CDI copies them while the guests are off."""
    minimum_consistency: Consistency = "Crash"
    """The snapshot fails if it would be less consistent than this."""
    hook_timeout: Duration = "1m"
    """How long each quiesce or resume hook may run, from 1s to 10m."""
    freeze_timeout: Duration = "30s"
    """How long the guests may be frozen, from 1s to 10m. After it they thaw by themselves, and the snapshot fails."""


class SnapshotVolume(Model):
    """One volume, as it was."""

    model_config = ConfigDict(validate_by_name=True)

    name: str
    """The application volume, or the instance and its volume."""
    claim: str
    """The claim that it was on."""
    volume_snapshot: str | None = None
    """The VolumeSnapshot that holds its data."""
    copy_claim: str | None = None
    """The claim that holds its data, with the method Copy."""
    size: int
    """Of the disk, in bytes."""
    capacity: int
    """Of the claim, in bytes."""
    storage_class: str = ""
    """That of the claim."""
    access_modes: list[str] = []
    """Those of the claim."""
    volume_mode: str = "Filesystem"
    """That of the claim."""
    source: str = ""
    """A digest of the image or source that it was made from."""
    initialised: bool = False
    """A guest had used it, so it is never to be formatted."""


class SnapshotInstance(Model):
    """One instance that had a kept volume to write to, or a quiesce hook."""

    name: str
    """The member path and replica number."""
    consistency: Consistency
    """Of its volumes."""
    cause: str
    """Why."""


class ApplicationSnapshotStatus(DefinitionStatus):
    """How far the snapshot has got, and what it holds."""

    model_config = ConfigDict(validate_by_name=True)

    phase: Literal["Pending", "Cutting", "Finishing", "Ready", "Failed", "Damaged"] | None = None
    """Only a Ready snapshot can be restored."""
    time: str | None = None
    """The moment that it holds."""
    revision: int | None = None
    """The number of the revision that was active."""
    consistency: Consistency | None = None
    """That of its least consistent instance."""
    consistency_cause: str | None = None
    """Why it is no better."""
    frozen_milliseconds: int | None = None
    """From the first request to freeze until the last guest had thawed."""
    instances: list[SnapshotInstance] = []
    """The least consistent first. A large application does not list all."""
    volumes: list[SnapshotVolume] = []
    """Every kept volume that had content."""
    notes: list[str] = []
    """Things to know before a restore."""


class SnapshotRecord(Record):
    version: Literal[1] = 1
    revision: Revision
    allocations: Allocations
    generated: Annotated[dict[str, str], Field(repr=False)] = {}
    switches: dict[str, Any] = {}
    """The fields of the spec that belong to no revision."""
    claims: dict[str, str] = {}
    """By volume. Only the record of what a restore has replaced has them."""
    is_partial: bool = False
    """That restore replaced only these claims, and left the manifest alone."""


def status_of(snapshot: dict[str, Any]) -> ApplicationSnapshotStatus:
    """Without its conditions."""
    fields = {key: value for key, value in snapshot.get("status", {}).items() if key != "conditions"}
    return ApplicationSnapshotStatus.model_validate(fields)
