"""Calls the `kubernetes` package's client, and adds what it lacks: renewed credentials, and retries of writes."""

import asyncio
import contextlib
import itertools
import random
import time
import urllib.parse
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator, Mapping
from typing import Any, Self

import aiohttp
from kubernetes.aio.client import ApiClient
from kubernetes.aio.stream import WsApiClient
from multidict import CIMultiDict

from gridwire.kube.access import Access
from gridwire.kube.credentials import Credentials
from gridwire.kube.errors import ApiError, Unauthorized, Unavailable, Unreachable, api_error

JSON = "application/json"
ATTEMPTS = 5
FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 10.0
TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=65)
"""The API server gives up on a request after 60 seconds, and says why."""

Query = Mapping[str, str]


class Connection:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self.before_write: Callable[[], None] = lambda: None
        """Called before each attempt at a write, which it may forbid by raising."""
        self.on_answer: Callable[[str, int, float], None] = lambda method, code, seconds: None
        """Called after each attempt. The code is 0 when no answer came."""
        self._exits = contextlib.AsyncExitStack()
        self._api = self._open(ApiClient, self._exits)
        self._certificate = credentials.access.certificate_and_key
        self._reloading = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._exits.aclose()

    async def request(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: object = None,
        *,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> bytes:
        headers = {"Accept": accept, "Content-Type": content_type}
        with self._reaching():
            async with await self._send(method, path, query, headers, body, TIMEOUT) as response:
                return await response.read()

    async def stream(
        self, path: str, query: Query, *, accept: str = "*/*", silent_seconds: float | None = None
    ) -> AsyncGenerator[bytes, None]:
        timeout = aiohttp.ClientTimeout(sock_connect=10, sock_read=silent_seconds)
        with self._reaching():
            async with await self._send("GET", path, query, {"Accept": accept}, None, timeout) as response:
                async for chunk in response.content.iter_any():
                    yield chunk

    @contextlib.asynccontextmanager
    async def websocket(self, path: str, protocol: str) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        async def connect(access: Access) -> Any:
            headers = CIMultiDict([*access.headers, ("Sec-WebSocket-Protocol", protocol)])
            api = self._open(WsApiClient, exits)
            call = await api.call_api("GET", access.server + path, headers, _preload_content=False)
            return await exits.enter_async_context(call.response)

        async with contextlib.AsyncExitStack() as exits:
            with self._reaching():
                try:
                    socket = await connect(presented := self.credentials.access)
                except Unauthorized:
                    await self._renew(presented)
                    socket = await connect(self.credentials.access)
            yield socket

    async def _send(
        self,
        method: str,
        path: str,
        query: Query | None,
        headers: dict[str, str],
        body: object,
        timeouts: aiohttp.ClientTimeout,
    ) -> aiohttp.ClientResponse:
        target = f"{path}?{urllib.parse.urlencode(query)}" if query else path
        for attempt in itertools.count(1):
            access = self.credentials.access
            if method != "GET":
                self.before_write()
            began, code = time.monotonic(), 0
            try:
                sent = CIMultiDict([*headers.items(), *access.headers])
                answer = await self._api.call_api(method, access.server + target, sent, body, None, timeouts)
                code = answer.status
                break
            except ApiError as error:
                code, refusal = error.code, error
            finally:
                self.on_answer(method, code, time.monotonic() - began)
            if isinstance(refusal, Unauthorized) and attempt == 1:
                await self._renew(access)
            elif isinstance(refusal, Unavailable) and attempt < ATTEMPTS:
                await asyncio.sleep(_pause(attempt, refusal.retry_after))
            else:
                raise refusal
        response: aiohttp.ClientResponse = answer.response
        return response

    async def _renew(self, refused: Access) -> None:
        async with self._reloading:
            if self.credentials.access is refused:
                await asyncio.to_thread(self.credentials.reload)
            # Open connections go on presenting the old certificate.
            if self.credentials.access.certificate_and_key != self._certificate:
                self._api = self._open(ApiClient, self._exits)
                self._certificate = self.credentials.access.certificate_and_key

    def _open(self, of_class: type[ApiClient], exits: contextlib.AsyncExitStack) -> ApiClient:
        api = self.credentials.api_client(of_class)
        options = _session_options(self.credentials.access, api)
        options["middlewares"].append(_raise_refusal)
        api.configuration.client_session_kwargs = options
        exits.push_async_callback(options["connector"].close)
        exits.push_async_callback(api.close)
        return api

    @contextlib.contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
            raise Unreachable(
                f"cannot reach the API server at {self.credentials.server}: {str(cause) or 'it timed out'}"
            ) from error


def new_session(credentials: Credentials) -> aiohttp.ClientSession:
    """For kopf, which makes its own requests. It holds the credentials as they are now."""
    options = _session_options(credentials.access, credentials.api_client())
    options["headers"] += credentials.access.headers
    return aiohttp.ClientSession(**options)


def _session_options(access: Access, api: ApiClient) -> dict[str, Any]:
    """The proxy and the server's name are set on the session, since the library's websockets ignore its own."""

    async def name_server(
        request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        request.server_hostname = access.server_name
        return await send(request)

    return {
        "connector": aiohttp.TCPConnector(limit=0, keepalive_timeout=80, ssl=api.rest_client.ssl_context),
        "middlewares": [name_server] if access.server_name else [],
        "proxy": access.proxy,
        # Otherwise each request looks for a proxy and for ~/.netrc, which doubles its cost.
        "trust_env": False,
        "cookie_jar": aiohttp.DummyCookieJar(),
        # Compression costs both ends more than it saves.
        "headers": [("User-Agent", "gridwire"), ("Accept-Encoding", "identity")],
    }


async def _raise_refusal(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp would follow a redirect, and drop the reason for a refused websocket."""
    response = await send(request)
    if response.status < 300:
        return response
    async with response:
        raise api_error(response.status, await response.read(), response.headers.get("Retry-After", ""))


def _pause(attempt: int, retry_after: str) -> float:
    if retry_after.isdigit():
        return min(float(retry_after), LONGEST_RETRY_SECONDS)
    return FIRST_RETRY_SECONDS * 2.0 ** (attempt - 1) * random.uniform(0.5, 1.5)
