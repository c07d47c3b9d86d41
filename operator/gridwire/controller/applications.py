"""The one reconcile that every event of an application leads to."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import orjson

from gridwire.controller.claim_locks import ClaimLocks, Holder
from gridwire.controller.guests import Guests
from gridwire.controller.kits import Kits
from gridwire.controller.logs import log
from gridwire.controller.observing import Findings, Observer
from gridwire.controller.planning import Planned, Planning, timed_in_thread
from gridwire.controller.queue import Key, Outcome, back_off
from gridwire.controller.writing import Failure, Writer, describe_refusal
from gridwire.kube.errors import ApiError, Conflict, KubeError, NotFound, Unauthorized, Unavailable
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.labels import FINALIZER
from gridwire.planner.actions import Action, Event, Name, Operation, Plan, Refusal
from gridwire.planner.conditions import HISTORY_LENGTH, events_of, with_history
from gridwire.planner.inventory import names_of
from gridwire.planner.observed import Observed

OUTAGES_BEFORE_TELLING = 2
"""A 5xx that lasts, as from a webhook that is down, goes into status like any refusal."""
PLANS_PER_PASS = 4
READS_PER_PLAN = 10
LONGEST_RECHECK_SECONDS = 15.0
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
    waiting_since: float | None = None
    """For something outside, of which no watch tells."""
    untold: list[Event] = field(default_factory=list)
    """Done, and not in the status's history yet because that write failed."""
    outages: int = 0
    last_writes: int = 0
    last_written_at: float = 0
    repeats: int = 0


@dataclass(slots=True)
class _Pass:
    key: Key
    memory: Memory
    application: Object
    findings: Findings = field(default_factory=Findings)
    refusals: dict[Name, Refusal] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    cpu_seconds: float = 0


