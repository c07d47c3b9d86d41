"""QEMU's monitor protocol, and a live migration in it."""

import asyncio
import collections
import contextlib
import json
from collections.abc import Callable

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.sandbox.agent import relay

_POLL_SECONDS = 0.02
_MIGRATION_SECONDS = 300


class Monitor:
    def __init__(self, streams: relay.Streams, hear: Callable[[Object], None]) -> None:
        self._reader, self._writer = streams
        self._hear = hear
        self._waiting: collections.deque[asyncio.Future[Object]] = collections.deque()
        self.listening = asyncio.create_task(self._listen())
        """It ends with QEMU."""

    def send(self, command: str, **arguments: object) -> asyncio.Future[Object]:
        reply: asyncio.Future[Object] = asyncio.get_running_loop().create_future()
        if self.listening.done():
            reply.set_result({"error": {"desc": "QEMU has ended"}})
        else:
            self._waiting.append(reply)
            self._writer.write(json.dumps({"execute": command, "arguments": arguments}).encode() + b"\n")
        return reply

    async def call(self, command: str, **arguments: object) -> Object:
        reply = await asyncio.shield(self.send(command, **arguments))
        if "error" in reply:
            raise GridwireError(f"{command}: {reply['error']['desc']}")
        return dict(reply["return"])

    async def _listen(self) -> None:
        try:
            with contextlib.suppress(ConnectionError):
                async for line in self._reader:
                    if "event" in (message := json.loads(line)):
                        self._hear(message)
                    elif "QMP" not in message:
                        self._waiting.popleft().set_result(message)
        finally:
            self._writer.close()
            while self._waiting:
                self._waiting.popleft().set_result({"error": {"desc": "QEMU has ended"}})


async def migrate(source: Monitor, target: Monitor, uri: str) -> None:
    """Leaves the guest paused in the target, or else running in the source."""
    try:
        # The target takes the disks' locks only when it resumes, so until then the source can.
        late = {"capability": "late-block-activate", "state": True}
        await target.call("migrate-set-capabilities", capabilities=[late])
        await source.call("migrate", uri=uri)
        async with asyncio.timeout(_MIGRATION_SECONDS):
            for side in (source, target):
                while (progress := await side.call("query-migrate")).get("status") != "completed":
                    if progress.get("status") in ("failed", "cancelled"):
                        raise GridwireError(
                            f"Live migration failed: {progress.get('error-desc', 'no cause')}"
                        )
                    await asyncio.sleep(_POLL_SECONDS)
    except BaseException as error:
        source.send("migrate_cancel")
        source.send("cont")
        if isinstance(error, TimeoutError):
            raise GridwireError(
                f"Live migration is not completed after {_MIGRATION_SECONDS} seconds"
            ) from None
        raise
