"""Wires as Multus networks, on each backend."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address
from typing import Protocol

from gridwire.compiler import protocols
from gridwire.compiler.names import Names, digest
from gridwire.compiler.topology import Group, Instance, Nic, Topology, Wire
from gridwire.manifests.metadata import child, select_members
from gridwire.model import kinds, wires
from gridwire.model.kinds import Object
from gridwire.model.settings import Backend, Settings

_CNI_VERSION = "0.3.1"
_OVN = "ovn-k8s-cni-overlay"
_POLICY_FOR = "k8s.v1.cni.cncf.io/policy-for"


class Networks(Protocol):
    def attachment_name(self, nic: Nic, names: Names) -> str: ...

    def config(self, nic: Nic, names: Names) -> Object: ...

    def policies(self, wire: Wire, names: Names) -> Iterator[Object]: ...

    def enforces(self, wire: Wire) -> list[str]:
        """What holds outside the guests, in words."""


@dataclass(frozen=True, slots=True)
class Bridge:
    """A Linux bridge for each wire. NICs that need different port settings get different attachments."""

    tunnel_mtu: int = 0
    """Set when the node agents join the bridges of a wire across nodes."""

    def attachment_name(self, nic: Nic, names: Names) -> str:
        if nic.isolated or nic.forwarding or nic.bandwidth or nic.dhcp_address:
            port = digest(
                nic.isolated, nic.forwarding, nic.bandwidth and (nic.bandwidth, nic.name), nic.dhcp_address
            )
            return names.of(nic.wire.name, revision=port)
        return names.of(nic.wire.name)

    def config(self, nic: Nic, names: Names) -> Object:
        network = names.network(nic.wire.name)
        bridge: Object = {"type": "bridge", "bridge": network, "macspoofchk": not nic.forwarding}
        if nic.isolated:
            bridge["portIsolation"] = True
        if nic.dhcp_address:
            # KubeVirt hands the pod's address to the guest by DHCP.
            bridge["ipam"] = {"type": "static", "addresses": [{"address": nic.dhcp_address}]}
        if self.tunnel_mtu:
            bridge["mtu"] = self.tunnel_mtu
            if not nic.dhcp_address:
                # A migration's target would otherwise speak with the guest's MAC, and draw its traffic too early.
                bridge["disableContainerInterface"] = True
        head = {"cniVersion": _CNI_VERSION, "name": network}
        if not nic.bandwidth:
            return head | bridge
        burst = min(max(nic.bandwidth // 20, 2**19), 2**31)
        rates = {
            "ingressRate": nic.bandwidth,
            "ingressBurst": burst,
            "egressRate": nic.bandwidth,
            "egressBurst": burst,
        }
        # The bandwidth plugin names a device after the network and the pod, so two NICs of a pod need two names.
        return head | {"name": f"{network}-{nic.name}", "plugins": [bridge, {"type": "bandwidth", **rates}]}

    def policies(self, wire: Wire, names: Names) -> Iterator[Object]:
        return iter(())

    def enforces(self, wire: Wire) -> list[str]:
        is_input, forwards = wire.kind == "input", any(end.terminal.forwarding for end in wire.ends)
        holds_addresses = all(_holds_address(wire, end.group, bool(self.tunnel_mtu)) for end in wire.ends)
        return [
            "membership",
            *(["client isolation"] if is_input else []),
            *(["MACs"] if not forwards or (is_input and self.tunnel_mtu) else []),
            *(["addresses"] if holds_addresses and not forwards else []),
        ]


class Ovn:
    """An OVN-Kubernetes layer2 network for each wire, without IPAM."""

    def attachment_name(self, nic: Nic, names: Names) -> str:
        return self._attachment_name(nic.wire, nic.repeat, names)

    def _attachment_name(self, wire: Wire, repeat: int, names: Names) -> str:
        """Up to 1.2, OVN-Kubernetes refuses one attachment twice in a pod, but takes several of one network."""
        return names.of(wire.name, revision=f"nic {repeat}" if repeat else "")

    def config(self, nic: Nic, names: Names) -> Object:
        return {
            "cniVersion": _CNI_VERSION,
            "name": names.network(nic.wire.name),
            "type": _OVN,
            "topology": "layer2",
            "netAttachDefName": f"{names.namespace}/{self.attachment_name(nic, names)}",
        }

    def policies(self, wire: Wire, names: Names) -> Iterator[Object]:
        """Whoever is not a server accepts nothing, and reaches only the servers' ports."""
        if wire.kind != "input":
            return
        terminal = wire.servers[0].terminal
        servers = [
            wire.addresses[instance, end.name] for end in wire.servers for instance in end.group.instances
        ]
        # Without IPAM a peer can only be an address block.
        blocks = ["0.0.0.0/0"] if terminal.forwarding else [f"{address}/32" for address in servers]
        rule: Object = {"to": [{"ipBlock": {"cidr": block}} for block in blocks]}
        if ports := protocols.ports_of(terminal):
            # The released CRD has no endPort, so a range opens its whole transport.
            rule["ports"] = [
                {"protocol": each.protocol} | ({"port": each.first} if each.first == each.last else {})
                for each in ports
            ]
        spec = {
            "podSelector": select_members((end.group for end in wire.servers), names, "NotIn"),
            "policyTypes": ["Ingress", "Egress"],
            "ingress": [],
            "egress": [rule] if blocks else [],
        }
        attachments = ",".join(
            f"{names.namespace}/{self._attachment_name(wire, repeat, names)}"
            for repeat in range(wire.most_nics)
        )
        yield child(
            kinds.WIRE_POLICY,
            names.of(wire.name),
            names,
            {"spec": spec},
            annotations={_POLICY_FOR: attachments},
        )

    def enforces(self, wire: Wire) -> list[str]:
        forwards = any(end.terminal.forwarding for end in wire.ends)
        macs = "MACs (even of forwarding terminals, which can route but not bridge)" if forwards else "MACs"
        return ["membership", *(["client isolation", "ports"] if wire.kind == "input" else []), macs]


