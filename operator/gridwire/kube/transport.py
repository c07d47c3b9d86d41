"""HTTP to the API server: authentication, retries and errors."""

import asyncio
import random
import time
import urllib.parse
import urllib.request
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, Self

import aiohttp

from gridwire.kube.credentials import Credentials
from gridwire.kube.errors import Unauthorized, Unavailable, Unreachable, api_error

JSON = "application/json"
ATTEMPTS = 5
FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 10.0
TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=65)
"""The API server gives up on a request after 60 seconds, and says why."""

Query = Mapping[str, str]


class Transport:
    def __init__(self, credentials: Credentials, user_agent: str = "gridwire") -> None:
        self.credentials = credentials
        self.before_write: Callable[[], None] = lambda: None
        """Called before each attempt at a write, which it may forbid by raising."""
        self.on_answer: Callable[[str, int, float], None] = lambda method, code, seconds: None
        """Called after each attempt. The code is 0 when no answer came."""
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=80),
            cookie_jar=aiohttp.DummyCookieJar(),
            # Compression costs both ends more than it saves.
            headers={"User-Agent": user_agent, "Accept-Encoding": "identity"},
        )
        self._proxy = credentials.access.proxy or _proxy_from_environment(credentials.server)
        self._reloading = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()

    def new_session(self, middleware: aiohttp.ClientMiddlewareType) -> aiohttp.ClientSession:
        """For a library that makes its own requests. It holds the credentials as they are now."""
        connection = self._connection({"User-Agent": self._session.headers["User-Agent"]})

        async def name_server(
            request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
        ) -> aiohttp.ClientResponse:
            request.server_hostname = connection["server_hostname"]
            return await send(request)

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=connection["ssl"]),
            headers=connection["headers"],
            proxy=self._proxy,
            middlewares=(name_server, middleware),
        )

    async def request(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: bytes | None = None,
        *,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> bytes:
        async with self.stream(
            method, path, query, body, content_type=content_type, accept=accept
        ) as response:
            return await response.read()

    @asynccontextmanager
    async def stream(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: bytes | None = None,
        *,
        content_type: str = JSON,
        accept: str = JSON,
        patience: aiohttp.ClientTimeout = TIMEOUT,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response whose body has yet to be read."""
        headers = {"Accept": accept, "Content-Type": content_type}
        try:
            response = await self._send(method, path, headers, params=query, data=body, timeout=patience)
            async with response:
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._unreachable(error) from error

    @asynccontextmanager
    async def websocket(
        self, path: str, query: Query | None = None, protocols: Sequence[str] = ()
    ) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        try:
            socket = await self._session.ws_connect(
                self.credentials.server + path, params=query, protocols=protocols, **self._connection({})
            )
        except aiohttp.WSServerHandshakeError as error:
            raise api_error(error.status, f"no websocket at {path}".encode()) from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._unreachable(error) from error
        async with socket:
            yield socket

    async def _send(
        self, method: str, path: str, headers: dict[str, str], **options: Any
    ) -> aiohttp.ClientResponse:
        attempt = 0
        while True:
            attempt += 1
            presented = self.credentials.access
            response = await self._attempt(method, path, **options, **self._connection(headers))
            if response.status < 300:
                return response
            async with response:
                error = api_error(response.status, await response.read())
            if isinstance(error, Unauthorized) and attempt == 1:
                async with self._reloading:
                    if self.credentials.access is presented:
                        await asyncio.to_thread(self.credentials.reload)
            elif isinstance(error, Unavailable) and attempt < ATTEMPTS:
                await asyncio.sleep(_pause(attempt, response.headers.get("Retry-After", "")))
            else:
                raise error

    async def _attempt(self, method: str, path: str, **options: Any) -> aiohttp.ClientResponse:
        if method != "GET":
            self.before_write()
        began, code = time.monotonic(), 0
        try:
            response = await self._session.request(
                method, self.credentials.server + path, allow_redirects=False, **options
            )
            code = response.status
            return response
        finally:
            self.on_answer(method, code, time.monotonic() - began)

    def _connection(self, headers: dict[str, str]) -> dict[str, Any]:
        access = self.credentials.access
        return {
            "headers": [*headers.items(), *access.headers],
            "ssl": access.tls,
            "server_hostname": access.server_name,
            "proxy": self._proxy,
        }

    def _unreachable(self, error: Exception) -> Unreachable:
        cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
        return Unreachable(
            f"cannot reach the API server at {self.credentials.server}: {str(cause) or 'it timed out'}"
        )


def _pause(attempt: int, retry_after: str) -> float:
    if retry_after.isdigit():
        return min(float(retry_after), LONGEST_RETRY_SECONDS)
    return FIRST_RETRY_SECONDS * 2.0 ** (attempt - 1) * random.uniform(0.5, 1.5)


def _proxy_from_environment(server: str) -> str | None:
    url = urllib.parse.urlsplit(server)
    # kubectl never sends loopback through a proxy either.
    if url.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(url.netloc):
        return None
    return urllib.request.getproxies().get(url.scheme)
