"""kstatus conditions, history and the Events that go with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from gridwire.model.kinds import Object
from gridwire.model.objects import condition
from gridwire.planner.actions import Event
from gridwire.planner.power import timestamp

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
    application: Object, verdict: Verdict, fields: Object, happenings: Iterable[Event], now: float
) -> tuple[Object, list[Event]]:
    """The status, and the Events to post: the happenings, and the verdict if it is a new one."""
    before = application.get("status", {})
    events = list(happenings)
    is_new_fault = (
        verdict.reason == "Invalid"
        and condition(application, "Ready").get("message") != verdict.message[:_LONGEST_MESSAGE]
    )
    if before.get("phase") != verdict.reason or is_new_fault:
        events.append(Event(verdict.reason, verdict.message[:1000], warning=verdict.kind == "Stalled"))
    entries = [
        {"time": timestamp(now), "reason": each.reason, "message": each.message[:_LONGEST_ENTRY]}
        for each in events
    ]
    history = [*before.get("history", ()), *entries][-HISTORY_LENGTH:]
    status = fields | status_with(application, verdict, now) | {"phase": verdict.reason, "history": history}
    return {key: value for key, value in status.items() if value not in (None, [])}, events


def some(lines: Sequence[str], most: int = 3) -> str:
    return "; ".join(lines[:most]) + (f"; and {len(lines) - most} more" if len(lines) > most else "")
