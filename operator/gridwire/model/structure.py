"""The interior of an assembly or an Application: members, connections and networks."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.appliance import Script
from gridwire.model.base import Model, cel, exactly_one
from gridwire.model.fields import (
    Address,
    Annotations,
    AnyObject,
    AnyValue,
    ClassRef,
    Description,
    DnsLabel,
    Duration,
    HostName,
    InnerPath,
    Labels,
    Mac,
    MemberPath,
    Name,
    ObjectName,
    PortNumber,
    PropertyName,
    Protocol,
    Quantity,
    Subnet,
    TerminalRef,
    Uuid,
)
from gridwire.model.scaling import Scaling

PropertyValues = Annotated[dict[PropertyName, AnyValue], Field(max_length=limits.PROPERTIES)]
Replica = Annotated[int, Field(ge=0, le=limits.REPLICAS - 1)]


class Resources(Model):
    """What each instance gets, within the ranges of its class."""

    cpu: Quantity | None = None
    """Cores that are guaranteed. The guest gets that many vCPUs, rounded up."""
    memory: Quantity | None = None
    """Bytes of guest memory."""
    bandwidth: Quantity | None = None
    """Bits a second, each way, on each terminal."""


class Identity(Model):
    """What a machine brought from elsewhere keeps. Only a member with one replica can have it."""

    uuid: Uuid | None = None
    """The firmware UUID."""
    serial: Annotated[str, Field(pattern=r"^[ -~]+$", max_length=128)] | None = None
    """The firmware serial number."""
    management_mac: Mac | None = None
    """The MAC of the management NIC."""
    macs: Annotated[dict[Name, Mac], Field(max_length=limits.TERMINALS)] = {}
    """MACs, by terminal."""
    hostname: DnsLabel | None = None
    """The guest's host name. The default is the name of its VirtualMachine."""


class PluginUse(Model):
    """A link or a policy, with its settings."""

    class_: ClassRef = Field(alias="class")
    """The Assembly that defines the plug-in."""
    properties: PropertyValues = {}
    """Its settings."""


class Member(Model):
    """One use of a class or an assembly."""

    class_: ClassRef = Field(alias="class")
    """NAME beside this object or CATALOG/NAME, optionally with @VERSION."""
    replicas: Annotated[int, Field(ge=0, le=limits.REPLICAS)] | None = None
    """How many instances, or copies of an assembly. The default is 1, or scaling.min."""
    properties: PropertyValues = {}
    """Values by property: a literal, {from: NAME}, {secretKeyRef: {name, key}} or {generate: true}."""
    volumes: Annotated[dict[Name, Name], Field(max_length=limits.VOLUMES)] = {}
    """For each placeholder, the application volume or enclosing placeholder that fills it."""
    resources: Resources = Resources()
    """CPU, memory and bandwidth."""
    start_order: Annotated[int, Field(ge=0, le=1_000_000)] | None = None
    """Lower numbers are ready before higher ones are powered on. Unnumbered members go last."""
    requires: Annotated[list[Name], Field(max_length=32)] = []
    """Members beside it that must be ready before it is powered on, and that stop after it."""
    uses: Annotated[list[Name], Field(max_length=32)] = []
    """Members beside it that it can do without. They are updated before it and stop after it."""
    standby: bool = False
    """It stays powered off until `gridwire start` asks for it, or an instance of its failoverGroup loses its node."""
    migratable: bool | None = None
    """Overrides the class."""
    on_drain: Literal["Restart", "Block"] | None = None
    """For an instance that cannot migrate. Restart, the default, stops it and starts it on another node.
    Block holds up the drain until you restart or stop it."""
    egress: bool | None = None
    """Overrides the class."""
    failover_group: Name | None = None
    """Instances in one group, anywhere in the application, never share a node."""
    node_selector: Labels = {}
    """Labels that the node must have."""
    max_unavailable: Annotated[int, Field(ge=1, le=limits.REPLICAS)] = 1
    """How many replicas a node drain may take down at once."""
    start_timeout: Duration | None = None
    """Overrides the class."""
    stop_timeout: Duration | None = None
    """Overrides the class."""
    post_start: Annotated[dict[Name, Script], Field(max_length=32)] = {}
    """Scripts that run in name order after each start, before the instance counts as ready."""
    scaling: Scaling | None = None
    """Bounds on replicas, and service levels."""
    policies: Annotated[list[PluginUse], Field(max_length=8)] = []
    """Plug-ins that augment this member."""
    identity: Identity | None = None
    """A UUID and MACs to keep."""
    adopts: ObjectName | None = None
    """A VirtualMachine that it takes over. It stays off until `gridwire handover` has ended that one."""
    pod_network: Literal["Closed", "Open"] = "Closed"
    """For a sealed guest. Open leaves it out of Gridwire's NetworkPolicies, so that only the namespace's own apply."""
    labels: Labels = {}
    """Labels of its VirtualMachines, and of their own claims and configuration."""
    annotations: Annotations = {}
    """Annotations of its VirtualMachines and their own claims."""
    pod_labels: Labels = {}
    """Labels of the pods in which it runs. A change restarts it."""
    former_name: MemberPath | None = None
    """Its first name or path, such as db or back.db. It keeps that one's volumes, passwords, addresses and UUID."""
    former_names: Annotated[dict[InnerPath, MemberPath], Field(max_length=limits.MEMBERS)] = {}
    """For an assembly: the first name or path of members and networks that have moved into it, by their path in it."""
    virtual_machine: AnyObject = {}
    """Merged into the VirtualMachine's spec.template.spec. Only the documented paths are allowed."""
    description: Description = ""
    """Its part in the whole."""


