"""Keeps the latest report of each guest, and wakes its application when that says something new."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Sequence

from gridwire.controller import metrics
from gridwire.controller.kits import Kits, NoAnswer
from gridwire.controller.queue import Key
from gridwire.model.report import GuestReport
from gridwire.planner.actions import Poll
from gridwire.planner.observed import Observed

URGENT_SECONDS = 0.75
"""Each answer costs a booting guest a fork."""
WATCHED_SECONDS = 5.0
"""The kit samples its watches this often."""
ROUTINE_SECONDS = 10.0
ROUTINE_POLLS_PER_SECOND = 200
"""For all applications together. KubeVirt's probe tells sooner of a guest that fails."""
TICK_SECONDS = 0.2
"""Polls that are in no hurry go together, which halves their cost."""
URGENCY_FADES = 100
"""A guest that has kept us waiting for 100 seconds is asked once a second."""
URGENT_POLLS_PER_SECOND = 200
"""For one application, however many instances it has."""
MISSES_TO_DROP = 3
STALE_SAMPLE_SECONDS = 30.0


class _Guest:
    __slots__ = (
        "answered_at",
        "key",
        "misses",
        "poll",
        "report",
        "sampled_at",
        "task",
        "timer",
        "urgent_since",
    )

    def __init__(self, key: Key, poll: Poll) -> None:
        self.key = key
        self.poll = poll
        self.report: GuestReport | None = None
        self.misses = 0
        # It may have hung under an earlier leader.
        self.answered_at = time.time() if poll.has_served else 0.0
        self.sampled_at = 0.0
        self.urgent_since = time.monotonic()
        self.timer: asyncio.TimerHandle | None = None
        self.task: asyncio.Task[None] | None = None

    @property
    def is_known(self) -> bool:
        """It has answered, or has had every chance to."""
        return self.report is not None or self.misses >= MISSES_TO_DROP

    def hear(self, report: GuestReport) -> None:
        self.misses, self.answered_at = 0, time.time()
        if self.report is None or self.report.uptime != report.uptime:
            self.sampled_at = time.monotonic()
        is_stale = time.monotonic() - self.sampled_at > STALE_SAMPLE_SECONDS
        self.report = report.model_copy(update={"metrics": {}}) if is_stale else report

    def miss(self) -> None:
        self.misses += 1
        if self.misses >= MISSES_TO_DROP:
            self.report = None

    def stop(self) -> None:
        for pending in (self.timer, self.task):
            if pending:
                pending.cancel()


class Guests:
    def __init__(self, kits: Kits, wake: Callable[[Key], None]) -> None:
        self._kits = kits
        self._wake = wake
        self._guests: dict[Key, dict[str, _Guest]] = {}
        self._count = 0

    def close(self) -> None:
        for key in list(self._guests):
            self.follow(key, ())

    def reports(self, key: Key) -> dict[str, GuestReport]:
        return {uid: guest.report for uid, guest in self._guests.get(key, {}).items() if guest.report}

    def silences(self, key: Key) -> dict[str, float]:
        guests = self._guests.get(key, {}).items()
        return {
            uid: guest.answered_at
            for uid, guest in guests
            if guest.answered_at and guest.misses >= MISSES_TO_DROP
        }

    def have_been_heard(self, key: Key, observed: Observed) -> bool:
        """Each has had its chance to answer, and the answer came in time for `observed`."""
        return all(
            uid in observed.reports or guest.misses >= MISSES_TO_DROP
            for uid, guest in self._guests.get(key, {}).items()
        )

    def all_reports(self) -> Iterator[tuple[Key, str, GuestReport]]:
        for key, guests in self._guests.items():
            yield from ((key, guest.poll.instance, guest.report) for guest in guests.values() if guest.report)

    def follow(self, key: Key, polls: Sequence[Poll]) -> None:
        """From now on ask these guests of the application, and no others."""
        before = self._guests.pop(key, {})
        self._count += len(polls) - len(before)
        for number, poll in enumerate(polls):
            known = before.pop(poll.uid, None)
            guest = self._guests.setdefault(key, {})[poll.uid] = known or _Guest(key, poll)
            if known is None or (poll.urgent and not known.poll.urgent):
                guest.urgent_since = time.monotonic()
                self._ask_in(guest, number / URGENT_POLLS_PER_SECOND if known is None else 0)
            elif known.poll.passes_probe and not poll.passes_probe:
                self._ask_in(guest, 0)
            guest.poll = poll
        for guest in before.values():
            guest.stop()

    def _ask_in(self, guest: _Guest, seconds: float) -> None:
        def start() -> None:
            guest.task = asyncio.create_task(self._ask(guest))

        guest.stop()
        guest.timer = asyncio.get_running_loop().call_later(seconds, start)

    async def _ask(self, guest: _Guest) -> None:
        before, was_known = guest.report, guest.is_known
        try:
            guest.hear(await self._kits.report(guest.poll.address))
        except NoAnswer:
            guest.miss()
        metrics.GUEST_POLLS.labels("missed" if guest.misses else "answered").inc()
        guest.task = None
        self._ask_in(guest, self._interval(guest))
        if guest.is_known != was_known or _essence(guest.poll, guest.report) != _essence(guest.poll, before):
            self._wake(guest.key)

    def _interval(self, guest: _Guest) -> float:
        if not guest.poll.urgent and guest.is_known:
            pace = (
                WATCHED_SECONDS
                if guest.poll.watched or 0 < guest.misses < MISSES_TO_DROP
                else max(ROUTINE_SECONDS, self._count / ROUTINE_POLLS_PER_SECOND)
            )
            seconds = pace * random.uniform(0.8, 1.2)
            return seconds - (time.monotonic() + seconds) % TICK_SECONDS
        faded = (time.monotonic() - guest.urgent_since) / URGENCY_FADES
        crowded = len(self._guests[guest.key]) / URGENT_POLLS_PER_SECOND
        return min(max(URGENT_SECONDS, faded, crowded), ROUTINE_SECONDS)


def _essence(poll: Poll, report: GuestReport | None) -> object:
    """The part of a report on which a plan depends."""
    if report is None or poll.watched:
        return report
    return report.revision, report.ready, report.failed, report.message, report.roles
