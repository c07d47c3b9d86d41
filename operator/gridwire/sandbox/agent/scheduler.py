"""Places launcher Pods on Nodes, by kube-scheduler's filters and its default scores."""

import collections
import math
from collections.abc import Iterable, Iterator

from gridwire.model.kinds import CLAIM, NODE, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.placement import PREFERRED, REQUIRED, Placement, Placements, Term
from gridwire.sandbox.agent.store import Store

Scores = dict[str, float]


class Unschedulable(Exception):
    pass


class Scheduler:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._placements = Placements()

    def users(self, namespace: str, claim: str) -> list[Placement]:
        """In the order that they were placed."""
        self._store.queue.depend(("claim", namespace, claim))
        return self._placements.under(("claim", namespace, claim))

    def place(self, new: Placement) -> None:
        if new in self._placements:
            return
        self._check_claims(new)
        try:
            new.node = Choice(new, self._store.all(NODE), self._placements).best()
        except Unschedulable:
            self._store.queue.depend("capacity")
            self._store.queue.depend(("namespace", new.namespace))
            raise
        self._placements.add(new)
        self._announce(new)

    def release(self, placement: Placement) -> None:
        if placement in self._placements:
            self._placements.remove(placement)
            self._announce(placement)
            self._store.queue.changed("capacity")

    def _announce(self, placement: Placement) -> None:
        for key in placement.lookups():
            self._store.queue.changed(key)

    def _check_claims(self, new: Placement) -> None:
        for name in new.claims:
            claim = self._store.get(CLAIM, new.namespace, name)
            if claim and objects.deleting(claim):
                raise Unschedulable(f'persistentvolumeclaim "{name}" is being deleted')
            if "ReadWriteOncePod" in dig(claim, "spec.accessModes", []) and self.users(new.namespace, name):
                raise Unschedulable(
                    "node has pod using PersistentVolumeClaim with the same name "
                    "and ReadWriteOncePod access mode"
                )


