"""The manifest of a clone, which must not be taken for its original, nor act in its name."""

import copy
from collections.abc import Iterator, Sequence

from gridwire.compiler.topology import Topology, ToRemote
from gridwire.model import units
from gridwire.model.kinds import Object
from gridwire.model.snapshot import SnapshotVolume

NOWHERE = "192.0.2.1"
"""Reserved for documentation, so that nothing answers there."""
_PRIVATE_EXPOSURE = ("to", "ports", "perReplica", "sources", "shareWith")
_SMALLEST_DISK = 2**20


def clone_spec(
    original: Topology, volumes: Sequence[SnapshotVolume], is_connected: bool
) -> tuple[Object, list[str]]:
    """With a line for each thing that the clone does not take."""
    spec, notes = copy.deepcopy(original.inputs.spec), []
    spec.pop("restore", None)
    pod_labels = [each.pop("podLabels", None) for each in (spec, *spec["members"].values())]
    if any(pod_labels):
        notes.append("it has no podLabels, by which the original's Services could select it")
    held = {each.name: each for each in volumes}
    for name, volume in spec.get("volumes", {}).items():
        if any(each.partition("@")[0] == name for each in held):
            # It may have stayed kept against the manifest, and the clone has no past that would say so.
            volume.pop("disposable", None)
        if volume.pop("existingClaim", None):
            # Whatever it holds is never formatted, as before.
            size = held[name].size if name in held else 0
            volume |= {"size": units.format_bytes(max(size, _SMALLEST_DISK)), "filesystem": "none"}
            notes.append(f'volume "{name}" is a copy of its own, and no existingClaim')
    for name, expose in spec.get("expose", {}).items():
        if expose.get("type", "ClusterIP") != "ClusterIP" or expose.keys() - {"type", *_PRIVATE_EXPOSURE}:
            notes.append(f'"{name}" is exposed only inside the cluster, under a name of its own')
        spec["expose"][name] = {key: value for key, value in expose.items() if key in _PRIVATE_EXPOSURE}
        for port in expose.get("ports", ()):
            port.pop("nodePort", None)
    for name, network in spec.get("networks", {}).items():
        if attachment := network.pop("attachment", None):
            notes.append(f'network "{name}" is private, and not on {attachment}')
    for name, member in spec["members"].items():
        if member.pop("identity", None):
            notes.append(f'"{name}" gets a UUID and MACs of its own')
        member.pop("adopts", None)
        if not is_connected and member.pop("podNetwork", None) == "Open":
            notes.append(f'"{name}" is closed to the pod network')
    if not is_connected:
        notes += _disconnect(spec, original)
    return spec, notes


def _disconnect(spec: Object, original: Topology) -> Iterator[str]:
    """An output stays connected, since it may be mandatory, and leads nowhere."""
    remotes = [(end, link) for end, link in original.links.items() if isinstance(link, ToRemote)]
    for connection in spec.get("connections", ()):
        service, external = connection.pop("service", None), connection.get("external")
        if service or external:
            member = connection["from"].partition(".")[0]
            own = [(end, link) for end, link in remotes if end.group.path.partition(".")[0] == member]
            own.sort(key=lambda each: str(each[0]) != connection["from"])
            shared = ({"port": link.remote.port, "protocol": end.terminal.protocol} for end, link in own)
            was = external or next(shared, {"port": 1, "protocol": "any"})
            connection["external"] = {"host": NOWHERE, "port": was["port"], "protocol": was["protocol"]}
            target = external["host"] if external else service["application"]
            yield f"{connection['from']} leads nowhere, and not to {target}"
    for name in sorted({group.path.partition(".")[0] for group in original.groups if group.has_egress}):
        spec["members"][name]["egress"] = False
        yield f'"{name}" has no egress'


def remaining_ties(clone: Topology, is_connected: bool) -> Iterator[str]:
    """What an assembly brings along, which the clone's manifest cannot take away."""
    for wire in clone.wires:
        if wire.network and wire.network.attachment:
            yield f'an assembly puts network "{wire.name}" on the attachment {wire.network.attachment}'
    for group in clone.groups:
        if group.member.identity:
            yield f'an assembly gives "{group.path}" a fixed identity'
        if group.member.pod_labels:
            yield f'an assembly gives "{group.path}" podLabels, by which a Service could select it'
        if group.member.pod_network == "Open" and not is_connected:
            yield f'an assembly opens "{group.path}" to the pod network; --connected allows that'
        if group.has_egress and not is_connected:
            yield f'an assembly gives "{group.path}" egress; --connected allows that'
    for end, link in clone.links.items():
        if isinstance(link, ToRemote) and link.remote.host != NOWHERE and not is_connected:
            yield f"an assembly connects {end} to {link.remote.host}; --connected allows that"
