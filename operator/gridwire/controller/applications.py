"""The one reconcile that every event of an application leads to."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import orjson

from gridwire.controller.guests import Guests
from gridwire.controller.kits import Kits
from gridwire.controller.logs import log
from gridwire.controller.observing import Findings, Name, Observer
from gridwire.controller.planning import Planned, Planning, timed_in_thread
from gridwire.controller.queue import LONGEST_RETRY_SECONDS, Key, Outcome, back_off
from gridwire.controller.writing import Failure, Writer, describe_refusal
from gridwire.kube.errors import ApiError, Conflict, KubeError, NotFound, Unauthorized, Unavailable
from gridwire.model.kinds import Object
from gridwire.model.labels import FINALIZER
from gridwire.planner.actions import Operation, Plan
from gridwire.planner.observed import Observed

OUTAGES_BEFORE_TELLING = 2
"""A 5xx that lasts, as from a webhook that is down, goes into status like any refusal."""
FREE_REPEATS = 5
REPEATS_FORGOTTEN_SECONDS = 20
LONGEST_REST_SECONDS = 5.0
COSTLY_PASS_SECONDS = 0.02
REST_PER_COSTLY_SECOND = 4


class State(NamedTuple):
    """The little of a status that the metrics show."""

    phase: str
    is_ready: bool
    is_stalled: bool
    ready_instances: int
    wanted_instances: int

    @classmethod
    def of(cls, status: Object) -> "State":
        true = {each["type"] for each in status.get("conditions", ()) if each["status"] == "True"}
        ready, _, wanted = status.get("ready", "0/0").partition("/")
        return cls(status.get("phase", ""), "Ready" in true, "Stalled" in true, int(ready), int(wanted))


@dataclass(slots=True)
class Memory:
    """Nothing here is needed for a right result, so a new leader starts without it."""

    uid: str
    generation: int = 0
    state: State | None = None
    has_heard_guests: bool = False
    suspects: set[Name] = field(default_factory=set)
    """Names that are, or may be, taken by objects without the application's label."""
    suspected_at: float = 0
    outages: int = 0
    last_writes: int = 0
    last_written_at: float = 0
    repeats: int = 0


class Applications:
    def __init__(
        self, observer: Observer, planning: Planning, writer: Writer, guests: Guests, kits: Kits
    ) -> None:
        self._observer = observer
        self._planning = planning
        self._writer = writer
        self._guests = guests
        self._kits = kits
        self._memories: dict[Key, Memory] = {}
        self._operations: set[asyncio.Task[None]] = set()

    def forget(self, key: Key) -> None:
        self._memories.pop(key, None)
        self._guests.follow(key, ())

    def states(self) -> Iterator[tuple[Key, State]]:
        return ((key, memory.state) for key, memory in self._memories.items() if memory.state)

    async def reconcile(self, key: Key, application: Object) -> Outcome:
        memory = self._memory(key, application)
        findings = Findings()
        await self._observer.look_up(key, memory.suspects, findings)
        memory.suspects = findings.names
        observed, unpacking_seconds = await timed_in_thread(self._observer.snapshot(key, application).unpack)
        observed, planned = await self._plan(key, observed, findings)

        # A new leader must not take silence for failure before it has asked.
        memory.has_heard_guests = memory.has_heard_guests or self._guests.have_been_heard(key, observed)
        if not memory.has_heard_guests:
            return Outcome("waiting")

        if _is_irreversible(planned.plan, application):
            observed = await self._observer.read_live(key, observed, planned.plan)
            observed, planned = await self._plan(key, observed, findings)
            if not await planned.reading.is_current():
                return Outcome("outdated", failed=True)

        plan = planned.plan
        if await self._observer.look_up(key, set(plan.sought) - findings.names, findings):
            self._suspect(memory, findings.names)
            return Outcome("outdated", failed=True)

        for stage in plan.stages:
            if failures := await self._writer.run_stage(key, stage):
                return await self._fail(key, memory, observed, failures)
        memory.outages = 0
        for operation in plan.operations:
            self._start(key, memory.uid, operation)
        await self._record(key, observed.application, plan)
        rest = max(
            _rest_from_repeats(key, memory, plan), _rest_from_cost(unpacking_seconds + planned.cpu_seconds)
        )
        return Outcome("changed" if plan.actions else "unchanged", _again_in(memory, plan), rest)

    def _memory(self, key: Key, application: Object) -> Memory:
        metadata = application["metadata"]
        memory = self._memories.get(key)
        if memory is None or memory.uid != metadata["uid"]:
            memory = self._memories[key] = Memory(metadata["uid"])
        if memory.generation != metadata["generation"]:
            memory.generation, memory.suspects = metadata["generation"], set()
        return memory

    async def _plan(self, key: Key, observed: Observed, findings: Findings) -> tuple[Observed, Planned]:
        guests = self._guests
        observed = replace(
            findings.added_to(observed), reports=guests.reports(key), silences=guests.silences(key)
        )
        planned = await self._planning.plan(key, observed)
        guests.follow(key, planned.plan.polls)
        return observed, planned

    async def _record(self, key: Key, application: Object, plan: Plan) -> None:
        uid = application["metadata"]["uid"]
        try:
            if remaining := await self._writer.set_finalizer(key, application, plan.finalizer):
                await self._writer.set_status(key, remaining, plan.status)
        except Conflict:
            # The next plan will not know what this one did, and a restart must not go untold.
            await self._writer.post_events(key, uid, plan.events if plan.actions else ())
            raise
        self._memories[key].state = State.of(plan.status)
        await self._writer.post_events(key, uid, plan.events)

    async def _fail(
        self, key: Key, memory: Memory, observed: Observed, failures: Sequence[Failure]
    ) -> Outcome:
        taken = [
            action for action, error in failures if action.verb == "create" and isinstance(error, Conflict)
        ]
        self._suspect(memory, {(action.kind, action.name) for action in taken})
        memory.outages += any(isinstance(error, Unavailable) for _, error in failures)
        refused = next((failure for failure in failures if _is_refusal(failure, memory)), None)
        if refused is None:
            for _, error in failures:
                if not isinstance(error, Conflict | NotFound | Unavailable):
                    raise error
            return Outcome("outdated", failed=True)
        plan = (await self._planning.plan(key, replace(observed, refusal=describe_refusal(*refused)))).plan
        # The finalizer stays: what was refused may be the stop that it waits for.
        is_news = plan.status != observed.application.get("status")
        await self._record(
            key, observed.application, replace(plan, stages=[], finalizer=True, events=plan.events * is_news)
        )
        return Outcome("refused", failed=True)

    def _suspect(self, memory: Memory, names: set[Name]) -> None:
        if names - memory.suspects:
            memory.suspects |= names
            memory.suspected_at = time.monotonic()

    def _start(self, key: Key, uid: str, operation: Operation) -> None:
        async def run() -> None:
            event = await self._kits.run(operation)
            try:
                await self._writer.post_events(key, uid, [event])
            except KubeError as error:
                log.warning("cannot post an Event", extra=key.log_fields | {"error": str(error)})

        task = asyncio.create_task(run())
        self._operations.add(task)
        task.add_done_callback(self._operations.discard)


