"""Gathers what exists of one application."""

import asyncio
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace

from gridwire.controller.cache import Cache
from gridwire.controller.entries import Entry, owner_of
from gridwire.controller.queue import Key
from gridwire.kube.children import answer, read_children
from gridwire.kube.client import Client
from gridwire.manifests.metadata import made_as
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation
from gridwire.model.questions import Answer, Neighbours, Question
from gridwire.planner.actions import Name, Plan
from gridwire.planner.observed import Observed

LOOKUPS_AT_ONCE = 4
SCANNED_FOR_FREE = 10
SCANNED_PER_GET = 5
"""One GET costs the API server about as much as a list that passes over this many objects."""
_NO_RISK = (kinds.SERVICE, kinds.INGRESS, kinds.HTTP_ROUTE, kinds.WIRE_POLICY, kinds.DISRUPTION_BUDGET)
"""No boot and no disk depends on a fresh view of these."""


@dataclass(slots=True)
class Findings:
    """What asking by name has shown, which a watch on the label cannot."""

    strangers: set[Name] = field(default_factory=set)
    unlabelled: dict[Name, Object] = field(default_factory=dict)

    @property
    def names(self) -> set[Name]:
        return self.strangers | self.unlabelled.keys()

    def added_to(self, observed: Observed) -> Observed:
        children = {kind: dict(objects) for kind, objects in observed.children.items()}
        for (kind, name), obj in self.unlabelled.items():
            children[kind].setdefault(name, obj)
        return replace(observed, children=children, strangers=frozenset(self.strangers))


class Observer:
    def __init__(self, kube: Client, cache: Cache) -> None:
        self._kube = kube
        self._cache = cache

    def snapshot(self, key: Key, application: Object) -> "Snapshot":
        stores = {kind: self._cache.store(kind, key.namespace) for kind in kinds.CHILDREN}
        children = {kind: store.owned_by(key.namespace, key.name) for kind, store in stores.items()}
        return Snapshot(application, children)

    async def answer(self, key: Key, questions: Set[Question]) -> dict[Question, Answer]:
        """Other Applications' machines come from the cache, which has seen every write of this operator."""
        neighbours = {each for each in questions if isinstance(each, Neighbours)}
        answers = await answer(self._kube, key.namespace, questions - neighbours)
        for question in neighbours:
            stores = (self._cache.store(kind, key.namespace) for kind in (kinds.VM, kinds.VMI))
            others = (entry for store in stores for entry in store.not_owned_by(key.namespace, key.name))
            answers[question] = Answer(
                tuple(each.unpack() for each in others if not question.claims.isdisjoint(each.claims))
            )
        return answers

    async def read_live(self, key: Key, cached: Observed, plan: Plan) -> Observed:
        """The same as the API server has it now."""
        names = {kind: set(objects) for kind, objects in cached.children.items() if kind not in _NO_RISK}
        for action in (each for each in plan.actions if each.kind in names):
            names[action.kind].add(action.name)
        # Others make these, so the cache may not have seen them yet.
        names[kinds.VMI] |= names[kinds.VM]
        names[kinds.CLAIM] |= names[kinds.DATA_VOLUME]
        application = await self._kube.get(*key)
        self._cache.store(key.kind, key.namespace).add_answer(application)
        found = await asyncio.gather(*(self._read_kind(key, kind, names[kind]) for kind in names))
        return replace(
            cached,
            application=application,
            children={**cached.children, **dict(zip(names, found, strict=True))},
        )

    async def _read_kind(self, key: Key, kind: Kind, names: set[str]) -> dict[str, Object]:
        store = self._cache.store(kind, key.namespace)
        # A list by label may scan the whole namespace in etcd. Asking by name misses only what we have never
        # seen, and the planner then creates it, which fails, or takes it for not ready, which waits.
        if store.size_in(key.namespace) > SCANNED_FOR_FREE + SCANNED_PER_GET * len(names):
            fetched = await self._fetch(key, [(kind, name) for name in names])
            objects = {name: obj for (_, name), obj in fetched.items() if owner_of(obj) == key.name}
        else:
            objects = (await read_children(self._kube, key.namespace, key.name, [kind]))[kind]
        # Otherwise the next plan, made from the cache, could go back on this one.
        for obj in objects.values():
            store.add_answer(obj)
        return objects

    async def look_up(self, key: Key, names: Iterable[Name], findings: Findings) -> bool:
        """Returns whether any of them exists."""
        found = await self._fetch(key, list(names))
        for (kind, name), obj in found.items():
            if owner_of(obj) == key.name:
                self._cache.store(kind, key.namespace).add_answer(obj)
            elif annotation(obj, labels.MADE_AS) == made_as(key.name, name):
                findings.unlabelled[kind, name] = obj
            else:
                findings.strangers.add((kind, name))
        return bool(found)

    async def _fetch(self, key: Key, names: list[Name]) -> dict[Name, Object]:
        found: dict[Name, Object] = {}
        for start in range(0, len(names), LOOKUPS_AT_ONCE):
            batch = names[start : start + LOOKUPS_AT_ONCE]
            objects = await asyncio.gather(
                *(self._kube.find(kind, key.namespace, name) for kind, name in batch)
            )
            found |= {name: obj for name, obj in zip(batch, objects, strict=True) if obj}
        return found


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Quick to take in the event loop; unpacking it is left to a thread."""

    application: Object
    children: Mapping[Kind, Mapping[str, Entry]]

    def unpack(self) -> Observed:
        children = {
            kind: {name: entry.unpack() for name, entry in entries.items()}
            for kind, entries in self.children.items()
        }
        return Observed(self.application, children)
