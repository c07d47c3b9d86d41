"""Keeps a shelf of children up to date. kopf would spend five times as long on each of their events."""

import asyncio
import random
import time
from typing import NoReturn

from gridwire.controller import metrics
from gridwire.controller.cache import Shelf
from gridwire.controller.logs import log
from gridwire.controller.queue import back_off
from gridwire.kube.client import Client
from gridwire.kube.errors import Expired, Forbidden, KubeError, NotFound, Unreachable
from gridwire.model import labels

RELIST_SECONDS = 3600
LONGEST_RETRY_SECONDS = 2.0
ABSENT_KIND_SECONDS = 10.0


def until_relist() -> float:
    return RELIST_SECONDS * random.uniform(1, 2)


async def follow(kube: Client, shelf: Shelf, watch_seconds: int) -> NoReturn:
    failures = 0
    while True:
        try:
            await _list(kube, shelf)
            failures = 0
            await _watch(kube, shelf, watch_seconds)
        except NotFound:
            # Its CRD is not installed, so there are none. An application that needs one says so.
            shelf.add_page({"items": [], "metadata": {"resourceVersion": "0"}})
            await asyncio.sleep(min(ABSENT_KIND_SECONDS, watch_seconds))
        except KubeError as error:
            if isinstance(error, Forbidden) and shelf.scope:
                await bear_refusal(shelf, error)
                continue
            if not failures and not isinstance(error, Expired):
                fields = {"kind": shelf.kind.name, "namespace": shelf.scope, "error": str(error)}
                log.warning("watch failed", extra=fields)
            await asyncio.sleep(min(back_off(failures), LONGEST_RETRY_SECONDS))
            failures += 1


async def bear_refusal(shelf: Shelf, error: KubeError) -> None:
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


async def _list(kube: Client, shelf: Shelf) -> None:
    shelf.begin_list()
    pages = kube.pages(shelf.kind, shelf.scope, labels=_selector(shelf), metadata_only=shelf.names_only)
    async for page in pages:
        shelf.add_page(page)
    metrics.LISTS.labels(shelf.kind.name).inc()


async def _watch(kube: Client, shelf: Shelf, seconds: int) -> None:
    relist_at = time.monotonic() + until_relist()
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