class Choice:
    """The choice of a node for one Pod. Pure."""

    def __init__(self, new: Placement, nodes: list[Object], placed: Placements) -> None:
        self._new = new
        self._placed = placed
        self._nodes = {node["metadata"]["name"]: node for node in nodes}
        self._labels = {name: objects.labels(node) for name, node in self._nodes.items()}
        self._spread = [
            Term(new, each, required=each["whenUnsatisfiable"] == "DoNotSchedule")
            for each in dig(new.spec, "topologySpreadConstraints", [])
        ]
        self._own = {term: self._count(term, placed.selected_by(term)) for term in new.terms}
        self._theirs = {term: self._count(term, [term.owner]) for term in placed.selecting(new)}
        self._domains = {term: self._spread_counts(term) for term in self._spread}

    def best(self) -> str:
        objections = {name: next(self._objections(name), "") for name in self._nodes}
        fitting = [name for name, objection in objections.items() if not objection]
        if not fitting:
            counts = sorted(collections.Counter(objections.values()).items())
            reasons = ", ".join(f"{count} {objection}" for objection, count in counts)
            raise Unschedulable(f"0/{len(self._nodes)} nodes are available: {reasons}.")
        taints = _of_highest({name: len(self._untolerated(name, "PreferNoSchedule")) for name in fitting})
        preferred = _of_highest({name: self._node_preference(name) for name in fitting})
        spread, affinity = self._spread_scores(fitting), self._affinity_scores(fitting)

        def rank(name: str) -> tuple[float, float]:
            score = 2 * (preferred[name] + spread.get(name, 0) + affinity[name]) - 3 * taints[name]
            return -score, self._placed.used[name, "memory"]

        return str(min(fitting, key=rank))

    def _objections(self, name: str) -> Iterator[str]:
        if dig(self._nodes[name], "spec.unschedulable"):
            yield "node(s) were unschedulable"
        for taint in self._untolerated(name, "NoSchedule", "NoExecute"):
            yield f"node(s) had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"
        if not self._is_selected(name):
            yield "node(s) didn't match Pod's node affinity/selector"
        for resource, amount in self._new.requests.items():
            allocatable = objects.amount(dig(self._nodes[name], "status.allocatable", {}).get(resource, 0))
            if self._placed.used[name, resource] + amount > allocatable + 1e-6:
                yield "Too many pods" if resource == "pods" else f"Insufficient {resource}"
        yield from self._spread_objections(name)
        for term, counts in self._own.items():
            beside, first = counts[self._domain(term, name)], not counts and term.selects(self._new)
            if term.required and term.weight > 0 and not beside and not first:
                yield "node(s) didn't match pod affinity rules"
            if term.required and term.weight < 0 and beside:
                yield "node(s) didn't match pod anti-affinity rules"
        for term, counts in self._theirs.items():
            if term.required and term.weight < 0 and counts[self._domain(term, name)]:
                yield "node(s) didn't satisfy existing pods anti-affinity rules"

    def _spread_objections(self, name: str) -> Iterator[str]:
        for term, counts in self._domains.items():
            if not term.required:
                continue
            if (domain := self._domain(term, name)) is None:
                yield "node(s) didn't match pod topology spread constraints (missing required label)"
            least = min(counts.values()) if len(counts) >= term.fields.get("minDomains", 1) else 0
            if counts[domain] + term.selects(self._new) - least > term.fields["maxSkew"]:
                yield "node(s) didn't match pod topology spread constraints"

    def _untolerated(self, name: str, *effects: str) -> list[Object]:
        tolerations = dig(self._new.spec, "tolerations", [])
        return [
            taint
            for taint in dig(self._nodes[name], "spec.taints", [])
            if taint["effect"] in effects and not any(_tolerates(each, taint) for each in tolerations)
        ]

    def _is_selected(self, name: str) -> bool:
        terms = dig(self._new.spec, f"affinity.nodeAffinity.{REQUIRED}.nodeSelectorTerms", [{}])
        selector = {"matchLabels": dig(self._new.spec, "nodeSelector", {})}
        return any(objects.selects(term | selector, self._labels[name]) for term in terms)

    def _domain(self, term: Term, node: str) -> str | None:
        return self._labels.get(node, {}).get(term.topology)

    def _count(self, term: Term, placements: Iterable[Placement]) -> collections.Counter[str | None]:
        domains = (self._domain(term, each.node) for each in placements)
        return collections.Counter(domain for domain in domains if domain is not None)

    def _has_topologies(self, name: str, required: bool) -> bool:
        return all(term.topology in self._labels[name] for term in self._spread if term.required == required)

    def _spread_counts(self, term: Term) -> collections.Counter[str | None]:
        """By default a cordoned or dead node is still a domain, and an empty one."""
        heeds_affinity = term.fields.get("nodeAffinityPolicy", "Honor") == "Honor"
        heeds_taints = term.fields.get("nodeTaintsPolicy") == "Honor"
        eligible = {
            name
            for name, node in self._nodes.items()
            if self._has_topologies(name, term.required)
            and (not heeds_affinity or self._is_selected(name))
            and not (heeds_taints and dig(node, "spec.unschedulable"))
            and not (heeds_taints and self._untolerated(name, "NoSchedule", "NoExecute"))
        }
        peers = self._placed.selected_by(term)
        counts = self._count(term, (each for each in peers if each.node in eligible and not each.terminating))
        counts.update(dict.fromkeys((self._domain(term, name) for name in eligible), 0))
        return counts

    def _spread_scores(self, fitting: list[str]) -> Scores:
        """A node that lacks the label of any soft constraint gets no score from the others either."""
        names = [name for name in fitting if self._has_topologies(name, required=False)]
        costs = dict.fromkeys(names, 0.0)
        for term in (term for term in self._spread if not term.required):
            weight = math.log(len({self._domain(term, name) for name in names}) + 2)
            for name in names:
                costs[name] += (
                    self._domains[term][self._domain(term, name)] * weight + term.fields["maxSkew"] - 1
                )
        most, least = round(max(costs.values(), default=0)), round(min(costs.values(), default=0))
        return {name: (most + least - round(cost)) / most if most else 1 for name, cost in costs.items()}

    def _affinity_scores(self, fitting: list[str]) -> Scores:
        soft = [(term, counts) for term, counts in (self._own | self._theirs).items() if not term.required]
        sums = {
            name: sum(term.weight * counts[self._domain(term, name)] for term, counts in soft)
            for name in fitting
        }
        least = min(sums.values())
        return _of_highest({name: total - least for name, total in sums.items()})

    def _node_preference(self, name: str) -> int:
        terms = dig(self._new.spec, f"affinity.nodeAffinity.{PREFERRED}", [])
        return sum(
            each["weight"] for each in terms if objects.selects(each["preference"], self._labels[name])
        )


def _of_highest(points: Scores) -> Scores:
    highest = max(points.values()) or 1
    return {name: each / highest for name, each in points.items()}


def _tolerates(toleration: Object, taint: Object) -> bool:
    return (
        toleration.get("key", taint["key"]) == taint["key"]
        and toleration.get("effect", taint["effect"]) == taint["effect"]
        and (toleration.get("operator") == "Exists" or toleration.get("value") == taint.get("value"))
    )