def _is_irreversible(plan: Plan, application: Object) -> bool:
    """Taking the finalizer off lets the garbage collector stop whatever still runs, in any order."""
    lets_go = not plan.finalizer and FINALIZER in application["metadata"].get("finalizers", ())
    return lets_go or any(action.is_destructive for action in plan.actions)


def _is_refusal(failure: Failure, memory: Memory) -> bool:
    action, error = failure
    if isinstance(error, Unavailable):
        return memory.outages >= OUTAGES_BEFORE_TELLING
    if isinstance(error, NotFound):
        return action.verb == "create"
    return isinstance(error, ApiError) and not isinstance(error, Conflict | Unauthorized)


def _again_in(memory: Memory, plan: Plan) -> float | None:
    if not memory.suspects:
        return plan.wake_in
    # No watch tells when a stranger goes.
    recheck = min(max((time.monotonic() - memory.suspected_at) / 4, 0.5), LONGEST_RETRY_SECONDS)
    return recheck if plan.wake_in is None else min(recheck, plan.wake_in)


def _rest_from_cost(cpu_seconds: float) -> float:
    """Each pass covers the whole application, so a large one takes its events in batches."""
    if cpu_seconds < COSTLY_PASS_SECONDS:
        return 0
    return min(REST_PER_COSTLY_SECOND * cpu_seconds, LONGEST_REST_SECONDS)


def _rest_from_repeats(key: Key, memory: Memory, plan: Plan) -> float:
    """Slows a fight with a webhook or a controller that undoes each repair."""
    if not plan.actions:
        return 0
    first = plan.actions[0]
    content = {
        name: value for name, value in (first.body or {}).items() if name not in ("metadata", "status")
    }
    writes = hash((len(plan.actions), first.verb, first.kind, first.name, orjson.dumps(content)))
    now = time.monotonic()
    is_repeat = writes == memory.last_writes and now - memory.last_written_at < REPEATS_FORGOTTEN_SECONDS
    memory.repeats = memory.repeats + 1 if is_repeat else 0
    memory.last_writes, memory.last_written_at = writes, now
    if memory.repeats == FREE_REPEATS:
        child = {"child": f"{first.kind.name}/{first.name}"}
        log.warning("something keeps undoing a change", extra=key.log_fields | child)
    if memory.repeats < FREE_REPEATS:
        return 0
    return min(back_off(memory.repeats - FREE_REPEATS), LONGEST_REST_SECONDS)
