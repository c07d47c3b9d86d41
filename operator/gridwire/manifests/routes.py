"""Ingresses and HTTPRoutes, which give an exposed input a host name."""

from collections.abc import Iterator

from gridwire.compiler.names import Names
from gridwire.compiler.topology import Endpoint
from gridwire.manifests.metadata import child
from gridwire.model import kinds
from gridwire.model.application import GatewayRef, Ingress
from gridwire.model.kinds import Object


def routes(endpoint: Endpoint, names: Names) -> Iterator[Object]:
    expose = endpoint.expose
    if expose.gateway:
        yield child(
            kinds.HTTP_ROUTE, endpoint.service, names, {"spec": _http_route(endpoint, expose.gateway)}
        )
    elif expose.host:
        yield child(
            kinds.INGRESS, endpoint.service, names, {"spec": _ingress(endpoint, expose.ingress or Ingress())}
        )


def _port(endpoint: Endpoint) -> int:
    return next(endpoint.service_port(each) for each in endpoint.ports if each.protocol == "TCP")


def _ingress(endpoint: Endpoint, ingress: Ingress) -> Object:
    host = endpoint.expose.host
    backend = {"service": {"name": endpoint.service, "port": {"number": _port(endpoint)}}}
    spec: Object = {
        "rules": [
            {"host": host, "http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}}
        ]
    }
    if ingress.class_name:
        spec["ingressClassName"] = ingress.class_name
    if ingress.tls_secret:
        spec["tls"] = [{"hosts": [host], "secretName": ingress.tls_secret}]
    return spec


def _http_route(endpoint: Endpoint, gateway: GatewayRef) -> Object:
    return {
        "parentRefs": [gateway.model_dump(by_alias=True, exclude_none=True)],
        "hostnames": [endpoint.expose.host],
        "rules": [{"backendRefs": [{"name": endpoint.service, "port": _port(endpoint)}]}],
    }
