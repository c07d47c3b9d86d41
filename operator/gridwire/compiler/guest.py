"""Everything that one guest is told. A change to any of it changes the instance's config revision."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from gridwire.model.appliance import Delivery, GuestKind, Hooks, NodePart, Readiness, Script, Watch
from gridwire.model.boundary import Direction

UNCONNECTED_ADDRESS = "0.255.255.255"


@dataclass(frozen=True, slots=True, order=True)
class Ports:
    protocol: Literal["TCP", "UDP"]
    first: int
    last: int


@dataclass(frozen=True, slots=True)
class Peer:
    name: str
    """The instance, such as front.web.0."""
    address: str
    index: int
    """Its replica number. On a peer terminal `mesh`, the guest also knows it as host mesh-INDEX."""


@dataclass(frozen=True, slots=True)
class Remote:
    """A shared service or outside host, reached through the management NIC."""

    host: str
    port: int


@dataclass(frozen=True, slots=True)
class GuestTerminal:
    name: str
    direction: Direction
    protocol: str
    ports: tuple[Ports, ...]
    """Empty when everything may pass."""
    aliases: tuple[str, ...] = ()
    gateway: bool = False
    forwarding: bool = False
    mac: str = ""
    """Empty when the terminal has no NIC: an output that is unconnected or remote."""
    address: str = ""
    """Empty with a NIC means a LAN with no subnet, where the guest asks by DHCP."""
    prefix: int = 0
    peers: tuple[Peer, ...] = ()
    """The servers of an output; all replicas, this one too, of a peer terminal; nothing for an input."""
    wait: bool = False
    """Hold the roles until one of the peers answers."""
    lan: bool = False
    """On a named network: it has no peers, and reaches any address of the subnet."""
    router: str = ""
    """The default route of a gateway output."""
    remote: Remote | None = None
    """The output's name resolves to `address`, and the kit carries what is sent there to the remote."""
    mtu: int = 0
    """Set only when the wire's may differ from 1500 and the NIC cannot learn it, as only virtio does."""


@dataclass(frozen=True, slots=True)
class Forward:
    """Carries a port of the management NIC to an input."""

    protocol: Literal["TCP", "UDP"]
    management_port: int
    terminal: str
    port: int


@dataclass(frozen=True, slots=True)
class Mount:
    serial: str
    path: str
    filesystem: str
    """ext4, xfs, or none when it is never to be formatted."""
    read_only: bool
    format: Literal["never", "when-blank", "when-permitted"]
    """when-permitted: only if it is blank and the format disk names its serial."""


@dataclass(frozen=True, slots=True)
class GuestProperty:
    name: str
    text: str
    secret: bool


@dataclass(frozen=True, slots=True)
class GuestFile:
    path: str
    content: str | None
    """None for a file on the instance's volumes whose markup the kit patches."""
    mode: str | None
    owner: str | None
    secret: bool


@dataclass(frozen=True, slots=True)
class Guest:
    kind: GuestKind
    delivery: Delivery
    application: str
    instance: str
    index: int
    hostname: str
    management_mac: str
    terminals: tuple[GuestTerminal, ...]
    forwards: tuple[Forward, ...]
    mounts: tuple[Mount, ...]
    properties: tuple[GuestProperty, ...]
    files: tuple[GuestFile, ...]
    node_parts: Mapping[str, NodePart]
    roles: Mapping[str, Hooks]
    post_start: Mapping[str, Script]
    operations: Mapping[str, Script]
    watches: Mapping[str, Watch]
    readiness: Readiness | None
    authorized_keys: tuple[str, ...]
    bandwidth: int
    """Bits a second on each terminal; 0 for no limit."""
    egress: bool
    token: str
    """The secret that a request to run an operation must prove. Empty when there are no operations."""

    @property
    def has_secrets(self) -> bool:
        return bool(self.token) or any(p.secret for p in self.properties) or any(f.secret for f in self.files)
