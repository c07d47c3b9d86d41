"""The two addresses that are no calls: a guest's serial console, and the way to an exposed site."""

import asyncio
from typing import Literal, TypeVar

from aiohttp import WSMsgType, web
from pydantic import BaseModel, ValidationError

from gridwire.errors import GridwireError
from gridwire.manage.guests import forwarding, subresources
from gridwire.ui.clusters import Clusters


class _Console(BaseModel):
    context: str
    namespace: str
    name: str
    instance: str


class _Site(BaseModel):
    context: str
    namespace: str
    service: str
    port: int
    scheme: Literal["http", "https"]


_Query = TypeVar("_Query", bound=BaseModel)


class Streams:
    def __init__(self, clusters: Clusters) -> None:
        self._clusters = clusters
        self._forwards: dict[tuple[str, str, str, int], asyncio.Server] = {}

    async def console(self, request: web.Request) -> web.WebSocketResponse:
        """Binary messages are the serial line. An empty text says that it is attached, and any other why not."""
        asked, page = _query(_Console, request), web.WebSocketResponse()
        await page.prepare(request)

        async def typed() -> bytes:
            message = await page.receive()
            return bytes(message.data) if message.type is WSMsgType.BINARY else b""

        try:
            kube = await self._clusters.client(asked.context)
            vmi = await subresources.running_instance(kube, asked.namespace, asked.name, asked.instance)
            async with subresources.console(kube, vmi) as guest:
                await page.send_str("")
                await subresources.relay(guest, typed, page.send_bytes)
        except GridwireError as error:
            await page.send_str(str(error))
        await page.close()
        return page

    async def site(self, request: web.Request) -> web.Response:
        """The site gets a port, and so an origin, of its own: its scripts can neither see nor use the token."""
        asked = _query(_Site, request)
        key = (asked.context, asked.namespace, asked.service, asked.port)
        try:
            kube = await self._clusters.client(asked.context)
            # A forwarded connection has no way to say why it fails.
            async with subresources.tunnel(kube, *await forwarding.backend(kube, *key[1:])):
                pass
        except GridwireError as error:
            raise web.HTTPBadGateway(text=f"The site cannot be opened: {error}") from None
        if key not in self._forwards:
            forward = await forwarding.forward(kube, *key[1:])
            if self._forwards.setdefault(key, forward) is not forward:
                forward.close()
        raise web.HTTPFound(f"{asked.scheme}://127.0.0.1:{self._forwards[key].sockets[0].getsockname()[1]}/")

    def close(self) -> None:
        for forward in self._forwards.values():
            forward.close()


def _query(model: type[_Query], request: web.Request) -> _Query:
    try:
        return model.model_validate(dict(request.query))
    except ValidationError as error:
        raise web.HTTPBadRequest(text=f"{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}") from None
