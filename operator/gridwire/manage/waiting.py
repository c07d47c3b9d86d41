"""Waits for the cluster, saying what for."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict
from gridwire.model.kinds import Kind

Progress = Callable[[str], None]
T = TypeVar("T")

_CONFLICT_ATTEMPTS = 20
_SHORTEST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
_WAITED_PER_PAUSE = 40
"""Asking less and less often adds about one part in this many to a wait."""


def silently(_: str) -> None:
    """The Progress of a caller that shows none."""


async def until_clear(obstacle: Callable[[], Awaitable[str]], seconds: float, progress: Progress) -> None:
    """`obstacle` says what is still in the way, or nothing."""
    began, said = time.monotonic(), ""
    while in_the_way := await obstacle():
        if (waited := time.monotonic() - began) > seconds:
            raise GridwireError(f"gave up after {seconds:g} s: {in_the_way}")
        if in_the_way != said:
            progress(said := in_the_way)
        await asyncio.sleep(min(_SHORTEST_PAUSE + waited / _WAITED_PER_PAUSE, _LONGEST_PAUSE))


async def until_gone(
    kube: Client, kind: Kind, namespace: str, name: str, uid: str, seconds: float, progress: Progress
) -> None:
    async def obstacle() -> str:
        obj = await kube.find(kind, namespace, name)
        return f"waiting for {kind.name} {name} to go" if obj and obj["metadata"]["uid"] == uid else ""

    await until_clear(obstacle, seconds, progress)


async def despite_conflicts(read_and_write: Callable[[], Awaitable[T]]) -> T:
    """Repeats a write whose resourceVersion someone else has outdated, from its read on."""
    for attempt in range(1, _CONFLICT_ATTEMPTS):
        try:
            return await read_and_write()
        except Conflict:
            await asyncio.sleep(0.02 * attempt)
    return await read_and_write()