class SharedService(Model):
    """An input that another Application exposes and shares with this one."""

    application: DnsLabel
    """The provider."""
    namespace: DnsLabel | None = None
    """The provider's namespace. The default is this one."""
    expose: Name
    """The provider's name for it."""


class ExternalPods(Model):
    """The pods behind a Service. A NetworkPolicy sees them, and not the Service's address or port."""

    namespace: DnsLabel | None = None
    """Their namespace. The default is the one in the Service's name, or else this one."""
    labels: Labels = {}
    """Their labels. The default is every pod of the namespace."""
    port: PortNumber | None = None
    """The Service's targetPort. The default is any port."""


class ExternalHost(Model):
    """A server outside Gridwire."""

    host: HostName
    """Its name or address."""
    port: PortNumber
    """Its port."""
    protocol: Protocol
    """What it speaks. It must match the output."""
    addresses: Annotated[list[Subnet], Field(max_length=32)] = []
    """Addresses or CIDR ranges that the name resolves to. The NetworkPolicy then opens no others."""
    pods: ExternalPods | None = None
    """For a Service of this cluster: the pods behind it. The NetworkPolicy then opens no others."""


class Connection(Model):
    """Joins an output to an input, a shared service or an outside host, or any terminal to a network."""

    model_config = cel(exactly_one("to", "network", "service", "external"))

    from_: TerminalRef = Field(alias="from")
    """MEMBER.TERMINAL, or an input on the assembly's own boundary."""
    to: TerminalRef | None = None
    """MEMBER.INPUT, or an output on the assembly's own boundary."""
    replica: Replica | None = None
    """With to: reach only this replica."""
    link: PluginUse | None = None
    """With to: a plug-in that augments both ends."""
    network: Name | None = None
    """One of the networks beside it."""
    address: Address | None = None
    """With network: the terminal's address. Further replicas take the next ones."""
    service: SharedService | None = None
    """Another Application's input."""
    external: ExternalHost | None = None
    """A server outside Gridwire."""


class Network(Model):
    """A LAN that any number of terminals join."""

    subnet: Subnet | None = None
    """Its addresses. Without it, guests find their own."""
    router: Address | None = None
    """The default route of the gateway outputs on it."""
    attachment: DnsLabel | None = None
    """An existing NetworkAttachmentDefinition of this namespace, such as a site VLAN. Not macvlan or ipvlan."""
    dhcp: bool = False
    """KubeVirt tells each sealed guest its address by DHCP. It needs a subnet, and vxlan or bridge wires."""
    former_name: MemberPath | None = None
    """Its first name or path. Those who join it keep the addresses that they had there."""
    description: Description = ""
    """What it carries."""


class Interior(Model):
    """What assemblies and Applications share."""

    members: Annotated[dict[Name, Member], Field(max_length=limits.MEMBERS)] = {}
    """Appliances and assemblies, by name."""
    connections: Annotated[list[Connection], Field(max_length=limits.CONNECTIONS)] = []
    """Wires."""
    networks: Annotated[dict[Name, Network], Field(max_length=256)] = {}
    """LANs, by name. Each copy of an assembly has its own."""
