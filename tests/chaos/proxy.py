"""Stands between one operator and the sandbox's API server, and misbehaves on request."""

import asyncio
import contextlib
import json
import threading

import aiohttp
from aiohttp import web

from gridwire.kube.credentials import Credentials
from gridwire.sandbox.layout import free_port

_PASSED_HEADERS = ("Accept", "Authorization", "Content-Type")
_REASONS = {403: "Forbidden", 409: "Conflict", 410: "Expired", 429: "TooManyRequests"}


def _status(code):
    return {
        "kind": "Status",
        "code": code,
        "reason": _REASONS.get(code, "InternalError"),
        "message": "injected",
    }


class Proxy:
    """`before` and `after` are called with the method and path of each request that is not a watch.

    When one returns a status code, the operator gets that instead of the API server's answer.
    """

    def __init__(self, cluster):
        self.port = free_port()
        self.writes = []
        """Those passed on, but for the Lease's."""
        self._credentials = Credentials.from_kubeconfig(cluster.kubeconfig)
        self._watches = {}
        self._expired_below = 0
        self.behave()
        config = json.loads(cluster.operator_kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {"server": f"http://127.0.0.1:{self.port}"}
        self.kubeconfig = cluster.pki / f"proxy-{self.port}.kubeconfig"
        self.kubeconfig.write_text(json.dumps(config))
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._listen())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def behave(self):
        self.before = self.after = lambda method, path: None
        self.mutates = lambda path, body: body
        """Plays a mutating webhook."""
        self.is_down = False
        self.stalled = ()
        """Watches of these plurals stay open and deliver nothing until this is emptied."""

    @property
    def watched(self):
        """The plurals that have an open watch."""
        return {upstream.url.name for upstream in list(self._watches)}

    def go_down(self):
        self.is_down = True
        self._call(self._cut_watches())

    def come_back(self, expired_below):
        """Watches from before that resourceVersion cannot resume, so they never see what they missed."""
        self._expired_below = int(expired_below)
        self.is_down = False

    def close(self):
        self._call(self._shut())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _call(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _listen(self):
        connector = aiohttp.TCPConnector(limit=0, ssl=self._credentials.api_client().rest_client.ssl_context)
        self._session = aiohttp.ClientSession(self._credentials.server, connector=connector)
        self._runner = web.ServerRunner(web.Server(self._serve, access_log=None), shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()

    async def _shut(self):
        await self._cut_watches()
        await self._runner.cleanup()
        await self._session.close()

    async def _cut_watches(self):
        for upstream, transport in list(self._watches.items()):
            upstream.close()
            if transport:
                transport.abort()

    async def _serve(self, request):
        with contextlib.suppress(aiohttp.ClientError, ConnectionError):
            if not self.is_down:
                return await (self._watch(request) if "watch" in request.query else self._relay(request))
        if request.transport:
            request.transport.abort()
        return web.Response(status=502)

    def _forward(self, request, body=None):
        headers = {name: request.headers[name] for name in _PASSED_HEADERS if name in request.headers}
        return self._session.request(request.method, request.rel_url, data=body or None, headers=headers)

    async def _relay(self, request):
        body = self.mutates(request.path, await request.content.read())
        if code := self.before(request.method, request.path):
            return web.json_response(_status(code), status=code)
        if request.method != "GET" and "/leases" not in request.path:
            self.writes.append(f"{request.method} {request.path}")
        async with self._forward(request, body) as upstream:
            answer = await upstream.read()
        if code := self.after(request.method, request.path):
            return web.json_response(_status(code), status=code)
        return web.Response(body=answer, status=upstream.status, content_type=upstream.content_type)

    async def _watch(self, request):
        if 0 < int(request.query.get("resourceVersion") or 0) < self._expired_below:
            event = json.dumps({"type": "ERROR", "object": _status(410)})
            return web.Response(text=f"{event}\n", content_type="application/json")
        async with self._forward(request) as upstream:
            response = web.StreamResponse(
                status=upstream.status, headers={"Content-Type": upstream.content_type}
            )
            self._watches[upstream] = request.transport
            try:
                await response.prepare(request)
                async for chunk in upstream.content.iter_any():
                    while request.path.rpartition("/")[2] in self.stalled:  # noqa: ASYNC110
                        await asyncio.sleep(0.02)
                    await response.write(chunk)
            finally:
                del self._watches[upstream]
        return response
