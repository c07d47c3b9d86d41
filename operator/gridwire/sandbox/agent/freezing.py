"""Freezes a guest's file systems through its QEMU guest agent, as virt-launcher does."""

import asyncio
import contextlib
import secrets

import orjson

from gridwire.errors import GridwireError
from gridwire.sandbox.agent.guests.guest import Guest
from gridwire.sandbox.agent.launcher import Launcher
from gridwire.sandbox.agent.store import detached

_ANSWER_SECONDS = 60


class Freezer:
    def __init__(self) -> None:
        self._timers: dict[Launcher, asyncio.Task[None]] = {}

    async def freeze(self, launcher: Launcher, seconds: float) -> None:
        """After `seconds` it thaws without a word. With 0 it never does."""
        if launcher.frozen:
            return
        await _set(launcher, True)

        async def thaw_later() -> None:
            await asyncio.sleep(seconds)
            del self._timers[launcher]
            with contextlib.suppress(GridwireError):
                await _set(launcher, False)

        if seconds:
            self._timers[launcher] = detached(thaw_later)

    async def thaw(self, launcher: Launcher) -> None:
        if timer := self._timers.pop(launcher, None):
            timer.cancel()
        if launcher.frozen:
            await _set(launcher, False)


async def _set(launcher: Launcher, frozen: bool) -> None:
    if not launcher.agent_connected:
        raise GridwireError("Guest agent is not responding: QEMU guest agent is not connected")
    if isinstance(launcher, Guest):
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                await _execute(launcher, f"guest-fsfreeze-{'freeze' if frozen else 'thaw'}")
        except OSError as error:
            raise GridwireError(f"Guest agent is not responding: {error}") from error
    launcher.frozen = frozen
    launcher.changed()


async def _execute(guest: Guest, command: str) -> None:
    reader, writer = await guest.connect("agent.sock")
    with contextlib.closing(writer):
        # The channel may still hold an answer for an earlier caller.
        mark = secrets.token_hex(4)
        writer.write(orjson.dumps({"execute": command, "id": mark}) + b"\n")
        async for line in reader:
            if mark.encode() in line:
                if error := orjson.loads(line).get("error"):
                    raise GridwireError(error["desc"])
                return
    raise GridwireError("Guest agent is not responding")
