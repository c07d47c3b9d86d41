"""Leader election. The `kubernetes` library's neither releases the Lease nor stops a deposed leader."""

import asyncio
import contextlib
import time
from datetime import UTC, datetime
from typing import NoReturn

from gridwire.controller.logs import log
from gridwire.kube.client import LEASE, Client
from gridwire.kube.errors import Conflict, KubeError
from gridwire.model.kinds import Object

NAME = "gridwire"
TRUSTED_SHARE = 2 / 3
"""Of the Lease's duration. The rest is for writes under way to land before another replica takes over."""
ATTEMPTS_PER_DURATION = 6


class NotLeader(KubeError):
    """A write was withheld because the Lease may have passed to another replica."""


class Lease:
    """Uses only this process's monotonic clock, so replicas need not agree on the time."""

    def __init__(self, kube: Client, namespace: str, identity: str, seconds: int) -> None:
        self._kube = kube
        self._namespace = namespace
        self._identity = identity
        self._seconds = seconds
        self._held_until = 0.0
        self._seen: Object | None = None
        self._seen_at = time.monotonic()
        self._renewed = asyncio.Event()

    @property
    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    def check(self) -> None:
        """Asks the clock, not a flag: a process that was frozen has had no chance to clear one."""
        if not self.is_held:
            raise NotLeader("this replica does not hold the Lease")

    async def until_held(self) -> None:
        while not self.is_held:
            self._renewed.clear()
            await self._renewed.wait()

    async def until_lost(self) -> None:
        while (left := self._held_until - time.monotonic()) > 0:  # noqa: ASYNC110 (no event marks it)
            await asyncio.sleep(left)

    async def contend(self) -> NoReturn:
        complaint = ""
        while True:
            try:
                async with asyncio.timeout(self._seconds * TRUSTED_SHARE):
                    await self._try_to_hold()
                complaint = ""
            except Conflict:
                pass
            except (KubeError, TimeoutError) as error:
                if complaint != (complaint := str(error) or "it timed out"):
                    log.warning("cannot take or renew the Lease", extra={"error": complaint})
            await asyncio.sleep(self._seconds / ATTEMPTS_PER_DURATION)

    async def release(self) -> None:
        self._held_until = 0.0
        with contextlib.suppress(KubeError, TimeoutError):
            async with asyncio.timeout(3):
                lease = await self._kube.get(LEASE, self._namespace, NAME)
                if lease["spec"].get("holderIdentity") == self._identity:
                    lease["spec"]["holderIdentity"] = ""
                    await self._kube.replace(LEASE, self._namespace, lease)

    async def _try_to_hold(self) -> None:
        lease = await self._kube.find(LEASE, self._namespace, NAME)
        began = time.monotonic()
        if lease is not None and lease != self._seen:
            self._seen, self._seen_at = lease, began
        # A Lease that was deleted still binds us: its holder does not know yet.
        spec = (self._seen or {}).get("spec", {})
        holder = spec.get("holderIdentity")
        expiry = self._seen_at + spec.get("leaseDurationSeconds", self._seconds)
        if holder and holder != self._identity and began < expiry:
            self._held_until = 0.0
            return
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec = {
            **spec,
            "holderIdentity": self._identity,
            "leaseDurationSeconds": self._seconds,
            "renewTime": now,
        }
        if holder != self._identity:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        if lease is None:
            body = {"apiVersion": LEASE.api_version, "kind": LEASE.name, "metadata": {"name": NAME}}
            await self._kube.create(LEASE, self._namespace, {**body, "spec": spec})
        else:
            await self._kube.replace(LEASE, self._namespace, {**lease, "spec": spec})
        self._held_until = began + self._seconds * TRUSTED_SHARE
        self._renewed.set()
