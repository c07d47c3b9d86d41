"""Quiesces and freezes the guests of one snapshot, and lets them go again whatever happens."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Iterable, Sequence
from http import HTTPStatus

from gridwire.controller.kits import Kits, NoAnswer
from gridwire.errors import GridwireError
from gridwire.guest.protocol import OperationResult
from gridwire.kube.client import Client, path_of
from gridwire.kube.errors import KubeError
from gridwire.model import kinds
from gridwire.planner.snapshots.consistency import State
from gridwire.planner.snapshots.taking import Participant

STEP_SECONDS = 30
"""What a guest gets for a step beside its hooks, above all to write out its caches."""


class Guests:
    def __init__(
        self,
        kube: Client,
        kits: Kits,
        namespace: str,
        uid: str,
        participants: Sequence[Participant],
        timeouts: tuple[int, int],
    ) -> None:
        self._kube = kube
        self._kits = kits
        self._namespace = namespace
        self._uid = uid
        self._participants = participants
        self._hook_seconds, self._freeze_seconds = timeouts
        self._quiesced: list[Participant] = []
        self.states = {each.instance: each.state for each in participants}
        self.notes: list[str] = []
        self.frozen_seconds = 0.0

    @contextlib.asynccontextmanager
    async def quiesced(self) -> AsyncIterator[None]:
        """Clients first, so that no server is asked to be still while one writes to it."""
        levels = _by_level([each for each in self._participants if each.through == "kit"])[::-1]
        allowances = [max(map(self._allowance, level)) for level in levels]
        try:
            for number, level in enumerate(levels):
                seconds = sum(allowances[number:]) + self._freeze_seconds + STEP_SECONDS
                await together(self._quiesce(each, seconds) for each in level)
            yield
        finally:
            await self._resume(self._quiesced)

    @contextlib.asynccontextmanager
    async def frozen(self) -> AsyncIterator[None]:
        """Fails unless every guest has stayed frozen to the end of the block."""
        # A client that only has hooks is frozen too: that sets its timer, and its thaw says that it has stayed quiesced.
        freezing = [each for each in self._participants if self._takes_part(each)]
        began = time.monotonic()
        try:
            # The guests' timers start later than this one.
            async with asyncio.timeout(self._freeze_seconds):
                await together(map(self._freeze, freezing))
                yield
        except TimeoutError:
            raise GridwireError(
                f"the volumes were not cut within the freezeTimeout of {self._freeze_seconds} s"
            ) from None
        finally:
            faults = await asyncio.gather(*map(self._thaw, freezing))
            self.frozen_seconds = time.monotonic() - began if freezing else 0
        if fault := next(filter(None, faults), None):
            raise GridwireError(fault)

    async def release(self) -> None:
        """After an earlier leader, which may have got anywhere."""
        await asyncio.gather(*map(self._thaw, self._participants))
        await self._resume([each for each in self._participants if each.through == "kit"])

    def _takes_part(self, guest: Participant) -> bool:
        return self.states[guest.instance].consistency != "Crash"

    def _allowance(self, guest: Participant) -> int:
        return guest.hooks * self._hook_seconds + STEP_SECONDS

    async def _quiesce(self, guest: Participant, seconds: int) -> None:
        try:
            is_ready = (await self._kits.report(guest.address, STEP_SECONDS / 2)).ready
        except NoAnswer:
            self.states[guest.instance] = State.SILENT
            return
        if guest.hooks and not is_ready:
            self.states[guest.instance] = State.FROZEN_UNREADY
        self._quiesced.append(guest)
        try:
            # A service that is down cannot be quiesced, and its disks are worth having all the more.
            result = await self._step(guest, "quiesce", seconds, self._hook_seconds, int(is_ready))
        except NoAnswer as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise GridwireError(f"{guest.instance} could not be quiesced: {error}") from None
            self._quiesced.remove(guest)
            self.states[guest.instance] = State.OLD_KIT
        else:
            if fault := self._hook_fault(guest, "quiesce", result):
                raise GridwireError(fault)

    async def _freeze(self, guest: Participant) -> None:
        try:
            if guest.through == "agent":
                await self._ask_agent(guest, "freeze", {"unfreezeTimeout": f"{self._freeze_seconds}s"})
            elif (await self._step(guest, "freeze", self._freeze_seconds)).exit_code:
                raise GridwireError("fsfreeze failed, or the guest had given up waiting")
        except GridwireError as error:
            raise GridwireError(f"{guest.instance} could not be frozen: {error}") from None

    async def _thaw(self, guest: Participant) -> str:
        """Returns what is wrong, if anything."""
        try:
            if guest.through == "agent":
                await self._ask_agent(guest, "unfreeze", {})
            elif (await self._step(guest, "thaw")).exit_code:
                return f"{guest.instance} had already thawed by itself"
        except (NoAnswer, KubeError) as error:
            return f"{guest.instance} did not confirm its thaw, and thaws by its own timer: {error}"
        return ""

    async def _resume(self, guests: Sequence[Participant]) -> None:
        async def resume(guest: Participant) -> None:
            try:
                fault = self._hook_fault(guest, "resume", await self._step(guest, "resume"))
            except NoAnswer as error:
                fault = f"{guest.instance} did not confirm that it resumed: {error}"
            self.notes += filter(None, [fault])

        for level in _by_level(guests):
            await asyncio.gather(*map(resume, level))

    def _hook_fault(self, guest: Participant, hook: str, result: OperationResult) -> str:
        if not result.exit_code:
            return ""
        how = (
            f"timed out after {self._hook_seconds} s"
            if result.timed_out
            else f"exited with {result.exit_code}"
        )
        return (
            f"a {hook} hook of {guest.instance} {how}; see /var/log/gridwire/role.*.{hook}.log in the guest"
        )

    async def _step(self, guest: Participant, step: str, *numbers: int) -> OperationResult:
        name = ".".join(map(str, ("snapshot", step, guest.session(self._uid), *numbers)))
        seconds = {"freeze": self._freeze_seconds + 1, "thaw": STEP_SECONDS}.get(step) or self._allowance(
            guest
        )
        return await self._kits.operate(
            guest.address, name, guest.key if step == "quiesce" else None, seconds
        )

    async def _ask_agent(self, guest: Participant, verb: str, body: dict[str, str]) -> None:
        await self._kube.request(
            "PUT", path_of(kinds.VMI_SUBRESOURCES, self._namespace, guest.vm, verb), {}, body
        )


def _by_level(guests: Iterable[Participant]) -> list[list[Participant]]:
    """Servers first."""
    ordered = sorted(guests, key=lambda each: each.level)
    return [list(level) for _, level in itertools.groupby(ordered, key=lambda each: each.level)]


async def together(steps: Iterable[Awaitable[object]]) -> None:
    """Lets all end before it fails, so that nothing happens after it has been undone."""
    for outcome in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
