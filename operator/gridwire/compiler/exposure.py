"""Inputs that Services lead to."""

import zlib
from collections.abc import Iterator, Mapping

from gridwire.compiler import protocols, user_metadata
from gridwire.compiler.connections import Connector, Socket
from gridwire.compiler.context import Context
from gridwire.compiler.guest import Ports
from gridwire.compiler.topology import End, Endpoint
from gridwire.model import labels
from gridwire.model.application import Expose, Source
from gridwire.model.faults import Place
from gridwire.model.structure import Interior

_MOST_PORTS = 64
_LAST_PORT = 65535
_KIT_PORTS = (22, labels.KIT_PORT)


def endpoints(
    exposes: Mapping[str, Expose], connector: Connector, place: Place, context: Context
) -> list[Endpoint]:
    found: dict[str, Endpoint] = {}
    for name, expose in sorted(exposes.items()):
        here = place / name
        socket = connector.expose(expose.to, here / "to")
        if socket is None or not socket.ends():
            continue
        for index, source in enumerate(expose.sources):
            check_source(source, here / "sources" / index, context)
        ports = _ports(expose, socket.ends()[0], here, context)
        _check_outside(expose, ports, socket.ends()[0], here, context)
        for replica, ends, instance in _targets(expose, socket):
            context.count(len(ends) + len(ports), here)
            service = context.names.service(name, replica)
            if expose.service_name:
                service = expose.service_name if replica is None else f"{expose.service_name}-{replica}"
            if service in found or len(service) > 63 or service[0].isdigit():
                context.faults.add(
                    here, f'the Service name "{service}" is taken, too long or starts with a digit'
                )
            if replica is not None and len(ends) > 1:
                context.faults.add(
                    here / "perReplica", "cannot lead to replicated assemblies inside each copy"
                )
            label = name if replica is None else f"{name}.{replica}"
            found[service] = Endpoint(label, service, expose, ends, instance, ports)
    return list(found.values())


def _check_outside(
    expose: Expose, ports: Mapping[Ports, int], end: End, place: Place, context: Context
) -> None:
    faults = context.faults
    user_metadata.check_of_services(expose.annotations, place / "annotations", faults)
    if expose.ingress:
        user_metadata.check_of_services(expose.ingress.annotations, place / "ingress" / "annotations", faults)
    outside = [(each.protocol, *expose.outside(each.protocol, each.first)) for each in ports]
    if len({each[:2] for each in outside}) < len(outside) or any(each[1] > _LAST_PORT for each in outside):
        faults.add(place / "ports", f"the Service's ports must differ, and be at most {_LAST_PORT}")
    if any(each.node_port for each in expose.ports) and (expose.type == "ClusterIP" or expose.per_replica):
        faults.add(place / "ports", "nodePort needs type NodePort or LoadBalancer, and cannot be perReplica")
    if expose.ingress and expose.gateway:
        faults.add(place, "set ingress or gateway, not both")
    if (expose.ingress or expose.gateway) and not expose.host:
        faults.add(place / "host", "is required with ingress or gateway")
    if expose.host and (expose.per_replica or (ports and all(each.protocol != "TCP" for each in ports))):
        faults.add(place / "host", "needs a TCP port, and cannot be perReplica")
    if end.group.member.pod_network == "Open" and (expose.sources or expose.share_with):
        faults.add(
            place, f'"{end.group.path}" has podNetwork: Open, so sources and shareWith could keep nobody out'
        )


def check_source(source: Source, place: Place, context: Context) -> None:
    if bool(source.cidr) == bool(source.namespace or source.pod_labels):
        context.faults.add(place, "set either cidr, or namespace and podLabels")


def _targets(expose: Expose, socket: Socket) -> Iterator[tuple[int | None, tuple[End, ...], str | None]]:
    assert socket.part
    if not expose.per_replica:
        yield None, socket.ends(), None
    elif isinstance(socket.part.spec, Interior):
        yield from ((copy, socket.ends(copy), None) for copy in range(len(socket.part.copies)))
    else:
        yield from (
            (index, socket.ends(), name) for index, name in enumerate(socket.ends()[0].group.instances)
        )


def _ports(expose: Expose, end: End, place: Place, context: Context) -> dict[Ports, int]:
    allowed = protocols.ports_of(end.terminal)
    ranges = protocols.as_ports(expose.ports) or allowed
    if not end.group.spec.machine.management_nic:
        context.faults.add(place / "to", f'"{end}" has no management NIC for a Service to reach')
    if not 0 < sum(max(each.last - each.first + 1, 0) for each in ranges) <= _MOST_PORTS:
        context.faults.add(place / "ports", f'list between 1 and {_MOST_PORTS} ports to expose of "{end}"')
        return {}
    singles = [
        Ports(each.protocol, port, port) for each in ranges for port in range(each.first, each.last + 1)
    ]
    for single in (single for single in singles if not protocols.overlap((single,), allowed)):
        context.faults.add(
            place / "ports", f'"{end}" does not let {single.protocol} port {single.first} pass'
        )
    return {single: _management_port(end, single) for single in singles}


def _management_port(end: End, single: Ports) -> int:
    """Its own number unless the kit or another input may want it. Only the class decides, so it is stable."""
    rivals = (
        each
        for name, each in end.group.spec.terminals.items()
        if each.direction == "input" and name < end.name
    )
    is_wanted = single.first in _KIT_PORTS or any(
        protocols.overlap((single,), protocols.ports_of(each)) for each in rivals
    )
    if end.group.is_sealed or not is_wanted:
        return single.first
    return 20_000 + (zlib.crc32(end.name.encode()) + single.first) % 10_000
