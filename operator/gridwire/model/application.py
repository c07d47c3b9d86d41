"""The Application kind."""

from ipaddress import IPv4Network
from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.base import Model, cel
from gridwire.model.boundary import PortRange
from gridwire.model.fields import (
    ClassName,
    Description,
    DnsLabel,
    Labels,
    Name,
    ObjectName,
    SshKey,
    Subnet,
    TerminalRef,
)
from gridwire.model.settings import Backend
from gridwire.model.structure import Interior, PropertyValues
from gridwire.model.volumes import ApplicationVolume


class Source(Model):
    """Pods, or addresses, from which connections may come."""

    namespace: DnsLabel | None = None
    """Pods of this namespace."""
    pod_labels: Labels = {}
    """Pods with these labels, in the Application's namespace unless namespace is set."""
    cidr: Subnet | None = None
    """These addresses."""

    @property
    def block(self) -> str | None:
        """As Kubernetes wants it, which takes no bare address."""
        return self.cidr and str(IPv4Network(self.cidr))


class Consumer(Model):
    """Applications that may wire an output to a shared input."""

    namespace: DnsLabel | None = None
    """Their namespace. The default is this one."""
    application: DnsLabel | None = None
    """Only this Application. The default is any in the namespace."""


class Expose(Model):
    """A Service in front of an input."""

    to: TerminalRef
    """MEMBER.INPUT."""
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "ClusterIP"
    """The type of the Service."""
    ports: Annotated[list[PortRange], Field(max_length=32)] = []
    """The ports to expose. The default is all of the terminal's."""
    service_name: DnsLabel | None = None
    """The name of the Service. The default derives from the Application's."""
    per_replica: bool = False
    """One Service for each replica of the member, or for each copy of an assembly."""
    sources: Annotated[list[Source], Field(max_length=32)] = []
    """Who may connect. The default is anyone who can reach the Service, or only those of shareWith."""
    share_with: Annotated[list[Consumer], Field(max_length=64)] = []
    """Applications that may use it as a shared service."""


class Ssh(Model):
    """Logging in as root on the management NIC."""

    authorized_keys: Annotated[list[SshKey], Field(max_length=64)] = []
    """Public keys. With none, no SSH server runs."""
    sources: Annotated[list[Source], Field(max_length=32)] = []
    """Who may connect besides `gridwire ssh`, which goes through the API server."""


class Restore(Model):
    """A snapshot whose data the volumes go back to, once. Taking it out again changes nothing."""

    snapshot: ObjectName
    """An ApplicationSnapshot of this Application."""
    volumes: Annotated[list[Annotated[str, Field(max_length=1024)]], Field(max_length=256)] = []
    """As `gridwire volume list` names them. The default is all that the snapshot has."""
    attempt: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    """Raise it to restore the same snapshot once more."""


class ApplicationSpec(Interior):
    """Appliances and assemblies that are wired together and run as one."""

    model_config = cel(("has(self.members) && size(self.members) > 0", "an Application needs a member"))

    state: Literal["Running", "Stopped"] = "Running"
    """Stopped powers everything off in reverse order and keeps every disk."""
    suspend: bool = False
    """Gridwire changes nothing until this is false again."""
    update_policy: Literal["Rolling", "Manual"] = "Rolling"
    """Manual holds each edit after the first, as a whole, until `gridwire approve`."""
    wires: Backend | None = None
    """The backend of its wires. The default is the one that it began on. A change restarts every wired instance."""
    description: Description = ""
    """What the application does."""
    properties: PropertyValues = {}
    """Settings of the whole application, which members take with {from: NAME}."""
    volumes: Annotated[dict[Name, ApplicationVolume], Field(max_length=limits.MEMBERS)] = {}
    """Disks that fill the members' placeholders, by name."""
    classes: Annotated[dict[ClassName, ApplianceClassSpec], Field(max_length=128)] = {}
    """Singletons: classes that exist only here and have one instance."""
    expose: Annotated[dict[Name, Expose], Field(max_length=256)] = {}
    """Inputs that are reachable from outside the application, by name."""
    restore: Restore | None = None
    """Puts the volumes back to a snapshot. The manifest, the addresses and the passwords stay as they are."""
    ssh: Ssh = Ssh()
    """SSH access to the guests."""
