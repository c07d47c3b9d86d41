"""Service statements: what instances, applications and namespaces have used, and what that costs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.usage import Amounts, Usage

if TYPE_CHECKING:
    from gridwire.kube.client import Client

Grouping = Literal["instance", "application", "namespace"]
PRICED = {"cpu": "core-hour", "memory": "GiB-hour", "storage": "GiB-hour", "network": "GiB"}
_GIB, _HOUR = 2**30, 3600


@dataclass(frozen=True, slots=True)
class Line:
    namespace: str
    application: str
    instance: str
    running_minutes: float
    cpu_core_hours: float
    memory_gib_hours: float
    storage_gib_hours: float
    network_gib: float
    cost: float | None


async def read_usage(kube: "Client", namespace: str, application: str | None = None) -> list[Object]:
    """The ConfigMaps that hold usage, of deleted Applications too. An empty namespace means all."""
    selector = labels.USAGE + (f",{labels.APPLICATION}={application}" if application else "")
    return await kube.list(kinds.CONFIG_MAP, namespace, labels=selector)


def statement(
    usage: Iterable[Object],
    now: datetime,
    start: datetime | None = None,
    end: datetime | None = None,
    by: Grouping = "instance",
    prices: Mapping[str, float] | None = None,
) -> list[Line]:
    period = start.timestamp() if start else 0, end.timestamp() if end else float("inf")
    totals: dict[tuple[str, str, str], Amounts] = {}
    for stored in usage:
        metadata = stored["metadata"]
        application = "" if by == "namespace" else metadata["labels"].get(labels.APPLICATION, "")
        for subject, amounts in Usage.of(stored).between(*period, now.timestamp()).items():
            key = metadata["namespace"], application, subject if by == "instance" else ""
            totals[key] = totals.get(key, Amounts()).plus(amounts)
    return [_line(key, amounts, prices) for key, amounts in sorted(totals.items())]


def _line(key: tuple[str, str, str], amounts: Amounts, prices: Mapping[str, float] | None) -> Line:
    used = {
        "cpu": amounts.cpu / _HOUR,
        "memory": amounts.memory / _GIB / _HOUR,
        "storage": amounts.storage / _GIB / _HOUR,
        "network": amounts.network / _GIB,
    }
    cost = round(sum(used[resource] * price for resource, price in prices.items()), 6) if prices else None
    cpu, memory, storage, network = (round(each, 6) for each in used.values())
    return Line(*key, round(amounts.running / 60, 2), cpu, memory, storage, network, cost)
