"""Class volumes, slots and application volumes."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model.base import Model, cel, exactly_one
from gridwire.model.fields import Description, GuestPath, ObjectName, Quantity
from gridwire.model.recipe import Recipe

AccessMode = Literal["ReadWriteOnce", "ReadWriteOncePod", "ReadOnlyMany", "ReadWriteMany"]
Filesystem = Literal["ext4", "xfs", "none"]
DiskBus = Literal["virtio", "sata", "scsi"]


class RegistrySource(Model):
    """A containerDisk image."""

    url: Annotated[str, Field(pattern=r"^docker://[!-~]+$", max_length=1024)]
    """Such as docker://registry.example/web:1."""
    secret_ref: ObjectName | None = None
    """A Secret in the Application's namespace with accessKeyId and secretKey."""
    cert_config_map: ObjectName | None = None
    """A ConfigMap in the Application's namespace with the server's certificate authority."""


class HttpSource(RegistrySource):
    """A disk image on a web server."""

    url: Annotated[str, Field(pattern=r"^https?://[!-~]+$", max_length=2048)]
    """Such as https://images.example/web.qcow2."""


class ClaimSource(Model):
    """A PersistentVolumeClaim in the namespace of the object that names it."""

    name: ObjectName
    """The claim."""


class VolumeSource(Model):
    """Where a volume's first content comes from."""

    model_config = cel(exactly_one("registry", "http", "pvc"))

    registry: RegistrySource | None = None
    """Import a containerDisk image."""
    http: HttpSource | None = None
    """Import a disk image by URL."""
    pvc: ClaimSource | None = None
    """Clone a claim."""


class Storage(Model):
    """What every kind of disk may say about its claim."""

    size: Quantity | None = None
    """The size. It may grow, and never shrinks."""
    storage_class: ObjectName | None = None
    """The storage class of new claims. The default is the cluster's."""
    access_modes: Annotated[list[AccessMode], Field(max_length=4)] = []
    """The access modes of new claims. Live migration needs ReadWriteMany."""
    source: VolumeSource | None = None
    """The first content."""
    filesystem: Filesystem = "ext4"
    """What an empty disk is formatted with when it is first mounted."""
    disposable: bool = False
    """It holds nothing worth keeping: it is deleted with its user, and replaced when its source changes."""
    description: Description = ""
    """What it holds."""


class ClassVolume(Storage):
    """A disk of an appliance."""

    model_config = cel(
        ("!self.boot || self.type == 'instance' || self.type == 'placeholder'", "this type cannot boot"),
        (
            "has(self.source) == (self.type in ['instance', 'common'])",
            "instance and common volumes, and only those, have a source",
        ),
    )

    type: Literal["instance", "common", "blank", "placeholder"] = "instance"
    """instance: a private clone. common: one read-only copy for all. blank: starts empty. placeholder: a slot."""
    boot: bool = False
    """The guest boots from it."""
    mount: GuestPath | None = None
    """Where the kit mounts it."""
    read_only: bool = False
    """The guest cannot write to it."""
    mandatory: bool = False
    """The application is refused while this placeholder is empty."""
    bus: DiskBus | None = None
    """The bus, if it differs from machine.diskBus."""
    cdrom: bool = False
    """The guest sees a CD-ROM drive."""
    serial: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.+-]*$", max_length=64)] | None = None
    """For a sealed guest: the disk's serial number, or empty for none. The default derives from its name."""
    build: Recipe | None = None
    """How `gridwire image build` makes the image that source names."""


class Slot(Model):
    """A place on an assembly's boundary for an application volume."""

    type: Literal["placeholder"] = "placeholder"
    """Always placeholder."""
    mandatory: bool = False
    """The application is refused while it is empty."""
    description: Description = ""
    """What it should hold."""


class ApplicationVolume(Storage):
    """A disk that fills placeholders. It outlives the Application unless it is disposable."""

    model_config = cel(exactly_one("size", "existingClaim"))

    per_replica: bool = False
    """Each instance that uses it gets a disk of its own."""
    existing_claim: ObjectName | None = None
    """Use this claim as it is. Gridwire never formats, resizes or deletes it."""
