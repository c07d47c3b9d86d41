"""Outputs that leave the application: to another one's shared input, or to an outside host."""

from gridwire.compiler import externals, protocols
from gridwire.compiler.context import Context
from gridwire.compiler.guest import Ports, Remote
from gridwire.compiler.names import Names
from gridwire.compiler.resolver import Resolver
from gridwire.compiler.topology import End, ToRemote
from gridwire.model.application import ApplicationSpec, Expose
from gridwire.model.boundary import Boundary, Terminal
from gridwire.model.faults import Faults, Invalid, Place
from gridwire.model.parsing import parse
from gridwire.model.revision import Provider
from gridwire.model.structure import Connection, SharedService


def link_to_remote(end: End, connection: Connection, place: Place, context: Context) -> ToRemote | None:
    if end.group.is_sealed or end.terminal.gateway:
        context.faults.add(
            place, f'"{end}" cannot leave the application: it needs the kit, and cannot be a gateway'
        )
        return None
    if outside := connection.external:
        _check_protocol(end, outside.host, outside.protocol, place, context)
        destinations = externals.destinations(outside, place / "external", context)
        return ToRemote(Remote(outside.host, outside.port), None, destinations)
    assert connection.service
    return _link_to_service(end, connection.service, place / "service", context)


def _check_protocol(end: End, other: str, protocol: str, place: Place, context: Context) -> None:
    if not protocols.compatible(end.terminal.protocol, protocol):
        message = f'protocol mismatch: "{end}" speaks {end.terminal.protocol} and "{other}" speaks {protocol}'
        context.faults.add(place, message)


def _link_to_service(end: End, service: SharedService, place: Place, context: Context) -> ToRemote | None:
    provider = Names(service.namespace or context.names.namespace, service.application)
    label = f"{provider.namespace}/{provider.application}"
    key = f"{label}/{service.expose}/{end.terminal.protocol}"
    if known := context.providers.get(key):
        return ToRemote(Remote(known.host, known.port), provider)
    offer = _offer(provider, service.expose, place, context)
    if offer is None:
        # The same words whether or not the provider exists: its namespace is not this tenant's to see.
        context.binder.waiting[f'Application "{label}" does not share "{service.expose}" with this one'] = (
            None
        )
        return ToRemote(Remote("unshared.invalid", 1), provider)
    expose, terminal = offer
    _check_protocol(end, f"{label}:{service.expose}", terminal.protocol, place, context)
    ports: tuple[Ports, ...] = protocols.as_ports(expose.ports) or protocols.ports_of(terminal)
    if not ports:
        context.faults.add(place, f'"{label}" must list ports in its expose "{service.expose}"')
        return None
    name = expose.service_name or provider.service(service.expose, 0 if expose.per_replica else None)
    port, _ = expose.outside(ports[0].protocol, ports[0].first)
    found = context.providers[key] = Provider(host=f"{name}.{provider.namespace}.svc", port=port)
    return ToRemote(Remote(found.host, found.port), provider)


def _offer(provider: Names, name: str, place: Place, context: Context) -> tuple[Expose, Terminal] | None:
    application = context.sources.application(provider.namespace, provider.application)
    if application is None:
        return None
    # Only what is shared is read, so that a fault elsewhere in the provider does not stall its consumers.
    spec = application.get("spec", {})
    try:
        expose = parse(Expose, spec.get("expose", {}).get(name), place)
        member, _, terminal = expose.to.rpartition(".")
        ref = spec.get("members", {}).get(member, {}).get("class", "")
        singletons = {ref: spec["classes"][ref]} if ref in spec.get("classes", {}) else {}
        boundary: Boundary | None = parse(ApplicationSpec, {"classes": singletons}, place).classes.get(ref)
        if boundary is None:
            resolver = Resolver(provider.namespace, context.sources, context.settings, Faults(), {})
            definition = resolver.resolve(ref, None, member, place)
            boundary = definition.spec if definition else None
    except Invalid:
        return None
    consents = any(
        (each.namespace or provider.namespace) == context.names.namespace
        and each.application in (None, context.names.application)
        for each in expose.share_with
    )
    if not consents or boundary is None or terminal not in boundary.terminals:
        return None
    return expose, boundary.terminals[terminal]
