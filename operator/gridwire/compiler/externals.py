"""Where an external host may be. A NetworkPolicy cannot name a host, and sees a Service only as its pods."""

import re
from ipaddress import IPv4Address, IPv4Network, collapse_addresses

from gridwire.compiler.context import Context
from gridwire.compiler.topology import Addresses, Pods
from gridwire.model.faults import Place
from gridwire.model.structure import ExternalHost

_EVERYWHERE = IPv4Network("0.0.0.0/0")
_LINK_LOCAL = IPv4Network("169.254.0.0/16")
"""Clouds serve a node's credentials there."""
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_SERVICE = re.compile(rf"(?:{_LABEL}\.){{1,2}}(?P<namespace>{_LABEL})\.svc(?:\.cluster\.local\.?)?")
_PERHAPS_SERVICE = re.compile(
    rf"(?:{_LABEL}\.){{1,2}}(?P<long>{_LABEL})\.svc\..+|{_LABEL}(?:\.(?P<short>{_LABEL}))?"
)
"""A name in a cluster domain of another name, or one that the search path may complete."""


def destinations(external: ExternalHost, place: Place, context: Context) -> tuple[Pods | Addresses, ...]:
    host, port, home = external.host.lower(), external.port, context.names.namespace
    address = _address(host, place / "host", context)
    service, perhaps = _SERVICE.fullmatch(host), _PERHAPS_SERVICE.fullmatch(host)
    namespace = (
        (service and service["namespace"]) or (perhaps and (perhaps["long"] or perhaps["short"])) or home
    )

    stated: list[Pods | Addresses] = [Addresses(IPv4Network(each), port) for each in external.addresses]
    if pods := external.pods:
        stated.append(Pods(pods.namespace or namespace, pods.labels, pods.port))
    if stated:
        return tuple(stated)
    if service:
        return (Pods(namespace, {}, None),)
    inside = context.settings.cluster_ranges
    if address:
        if any(address in each for each in inside):
            note = f"the external {host} is inside the cluster; if it is a Service's address, name its pods in external.pods"
            context.resolver.notes[note] = None
        return (Addresses(IPv4Network(address), port),)
    closed = tuple(collapse_addresses((_LINK_LOCAL, *inside)))
    outside = () if _EVERYWHERE in closed else (Addresses(_EVERYWHERE, port, closed),)
    return (*outside, Pods(namespace, {}, port)) if perhaps else outside


def _address(host: str, place: Place, context: Context) -> IPv4Address | None:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+){3}", host):
        return None
    try:
        return IPv4Address(host)
    except ValueError as error:
        context.faults.add(place, f"is not an IPv4 address: {error}")
        return None
