"""Joins standard input and output to a guest."""

import asyncio
import contextlib
import os
import sys
import termios
import threading
import tty
from collections.abc import Iterator

from gridwire.manage.guests import subresources

ESCAPE = b"\x1d"
"""Ctrl-], as in telnet and virtctl."""
_LAST_WORDS_SECONDS = 2


async def attach(socket: subresources.Socket, escape: bytes | None = None) -> None:
    """Until the guest hangs up, the escape is typed, or input ends and the guest has had time to answer."""
    loop, typed = asyncio.get_running_loop(), asyncio.Queue[bytes](1)
    has_escaped, heard_at = False, loop.time()

    def listen() -> None:
        # A thread, since the event loop cannot wait on a file. It may outlive the loop.
        with contextlib.suppress(Exception):
            while data := os.read(sys.stdin.fileno(), subresources.CHUNK_BYTES):
                asyncio.run_coroutine_threadsafe(typed.put(data), loop).result()
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(lambda: loop.create_task(typed.put(b"")))

    async def read() -> bytes:
        nonlocal has_escaped, heard_at
        if has_escaped:
            return b""
        if not (data := await typed.get()):
            heard_at = loop.time()
            while (left := heard_at + _LAST_WORDS_SECONDS - loop.time()) > 0:  # noqa: ASYNC110 (each answer extends it)
                await asyncio.sleep(left)
        before, found, _ = data.partition(escape) if escape else (data, b"", b"")
        has_escaped = bool(found)
        return before

    async def write(data: bytes) -> None:
        nonlocal heard_at
        heard_at = loop.time()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    threading.Thread(target=listen, daemon=True).start()
    await subresources.relay(socket, read, write)


@contextlib.contextmanager
def raw_mode() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    # By default it would drop what has been typed already.
    tty.setraw(sys.stdin, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
