"""One term as leader: the queue, its workers and everything that they remember."""

import asyncio
import contextlib
from collections import Counter

from gridwire.controller import metrics
from gridwire.controller.applications import Applications
from gridwire.controller.cache import Cache, Change
from gridwire.controller.entries import Entry
from gridwire.controller.guests import Guests
from gridwire.controller.kits import Kits
from gridwire.controller.logs import log
from gridwire.controller.observing import Observer
from gridwire.controller.options import Options
from gridwire.controller.planning import Planning
from gridwire.controller.queue import Key, Outcome, Queue, back_off
from gridwire.controller.snapshots.running import Snapshots
from gridwire.controller.sources import Dependencies, Reading
from gridwire.controller.writing import Writer
from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict, KubeError, NotFound
from gridwire.kube.published import publish_settings
from gridwire.kube.sources import DEFINING
from gridwire.model.kinds import APPLICATION
from gridwire.planner.actions import Event

_CRASHED = Event(
    "OperatorError", "The operator failed on this object; its log has the details.", warning=True
)


class Term:
    def __init__(
        self,
        kube: Client,
        cache: Cache,
        snapshots: Cache,
        dependencies: Dependencies,
        kits: Kits,
        options: Options,
    ) -> None:
        self.queue = Queue()
        self.guests = Guests(kits, self.wake)
        self.snapshots = Snapshots(kube, snapshots, kits, options.settings)
        self._kube = kube
        self._cache = cache
        self._options = options
        self._planning = Planning(dependencies, options.settings)
        self._writer = Writer(kube, cache)
        self.applications = Applications(
            Observer(kube, cache), self._planning, self._writer, self.guests, kits
        )
        self._failures: Counter[Key] = Counter()
        self._judged: dict[Key, tuple[tuple[str, int], Reading]] = {}

    async def run(self) -> None:
        keys = (Key(kind, *name) for kind in (APPLICATION, *DEFINING) for name in self._cache.names(kind))
        self.queue.add_bulk(sorted(filter(self._is_ours, keys), key=self._is_settled))
        try:
            async with self.snapshots.running(), asyncio.TaskGroup() as tasks:
                tasks.create_task(self._publish())
                while True:
                    tasks.create_task(self._work(await self.queue.take()))
        finally:
            self.guests.close()

    def wake(self, key: Key) -> None:
        if self._is_ours(key):
            self.queue.add(key)

    def on_child_change(self, change: Change) -> None:
        for entry in (change.before, change.after):
            if entry and entry.owner:
                self.wake(Key(APPLICATION, change.namespace, entry.owner))

    async def _publish(self) -> None:
        failures = 0
        while True:
            try:
                return await publish_settings(self._kube, self._options.settings)
            except KubeError as error:
                log.warning("cannot publish the settings", extra={"error": str(error)})
            await asyncio.sleep(back_off(failures := failures + 1))

    def _is_ours(self, key: Key) -> bool:
        """A confined operator reads its catalogs' namespaces but runs no application there."""
        return key.kind is not APPLICATION or self._options.manages(key.namespace)

    def _is_settled(self, key: Key) -> bool:
        entry = self._cache.get(*key)
        return entry is None or _describes_its_spec(entry)

    async def _work(self, key: Key) -> None:
        with metrics.RECONCILE_TIME.time():
            outcome = await self._attempt(key)
        metrics.RECONCILES.labels(key.kind.name, outcome.result).inc()
        log.debug("reconciled", extra=key.log_fields | {"result": outcome.result})
        if outcome.failed:
            self.queue.done(key, again_in=back_off(self._failures[key]))
            self._failures[key] += 1
        else:
            self.queue.done(key, again_in=outcome.again_in, rest=outcome.rest)
            self._failures.pop(key, None)

    async def _attempt(self, key: Key) -> Outcome:
        entry = self._cache.get(*key)
        if entry is None:
            self._forget(key)
            return Outcome("gone")
        if not self._cache.can_see(key.namespace):
            return Outcome("waiting", failed=True)
        try:
            if key.kind is not APPLICATION:
                return await self._judge(key, entry)
            return await self.applications.reconcile(key, entry.unpack())
        except (Conflict, NotFound):
            return Outcome("outdated", failed=True)
        except KubeError as error:
            log.warning("reconcile failed", extra=key.log_fields | {"error": str(error)})
        except Exception:
            # A fault of ours with one object must not stop the rest.
            log.exception("reconcile crashed", extra=key.log_fields)
            if not self._failures[key]:
                with contextlib.suppress(KubeError):
                    await self._writer.post_events(key, entry.uid, [_CRASHED])
        return Outcome("error", failed=True)

    async def _judge(self, key: Key, entry: Entry) -> Outcome:
        edition, reading = self._judged.get(key, (None, None))
        # Operators that share a catalog must not answer each other's status writes.
        if edition != entry.edition or not reading or reading.is_stale or not _describes_its_spec(entry):
            self._judged.pop(key, None)
            definition = entry.unpack()
            status, reading = await self._planning.judge(key, definition)
            await self._writer.set_status(key, definition, status)
            self._judged[key] = entry.edition, reading
            if status != definition.get("status"):
                return Outcome("changed")
        return Outcome("unchanged")

    def _forget(self, key: Key) -> None:
        self._planning.forget(key)
        self.applications.forget(key)
        self._judged.pop(key, None)


def _describes_its_spec(entry: Entry) -> bool:
    return bool(entry.unpack().get("status", {}).get("observedGeneration") == entry.generation)
