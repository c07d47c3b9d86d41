"""What the administrator decides for a whole installation."""

from dataclasses import dataclass
from ipaddress import IPv4Network
from typing import Literal


@dataclass(frozen=True, slots=True)
class Settings:
    wires: Literal["bridge", "ovn"] = "bridge"
    wire_range: IPv4Network = IPv4Network("198.18.0.0/15")
    catalogs: tuple[str, ...] = ("system",)
    """Namespaces whose classes everyone may use."""
    operator_namespace: str = "gridwire-system"
    """Guests accept status requests from the operator's pods there."""
