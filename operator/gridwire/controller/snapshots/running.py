"""Gives each ApplicationSnapshot a task of its own. Unlike a reconcile, taking one must wait for guests and storage."""

import asyncio
import contextlib
import weakref
from collections.abc import AsyncIterator, Iterator

from gridwire.controller.cache import Cache, Change
from gridwire.controller.kits import Kits
from gridwire.controller.logs import log
from gridwire.controller.queue import Key, back_off
from gridwire.controller.snapshots.taking import Taker
from gridwire.kube.client import Client
from gridwire.kube.errors import KubeError
from gridwire.model.kinds import APPLICATION_SNAPSHOT, Object
from gridwire.model.objects import epoch, is_terminating
from gridwire.model.settings import Settings

CHECKS_AT_ONCE = 4


class Snapshots:
    def __init__(self, kube: Client, cache: Cache, kits: Kits, settings: Settings) -> None:
        self._kube = kube
        self._cache = cache
        self._kits = kits
        self._settings = settings
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """By the snapshot's UID."""
        self._turns = weakref.WeakValueDictionary[tuple[str, str], asyncio.Lock]()
        self._checks = asyncio.Semaphore(CHECKS_AT_ONCE)
        self._is_running = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._is_running = True
        for namespace, name in self._cache.names(APPLICATION_SNAPSHOT):
            self.on_change(
                Change(
                    APPLICATION_SNAPSHOT,
                    namespace,
                    name,
                    None,
                    self._cache.get(APPLICATION_SNAPSHOT, namespace, name),
                )
            )
        try:
            yield
        finally:
            self._is_running = False
            for task in self._tasks.values():
                task.cancel()
            # Each thaws its guests on the way out.
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def on_change(self, change: Change) -> None:
        before, after = (entry and entry.uid for entry in (change.before, change.after))
        if before and before != after and (task := self._tasks.get(before)):
            task.cancel()
        if self._is_running and after and after not in self._tasks:
            key = Key(APPLICATION_SNAPSHOT, change.namespace, change.name)
            self._tasks[after] = asyncio.create_task(self._follow(key, after))

    def newest_ready(self) -> Iterator[tuple[tuple[str, str], float]]:
        """The time of each application's newest snapshot that can be restored."""
        newest: dict[tuple[str, str], float] = {}
        for namespace, name in self._cache.names(APPLICATION_SNAPSHOT):
            entry = self._cache.get(APPLICATION_SNAPSHOT, namespace, name)
            if entry and (snapshot := entry.unpack()).get("status", {}).get("phase") == "Ready":
                key = namespace, snapshot["spec"]["application"]
                newest[key] = max(newest.get(key, 0), epoch(snapshot["status"].get("time")))
        yield from newest.items()

    async def _follow(self, key: Key, uid: str) -> None:
        failures = 0
        try:
            while True:
                try:
                    again_in, failures = await self._advance(key, uid), 0
                except KubeError as error:
                    log.warning("cannot follow a snapshot", extra=key.log_fields | {"error": str(error)})
                    again_in = back_off(failures := failures + 1)
                except Exception:
                    log.exception("snapshot crashed", extra=key.log_fields)
                    again_in = back_off(failures := failures + 5)
                # One that has failed keeps its task, so that a change of its labels starts no other.
                await (asyncio.Event().wait() if again_in is None else asyncio.sleep(again_in))
        finally:
            del self._tasks[uid]

    async def _advance(self, key: Key, uid: str) -> float | None:
        async with self._checks:
            snapshot = await self._kube.find(*key)
            if snapshot is None or snapshot["metadata"]["uid"] != uid or is_terminating(snapshot):
                return None
            taker = Taker(self._kube, self._kits, self._settings, snapshot)
            if snapshot.get("status", {}).get("phase") in ("Ready", "Damaged", "Failed"):
                return await taker.advance(contextlib.nullcontext())
        return await taker.advance(self._turn(snapshot))

    def _turn(self, snapshot: Object) -> asyncio.Lock:
        key = snapshot["metadata"]["namespace"], snapshot["spec"]["application"]
        return self._turns.setdefault(key, asyncio.Lock())
