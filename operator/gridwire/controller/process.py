"""Puts the operator together, runs it and ends it."""

import asyncio
import contextlib
import gc
import signal
import sys
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

from gridwire.controller import kopf_wiring, metrics, watching
from gridwire.controller.cache import Cache, Change, Store
from gridwire.controller.kits import Kits
from gridwire.controller.leading import Term
from gridwire.controller.lease import Lease
from gridwire.controller.logs import log
from gridwire.controller.monitoring import Monitor
from gridwire.controller.options import Options
from gridwire.controller.queue import ACTIVE_IN_ALL, Key
from gridwire.controller.sources import Dependencies
from gridwire.kube.client import Client
from gridwire.kube.credentials import Credentials
from gridwire.kube.sources import DEFINING
from gridwire.model import kinds

GIL_TURN_SECONDS = 0.0005
"""The event loop waits this long for a compiling thread after each system call. Python's own is ten times more."""


def run(options: Options) -> None:
    credentials = (
        Credentials.from_kubeconfig(options.kubeconfig) if options.kubeconfig else Credentials.in_cluster()
    )
    sys.setswitchinterval(GIL_TURN_SECONDS)
    # A reconcile makes many short-lived dictionaries and no cycles.
    gc.freeze()
    gc.set_threshold(20_000)
    asyncio.run(_serve(credentials, options))


async def _serve(credentials: Credentials, options: Options) -> None:
    # One thread for each reconcile, and some to spare for name look-ups and metrics.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(ACTIVE_IN_ALL + 4))
    async with Client(credentials) as kube, Client(credentials) as lease_client:
        await Operator(kube, lease_client, options).run()


class Operator:
    def __init__(self, kube: Client, lease_client: Client, options: Options) -> None:
        self._kube = kube
        self._options = options
        self._own = [
            Store(kind, scope, self._on_own_change)
            for kind in (kinds.APPLICATION, *DEFINING)
            for scope in options.definition_scopes
        ]
        children = [
            Store(kind, scope, self._on_child_change) for kind in kinds.CHILDREN for scope in options.scopes
        ]
        # Nothing waits for these: their CRD, or the right to read them, may come later than this operator.
        self._snapshots = [
            Store(kinds.APPLICATION_SNAPSHOT, scope, self._on_snapshot_change) for scope in options.scopes
        ]
        self._cache = Cache(self._own + children)
        self._dependencies = Dependencies(kube, self._cache, self._wake)
        secrets = [
            Store(kinds.SECRET, scope, self._dependencies.on_change, names_only=True)
            for scope in options.scopes
        ]
        self._others = children + secrets
        self._monitor = Monitor(self._own + self._others, options.watch_seconds)
        self._term: Term | None = None
        self._lease: Lease | None = None
        self._stopping = asyncio.Event()
        kube.on_answer = lease_client.on_answer = metrics.count_request
        if options.leader_election:
            namespace = options.settings.operator_namespace
            self._lease = Lease(lease_client, namespace, options.identity, options.lease_seconds)
            kube.before_write = self._lease.check

    async def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        log.info(
            "starting", extra={"identity": self._options.identity, "server": self._kube.credentials.server}
        )
        async with self._monitor.serving(self._options.listen), contextlib.AsyncExitStack() as exits:
            kits = Kits()
            exits.push_async_callback(kits.close)
            if self._lease:
                exits.push_async_callback(self._lease.release)
            async with asyncio.TaskGroup() as group:
                seconds = self._options.watch_seconds
                jobs: list[Coroutine[None, None, None]] = [
                    watching.follow(self._kube, store, seconds) for store in self._others + self._snapshots
                ]
                jobs.append(kopf_wiring.follow(self._kube, self._own, self._options))
                jobs.append(self._lead(kits))
                if self._lease:
                    jobs.append(self._lease.contend())
                tasks = [group.create_task(job) for job in jobs]
                await self._stopping.wait()
                for task in tasks:
                    task.cancel()
        log.info("stopped")

    async def _lead(self, kits: Kits) -> NoReturn:
        await asyncio.gather(*(store.synced.wait() for store in self._own + self._others))
        while True:
            if self._lease:
                await self._lease.until_held()
            log.info("leading")
            self._term = self._monitor.term = Term(
                self._kube, self._cache, Cache(self._snapshots), self._dependencies, kits, self._options
            )
            async with asyncio.TaskGroup() as group:
                working = group.create_task(self._term.run())
                await (self._lease.until_lost() if self._lease else asyncio.Event().wait())
                working.cancel()
            self._term = self._monitor.term = None
            self._dependencies.forget_all()
            log.warning("no longer leading")

    def _wake(self, key: Key) -> None:
        if self._term:
            self._term.wake(key)

    def _on_own_change(self, change: Change) -> None:
        self._dependencies.on_change(change)
        self._wake(Key(change.kind, change.namespace, change.name))

    def _on_snapshot_change(self, change: Change) -> None:
        if self._term:
            self._term.snapshots.on_change(change)

    def _on_child_change(self, change: Change) -> None:
        if self._term:
            self._term.on_child_change(change)
