"""NetworkPolicies that keep the management NIC from being a way round the wires."""

from collections.abc import Iterable, Iterator, Mapping

from gridwire.compiler import protocols
from gridwire.compiler.names import Names
from gridwire.compiler.topology import Addresses, End, Endpoint, Pods, Topology, ToRemote
from gridwire.manifests.metadata import child, select_members
from gridwire.manifests.services import pod_labels
from gridwire.model import kinds, labels
from gridwire.model.application import Consumer, Source
from gridwire.model.kinds import Object

_SSH_PORT = 22


def isolation_name(names: Names) -> str:
    """Of the policy without which a guest would be open to every pod."""
    return names.of("management")


def exposure_name(endpoint: Endpoint, names: Names) -> str:
    return names.of("expose", *endpoint.name.split("."))


def network_policies(topology: Topology) -> Iterator[Object]:
    names = topology.names

    def policy(name: str, spec: Object) -> Object:
        types = [kind for kind in ("Ingress", "Egress") if kind.lower() in spec]
        return child(kinds.NETWORK_POLICY, name, names, {"spec": spec | {"policyTypes": types}})

    yield policy(isolation_name(names), _closed(topology))
    for endpoint in (each for each in topology.endpoints if each.ends[0].group.member.pod_network != "Open"):
        yield policy(exposure_name(endpoint, names), _exposed(endpoint, topology))
    if open_groups := [
        group for group in topology.groups if group.has_egress and group.member.pod_network != "Open"
    ]:
        yield policy(names.of("egress"), {"podSelector": select_members(open_groups, names), "egress": [{}]})
    for end, link in topology.links.items():
        if isinstance(link, ToRemote):
            yield policy(names.of(f"remote.{end}"), _remote(end, link, topology))


def _pods(namespace: str | None, with_labels: Mapping[str, str]) -> Object:
    peer: Object = {"podSelector": {"matchLabels": dict(with_labels)}} if with_labels else {}
    if namespace:
        peer["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
    return peer


def _source(source: Source) -> Object:
    return {"ipBlock": {"cidr": source.block}} if source.block else _pods(source.namespace, source.pod_labels)


def _consumer(consumer: Consumer, own_namespace: str) -> Object:
    namespace = consumer.namespace or own_namespace
    if consumer.application:
        return _pods(namespace, {labels.LAUNCHER: consumer.application})
    any_launcher = {"matchExpressions": [{"key": labels.LAUNCHER, "operator": "Exists"}]}
    return _pods(namespace, {}) | {"podSelector": any_launcher}


def _closed(topology: Topology) -> Object:
    """The kubelet's probes come from the node, which no policy holds back."""
    settings, ssh = topology.settings, topology.spec.ssh
    operator = _pods(settings.operator_namespace, {"app.kubernetes.io/name": "gridwire"})
    port_forwarder = _pods(settings.kubevirt_namespace, {"kubevirt.io": "virt-api"})
    ingress = [{"from": [operator, port_forwarder], "ports": [{"protocol": "TCP", "port": labels.KIT_PORT}]}]
    if ssh.authorized_keys or ssh.sources:
        sources = [port_forwarder, *map(_source, ssh.sources)]
        ingress.append({"from": sources, "ports": [{"protocol": "TCP", "port": _SSH_PORT}]})
    launchers: Object = {"matchLabels": {labels.LAUNCHER: topology.names.application}}
    if left_open := [group for group in topology.groups if group.member.pod_network == "Open"]:
        launchers = select_members(left_open, topology.names, "NotIn")
    return {"podSelector": launchers, "ingress": ingress, "egress": []}


def _exposed(endpoint: Endpoint, topology: Topology) -> Object:
    expose, names = endpoint.expose, topology.names
    rule = {
        "from": [
            *map(_source, expose.sources),
            *(_consumer(each, names.namespace) for each in expose.share_with),
        ],
        "ports": [{"protocol": each.protocol, "port": target} for each, target in endpoint.ports.items()],
    }
    return {"podSelector": {"matchLabels": pod_labels(endpoint, names)}, "ingress": [rule]}


def _remote(end: End, link: ToRemote, topology: Topology) -> Object:
    if link.provider:
        # The provider's own policy says which of its ports are open.
        egress = [{"to": [_pods(link.provider.namespace, {labels.LAUNCHER: link.provider.application})]}]
    else:
        transports = sorted({each.protocol for each in protocols.ports_of(end.terminal)}) or ["TCP"]
        egress = [_towards(each, transports) for each in link.destinations]
    if not link.remote.host.replace(".", "").isdecimal():
        egress += _dns()
    return {"podSelector": select_members([end.group], topology.names), "egress": egress}


def _towards(destination: Pods | Addresses, transports: Iterable[str] = ("UDP", "TCP")) -> Object:
    if isinstance(destination, Pods):
        peer = _pods(destination.namespace, destination.labels)
    else:
        holes = {"except": list(map(str, destination.without))} if destination.without else {}
        peer = {"ipBlock": {"cidr": str(destination.block), **holes}}
    port = {"port": destination.port} if destination.port else {}
    return {"to": [peer], "ports": [{"protocol": each, **port} for each in transports]}


def _dns() -> list[Object]:
    """A node's own cache has an address that only the cluster knows. Elsewhere the policy sees the pods' port."""
    return [
        {"ports": [{"protocol": "UDP", "port": 53}, {"protocol": "TCP", "port": 53}]},
        _towards(Pods("openshift-dns", {}, 5353)),
        _towards(Pods("kube-system", {"k8s-app": "kube-dns"}, None)),
    ]
