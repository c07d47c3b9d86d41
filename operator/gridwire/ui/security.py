"""Lets in only the browser tab that was given the address. Any web page can send requests to loopback."""

import hmac

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

_OWN_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    # The editor and the graph library set styles from script.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def guard(token: str) -> Middleware:
    """The token is the first part of every path. A cookie would also go to every other port of this host."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get(hdrs.HOST, "")
        # Any port will do, for the sake of `ssh -L`: it is the name that DNS rebinding cannot forge.
        if not _is_own(host):
            raise web.HTTPForbidden(text="This server answers only to 127.0.0.1 and localhost.")
        if request.headers.get(hdrs.ORIGIN, f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="This server answers only to its own page.")
        given = request.raw_path.removeprefix("/").partition("/")[0]
        if not hmac.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `gridwire ui` printed.")
        return await handler(request)

    return check


def _is_own(host: str) -> bool:
    try:
        url = URL(f"http://{host}")
    except ValueError:
        return False
    return url.host in _OWN_NAMES and url.raw_authority == host and url.user is None


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
