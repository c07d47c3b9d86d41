"""Serves the page, and the calls that it makes, on loopback."""

import contextlib
import inspect
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ConfigDict, TypeAdapter, create_model

from gridwire.errors import GridwireError
from gridwire.model import limits
from gridwire.model.faults import Invalid, Place
from gridwire.model.parsing import parse
from gridwire.ui import security
from gridwire.ui.clusters import Clusters
from gridwire.ui.editing import Editing
from gridwire.ui.files import Files
from gridwire.ui.guests import Guests
from gridwire.ui.nodes import Nodes
from gridwire.ui.requesting import Requesting
from gridwire.ui.revisions import Revisions
from gridwire.ui.running import Running
from gridwire.ui.snapshots import Snapshots
from gridwire.ui.streams import Streams

PAGE = Path(__file__).parent / "static"
MAX_REQUEST_BYTES = 2 * limits.MANIFEST_BYTES
_LOOPBACK = "127.0.0.1"
_ON_CLUSTERS = (Running, Revisions, Nodes, Snapshots)
SERVICES = (Editing, Requesting, Guests, *_ON_CLUSTERS)
"""Each public coroutine of these is a call."""


@contextlib.asynccontextmanager
async def serving(
    port: int, kubeconfig: Path | str | None, context: str | None, paths: Sequence[Path]
) -> AsyncIterator[str]:
    """Yields the page's address, which holds the token of this launch."""
    if not (PAGE / "page.js").is_file():
        raise GridwireError(
            "This copy of Gridwire was built without its page, which takes Node.js 18 or later and npm. "
            "Install them and then install Gridwire again; in a checkout, run `make page`."
        )
    token, clusters = secrets.token_urlsafe(24), Clusters(kubeconfig, context)
    app = web.Application(middlewares=[security.guard(token)], client_max_size=MAX_REQUEST_BYTES)
    app.on_response_prepare.append(security.add_headers)
    guests = Guests(clusters)
    services = (Editing(clusters, Files(paths)), Requesting(clusters, guests.keep_last_output), guests)
    for name, method in calls(*services, *(each(clusters) for each in _ON_CLUSTERS)).items():
        app.router.add_post(f"/{token}/api/{name}", _handler(method))
    streams = Streams(clusters)
    app.router.add_get(f"/{token}/console", streams.console)
    app.router.add_get(f"/{token}/site", streams.site)
    app.router.add_get(f"/{token}", _redirect)
    app.router.add_get(f"/{token}/", _index)
    app.router.add_static(f"/{token}/", PAGE)
    # An access log would hold the token.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, _LOOPBACK, port).start()
        except OSError as error:
            raise GridwireError(f"cannot listen on port {port}: {error.strerror}") from None
        yield f"http://{_LOOPBACK}:{runner.addresses[0][1]}/{token}/"
    finally:
        await runner.cleanup()
        streams.close()
        guests.close()
        await clusters.close()


def calls(*services: object) -> dict[str, Callable[..., Awaitable[object]]]:
    methods = (
        each for service in services for each in inspect.getmembers(service, inspect.iscoroutinefunction)
    )
    return {name: method for name, method in methods if not name.startswith("_")}


async def _index(_request: web.Request) -> web.FileResponse:
    return web.FileResponse(PAGE / "index.html")


async def _redirect(request: web.Request) -> web.Response:
    raise web.HTTPFound(f"{request.path}/")


def _handler(method: Callable[..., Awaitable[object]]) -> Handler:
    """The request's JSON object holds the method's arguments."""
    fields: dict[str, Any] = {
        name: (each.annotation, ... if each.default is each.empty else each.default)
        for name, each in inspect.signature(method).parameters.items()
    }
    arguments = create_model("Arguments", __config__=ConfigDict(extra="forbid", defer_build=True), **fields)
    answer = TypeAdapter(inspect.signature(method).return_annotation)

    async def handle(request: web.Request) -> web.Response:
        try:
            given = parse(arguments, _json(await request.read()), Place("request"))
            body = answer.dump_json(await method(**dict(given)))
        except GridwireError as error:
            return web.json_response({"error": str(error)}, status=422)
        return web.Response(body=body, content_type="application/json")

    return handle


def _json(body: bytes) -> object:
    try:
        return orjson.loads(body)
    except ValueError:
        raise Invalid.at(Place("request"), "is not JSON") from None
