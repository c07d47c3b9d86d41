"""Sorts terminals into wires."""

import re

from gridwire.compiler.context import Context
from gridwire.compiler.topology import End, Group, ToNetwork, ToServers, Wire
from gridwire.model import limits
from gridwire.model.settings import Settings


def lay_wires(context: Context) -> dict[End, Wire]:
    """The wire of each terminal that has a NIC.

    An input has its wire even with no client, so that the first one changes nothing in the server.
    """
    shared: dict[End, End] = {}
    servers = {id(link): link.ends for link in context.links.values() if isinstance(link, ToServers)}
    # An output has one NIC, so the copies of an assembly that it reaches share a wire. The widest fan decides.
    for ends in sorted(servers.values(), key=len):
        shared.update(dict.fromkeys(ends, ends[0]))

    wires: dict[str, Wire] = {}
    placed: dict[End, Wire] = {}
    for end in (End(group, name) for group in context.groups for name in sorted(group.spec.terminals)):
        link, direction = context.links.get(end), end.terminal.direction
        if isinstance(link, ToNetwork):
            wire = Wire(link.path, "lan", link.network)
        elif isinstance(link, ToServers):
            if isinstance(context.links.get(link.ends[0]), ToNetwork):
                message = f'"{link.ends[0]}" is on a network, so "{end}" must join that network instead'
                context.faults.add(end.group.place, message)
            wire = Wire(str(shared[link.ends[0]]), "input")
        elif direction != "output":
            wire = Wire(str(shared.get(end, end)), direction)
        elif end.group.is_sealed:
            wire = Wire(str(end), "stub")
        else:
            continue
        wire = placed[end] = wires.setdefault(wire.name, wire)
        (wire.clients if isinstance(link, ToServers) else wire.servers).append(end)

    for wire in wires.values():
        if wire.network and wire.network.attachment:
            _check_attachment(wire, wire.network.attachment, context)
        if sum(end.group.replicas for end in wire.ends) > limits.WIRE_ENDS:
            context.faults.add(
                wire.ends[0].group.place, f'wire "{wire.name}" has more than {limits.WIRE_ENDS:,} ends'
            )
    for end, wire in placed.items():
        if (
            end.group.is_sealed
            and wire.kind != "stub"
            and (mtu := mtu_to_set(end.group, wire, context.settings))
        ):
            model = end.group.spec.machine.nic_model
            note = f'"{end.group.path}" has {model} NICs, which cannot learn the MTU of its wires; set {mtu} in the guest'
            context.resolver.notes[note] = None
    context.faults.raise_any()
    return placed


def mtu_to_set(group: Group, wire: Wire, settings: Settings) -> int:
    """The MTU of a wire if a NIC would get it wrong, or else 0. Only virtio hears it from the host."""
    if group.spec.machine.nic_model == "virtio" or (wire.network and wire.network.attachment):
        return 0
    return {"vxlan": settings.vxlan_mtu, "bridge": 0, "ovn": settings.ovn_mtu}[settings.wires]


def _check_attachment(wire: Wire, name: str, context: Context) -> None:
    attachment = context.sources.attachment(context.names.namespace, name) or {}
    plugins = re.findall(r'"type"\s*:\s*"([^"]*)"', attachment.get("spec", {}).get("config", ""))
    if "ovn-k8s-cni-overlay" in plugins and wire.most_nics > 1:
        note = f'an instance joins the attachment "{name}" twice, which needs OVN-Kubernetes 1.3 or later'
        context.resolver.notes[note] = None
    # These deliver only to the pod's own interface, so a guest would get an address and no traffic.
    if unfit := next((each for each in plugins if each in ("macvlan", "ipvlan")), None):
        message = (
            f'attachment "{name}" of network "{wire.name}" is {unfit}, which cannot carry a VM; use a bridge'
        )
        context.faults.add(wire.ends[0].group.place, message)
