"""/healthz, /readyz and /metrics."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence

from aiohttp import web
from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from gridwire.controller.cache import Store
from gridwire.controller.leading import Term
from gridwire.errors import GridwireError

SILENT_WATCHES_TO_FAIL = 3


class Monitor:
    def __init__(self, stores: Sequence[Store], watch_seconds: int) -> None:
        self.term: Term | None = None
        self._stores = stores
        self._patience = watch_seconds * SILENT_WATCHES_TO_FAIL

    @contextlib.asynccontextmanager
    async def serving(self, address: tuple[str, int] | None) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/readyz", self._readiness)
        app.router.add_get("/metrics", self._metrics)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            if address:
                await _listen(runner, *address)
            yield
        finally:
            await runner.cleanup()

    async def _health(self, _: web.Request) -> web.Response:
        silent_since = time.monotonic() - self._patience
        return _verdict("dead watch", [store for store in self._stores if store.last_heard < silent_since])

    async def _readiness(self, _: web.Request) -> web.Response:
        return _verdict("not yet listed", [store for store in self._stores if not store.synced.is_set()])

    async def _metrics(self, _: web.Request) -> web.Response:
        state = CollectorRegistry()
        state.register(_Taken([*self._of_process(), *(_of_leader(self.term) if self.term else ())]))
        body = await asyncio.to_thread(lambda: generate_latest(REGISTRY) + generate_latest(state))
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    def _of_process(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("gridwire_leader", "Whether this replica acts.", self.term is not None)
        silence = time.monotonic() - min(store.last_heard for store in self._stores)
        yield GaugeMetricFamily("gridwire_watch_silence_seconds", "That of the quietest watch.", silence)
        sizes: Counter[str] = Counter()
        for store in self._stores:
            sizes[store.kind.name] += 0 if store.names_only else store.size
        cached = GaugeMetricFamily("gridwire_cached_objects", "Objects in the cache.", labels=["kind"])
        for kind, size in sizes.items():
            cached.add_metric([kind], size)
        yield cached


class _Taken:
    """Samples taken in the event loop, for a thread to format."""

    def __init__(self, families: list[Metric]) -> None:
        self._families = families

    def collect(self) -> list[Metric]:
        return self._families


def _of_leader(term: Term) -> Iterator[Metric]:
    yield GaugeMetricFamily("gridwire_queue_depth", "Objects that wait for a reconcile.", len(term.queue))
    yield GaugeMetricFamily("gridwire_queue_active", "Reconciles under way.", term.queue.active)
    names = ["namespace", "application"]
    phase = GaugeMetricFamily("gridwire_application_phase", "1 for its phase.", labels=[*names, "phase"])
    ready = GaugeMetricFamily("gridwire_application_ready", "Its Ready condition.", labels=names)
    stalled = GaugeMetricFamily("gridwire_application_stalled", "Its Stalled condition.", labels=names)
    instances = GaugeMetricFamily(
        "gridwire_application_instances",
        "Instances that are ready, and that should run.",
        labels=[*names, "state"],
    )
    for key, state in term.applications.states():
        values = [key.namespace, key.name]
        phase.add_metric([*values, state.phase], 1)
        ready.add_metric(values, state.is_ready)
        stalled.add_metric(values, state.is_stalled)
        instances.add_metric([*values, "ready"], state.ready_instances)
        instances.add_metric([*values, "wanted"], state.wanted_instances)
    watch = GaugeMetricFamily(
        "gridwire_guest_watch", "A watch's latest value.", labels=[*names, "vm", "watch"]
    )
    for key, instance, report in term.guests.all_reports():
        for name, value in report.metrics.items():
            watch.add_metric([key.namespace, key.name, instance, name], value)
    age = GaugeMetricFamily(
        "gridwire_snapshot_age_seconds", "Of its newest snapshot that is Ready.", labels=names
    )
    for application, taken in term.snapshots.newest_ready():
        age.add_metric(application, time.time() - taken)
    yield from (phase, ready, stalled, instances, watch, age)


def _verdict(problem: str, stores: Sequence[Store]) -> web.Response:
    lines = [f"{problem}: {store.kind.name} in {store.scope or 'all namespaces'}\n" for store in stores]
    return web.Response(status=503 if lines else 200, text="".join(lines) or "ok\n")


async def _listen(runner: web.AppRunner, host: str, port: int) -> None:
    try:
        await web.TCPSite(runner, host or None, port).start()
    except OSError as error:
        raise GridwireError(f"cannot listen on {host}:{port}: {error.strerror}") from error
