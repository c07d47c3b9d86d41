"""Keeps two Applications from each finding one claim free, and both starting on it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Set

_Claim = tuple[str, str]


class ClaimLocks:
    def __init__(self) -> None:
        self.taken: set[_Claim] = set()
        self.freed = asyncio.Condition()

    @contextlib.asynccontextmanager
    async def holder(self, namespace: str) -> AsyncIterator["Holder"]:
        holder = Holder(self, namespace)
        try:
            yield holder
        finally:
            await holder.release()


class Holder:
    def __init__(self, locks: ClaimLocks, namespace: str) -> None:
        self._locks = locks
        self._namespace = namespace
        self._held: set[_Claim] = set()

    async def take(self, claims: Set[str]) -> bool:
        """Returns whether it had to take any. It lets go of all while it waits, so two never wait for each other."""
        wanted, locks = self._held | {(self._namespace, claim) for claim in claims}, self._locks
        if wanted == self._held:
            return False
        await self.release()
        async with locks.freed:
            await locks.freed.wait_for(lambda: locks.taken.isdisjoint(wanted))
            locks.taken |= wanted
            self._held = wanted
        return True

    async def release(self) -> None:
        if self._held:
            self._locks.taken -= self._held
            self._held = set()
            async with self._locks.freed:
                self._locks.freed.notify_all()
