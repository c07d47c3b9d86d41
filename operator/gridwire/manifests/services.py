"""Services for exposed inputs, and disruption budgets for replicas."""

from collections.abc import Iterator

from gridwire.compiler.guest import Ports
from gridwire.compiler.names import Names
from gridwire.compiler.placement import needs_one_node
from gridwire.compiler.topology import Endpoint, Group, Topology
from gridwire.manifests.metadata import child, role_label
from gridwire.model import kinds, labels
from gridwire.model.application import Expose
from gridwire.model.kinds import Object


def pod_labels(endpoint: Endpoint, names: Names) -> dict[str, str]:
    group = endpoint.ends[0].group
    if endpoint.instance:
        chosen = {labels.LAUNCHER_INSTANCE: names.of(endpoint.instance)}
    elif len(endpoint.ends) == 1:
        chosen = {labels.LAUNCHER_MEMBER: names.of(group.path)}
    else:
        chosen = {labels.LAUNCHER_ROLE: role_label(group, names)}
    return {labels.LAUNCHER: names.application, **chosen}


def follows_probe(endpoint: Endpoint) -> bool:
    """KubeVirt's probe lags by ten seconds. With one instance there is no other to send a request to."""
    return len(endpoint.instances) > 1


def _outside_clients(expose: Expose) -> Object:
    """Under the default policy they arrive with a node's address, and a pod always admits its own node."""
    if expose.type == "ClusterIP" or not (expose.sources or expose.share_with):
        return {}
    spec: Object = {"externalTrafficPolicy": "Local"}
    blocks = [source.block for source in expose.sources if source.block]
    if blocks and expose.type == "LoadBalancer":
        spec["loadBalancerSourceRanges"] = blocks
    return spec


def _port(single: Ports, target: int, expose: Expose) -> Object:
    port, node_port = expose.outside(single.protocol, single.first)
    name = f"{single.protocol.lower()}-{single.first}"
    fields = {"name": name, "protocol": single.protocol, "port": port, "targetPort": target}
    return fields | ({"nodePort": node_port} if node_port else {})


def service(endpoint: Endpoint, names: Names) -> Object:
    spec = {
        "type": endpoint.expose.type,
        "selector": pod_labels(endpoint, names),
        "ports": [_port(each, target, endpoint.expose) for each, target in endpoint.ports.items()],
        "publishNotReadyAddresses": not follows_probe(endpoint),
        **_outside_clients(endpoint.expose),
    }
    return child(kinds.SERVICE, endpoint.service, names, {"spec": spec})


def disruption_budgets(topology: Topology) -> Iterator[Object]:
    """They guard the instances that booted under the first release. The operator itself paces the others."""
    for group in topology.groups:
        if group.member.on_drain == "Block" and group.replicas:
            yield _budget(group, group.replicas, topology.names)
        # Wired instances on bridges leave a node together or not at all.
        elif group.replicas > 1 and not needs_one_node(group, topology.settings.wires):
            yield _budget(group, max(group.replicas - group.member.max_unavailable, 0), topology.names)


def _budget(group: Group, available: int, names: Names) -> Object:
    # maxUnavailable needs an owner with a scale subresource, which launcher pods lack.
    spec = {
        "minAvailable": available,
        "unhealthyPodEvictionPolicy": "IfHealthyBudget"
        if group.member.on_drain == "Block"
        else "AlwaysAllow",
        "selector": {
            "matchLabels": {labels.LAUNCHER: names.application, labels.LAUNCHER_MEMBER: names.of(group.path)}
        },
    }
    return child(kinds.DISRUPTION_BUDGET, names.of(group.path), names, {"spec": spec})
