"""All that touches kopf, which watches Gridwire's own three kinds."""

import asyncio
import itertools
import logging
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

import kopf
import orjson

from gridwire.controller import watching
from gridwire.controller.cache import Cache, Store
from gridwire.controller.logs import log
from gridwire.controller.options import Options
from gridwire.kube.client import Client
from gridwire.kube.connection import new_session
from gridwire.kube.credentials import Credentials
from gridwire.kube.errors import KubeError
from gridwire.model import labels
from gridwire.model.kinds import BY_NAME, Kind, Object

RETRY_SECONDS = 1.0


async def follow(kube: Client, stores: Sequence[Store], options: Options) -> None:
    kinds = list(dict.fromkeys(store.kind for store in stores))
    cache = Cache(stores)
    doubted = {store: asyncio.Event() for store in stores}
    our_loop = asyncio.get_running_loop()

    async def deliver(change: str | None, obj: Object) -> None:
        store = cache.store(BY_NAME[obj["kind"]], obj["metadata"]["namespace"])
        store.add_event(change or "ADDED", obj)
        if change is None:
            # kopf is listing, so its watch had a gap.
            doubted[store].set()

    async def on_event(event: kopf.RawEvent, **_: Any) -> None:
        obj: Any = event["object"]
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(deliver(event["type"], obj), our_loop))

    registry = kopf.OperatorRegistry()
    _register_login(registry, kube.credentials)
    for kind in kinds:
        kopf.on.event(labels.GROUP, labels.VERSION, kind.plural, id=kind.plural, registry=registry)(on_event)

    await _until_served(kube, kinds)
    async with asyncio.TaskGroup() as group:
        for store in stores:
            group.create_task(watching.verify(kube, store, options.watch_seconds, doubted[store]))
        await _run(kube, registry, kinds, options)


async def _run(
    kube: Client, registry: kopf.OperatorRegistry, kinds: Sequence[Kind], options: Options
) -> NoReturn:
    """kopf takes the main thread's signals and ends every task of its loop, so it gets a thread of its own."""
    kopf_loop = asyncio.new_event_loop()
    threading.Thread(target=kopf_loop.run_forever, name="kopf", daemon=True).start()
    # It would report each retry. The cache's own lists report an outage or a refusal once.
    logging.getLogger("kopf").setLevel(logging.CRITICAL)
    logging.getLogger("kopf.objects").setLevel(logging.WARNING)
    while True:
        operator = kopf.operator(
            registry=registry,
            settings=_settings(options),
            standalone=True,
            clusterwide=not options.namespaces,
            namespaces=options.definition_scopes if options.namespaces else (),
        )
        try:
            await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(operator, kopf_loop))
        except Exception as error:
            # It gives up on an answer that it does not expect, as when a CRD is deleted.
            # Not repr(), which for aiohttp's errors holds the request's headers.
            log.warning("kopf failed", extra={"error": f"{type(error).__name__}: {error}"})
        await asyncio.sleep(RETRY_SECONDS)
        await _until_served(kube, kinds)


async def _until_served(kube: Client, kinds: Sequence[Kind]) -> None:
    """kopf looks for the kinds only once, and may not read CRDs to notice later ones."""
    for attempt in itertools.count():
        try:
            served = orjson.loads(await kube.request("GET", f"/apis/{labels.API_VERSION}"))["resources"]
            if {kind.name for kind in kinds} <= {resource["kind"] for resource in served}:
                return
            problem = "some are missing"
        except KubeError as error:
            problem = str(error)
        if attempt % 30 == 0:
            log.warning("waiting for Gridwire's CRDs", extra={"error": problem})
        await asyncio.sleep(RETRY_SECONDS)


def _settings(options: Options) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.process.ultimate_exiting_timeout = None
    # Without an end, so that neither an outage nor one namespace that refuses stops it.
    settings.networking.error_backoffs = itertools.repeat(RETRY_SECONDS)
    settings.watching.server_timeout = options.watch_seconds
    settings.watching.inactivity_timeout = options.watch_seconds + 10
    # Without these two, a list keeps a worker and a copy of every object for seconds.
    settings.watching.chunk_size = 100
    settings.queueing.idle_timeout = 0.1
    return settings


def _register_login(registry: kopf.OperatorRegistry, credentials: Credentials) -> None:
    logins = itertools.count()

    @kopf.on.login(registry=registry, backoff=RETRY_SECONDS)
    async def login(**_: Any) -> kopf.AiohttpSession:
        if next(logins):
            await asyncio.sleep(RETRY_SECONDS)
            await asyncio.to_thread(credentials.reload)
        return kopf.AiohttpSession(server=credentials.server, aiohttp_session=new_session(credentials))
