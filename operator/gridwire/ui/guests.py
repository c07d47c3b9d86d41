"""What the page asks of one guest: an operation, and its serial log."""

import asyncio
import contextlib
from collections.abc import Sequence

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Unavailable, Unreachable
from gridwire.manage.applications.events import record_operation
from gridwire.manage.guests import subresources
from gridwire.ui.answers import Log, Outcome
from gridwire.ui.clusters import Clusters

_FULL_LINES, _FULL_BYTES = 1999, 32_000
"""The kit sends the last 2,000 lines or 32 KiB of an operation's output, and does not say whether there was more."""
_LOG_LINES = 2000
_LOG_BYTES = 1_000_000
_MOST_LOGS = 50
_MOST_FOLLOWED = 12
_FOLLOW_SECONDS = 600

_Instance = tuple[str, str, str, str]
"""Context, namespace, Application and instance."""


class Guests:
    def __init__(self, clusters: Clusters) -> None:
        self._clusters = clusters
        self._logs: dict[_Instance, bytearray] = {}
        """KubeVirt's log goes with the launcher pod, just when it is wanted most."""
        self._followers: set[asyncio.Task[None]] = set()

    async def operation(
        self, context: str, namespace: str, name: str, instance: str, operation: str
    ) -> Outcome:
        kube = await self._clusters.client(context)
        vmi = await subresources.running_instance(kube, namespace, name, instance)
        result = await subresources.run_operation(kube, vmi, operation)
        await record_operation(kube, namespace, name, instance, operation, result)
        is_cut = result.output.count("\n") >= _FULL_LINES or len(result.output.encode()) >= _FULL_BYTES
        return Outcome(**dict(result), is_cut=is_cut)

    async def serial_log(self, context: str, namespace: str, name: str, instance: str) -> Log:
        key, note = (context, namespace, name, instance), ""
        try:
            await self._read(await self._clusters.client(context), key, follow=False)
        except (Unreachable, Unavailable):
            raise
        except GridwireError as error:
            note = f"This is the last output that was seen: {error}" if self._logs.get(key) else str(error)
        return Log(text=self._logs.get(key, b"").decode(errors="replace"), note=note)

    def keep_last_output(
        self, kube: Client, context: str, namespace: str, name: str, instances: Sequence[str]
    ) -> None:
        """Follows the logs of guests that are about to stop."""

        async def follow(instance: str) -> None:
            with contextlib.suppress(GridwireError, TimeoutError):
                async with asyncio.timeout(_FOLLOW_SECONDS):
                    await self._read(kube, (context, namespace, name, instance), follow=True)

        for instance in instances[:_MOST_FOLLOWED]:
            self._followers.add(task := asyncio.create_task(follow(instance)))
            task.add_done_callback(self._followers.discard)

    def close(self) -> None:
        for task in self._followers:
            task.cancel()

    async def _read(self, kube: Client, key: _Instance, follow: bool) -> None:
        vmi, log = await subresources.last_run(kube, *key[1:]), bytearray()
        try:
            async for chunk in subresources.serial_log(kube, vmi, follow, _LOG_LINES):
                log += chunk
                del log[:-_LOG_BYTES]
        finally:
            if log:
                self._logs.pop(key, None)
                self._logs = dict([*self._logs.items(), (key, log)][-_MOST_LOGS:])
