"""Reads what every Kubernetes object has."""

from datetime import UTC, datetime

from gridwire.model.kinds import Object

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def annotation(obj: Object | None, key: str) -> str:
    return str(obj["metadata"].get("annotations", {}).get(key, "")) if obj else ""


def is_terminating(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def condition(obj: Object | None, kind: str) -> Object:
    conditions = obj.get("status", {}).get("conditions", ()) if obj else ()
    return next((each for each in conditions if each["type"] == kind), {})


def epoch(timestamp: str | None) -> float:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else 0


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
