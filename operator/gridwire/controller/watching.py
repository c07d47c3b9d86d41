"""Keeps the cache up to date: a list, then either a watch or, for what kopf watches, comparisons."""

import asyncio
import contextlib
import random
import time
from collections.abc import Awaitable, Callable
from typing import NoReturn

from gridwire.controller import metrics
from gridwire.controller.cache import Shelf
from gridwire.controller.entries import version_of
from gridwire.controller.logs import log
from gridwire.controller.queue import back_off
from gridwire.kube.client import Client
from gridwire.kube.errors import Expired, Forbidden, KubeError, NotFound, Unreachable
from gridwire.model import labels

RELIST_SECONDS = 3600
LONGEST_RETRY_SECONDS = 2.0
ABSENT_KIND_SECONDS = 10.0
LIST_GAP_SECONDS = 0.2


async def follow(kube: Client, shelf: Shelf, watch_seconds: int) -> NoReturn:
    """For children and Secrets. kopf would spend five times as long on each of their events."""
    await _keep_listed(
        kube, shelf, _selector(shelf), watch_seconds, lambda: _watch(kube, shelf, watch_seconds)
    )


async def verify(kube: Client, shelf: Shelf, watch_seconds: int, doubted: asyncio.Event) -> NoReturn:
    """For what kopf watches. It does not say where a list ends, nor what was deleted while it was away."""
    await _keep_listed(
        kube, shelf, "", watch_seconds, lambda: _until_wrong(kube, shelf, watch_seconds, doubted)
    )


async def _keep_listed(
    kube: Client, shelf: Shelf, selector: str, watch_seconds: int, until_stale: Callable[[], Awaitable[None]]
) -> NoReturn:
    failures = 0
    while True:
        try:
            await _list(kube, shelf, selector)
            failures = 0
            await until_stale()
        except NotFound:
            # Its CRD is not installed, so there are none. An application that needs one says so.
            shelf.add_page({"items": [], "metadata": {"resourceVersion": "0"}})
            shelf.heard()
            await asyncio.sleep(min(ABSENT_KIND_SECONDS, watch_seconds))
        except KubeError as error:
            if isinstance(error, Forbidden) and shelf.scope:
                await _bear_refusal(shelf, error)
                continue
            if not failures and not isinstance(error, Expired):
                fields = {"kind": shelf.kind.name, "namespace": shelf.scope, "error": str(error)}
                log.warning("watch failed", extra=fields)
            await asyncio.sleep(min(back_off(failures), LONGEST_RETRY_SECONDS))
            failures += 1


async def _bear_refusal(shelf: Shelf, error: KubeError) -> None:
    """Whoever runs a listed namespace can delete it or the operator's Role there. The others must go on."""
    if not shelf.is_refused:
        log.warning(
            "watch refused", extra={"kind": shelf.kind.name, "namespace": shelf.scope, "error": str(error)}
        )
    shelf.is_refused = True
    shelf.heard()
    shelf.filled.set()
    await asyncio.sleep(LONGEST_RETRY_SECONDS)


def _selector(shelf: Shelf) -> str:
    return "" if shelf.names_only else labels.APPLICATION


async def _list(kube: Client, shelf: Shelf, selector: str) -> None:
    shelf.begin_list()
    pages = kube.pages(shelf.kind, shelf.scope, labels=selector, metadata_only=shelf.names_only)
    async for page in pages:
        shelf.add_page(page)
    metrics.LISTS.labels(shelf.kind.name).inc()


async def _until_wrong(kube: Client, shelf: Shelf, seconds: int, doubted: asyncio.Event) -> None:
    """Only agreement or an event is a sign of life, so a watch that keeps missing changes fails /healthz."""
    while True:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(doubted.wait(), seconds)
            # kopf hands a list over one object at a time.
            while doubted.is_set():
                doubted.clear()
                await asyncio.sleep(LIST_GAP_SECONDS)
        before = shelf.versions()
        listed = {
            (obj["metadata"]["namespace"], obj["metadata"]["name"]): version_of(obj)
            async for page in kube.pages(shelf.kind, shelf.scope, metadata_only=True)
            for obj in page["items"]
        }
        after = shelf.versions()
        if any(before.get(key) == after.get(key) != listed.get(key) for key in listed.keys() | after.keys()):
            return
        shelf.heard()


async def _watch(kube: Client, shelf: Shelf, seconds: int) -> None:
    shelf.heard()
    relist_at = time.monotonic() + RELIST_SECONDS * random.uniform(1, 2)
    was_cut = False
    while (began := time.monotonic()) < relist_at:
        try:
            async for change, obj in kube.watch(
                shelf.kind,
                shelf.scope,
                since=str(shelf.position),
                labels=_selector(shelf),
                metadata_only=shelf.names_only,
                seconds=seconds,
            ):
                shelf.add_event(change, obj)
                was_cut = False
        except Unreachable:
            # Load balancers cut quiet connections, which is no reason to list everything again.
            if was_cut and time.monotonic() - began < 1:
                raise
            was_cut = True
            continue
        if time.monotonic() - began > seconds / 2:
            shelf.heard()
        else:
            await asyncio.sleep(0.1)
