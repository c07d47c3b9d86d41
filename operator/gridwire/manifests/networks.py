"""Wires as Multus networks, on either backend."""

import json
from collections.abc import Iterator
from typing import Protocol

from gridwire.compiler import protocols
from gridwire.compiler.names import Names, digest
from gridwire.compiler.topology import Nic, Wire
from gridwire.manifests.metadata import child, select_members
from gridwire.model import kinds
from gridwire.model.kinds import Object

_CNI_VERSION = "0.3.1"
_POLICY_FOR = "k8s.v1.cni.cncf.io/policy-for"


class Backend(Protocol):
    def attachment_name(self, nic: Nic, names: Names) -> str: ...

    def config(self, nic: Nic, names: Names) -> Object: ...

    def policies(self, wire: Wire, names: Names) -> Iterator[Object]: ...

    def enforces(self, wire: Wire) -> list[str]:
        """What holds outside the guests, in words."""


class Bridge:
    """A Linux bridge for each wire. NICs that need different port settings get different attachments."""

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
        spoofable = any(end.terminal.forwarding for end in wire.ends)
        return [
            "membership",
            *(["client isolation"] if wire.kind == "input" else []),
            *([] if spoofable else ["MACs"]),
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
            "type": "ovn-k8s-cni-overlay",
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


BACKENDS: dict[str, Backend] = {"bridge": Bridge(), "ovn": Ovn()}


def existing_attachment(wire: Wire) -> str | None:
    return wire.network.attachment if wire.network else None


def attachment(nic: Nic, backend: Backend, names: Names) -> Object:
    spec = {"config": json.dumps(backend.config(nic, names))}
    return child(kinds.ATTACHMENT, backend.attachment_name(nic, names), names, {"spec": spec})


def enforcement(wire: Wire, backend_name: str) -> str:
    site = existing_attachment(wire)
    outside = (
        f"up to {site}" if site else f"{backend_name}: {', '.join(BACKENDS[backend_name].enforces(wire))}"
    )
    sealed = [end.group.is_sealed for end in wire.ends]
    return outside + (
        "" if all(sealed) else "; guests with the kit: ports" if any(sealed) else "; guests: ports"
    )