class Applications:
    def __init__(
        self, observer: Observer, planning: Planning, writer: Writer, guests: Guests, kits: Kits
    ) -> None:
        self._observer = observer
        self._planning = planning
        self._writer = writer
        self._guests = guests
        self._kits = kits
        self._locks = ClaimLocks()
        self._memories: dict[Key, Memory] = {}
        self._operations: set[asyncio.Task[None]] = set()

    def forget(self, key: Key) -> None:
        self._memories.pop(key, None)
        self._guests.follow(key, ())

    def states(self) -> Iterator[tuple[Key, State]]:
        return ((key, memory.state) for key, memory in self._memories.items() if memory.state)

    async def reconcile(self, key: Key, application: Object) -> Outcome:
        this = _Pass(key, self._memory(key, application), application)
        await self._observer.look_up(key, this.memory.suspects, this.findings)
        this.memory.suspects = this.findings.names
        try:
            async with self._locks.holder(key.namespace) as holder:
                result = await self._converge(this, holder)
            if isinstance(result, Outcome):
                return result
            await self._record(this, result)
        finally:
            # The next plan will not know what this one did, and a restart must not go untold.
            await self._writer.post_events(key, this.memory.uid, this.events)
        if this.refusals:
            return Outcome("refused", failed=True)
        rest = max(_rest_from_repeats(key, this.memory, result), _rest_from_cost(this.cpu_seconds))
        return Outcome("changed" if result.actions else "unchanged", _again_in(this.memory, result), rest)

    async def _converge(self, this: _Pass, holder: Holder) -> Plan | Outcome:
        """After a refusal it plans again, so that all which does not need the refused write still happens."""
        key, memory = this.key, this.memory
        for plans_left in reversed(range(PLANS_PER_PASS)):
            plan = await self._decide(this, holder)
            if isinstance(plan, Outcome):
                return plan
            if plan.power_requests is not None:
                this.application = await self._writer.set_power_requests(
                    key, this.application, plan.power_requests
                )
            done, failures = await self._writer.run(key, plan.actions)
            self._note(this, plan, done)
            if not failures:
                memory.outages = memory.outages if this.refusals else 0
                return plan
            taken = (
                action
                for action, error in failures
                if action.verb == "create" and isinstance(error, Conflict)
            )
            self._suspect(memory, {action.target for action in taken})
            memory.outages += any(isinstance(error, Unavailable) for _, error in failures)
            refused = [failure for failure in failures if _is_refusal(failure, memory)]
            for _, error in () if refused else failures:
                if not isinstance(error, Conflict | NotFound | Unavailable):
                    raise error
            if not refused:
                break
            for action, error in refused:
                this.refusals[action.target] = Refusal(action.signature, describe_refusal(action, error))
            if not plans_left:
                return replace(plan, finalizer=True)
        return Outcome("outdated", failed=True)

    async def _decide(self, this: _Pass, holder: Holder) -> Plan | Outcome:
        """A plan whose questions all have answers, and whose irreversible steps rest on a live read."""
        key, memory = this.key, this.memory
        observed, seconds = await timed_in_thread(self._observer.snapshot(key, this.application).unpack)
        observed, planned = await self._plan(this, replace(observed, refusals=this.refusals))
        this.cpu_seconds += seconds + planned.cpu_seconds

        # A new leader must not take silence for failure before it has asked.
        memory.has_heard_guests = memory.has_heard_guests or self._guests.have_been_heard(key, observed)
        if not memory.has_heard_guests:
            return Outcome("waiting")

        is_live = False
        for _ in range(READS_PER_PLAN):
            plan = planned.plan
            answers = {} if await holder.take(plan.claims) else observed.answers
            unanswered = plan.questions - answers.keys()
            needs_live = not is_live and _is_irreversible(plan, this.application)
            if not unanswered and not needs_live:
                break
            asking = asyncio.ensure_future(self._observer.answer(key, unanswered))
            try:
                if needs_live:
                    observed, is_live = await self._observer.read_live(key, observed, plan), True
                    this.application = observed.application
                observed = replace(observed, answers={**answers, **await asking})
            finally:
                asking.cancel()
            observed, planned = await self._plan(this, observed)
        else:
            return Outcome("outdated", failed=True)
        if is_live and not await planned.reading.is_current():
            return Outcome("outdated", failed=True)
        if await self._observer.look_up(key, set(plan.sought) - this.findings.names, this.findings):
            self._suspect(memory, this.findings.names)
            return Outcome("outdated", failed=True)
        return plan

    def _note(self, this: _Pass, plan: Plan, done: Sequence[Action]) -> None:
        ledger = kinds.CONFIG_MAP, names_of(this.application).ledger
        is_recorded = any(action.target == ledger for action in done)
        events = [*(plan.events if is_recorded else ()), *events_of(done)]
        this.events += events
        this.memory.untold = [*this.memory.untold, *events][-HISTORY_LENGTH:]
        for operation in plan.operations if is_recorded else ():
            self._start(this.key, this.memory.uid, operation)

    def _memory(self, key: Key, application: Object) -> Memory:
        metadata = application["metadata"]
        memory = self._memories.get(key)
        if memory is None or memory.uid != metadata["uid"]:
            memory = self._memories[key] = Memory(metadata["uid"])
        if memory.generation != metadata["generation"]:
            memory.generation, memory.suspects, memory.waiting_since = metadata["generation"], set(), None
        return memory

    async def _plan(self, this: _Pass, observed: Observed) -> tuple[Observed, Planned]:
        guests, key = self._guests, this.key
        observed = replace(
            this.findings.added_to(observed), reports=guests.reports(key), silences=guests.silences(key)
        )
        planned = await self._planning.plan(key, observed)
        guests.follow(key, planned.plan.polls)
        return observed, planned

    async def _record(self, this: _Pass, plan: Plan) -> None:
        news = [plan.news] if plan.news else []
        status = with_history(plan.status, [*this.memory.untold, *news], time.time())
        if remaining := await self._writer.set_finalizer(this.key, this.application, plan.finalizer):
            await self._writer.set_status(this.key, remaining, status)
        this.memory.state, this.memory.untold = State.of(status), []
        this.events += news

    def _suspect(self, memory: Memory, names: set[Name]) -> None:
        if names - memory.suspects:
            memory.suspects |= names
            memory.waiting_since = None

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
    if not memory.suspects and not plan.questions:
        memory.waiting_since = None
        return plan.wake_in
    if memory.waiting_since is None or plan.actions:
        memory.waiting_since = time.monotonic()
    recheck = min(max((time.monotonic() - memory.waiting_since) / 4, 0.5), LONGEST_RECHECK_SECONDS)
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
