"""Where an Application's exposed inputs answer, inside the cluster and outside it."""

from dataclasses import dataclass

from gridwire.kube.client import Client
from gridwire.manage.applications.reading import read_application, read_own
from gridwire.model import kinds
from gridwire.model.kinds import Object


@dataclass(frozen=True, slots=True)
class Port:
    number: int
    protocol: str
    node_port: int | None


@dataclass(frozen=True, slots=True)
class Endpoint:
    name: str
    service: str
    protocol: str
    address: str
    """Inside the cluster."""
    hosts: list[str]
    """Those of its load balancer."""
    ports: list[Port]


async def read_endpoints(kube: Client, namespace: str, name: str) -> list[Endpoint]:
    listed = (await read_application(kube, namespace, name)).get("status", {}).get("endpoints", ())
    (found,) = await read_own(kube, namespace, name, kinds.SERVICE)
    services = {each["metadata"]["name"]: each for each in found}
    return [_endpoint(each, services[each["service"]]) for each in listed if each["service"] in services]


def _endpoint(status: Object, service: Object) -> Endpoint:
    ingress = service.get("status", {}).get("loadBalancer", {}).get("ingress", ())
    return Endpoint(
        status["name"],
        status["service"],
        status["protocol"],
        status["address"],
        hosts=[each.get("hostname") or each["ip"] for each in ingress],
        ports=[
            Port(each["port"], each["protocol"], each.get("nodePort")) for each in service["spec"]["ports"]
        ],
    )