def networks_of(settings: Settings) -> Networks:
    if settings.wires == "ovn":
        return Ovn()
    return Bridge(settings.vxlan_mtu if settings.wires == "vxlan" else 0)


def backend_of(attachment: Object) -> Backend:
    config = attachment.get("spec", {}).get("config", "")
    return "ovn" if _OVN in config else "vxlan" if '"mtu"' in config else "bridge"


def nic_notes(instance: Instance, topology: Topology) -> dict[str, str]:
    """Annotations that reach the launcher pod, and tell its node's agent what each NIC may do."""
    backend = topology.settings.wires
    nics = [
        _nic_note(nic, instance, backend == "vxlan")
        for nic in instance.nics
        if not existing_attachment(nic.wire)
    ]
    if backend == "ovn" or not instance.group.spec.terminals:
        return {}
    return {
        wires.NICS: wires.Nics(tunnel=backend == "vxlan", nics=nics).model_dump_json(exclude_defaults=True)
    }


def _nic_note(nic: Nic, instance: Instance, has_tunnel: bool) -> wires.NicNote:
    address = next(each.address for each in instance.guest.terminals if each.mac == nic.mac)
    return wires.NicNote(
        wire=nic.wire.name,
        mac=nic.mac,
        role="client" if nic.isolated else "server" if nic.wire.kind == "input" else "peer",
        address=IPv4Address(address) if _holds_address(nic.wire, instance.group, has_tunnel) else None,
        forwarding=nic.forwarding,
    )


def _holds_address(wire: Wire, group: Group, has_tunnel: bool) -> bool:
    """The guests of a named network may manage its addresses themselves.

    On bridge wires a live guest takes a new address without a restart, so its pod would name the old one.
    """
    return wire.kind in ("input", "peer") and (has_tunnel or group.spec.delivery != "live")


def existing_attachment(wire: Wire) -> str | None:
    return wire.network.attachment if wire.network else None


def attachment(nic: Nic, backend: Networks, names: Names) -> Object:
    spec = {"config": json.dumps(backend.config(nic, names))}
    return child(kinds.ATTACHMENT, backend.attachment_name(nic, names), names, {"spec": spec})


def enforcement(wire: Wire, settings: Settings) -> str:
    site = existing_attachment(wire)
    outside = (
        f"up to {site}" if site else f"{settings.wires}: {', '.join(networks_of(settings).enforces(wire))}"
    )
    sealed = [end.group.is_sealed for end in wire.ends]
    return outside + (
        "" if all(sealed) else "; guests with the kit: ports" if any(sealed) else "; guests: ports"
    )
