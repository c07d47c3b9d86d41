"""The ApplianceClass kind."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.base import Model, cel, exactly_one
from gridwire.model.boundary import Boundary
from gridwire.model.fields import (
    Description,
    Duration,
    FileMode,
    FileOwner,
    GuestPath,
    Labels,
    Name,
    PropertyName,
    Quantity,
    Text,
    UrlPath,
)
from gridwire.model.volumes import ClassVolume, DiskBus

GuestKind = Literal["kit", "cloud-init", "none"]
Delivery = Literal["disk", "live"]


class Range(Model):
    """What a member may ask for."""

    min: Quantity | None = None
    """The least that works."""
    default: Quantity | None = None
    """What a member gets when it asks for nothing."""
    max: Quantity | None = None
    """The most that a member may ask for or use."""


class ResourceRanges(Model):
    """The hardware budget of an instance."""

    cpu: Range = Range()
    """Cores."""
    memory: Range = Range()
    """Bytes of guest memory."""
    bandwidth: Range = Range()
    """Bits a second, each way, on each terminal."""


class File(Model):
    """A file that the kit writes or patches at every boot."""

    template: Text | None = None
    """A Jinja template that sees properties, terminals and instance."""
    content: Text | None = None
    """Text that is written as it stands."""
    markup: bool = False
    """The file is on the instance's volumes, and its $$prop: comments say where values go."""
    mode: FileMode | None = None
    """The default is "0644", or "0600" for a file that uses a secret."""
    owner: FileOwner | None = None
    """USER or USER:GROUP. The default is root."""


class Hooks(Model):
    """Shell scripts that take a role through its life. Each has the properties in its environment."""

    install: Text | None = None
    """Runs once in the life of the boot volume."""
    configure: Text | None = None
    """Runs at every boot, before start."""
    start: Text | None = None
    """Starts the service in the background and returns."""
    stop: Text | None = None
    """Stops the service before power-off."""
    changed: Text | None = None
    """Runs after a live change to properties, files or peers."""
    check: Text | None = None
    """Fails when the service has died, whereupon the kit starts the role again."""
    quiesce: Text | None = None
    """Runs before a snapshot, clients first. It brings the service's data to a state that needs no recovery."""
    resume: Text | None = None
    """Undoes quiesce, servers first. It also runs after a quiesce that failed, and when the operator has gone silent."""


class NodePart(Model):
    """System-level set-up. Node parts run in name order before any role."""

    install: Text | None = None
    """Runs once in the life of the boot volume."""
    start: Text | None = None
    """Runs at every boot."""


class Script(Model):
    """A shell script with a time limit."""

    run: Text
    """The script."""
    timeout: Duration = "5m"
    """It fails if it runs longer."""
    description: Description = ""
    """What it does."""


class Watch(Model):
    """A measurement that the kit takes inside the guest."""

    type: Literal["gauge", "counter", "stopwatch"] = "gauge"
    """gauge: the number printed. counter: its growth a second. stopwatch: the seconds that the script takes."""
    exec: Text
    """The script."""
    description: Description = ""
    """What it measures."""


class Readiness(Model):
    """How Gridwire knows that the appliance serves."""

    model_config = cel(exactly_one("terminal", "exec", "guestAgent", "delay"))

    terminal: Name | None = None
    """This input's first TCP port accepts connections."""
    path: UrlPath | None = None
    """With terminal: an HTTP GET of this path succeeds."""
    exec: Text | None = None
    """This script succeeds."""
    guest_agent: bool | None = None
    """The QEMU guest agent answers. For sealed guests."""
    delay: Duration | None = None
    """This long has passed since power-on. For sealed guests."""


class Machine(Model):
    """Virtual hardware, for images that expect a certain kind."""

    firmware: Literal["bios", "efi"] = "bios"
    """How it boots."""
    secure_boot: bool = False
    """With efi: enforce Secure Boot."""
    tpm: bool = False
    """A TPM 2.0 that keeps its state. With efi, the EFI variables are kept too."""
    persistent_efi: bool = False
    """With efi: keep the EFI variables, even without a TPM."""
    sockets: Annotated[int, Field(ge=1, le=64)] | None = None
    """How many sockets share the vCPUs. The default is one."""
    hyperv: bool = False
    """Turn on the Hyper-V features and timers that Windows runs faster with."""
    disk_bus: DiskBus = "virtio"
    """The bus of its disks."""
    nic_model: Literal["virtio", "e1000", "e1000e", "rtl8139"] = "virtio"
    """The model of its NICs."""
    nic_order: Annotated[list[Name], Field(max_length=limits.TERMINALS)] = []
    """Terminals in the order of their NICs, after the management NIC. Others follow by name."""
    disk_order: Annotated[list[Name], Field(max_length=limits.VOLUMES)] = []
    """Volumes in the order of their disks. Others follow, the boot volume first and then by name."""
    management_nic: bool = True
    """Whether the guest has a NIC on the pod network. Only a sealed guest can do without."""
    config_disk: Literal["files", "ovf", "sysprep"] = "files"
    """For sealed guests: a disk of the class's files, an OVF environment, or Windows answer files."""
    ovf_keys: Annotated[dict[PropertyName, str], Field(max_length=limits.PROPERTIES)] = {}
    """The key of a property in the OVF environment, where that is not its name."""

    @property
    def keeps_state(self) -> bool:
        return self.tpm or self.persistent_efi


class ApplianceClassSpec(Boundary):
    """A kind of virtual appliance: its boundary, its disks and how its software runs."""

    model_config = cel(
        ("self.guest != 'none' || self.delivery == 'disk'", "a sealed guest takes no live changes")
    )

    guest: GuestKind = "kit"
    """kit: the image starts the kit. cloud-init: an unmodified cloud image. none: a sealed image."""
    delivery: Delivery = "disk"
    """disk: a change restarts the instance. live: it arrives over virtiofs and the changed hook runs."""
    resources: ResourceRanges = ResourceRanges()
    """CPU, memory and bandwidth."""
    volumes: Annotated[dict[Name, ClassVolume], Field(max_length=limits.VOLUMES)] = {}
    """Disks, by name. One of them boots."""
    files: Annotated[dict[GuestPath, File], Field(max_length=limits.FILES)] = {}
    """Files, by their path in the guest."""
    hooks: Hooks | None = None
    """The hooks of the role `main`."""
    roles: Annotated[dict[Name, Hooks], Field(max_length=16)] = {}
    """Further roles, by name."""
    node_parts: Annotated[dict[Name, NodePart], Field(max_length=32)] = {}
    """System-level set-up, by name."""
    operations: Annotated[dict[Name, Script], Field(max_length=32)] = {}
    """What `gridwire run` can do, by name."""
    watches: Annotated[dict[PropertyName, Watch], Field(max_length=32)] = {}
    """Measurements besides the built-in ones, by name."""
    readiness: Readiness | None = None
    """Without it an instance is ready once its hooks have run or, if sealed, once it is powered on."""
    start_timeout: Duration = "30m"
    """How long an instance may take to become ready."""
    stop_timeout: Duration = "2m"
    """How long a guest has to shut down before its power is cut."""
    max_replicas: Annotated[int, Field(ge=1, le=limits.REPLICAS)] | None = None
    """The most replicas that a member may have. Set 1 if replicas would each hold unrelated data."""
    migratable: bool = True
    """Whether an instance may be migrated live when its node is drained."""
    egress: bool = False
    """Whether the guest may open connections through its management NIC."""
    capabilities: Labels = {}
    """Labels that a node must have to run it."""
    machine: Machine = Machine()
    """Virtual hardware."""
