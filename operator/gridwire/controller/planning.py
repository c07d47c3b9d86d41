"""Runs the compiler and the planner in threads, so that one costly application stalls no other."""

import asyncio
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from gridwire.controller import metrics
from gridwire.controller.queue import Key
from gridwire.controller.sources import Dependencies, Reading
from gridwire.model.kinds import Object
from gridwire.model.settings import Settings
from gridwire.planner.actions import Name, Plan
from gridwire.planner.definitions import definition_status
from gridwire.planner.desired import Desired, desire
from gridwire.planner.inventory import Inventory
from gridwire.planner.observed import Observed
from gridwire.planner.plan import plan

COMPILES_PER_NAMESPACE = 2
KEPT_APPLICATIONS = 200
KEPT_CHILDREN = 20_000

T = TypeVar("T")


@dataclass(slots=True)
class _Compiled:
    edition: tuple[str, int]
    reading: Reading
    desired: Desired
    remembered: dict[Name, Object]
    children: int = 0


class Planned(NamedTuple):
    plan: Plan
    reading: Reading
    cpu_seconds: float


class Planning:
    def __init__(self, dependencies: Dependencies, settings: Settings) -> None:
        self._dependencies = dependencies
        self._settings = settings
        self._kept: OrderedDict[Key, _Compiled] = OrderedDict()
        self._kept_children = 0
        self._slots: weakref.WeakValueDictionary[str, asyncio.Semaphore] = weakref.WeakValueDictionary()

    async def plan(self, key: Key, observed: Observed) -> Planned:
        metadata = observed.application["metadata"]
        edition = metadata["uid"], metadata["generation"]
        compiled = self._take(key)
        previous = compiled if compiled and compiled.edition[0] == metadata["uid"] else None
        remembered = (previous.remembered if previous else {}) | Inventory(observed).records()
        observed = replace(observed, remembered=remembered)
        if not (
            compiled
            and compiled.edition == edition
            and not compiled.reading.is_stale
            and compiled.desired.fits(observed)
        ):
            async with self._slot(key):
                reading = self._dependencies.begin(key)
                desired = await asyncio.to_thread(
                    desire, observed, reading, self._settings, previous.desired if previous else None
                )
            compiled = _Compiled(edition, reading, desired, remembered)
            metrics.COMPILES.inc()
        compiled.remembered = remembered
        made, cpu_seconds = await timed_in_thread(lambda: plan(observed, compiled.desired, _now()))
        compiled.children = len(made.actions) + sum(map(len, observed.children.values()))
        self._keep(key, compiled)
        return Planned(made, compiled.reading, cpu_seconds)

    async def judge(self, key: Key, definition: Object) -> tuple[Object, Reading]:
        """The status of a class or an assembly."""
        async with self._slot(key):
            reading = self._dependencies.begin(key)
            status = await asyncio.to_thread(definition_status, definition, reading, self._settings, _now())
        return status, reading

    def forget(self, key: Key) -> None:
        self._take(key)
        self._dependencies.forget(key)

    def _slot(self, key: Key) -> asyncio.Semaphore:
        return self._slots.setdefault(key.namespace, asyncio.Semaphore(COMPILES_PER_NAMESPACE))

    def _take(self, key: Key) -> _Compiled | None:
        if compiled := self._kept.pop(key, None):
            self._kept_children -= compiled.children
        return compiled

    def _keep(self, key: Key, compiled: _Compiled) -> None:
        self._kept[key] = compiled
        self._kept_children += compiled.children
        while len(self._kept) > KEPT_APPLICATIONS or (
            self._kept_children > KEPT_CHILDREN and len(self._kept) > 1
        ):
            self._take(next(iter(self._kept)))


async def timed_in_thread(work: Callable[[], T]) -> tuple[T, float]:
    """Its result, and the processor time that it took."""

    def timed() -> tuple[T, float]:
        began = time.thread_time()
        return work(), time.thread_time() - began

    return await asyncio.to_thread(timed)


def _now() -> datetime:
    return datetime.now(UTC)
