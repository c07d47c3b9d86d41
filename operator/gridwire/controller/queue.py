"""What is waiting to be reconciled."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

from gridwire.controller import metrics
from gridwire.model.kinds import Kind

ACTIVE_IN_ALL = 48
ACTIVE_PER_NAMESPACE = 6
FIRST_RETRY_SECONDS = 0.05
LONGEST_RETRY_SECONDS = 30.0


class Key(NamedTuple):
    kind: Kind
    namespace: str
    name: str

    @property
    def log_fields(self) -> dict[str, str]:
        return {"kind": self.kind.name, "namespace": self.namespace, "object": self.name}


class Outcome(NamedTuple):
    result: str
    again_in: float | None = None
    rest: float = 0
    failed: bool = False
    """It is tried again, later each time."""


def back_off(failures: int) -> float:
    return min(FIRST_RETRY_SECONDS * 2.0 ** min(failures, 30), LONGEST_RETRY_SECONDS)


class _Lines:
    """A line for each namespace. They take turns."""

    def __init__(self, share: int, limit: int) -> None:
        self._share = share
        self._limit = limit
        self._lines: dict[str, deque[Key]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._lines.values()))

    def append(self, key: Key) -> None:
        self._lines.setdefault(key.namespace, deque()).append(key)

    def pop(self, busy: Counter[str]) -> Key | None:
        namespace = next((name for name in self._lines if busy[name] < self._share), None)
        if namespace is None or busy.total() >= self._limit:
            return None
        line = self._lines.pop(namespace)
        key = line.popleft()
        if line:
            self._lines[namespace] = line
        return key


class Queue:
    """Holds a key at most once, and hands it out again only when it is done.

    Each namespace has only a share of what may run at once, so that one tenant's backlog delays no other.
    """

    def __init__(self) -> None:
        self._fresh = _Lines(ACTIVE_PER_NAMESPACE, ACTIVE_IN_ALL)
        self._bulk = _Lines(ACTIVE_PER_NAMESPACE // 2, ACTIVE_IN_ALL // 4)
        self._wanted: dict[Key, float] = {}
        self._taken: set[Key] = set()
        self._busy: Counter[str] = Counter()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._changed = asyncio.Event()

    def __len__(self) -> int:
        return len(self._wanted) + len(self._bulk)

    @property
    def active(self) -> int:
        return self._busy.total()

    def add(self, key: Key) -> None:
        if key not in self._wanted:
            self._wanted[key] = time.monotonic()
            if key not in self._taken:
                self._line_up(key)

    def add_bulk(self, keys: Iterable[Key]) -> None:
        """Work that every fresh change overtakes."""
        for key in keys:
            self._bulk.append(key)
        self._changed.set()

    async def take(self) -> Key:
        while (key := self._next()) is None:
            self._changed.clear()
            await self._changed.wait()
        self._taken.add(key)
        self._busy[key.namespace] += 1
        if timer := self._timers.pop(key, None):
            timer.cancel()
        return key

    def done(self, key: Key, *, again_in: float | None = None, rest: float = 0) -> None:
        """The key comes back by itself after `again_in` seconds, and for no reason before `rest`."""
        loop = asyncio.get_running_loop()
        self._busy -= Counter([key.namespace])
        self._changed.set()
        if again_in is not None:
            self._timers[key] = loop.call_later(again_in, self.add, key)
        if rest:
            loop.call_later(rest, self._release, key)
        else:
            self._release(key)

    def _next(self) -> Key | None:
        if key := self._fresh.pop(self._busy):
            metrics.QUEUE_WAIT.observe(time.monotonic() - self._wanted.pop(key))
            return key
        while (key := self._bulk.pop(self._busy)) and (key in self._wanted or key in self._taken):
            pass
        return key

    def _release(self, key: Key) -> None:
        self._taken.remove(key)
        if key in self._wanted:
            self._line_up(key)

    def _line_up(self, key: Key) -> None:
        self._fresh.append(key)
        self._changed.set()
