"""What the administrator decides for a whole installation."""

from dataclasses import dataclass
from ipaddress import IPv4Network
from typing import Literal, get_args

BENCHMARK_RANGE = IPv4Network("198.18.0.0/15")
"""Set aside by RFC 2544, so no real network uses it."""

Backend = Literal["vxlan", "bridge", "ovn"]
BACKENDS: tuple[Backend, ...] = get_args(Backend)


@dataclass(frozen=True, slots=True)
class Settings:
    wires: Backend = "vxlan"
    """That of new Applications. In a Topology it is the application's own."""
    wire_range: IPv4Network = BENCHMARK_RANGE
    catalogs: tuple[str, ...] = ("system",)
    """Namespaces whose classes everyone may use."""
    operator_namespace: str = "gridwire-system"
    """Guests accept status requests from the operator's pods there."""
    kubevirt_namespace: str = "kubevirt"
    """virt-api there carries `gridwire ssh` and `gridwire run` to the guests."""
    vxlan_mtu: int = 1450
    """That of the nodes' network, less 50 bytes over IPv4 or 70 over IPv6."""
    ovn_mtu: int = 1400
    """That of OVN-Kubernetes' networks. Guests whose NICs cannot learn it are told."""
    cluster_ranges: tuple[IPv4Network, ...] = ()
    """Those of the cluster's pods, Services and nodes, which stay closed on the way to an outside host."""
