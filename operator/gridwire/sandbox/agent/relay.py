"""TCP between network namespaces."""

import asyncio
import contextlib
import socket
from collections.abc import Awaitable, Callable

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
CHUNK = 65536
_CONNECT_SECONDS = 10


def listen(fresh: socket.socket, port: int, address: str = "127.0.0.1") -> socket.socket:
    fresh.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    fresh.bind((address, port))
    fresh.listen(512)
    return fresh


async def connect(fresh: socket.socket, host: str, port: int) -> Streams:
    fresh.setblocking(False)
    fresh.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            await asyncio.get_running_loop().sock_connect(fresh, (host, port))
    except BaseException:
        fresh.close()
        raise
    return await asyncio.open_connection(sock=fresh)


async def serve(listener: socket.socket, dial: Callable[[], Awaitable[Streams]]) -> asyncio.Server:
    async def carry(near_reader: asyncio.StreamReader, near_writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(near_writer), contextlib.suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await dial()
            with contextlib.closing(far_writer):
                await asyncio.gather(_copy(near_reader, far_writer), _copy(far_reader, near_writer))

    # Accepted sockets inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return await asyncio.start_server(carry, sock=listener, backlog=512)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while chunk := await reader.read(CHUNK):
        writer.write(chunk)
        await writer.drain()
    if not writer.is_closing():
        writer.write_eof()
