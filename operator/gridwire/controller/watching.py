"""Keeps the cache up to date: a list, then either a watch or, for what kopf watches, comparisons."""

import asyncio
import contextlib
import random
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from gridwire.controller import metrics
from gridwire.controller.cache import Store
from gridwire.controller.entries import version_of
from gridwire.controller.logs import log
from gridwire.controller.queue import back_off
from gridwire.kube.client import Client
from gridwire.kube.errors import Expired, Forbidden, KubeError, NotFound, Unreachable
from gridwire.model import labels
from gridwire.model.kinds import APPLICATION_SNAPSHOT

RELIST_SECONDS = 3600
LONGEST_RETRY_SECONDS = 2.0
ABSENT_KIND_SECONDS = 10.0
LIST_GAP_SECONDS = 0.2


async def follow(kube: Client, store: Store, watch_seconds: int) -> NoReturn:
    """For children and Secrets. kopf would spend five times as long on each of their events."""
    await _keep_listed(
        kube, store, _selector(store), watch_seconds, lambda: _watch(kube, store, watch_seconds)
    )


async def verify(kube: Client, store: Store, watch_seconds: int, doubted: asyncio.Event) -> NoReturn:
    """For what kopf watches. It does not say where a list ends, nor what was deleted while it was away."""
    await _keep_listed(
        kube, store, "", watch_seconds, lambda: _until_wrong(kube, store, watch_seconds, doubted)
    )


async def _keep_listed(
    kube: Client, store: Store, selector: str, watch_seconds: int, until_stale: Callable[[], Awaitable[None]]
) -> NoReturn:
    failures = 0
    while True:
        try:
            await _list(kube, store, selector)
            failures = 0
            await until_stale()
        except NotFound:
            # Its CRD is not installed, so there are none. An application that needs one says so.
            store.add_page({"items": [], "metadata": {"resourceVersion": "0"}})
            store.heard()
            await asyncio.sleep(min(ABSENT_KIND_SECONDS, watch_seconds))
        except KubeError as error:
            if isinstance(error, Forbidden) and store.scope:
                await _bear_refusal(store, error)
                continue
            if not failures and not isinstance(error, Expired):
                fields = {"kind": store.kind.name, "namespace": store.scope, "error": str(error)}
                log.warning("watch failed", extra=fields)
            await asyncio.sleep(min(back_off(failures), LONGEST_RETRY_SECONDS))
            failures += 1


async def _bear_refusal(store: Store, error: KubeError) -> None:
    """Whoever runs a listed namespace can delete it or the operator's Role there. The others must go on."""
    if not store.is_refused:
        log.warning(
            "watch refused", extra={"kind": store.kind.name, "namespace": store.scope, "error": str(error)}
        )
    store.is_refused = True
    store.heard()
    store.synced.set()
    await asyncio.sleep(LONGEST_RETRY_SECONDS)


def _selector(store: Store) -> str:
    return "" if store.names_only or store.kind is APPLICATION_SNAPSHOT else labels.APPLICATION


async def _list(kube: Client, store: Store, selector: str) -> None:
    store.begin_list()
    pages = kube.pages(store.kind, store.scope, labels=selector, metadata_only=store.names_only)
    async for page in pages:
        store.add_page(page)
    metrics.LISTS.labels(store.kind.name).inc()


async def _until_wrong(kube: Client, store: Store, seconds: int, doubted: asyncio.Event) -> None:
    """Only agreement or an event is a sign of life, so a watch that keeps missing changes fails /healthz."""
    while True:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(doubted.wait(), seconds)
            # kopf hands a list over one object at a time.
            while doubted.is_set():
                doubted.clear()
                await asyncio.sleep(LIST_GAP_SECONDS)
        before = store.versions()
        listed = {
            (obj["metadata"]["namespace"], obj["metadata"]["name"]): version_of(obj)
            async for page in kube.pages(store.kind, store.scope, metadata_only=True)
            for obj in page["items"]
        }
        after = store.versions()
        if any(before.get(key) == after.get(key) != listed.get(key) for key in listed.keys() | after.keys()):
            return
        store.heard()


async def _watch(kube: Client, store: Store, seconds: int) -> None:
    store.heard()
    relist_at = time.monotonic() + RELIST_SECONDS * random.uniform(1, 2)
    was_cut = False
    while (began := time.monotonic()) < relist_at:
        try:
            async for change, obj in kube.watch(
                store.kind,
                store.scope,
                since=str(store.position),
                labels=_selector(store),
                metadata_only=store.names_only,
                seconds=seconds,
            ):
                store.add_event(change, obj)
                was_cut = False
        except Unreachable:
            # Load balancers cut quiet connections, which is no reason to list everything again.
            if was_cut and time.monotonic() - began < 1:
                raise
            was_cut = True
            continue
        if time.monotonic() - began > seconds / 2:
            store.heard()
        else:
            await asyncio.sleep(0.1)
