"""What the scheduler knows of launcher Pods, and which of them an affinity term means."""

import collections
import dataclasses
from collections.abc import Iterator
from typing import TypeVar

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import dig

REQUIRED, PREFERRED = (f"{word}DuringSchedulingIgnoredDuringExecution" for word in ("required", "preferred"))
Key = tuple[str, ...]
Item = TypeVar("Item")


class Placement:
    def __init__(self, pod: Object, requests: dict[str, float], claims: dict[str, bool]) -> None:
        self.namespace: str = pod["metadata"]["namespace"]
        self.labels = objects.labels(pod)
        self.spec: Object = pod["spec"]
        self.requests = requests
        self.claims = claims
        self.node = ""
        self.terminating = False
        self.terms = list(self._terms())

    def lookups(self) -> list[Key]:
        """Those by which it is looked up."""
        return [
            ("namespace", self.namespace),
            *(("label", self.namespace, *label) for label in self.labels.items()),
            *(("claim", self.namespace, claim) for claim in self.claims),
        ]

    def _terms(self) -> Iterator["Term"]:
        for field, sign in (("podAffinity", +1), ("podAntiAffinity", -1)):
            for term in dig(self.spec, f"affinity.{field}.{REQUIRED}", []):
                yield Term(self, term, sign, required=True)
            for each in dig(self.spec, f"affinity.{field}.{PREFERRED}", []):
                yield Term(self, each["podAffinityTerm"], sign * each["weight"])


@dataclasses.dataclass(eq=False)
class Term:
    """A pod affinity term, or a topology spread constraint."""

    owner: Placement
    fields: Object
    weight: int = 0
    """Negative for anti-affinity."""
    required: bool = False

    @property
    def topology(self) -> str:
        return str(self.fields["topologyKey"])

    @property
    def namespaces(self) -> list[str]:
        return self.fields.get("namespaces") or [self.owner.namespace]

    def lookups(self, namespace: str) -> list[Key]:
        """Every Pod that it selects in the namespace has each of these."""
        labels = dig(self.fields, "labelSelector.matchLabels", {}).items()
        return [("label", namespace, *label) for label in labels] or [("namespace", namespace)]

    def selects(self, other: Placement) -> bool:
        own = self.owner.labels
        return (
            other.namespace in self.namespaces
            and "labelSelector" in self.fields
            and objects.selects(self.fields["labelSelector"], other.labels)
            and all(
                other.labels.get(key) == own[key]
                for key in dig(self.fields, "matchLabelKeys", [])
                if key in own
            )
        )


class Placements:
    """Those that have a node. Indexes keep the cost of one more from growing with the cluster."""

    def __init__(self) -> None:
        self._placed: dict[Key, dict[Placement, None]] = {}
        self._terms: dict[Key, dict[Term, None]] = {}
        self._term_keys: dict[Term, list[Key]] = {}
        self.used: dict[tuple[str, str], float] = collections.defaultdict(float)

    def __contains__(self, placement: Placement) -> bool:
        return placement in self._placed.get(("namespace", placement.namespace), ())

    def under(self, key: Key) -> list[Placement]:
        return list(self._placed.get(key, ()))

    def add(self, placement: Placement) -> None:
        for key in placement.lookups():
            self._placed.setdefault(key, {})[placement] = None
        for term in placement.terms:
            self._term_keys[term] = self._rarest(term)
            for key in self._term_keys[term]:
                self._terms.setdefault(key, {})[term] = None
        self._account(placement, +1)

    def remove(self, placement: Placement) -> None:
        for key in placement.lookups():
            _discard(self._placed, key, placement)
        for term in placement.terms:
            for key in self._term_keys.pop(term):
                _discard(self._terms, key, term)
        self._account(placement, -1)

    def selected_by(self, term: Term) -> list[Placement]:
        return [
            each for key in self._rarest(term) for each in self._placed.get(key, ()) if term.selects(each)
        ]

    def selecting(self, new: Placement) -> list[Term]:
        """The terms of placed Pods that mean a new one."""
        return [term for key in new.lookups() for term in self._terms.get(key, ()) if term.selects(new)]

    def _rarest(self, term: Term) -> list[Key]:
        return [
            min(term.lookups(namespace), key=lambda key: len(self._placed.get(key, ())))
            for namespace in set(term.namespaces)
        ]

    def _account(self, placement: Placement, sign: int) -> None:
        for resource, amount in placement.requests.items():
            self.used[placement.node, resource] += sign * amount


def _discard(index: dict[Key, dict[Item, None]], key: Key, item: Item) -> None:
    del index[key][item]
    if not index[key]:
        del index[key]
