"""kstatus conditions, history and the Events that go with them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.objects import condition, timestamp
from gridwire.planner.actions import Action, Event

HISTORY_LENGTH = 30
_LONGEST_MESSAGE = 20_000
_LONGEST_ENTRY = 300


@dataclass(frozen=True, slots=True)
class Verdict:
    kind: Literal["Ready", "Idle", "Reconciling", "Stalled"]
    """Idle: not serving, and meant not to."""
    reason: str
    message: str


def status_with(obj: Object, verdict: Verdict, now: float) -> Object:
    generation = obj["metadata"].get("generation", 0)

    def entry(kind: str, holds: bool) -> Object:
        before, status = condition(obj, kind), str(holds)
        return {
            "type": kind,
            "status": status,
            "reason": verdict.reason,
            "message": verdict.message[:_LONGEST_MESSAGE],
            "observedGeneration": generation,
            "lastTransitionTime": before["lastTransitionTime"]
            if before.get("status") == status
            else timestamp(now),
        }

    conditions = [entry("Ready", verdict.kind == "Ready")]
    if verdict.kind in ("Reconciling", "Stalled"):
        conditions.append(entry(verdict.kind, True))
    return {"observedGeneration": generation, "conditions": conditions}


def application_status(
    application: Object, verdict: Verdict, fields: Object, now: float
) -> tuple[Object, Event | None]:
    """The status, and the verdict as an Event if it is a new one."""
    before = application.get("status", {})
    is_new_fault = (
        verdict.reason == "Invalid"
        and condition(application, "Ready").get("message") != verdict.message[:_LONGEST_MESSAGE]
    )
    is_news = before.get("phase") != verdict.reason or is_new_fault
    news = (
        Event(verdict.reason, verdict.message[:1000], warning=verdict.kind == "Stalled") if is_news else None
    )
    status = fields | status_with(application, verdict, now)
    status |= {"phase": verdict.reason, "history": before.get("history")}
    return {key: value for key, value in status.items() if value not in (None, [])}, news


def with_history(status: Object, events: Iterable[Event], now: float) -> Object:
    entries = [
        {"time": timestamp(now), "reason": each.reason, "message": each.message[:_LONGEST_ENTRY]}
        for each in events
    ]
    return (
        status | {"history": [*status.get("history", ()), *entries][-HISTORY_LENGTH:]} if entries else status
    )


def events_of(done: Iterable[Action]) -> list[Event]:
    """One for each kind of thing done, however many instances it was done to."""
    lines: dict[str, dict[str, None]] = defaultdict(dict)
    for action in done:
        if reason := _REASONS.get((action.verb, action.effect, action.kind)):
            name = action.name if reason == "DeletedVolume" else action.instance
            lines[reason][f"{name} ({action.reason})" if action.reason else name] = None
    return [Event(reason, some(list(each), most=10)) for reason, each in lines.items()]


_REASONS = {
    ("create", "create", kinds.VM): "Created",
    ("replace", "start", kinds.VM): "PoweredOn",
    ("replace", "stop", kinds.VM): "PoweredOff",
    ("replace", "live", kinds.CONFIG_MAP): "Reconfigured",
    ("delete", "restart", kinds.VMI): "Restarted",
    ("create", "migrate", kinds.MIGRATION): "Migrating",
    ("delete", "delete", kinds.VM): "Removed",
    ("delete", "delete", kinds.DATA_VOLUME): "DeletedVolume",
    ("delete", "delete", kinds.CLAIM): "DeletedVolume",
}


def some(lines: Sequence[str], most: int = 3) -> str:
    return "; ".join(lines[:most]) + (f"; and {len(lines) - most} more" if len(lines) > most else "")
