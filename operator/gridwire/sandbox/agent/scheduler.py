"""Places VMIs on Nodes, by the scheduler's hard constraints."""

import collections
import dataclasses
from collections.abc import Iterator

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects, pods
from gridwire.sandbox.agent.objects import NODE, dig
from gridwire.sandbox.agent.store import Store

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_SCHEDULABLE = {"kubevirt.io/schedulable": "true"}


class Unschedulable(Exception):
    pass


@dataclasses.dataclass(eq=False)
class Placement:
    namespace: str
    labels: dict[str, str]
    requests: dict[str, float]
    claims: dict[str, bool]
    avoids: list[Object]
    node: str = ""

    def groups(self) -> list[tuple[str, ...]]:
        """The keys by which it is looked up."""
        return [
            ("namespace", self.namespace),
            *(("label", self.namespace, *label) for label in self.labels.items()),
            *(("claim", self.namespace, claim) for claim in self.claims),
            *([("avoids", self.namespace)] if self.avoids else []),
        ]


def _tolerates(toleration: Object, taint: Object) -> bool:
    return (
        toleration.get("key", taint["key"]) == taint["key"]
        and toleration.get("effect", taint["effect"]) == taint["effect"]
        and (toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value"))
    )


class Scheduler:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._placements: dict[str, Placement] = {}
        self._groups: dict[tuple[str, ...], dict[Placement, None]] = {}
        self._used: dict[tuple[str, str], float] = collections.defaultdict(float)

    def users(self, namespace: str, claim: str) -> list[Placement]:
        """In the order that they were placed."""
        self._store.queue.depend(("claim", namespace, claim))
        return list(self._groups.get(("claim", namespace, claim), ()))

    def place(self, vmi: Object) -> str:
        if objects.uid(vmi) not in self._placements:
            spec = vmi["spec"]
            avoids = dig(spec, f"affinity.podAntiAffinity.{_REQUIRED}", [])
            namespace, labels = vmi["metadata"]["namespace"], objects.launcher_labels(vmi)
            requests = pods.requests(spec) | {"pods": 1}
            placement = Placement(namespace, labels, requests, objects.claims(spec), avoids)
            placement.node = self._choose(spec, placement)
            self._placements[objects.uid(vmi)] = placement
            for group in placement.groups():
                self._groups.setdefault(group, {})[placement] = None
            self._account(placement, +1)
        return self._placements[objects.uid(vmi)].node

    def release(self, uid: str) -> None:
        if placement := self._placements.pop(uid, None):
            for group in placement.groups():
                del self._groups[group][placement]
                if not self._groups[group]:
                    del self._groups[group]
            self._account(placement, -1)
            self._store.queue.changed("capacity")

    def _account(self, placement: Placement, sign: int) -> None:
        for resource, amount in placement.requests.items():
            self._used[placement.node, resource] += sign * amount
        for group in placement.groups():
            self._store.queue.changed(group)

    def _choose(self, spec: Object, placement: Placement) -> str:
        nodes = {node["metadata"]["name"]: node for node in self._store.all(NODE)}
        objections = {
            name: next(self._objections(spec, placement, node, nodes), "") for name, node in nodes.items()
        }
        if fitting := [name for name, objection in objections.items() if not objection]:
            return str(min(fitting, key=lambda name: self._used[name, "memory"]))
        self._store.queue.depend("capacity")
        self._store.queue.depend(("namespace", placement.namespace))
        counts = sorted(collections.Counter(objections.values()).items())
        reasons = ", ".join(f"{count} {objection}" for objection, count in counts)
        raise Unschedulable(f"0/{len(nodes)} nodes are available: {reasons}.")

    def _objections(
        self, spec: Object, new: Placement, node: Object, nodes: dict[str, Object]
    ) -> Iterator[str]:
        labels = objects.labels(node)

        def beside(term: Object, other: Placement) -> bool:
            key = term["topologyKey"]
            return key in labels and objects.labels(nodes.get(other.node)).get(key) == labels[key]

        if dig(node, "spec.unschedulable"):
            yield "node(s) were unschedulable"
        for taint in dig(node, "spec.taints", []):
            tolerated = any(_tolerates(toleration, taint) for toleration in dig(spec, "tolerations", []))
            if taint["effect"] != "PreferNoSchedule" and not tolerated:
                yield f"node(s) had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"
        terms = dig(spec, f"affinity.nodeAffinity.{_REQUIRED}.nodeSelectorTerms", [{}])
        selector = {"matchLabels": _SCHEDULABLE | dig(spec, "nodeSelector", {})}
        if not any(objects.selects(term | selector, labels) for term in terms):
            yield "node(s) didn't match Pod's node affinity/selector"
        for resource, amount in new.requests.items():
            allocatable = objects.amount(dig(node, "status.allocatable", {}).get(resource, 0))
            if self._used[node["metadata"]["name"], resource] + amount > allocatable + 1e-6:
                yield "Too many pods" if resource == "pods" else f"Insufficient {resource}"
        for term in dig(spec, f"affinity.podAffinity.{_REQUIRED}", []):
            first = not any(self._matching(term, new.namespace)) and _names(term, new)
            if not first and not any(beside(term, other) for other in self._matching(term, new.namespace)):
                yield "node(s) didn't match pod affinity rules"
        if any(beside(term, other) for term in new.avoids for other in self._matching(term, new.namespace)):
            yield "node(s) didn't match pod anti-affinity rules"
        for other in self._groups.get(("avoids", new.namespace), ()):
            if any(_names(term, new) and beside(term, other) for term in other.avoids):
                yield "node(s) didn't satisfy existing pods anti-affinity rules"

    def _matching(self, term: Object, namespace: str) -> Iterator[Placement]:
        label = next(iter(dig(term, "labelSelector.matchLabels", {}).items()), None)
        for scope in term.get("namespaces") or [namespace]:
            group = ("label", scope, *label) if label else ("namespace", scope)
            yield from (other for other in self._groups.get(group, ()) if _names(term, other))


def _names(term: Object, placement: Placement) -> bool:
    return "labelSelector" in term and objects.selects(term["labelSelector"], placement.labels)
