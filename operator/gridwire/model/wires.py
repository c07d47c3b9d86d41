"""What the operator tells the node agents, and what the agents tell each other."""

from ipaddress import IPv4Address
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from gridwire.model import labels, limits
from gridwire.model.base import Model
from gridwire.model.kinds import Kind

TUNNEL = Kind(labels.API_VERSION, "WireTunnel", "wiretunnels")
WIRE_NODE = Kind(labels.API_VERSION, "WireNode", "wirenodes")

NICS = f"{labels.GROUP}/nics"
"""The annotation of a launcher pod that holds its Nics."""
VXLAN_PORT = 8479
BRIDGE_PATTERN = r"^gw[a-z2-7]{13}$"

Mac = Annotated[str, Field(pattern=r"^([0-9a-f]{2}:){5}[0-9a-f]{2}$")]


class Message(Model):
    """Agents and operators of different releases run side by side during an upgrade."""

    model_config = ConfigDict(extra="ignore", strict=False, validate_by_name=True)


class NicNote(Message):
    wire: str
    """Its name in the application. The agent derives the bridge, so a pod cannot speak of another namespace's."""
    mac: Mac
    role: Literal["client", "server", "peer"] = "peer"
    address: IPv4Address | None = None
    forwarding: bool = False


class Nics(Message):
    tunnel: bool = False
    nics: Annotated[list[NicNote], Field(max_length=limits.TERMINALS)]


class TunnelEnd(Message):
    servers: list[Mac] = []
    """The MACs of the servers on this node. Clients on other nodes hear only these."""
    follows: bool = False
    """The node has only instances that have not moved to vxlan yet, and leaves with the last that has."""


class TunnelSpec(Message):
    """A wire that may cross nodes. Its name is its VXLAN network identifier. Only the node agents write it."""

    bridge: Annotated[str, Field(pattern=BRIDGE_PATTERN)]
    """The wire's bridge on each node."""
    nodes: dict[str, TunnelEnd] = {}
    """The nodes that have an instance on the wire, by name."""


class WireNodeSpec(Message):
    """A node that carries wires, and what its agent has found. Only that agent writes it."""

    address: Annotated[str, Field(pattern=r"^[0-9a-f.:]+$")]
    """Where its tunnels end."""
    port: int
    """The UDP port of its tunnels."""
    mtu: int = 0
    """The largest MTU of a wire that fits the node's own link. It is 0 while there is no other node."""
    heard: list[str] = []
    """Nodes from which a probe as large as a wire's largest frame arrives."""
    heard_small: list[str] = []
    """Nodes from which only a small probe arrives."""
    unheard: list[str] = []
    """Nodes from which no probe arrives."""
    drops_bridged: bool = False
    """The node's firewall sees bridged frames, and its FORWARD chain drops them."""
