"""All that touches kopf, which watches Gridwire's own three kinds."""

import asyncio
import itertools
import weakref
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, NoReturn

import aiohttp
import kopf
import orjson

from gridwire.controller import metrics, watching
from gridwire.controller.cache import Cache, Shelf
from gridwire.controller.logs import log
from gridwire.controller.options import Options
from gridwire.kube.client import Client, path_of
from gridwire.kube.errors import KubeError, api_error
from gridwire.model import labels
from gridwire.model.kinds import BY_NAME, Kind

RETRY_SECONDS = 0.5

_Tasks = weakref.WeakSet[asyncio.Task[Any]]


async def follow(
    kube: Client, shelves: Sequence[Shelf], options: Options, on_spawned: Callable[[], None]
) -> NoReturn:
    """kopf stops for good when a watch fails, so it is started again; that is also the periodic relist."""
    kinds = list(dict.fromkeys(shelf.kind for shelf in shelves))
    while True:
        await _until_served(kube, kinds)
        requesters: _Tasks = weakref.WeakSet()
        tasks = await kopf.spawn_tasks(
            registry=_registry(kube, shelves, kinds, _eavesdropper(shelves, requesters)),
            settings=_settings(options),
            standalone=True,
            clusterwide=not options.namespaces,
            namespaces=options.definition_scopes if options.namespaces else (),
        )
        try:
            on_spawned()
            await asyncio.wait(tasks, timeout=watching.until_relist(), return_when=asyncio.FIRST_COMPLETED)
        finally:
            # When one watcher fails, kopf leaves the others running.
            running = {*tasks, *requesters}
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        await asyncio.sleep(RETRY_SECONDS)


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
        if attempt % 60 == 0:
            log.warning("waiting for Gridwire's CRDs", extra={"error": problem})
        await asyncio.sleep(RETRY_SECONDS)


def _settings(options: Options) -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True
    settings.posting.enabled = False
    settings.process.ultimate_exiting_timeout = None
    settings.networking.error_backoffs = [RETRY_SECONDS] * 4
    settings.watching.server_timeout = options.watch_seconds
    settings.watching.inactivity_timeout = options.watch_seconds + 10
    # Without these two, a list keeps a worker and a copy of every object for seconds.
    settings.watching.chunk_size = 100
    settings.queueing.idle_timeout = 0.1
    return settings


def _registry(
    kube: Client, shelves: Sequence[Shelf], kinds: Sequence[Kind], middleware: aiohttp.ClientMiddlewareType
) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()
    cache = Cache(shelves)
    logins = itertools.count()

    @kopf.on.login(registry=registry, backoff=RETRY_SECONDS)
    async def login(**_: Any) -> kopf.AiohttpSession:
        if next(logins):
            await asyncio.sleep(RETRY_SECONDS)
            await asyncio.to_thread(kube.credentials.reload)
        session = kube.new_session(middleware)
        return kopf.AiohttpSession(server=kube.credentials.server, aiohttp_session=session)

    async def on_event(event: kopf.RawEvent, **_: Any) -> None:
        obj: Any = event["object"]
        # Listed objects, which have no type, are already on the shelf.
        if event["type"]:
            cache.shelf(BY_NAME[obj["kind"]], obj["metadata"]["namespace"]).add_event(event["type"], obj)

    for kind in kinds:
        kopf.on.event(labels.GROUP, labels.VERSION, kind.plural, id=kind.plural, registry=registry)(on_event)
    return registry


def _eavesdropper(shelves: Sequence[Shelf], requesters: _Tasks) -> aiohttp.ClientMiddlewareType:
    """kopf tells handlers neither where a list ends nor that a watch lives. Its requests show both."""
    by_path = {path_of(shelf.kind, shelf.scope): shelf for shelf in shelves}

    async def middleware(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        if task := asyncio.current_task():
            requesters.add(task)
        path, query = request.url.path, request.url.query
        shelf = next((shelf for end, shelf in by_path.items() if path.endswith(end)), None)
        if shelf is None:
            return await send(request)
        if "watch" not in query and "continue" not in query:
            shelf.begin_list()
            metrics.LISTS.labels(shelf.kind.name).inc()
        response = await send(request)
        while response.status == HTTPStatus.FORBIDDEN and shelf.scope:
            # kopf would stop watching every other namespace too.
            await watching.bear_refusal(shelf, api_error(response.status, await response.read()))
            response = await send(request)
        if response.ok and "watch" in query:
            shelf.is_refused = False
            shelf.heard()
        elif response.ok:
            shelf.add_page(orjson.loads(await response.read()))
        return response

    return middleware
