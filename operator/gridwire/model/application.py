"""The Application kind."""

from ipaddress import IPv4Network
from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.base import Model, cel
from gridwire.model.boundary import PortRange
from gridwire.model.fields import (
    Annotations,
    ClassName,
    Description,
    DnsLabel,
    DomainName,
    Labels,
    Name,
    ObjectName,
    PortNumber,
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


class ExposedPort(PortRange):
    """A port of the input, or a range of them."""

    service_port: PortNumber | None = None
    """The Service's port, or the first of its range. The default is the same number."""
    node_port: PortNumber | None = None
    """With NodePort or LoadBalancer: the nodes' port, or the first of their range. The default is any."""


class Ingress(Model):
    """How an Ingress serves the host name."""

    class_name: ObjectName | None = None
    """The IngressClass. The default is the cluster's."""
    tls_secret: ObjectName | None = None
    """A Secret with the certificate. Without it there is no TLS."""
    annotations: Annotations = {}
    """Annotations of the Ingress."""


class GatewayRef(Model):
    """A Gateway of the Gateway API."""

    name: ObjectName
    """Its name."""
    namespace: DnsLabel | None = None
    """Its namespace. The default is this one."""
    section_name: ObjectName | None = None
    """One of its listeners. The default is all that allow the route."""


class Expose(Model):
    """A Service in front of an input."""

    to: TerminalRef
    """MEMBER.INPUT."""
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "ClusterIP"
    """The type of the Service."""
    ports: Annotated[list[ExposedPort], Field(max_length=32)] = []
    """The ports to expose. The default is all of the terminal's."""
    service_name: DnsLabel | None = None
    """The name of the Service. The default derives from the Application's."""
    per_replica: bool = False
    """One Service for each replica of the member, or for each copy of an assembly."""
    sources: Annotated[list[Source], Field(max_length=32)] = []
    """Who may connect. The default is anyone who can reach the Service, or only those of shareWith."""
    share_with: Annotated[list[Consumer], Field(max_length=64)] = []
    """Applications that may use it as a shared service."""
    annotations: Annotations = {}
    """Annotations of the Service."""
    host: DomainName | None = None
    """A host name that leads to the first TCP port, by an Ingress or, with gateway, by an HTTPRoute."""
    ingress: Ingress | None = None
    """With host: the Ingress's class and certificate."""
    gateway: GatewayRef | None = None
    """With host: the Gateway that serves it."""

    def outside(self, protocol: str, port: int) -> tuple[int, int | None]:
        """The Service's port and the nodes' for a port of the input."""
        for each in self.ports:
            if each.protocol == protocol and each.port <= port <= (each.end_port or each.port):
                offset = port - each.port
                return (each.service_port or each.port) + offset, each.node_port and each.node_port + offset
        return port, None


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
    labels: Labels = {}
    """Labels of all its objects."""
    annotations: Annotations = {}
    """Annotations of its VirtualMachines and claims."""
    pod_labels: Labels = {}
    """Labels of the pods in which its VMs run. A change restarts them."""
