"""Gathers what exists of one application."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from gridwire.controller.cache import Cache, Entry, owner_of
from gridwire.controller.queue import Key
from gridwire.kube import live
from gridwire.kube.client import Client
from gridwire.manifests.metadata import made_as
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.planner.observed import Observed

Name = tuple[Kind, str]
LOOKUPS_AT_ONCE = 8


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
        shelves = {kind: self._cache.shelf(kind, key.namespace) for kind in kinds.CHILDREN}
        children = {kind: shelf.owned_by(key.namespace, key.name) for kind, shelf in shelves.items()}
        shares_claims = live.needs_neighbours(application)
        neighbours = shelves[kinds.VMI].not_owned_by(key.namespace, key.name) if shares_claims else []
        return Snapshot(application, children, neighbours)

    async def read_live(self, key: Key) -> Observed:
        observed = await live.read_observed(self._kube, await self._kube.get(*key))
        # Otherwise the next plan, made from the cache, could go back on this one.
        self._cache.shelf(key.kind, key.namespace).add_answer(observed.application)
        for kind, objects in observed.children.items():
            for obj in objects.values():
                self._cache.shelf(kind, key.namespace).add_answer(obj)
        return observed

    async def look_up(self, key: Key, names: Iterable[Name], findings: Findings) -> bool:
        """Returns whether any of them exists."""
        slots = asyncio.Semaphore(LOOKUPS_AT_ONCE)

        async def sort(name: Name) -> bool:
            async with slots:
                obj = await self._kube.find(name[0], key.namespace, name[1])
            if obj is None:
                return False
            if owner_of(obj) == key.name:
                self._cache.shelf(name[0], key.namespace).add_answer(obj)
            elif obj["metadata"].get("annotations", {}).get(labels.MADE_AS) == made_as(key.name, name[1]):
                findings.unlabelled[name] = obj
            else:
                findings.strangers.add(name)
            return True

        return any(await asyncio.gather(*(sort(name) for name in names)))


@dataclass(frozen=True, slots=True)
class Snapshot:
    """Quick to take in the event loop; unpacking it is left to a thread."""

    application: Object
    children: Mapping[Kind, Mapping[str, Entry]]
    neighbours: list[Entry]

    def unpack(self) -> Observed:
        children = {
            kind: {name: entry.unpack() for name, entry in entries.items()}
            for kind, entries in self.children.items()
        }
        return Observed(
            self.application, children, neighbours=tuple(each.unpack() for each in self.neighbours)
        )
