"""NetworkPolicies and Services as nftables rules. Pure."""

import dataclasses
import ipaddress
from collections.abc import Collection, Iterator, Mapping

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import dig

# For each direction: the spec's list of rules, a rule's list of peers, and the peer's side of a packet.
_DIRECTIONS = {"Ingress": ("ingress", "from", "saddr"), "Egress": ("egress", "to", "daddr")}


@dataclasses.dataclass(eq=False)
class Endpoint:
    """A pod, as policies and Services see it."""

    namespace: str
    labels: dict[str, str]
    ip: str = ""
    ready: bool = False
    named_ports: dict[str, int] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Peers:
    endpoints: Collection[Endpoint] = ()
    namespace_labels: Mapping[str, dict[str, str]] = dataclasses.field(default_factory=dict)

    def matches(self, peer: Object, home: str, side: str) -> Iterator[str]:
        if block := peer.get("ipBlock"):
            if (network := ipaddress.ip_network(block["cidr"], strict=False)).version == 4:
                holes = (ipaddress.ip_network(hole, strict=False) for hole in dig(block, "except", []))
                yield f"ip {side} {network}" + "".join(f" ip {side} != {hole}" for hole in holes)
        elif chosen := [each.ip for each in self.endpoints if self._selected(peer, home, each)]:
            yield f"ip {side} {{ {', '.join(chosen)} }}"

    def _selected(self, peer: Object, home: str, endpoint: Endpoint) -> bool:
        if "namespaceSelector" in peer:
            inside = objects.selects(
                peer["namespaceSelector"], self.namespace_labels.get(endpoint.namespace, {})
            )
        else:
            inside = endpoint.namespace == home
        return inside and objects.selects(peer.get("podSelector", {}), endpoint.labels)


def policy_rules(
    subject: Endpoint, match: str, direction: str, policies: list[Object], peers: Peers
) -> list[str]:
    """Rules for the packets that `match` picks: none if no policy isolates the subject, else ending in a drop."""
    field, peer_field, side = _DIRECTIONS[direction]
    applying = [
        policy["spec"]
        for policy in policies
        if policy["metadata"]["namespace"] == subject.namespace
        and direction in _policy_types(policy["spec"])
        and objects.selects(dig(policy, "spec.podSelector", {}), subject.labels)
    ]
    rules = []
    for rule in (rule for spec in applying for rule in dig(spec, field, [])):
        listed = rule.get(peer_field)
        who = (
            [text for peer in listed for text in peers.matches(peer, subject.namespace, side)]
            if listed
            else [""]
        )
        targets = [subject] if direction == "Ingress" else peers.endpoints
        what = (
            [text for port in rule["ports"] for text in _ports(port, targets)] if rule.get("ports") else [""]
        )
        rules += [f"{match} {peer} {port} accept" for peer in who for port in what]
    return [*rules, f"{match} drop"] if applying else []


def _policy_types(spec: Object) -> list[str]:
    return list(spec.get("policyTypes") or ["Ingress", *(["Egress"] if spec.get("egress") else [])])


def _ports(port: Object, targets: Collection[Endpoint]) -> list[str]:
    protocol = {"TCP": "tcp", "UDP": "udp", "SCTP": "sctp"}[port.get("protocol", "TCP")]
    number = port.get("port")
    if number is None:
        return [f"meta l4proto {protocol}"]
    if isinstance(number, str):
        named = (each for each in targets if number in each.named_ports)
        return [f"ip daddr {each.ip} {protocol} dport {each.named_ports[number]}" for each in named]
    return [f"{protocol} dport {number}" + (f"-{port['endPort']}" if port.get("endPort", 0) > number else "")]


def backends(service: Object, endpoints: Collection[Endpoint]) -> list[Endpoint]:
    selector = dig(service, "spec.selector")
    return [
        endpoint
        for endpoint in endpoints
        if selector
        and endpoint.namespace == service["metadata"]["namespace"]
        and selector.items() <= endpoint.labels.items()
        and (endpoint.ready or dig(service, "spec.publishNotReadyAddresses"))
    ]


def service_rules(service: Object, endpoints: Collection[Endpoint]) -> Iterator[str]:
    address = dig(service, "spec.clusterIP", "None")
    for port in dig(service, "spec.ports", []) if address != "None" else ():
        target = port["targetPort"]
        destinations = [
            f"{each.ip}:{each.named_ports.get(target, target)}"
            for each in backends(service, endpoints)
            if isinstance(target, int) or target in each.named_ports
        ]
        for index, destination in enumerate(destinations):
            match = f"ip daddr {address} {port['protocol'].lower()} dport {port['port']}"
            left = len(destinations) - index
            yield f"{match} {f'numgen random mod {left} 0' if left > 1 else ''} dnat to {destination}"


def table(name: str, chains: Mapping[str, tuple[str, list[str]]]) -> str:
    """Replaces the rules of a table's chains, each given as its "TYPE hook HOOK priority N" and its rules."""
    lines = [f"add table ip {name}", f"flush table ip {name}"]
    for chain, (hook, rules) in chains.items():
        lines.append(f"add chain ip {name} {chain} {{ type {hook}; }}")
        lines += [f"add rule ip {name} {chain} {rule}" for rule in rules]
    return "\n".join(lines) + "\n"


def filters(ingress: list[str], egress: list[str]) -> dict[str, tuple[str, list[str]]]:
    """Two chains on one hook, so that a packet must pass both."""
    replies = "ct state established,related accept"
    return {
        "ingress_policy": ("filter hook forward priority 1", [replies, *ingress]),
        "egress_policy": ("filter hook forward priority 0", [replies, *egress]),
    }
