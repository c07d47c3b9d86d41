"""What an Application comes to once it is flattened, checked and addressed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Network
from typing import Literal, NamedTuple

from gridwire.compiler.guest import Guest, Ports, Remote
from gridwire.compiler.library import Definition
from gridwire.compiler.names import Names, instance_name
from gridwire.compiler.values import Value
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.application import ApplicationSpec, Expose
from gridwire.model.boundary import Terminal
from gridwire.model.faults import Place
from gridwire.model.ledger import Allocations, existing_claim_key
from gridwire.model.revision import Revision
from gridwire.model.settings import Settings
from gridwire.model.structure import Member, Network
from gridwire.model.volumes import VolumeSource


@dataclass(frozen=True, slots=True)
class Hardware:
    millicores: int
    max_millicores: int | None
    memory: int
    bandwidth: int
    """0 for no limit."""


@dataclass(frozen=True, slots=True)
class Order:
    """Gates are named points in the order of start. One opens when all who hold it are ready."""

    waits_at: tuple[str, ...] = ()
    holds: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    """Gates that order its updates and its stop, and do not delay its start."""


@dataclass(eq=False, slots=True)
class Group:
    """The replicas of one appliance."""

    path: str
    storage_path: str
    """The path that its volumes are named after. It differs after a rename."""
    place: Place
    member: Member
    """With what it inherits from enclosing assemblies."""
    definition: Definition
    spec: ApplianceClassSpec
    replicas: int
    hardware: Hardware
    values: Mapping[str, Value]
    slots: Mapping[str, str]
    """The application volume in each filled placeholder."""
    order: Order
    level: int = 0
    """Above that of everything it depends on."""

    @property
    def instances(self) -> list[str]:
        return [instance_name(self.path, index) for index in range(self.replicas)]

    def first_known_as(self, instance: str) -> str:
        """The name that its MACs and UUID derive from, which a rename keeps."""
        return self.storage_path + instance.removeprefix(self.path)

    @property
    def is_sealed(self) -> bool:
        return self.spec.guest == "none"

    @property
    def has_egress(self) -> bool:
        return self.spec.egress if self.member.egress is None else self.member.egress


class End(NamedTuple):
    """A terminal of every replica of a group."""

    group: Group
    name: str

    @property
    def terminal(self) -> Terminal:
        return self.group.spec.terminals[self.name]

    def __str__(self) -> str:
        return f"{self.group.path}.{self.name}"


@dataclass(frozen=True, slots=True)
class ToServers:
    ends: tuple[End, ...]
    """Several when they are copies of an assembly."""
    replica: int | None


@dataclass(frozen=True, slots=True)
class ToNetwork:
    path: str
    network: Network
    address: str | None
    """That of the group's first replica."""
    place: Place


@dataclass(frozen=True, slots=True)
class Pods:
    namespace: str
    labels: Mapping[str, str]
    port: int | None
    """None for any."""


@dataclass(frozen=True, slots=True)
class Addresses:
    block: IPv4Network
    port: int
    without: tuple[IPv4Network, ...] = ()


@dataclass(frozen=True, slots=True)
class ToRemote:
    remote: Remote
    provider: Names | None
    destinations: tuple[Pods | Addresses, ...] = ()
    """Where the packets for an external host go, once the cluster has translated any Service's address."""


Link = ToServers | ToNetwork | ToRemote


@dataclass(eq=False, slots=True)
class Wire:
    name: str
    kind: Literal["input", "peer", "lan", "stub"]
    """A stub keeps the place of a sealed guest's unconnected NIC."""
    network: Network | None = None
    subnet: IPv4Network | None = None
    servers: list[End] = field(default_factory=list)
    """On anything but an input's wire, all who join it."""
    clients: list[End] = field(default_factory=list)
    addresses: dict[tuple[str, str], str] = field(default_factory=dict)
    """By instance and terminal."""

    @property
    def ends(self) -> list[End]:
        return self.servers + self.clients

    @property
    def most_nics(self) -> int:
        """That one instance has on it."""
        return max(Counter(end.group for end in self.ends).values())


@dataclass(frozen=True, slots=True)
class Nic:
    name: str
    mac: str
    wire: Wire
    isolated: bool
    forwarding: bool
    bandwidth: int
    dhcp_address: str
    """With its prefix. Only for a sealed guest."""
    repeat: int
    """How many earlier NICs of the instance are on the same wire."""


@dataclass(frozen=True, slots=True)
class Claim:
    name: str
    volume: str
    """What users call it."""
    role: Literal["image", "class", "application", "existing"]
    size: int | None = None
    storage_class: str | None = None
    access_modes: tuple[str, ...] = ()
    source: VolumeSource | None = None
    source_namespace: str = ""
    source_digest: str = ""
    began_blank: bool = False
    retain: bool = False
    resets: int = 0
    reset_key: str = ""
    instance: str | None = None
    stands_for: str = ""
    """Its key, once a move or a restore has put the volume on another claim."""
    has_default_modes: bool = False
    """Its access modes are Gridwire's choice, and not the manifest's."""

    @property
    def key(self) -> str:
        """In the ledger's replacements. Another volume may name the same claim as an existingClaim."""
        return self.stands_for or (
            existing_claim_key(self.volume, self.name) if self.role == "existing" else self.name
        )

    @property
    def is_kept(self) -> bool:
        return self.retain or self.role == "existing"


@dataclass(frozen=True, slots=True)
class Disk:
    name: str
    volume: str
    claim: Claim
    read_only: bool


@dataclass(frozen=True, slots=True)
class Instance:
    name: str
    vm_name: str
    group: Group
    guest: Guest
    nics: tuple[Nic, ...]
    disks: tuple[Disk, ...]
    uuid: str
    serial: str


@dataclass(frozen=True, slots=True)
class Endpoint:
    name: str
    service: str
    expose: Expose
    ends: tuple[End, ...]
    instance: str | None
    """Set when it leads to one replica alone."""
    ports: Mapping[Ports, int]
    """Single ports, each with the port of the management NIC that it arrives on."""

    def service_port(self, single: Ports) -> int:
        return self.expose.outside(single.protocol, single.first)[0]

    @property
    def instances(self) -> list[str]:
        return (
            [self.instance] if self.instance else [name for end in self.ends for name in end.group.instances]
        )


@dataclass(frozen=True, slots=True)
class Stage:
    """What one use of a link or a policy changed."""

    kind: str
    used_at: str
    plugin: str
    changes: object


@dataclass(frozen=True, slots=True)
class Topology:
    names: Names
    spec: ApplicationSpec
    settings: Settings
    groups: tuple[Group, ...]
    """Providers before their clients."""
    instances: tuple[Instance, ...]
    links: Mapping[End, Link]
    wires: tuple[Wire, ...]
    claims: tuple[Claim, ...]
    endpoints: tuple[Endpoint, ...]
    earlier_gates: Mapping[str, str]
    """For a gate of startOrder, the one before it. Earlier gates come first."""
    stages: tuple[Stage, ...]
    allocations: Allocations
    generated: Mapping[str, str]
    salt: str
    """Keeps the digests of secret values from being tried against guesses."""
    revision: str
    inputs: Revision
    """All that it was compiled from, to compile it again whatever becomes of its classes and Secrets."""
    notes: tuple[str, ...]
    waiting: tuple[str, ...]
    """Secrets and providers that are not there yet. Stand-ins took their place."""
