"""Opens a meter for each guest and claim, and turns it into a record when it ends.

Both happen in one conditional write of one object, so nothing counts twice, whenever the operator dies.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import UTC, datetime

from gridwire.manifests.metadata import child
from gridwire.model import kinds, labels, units
from gridwire.model.faults import Invalid
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition, epoch, is_terminating
from gridwire.model.usage import Amounts, Meter, Record, Usage
from gridwire.planner import writes
from gridwire.planner.actions import Action
from gridwire.planner.inventory import Inventory, running_since
from gridwire.planner.observed import Observed

MOST_RECORDS = 6000
CHECKPOINT_SECONDS = 3600
_CHECKPOINT_BYTES = 64 * 2**20
MERGED_SUBJECT = "(merged)"


def metering_actions(
    observed: Observed, inventory: Inventory, now: float, is_last: bool = False
) -> list[Action]:
    names = inventory.names
    stored = inventory.get(kinds.CONFIG_MAP, names.usage)
    if stored is None and is_last:
        return []
    try:
        before = Usage.of(stored) if stored else Usage()
    except Invalid:
        return []  # It is left for its owner to see; `gridwire statement` names it.
    after = advance(before, observed, inventory, int(now), is_last)
    if after is before or (kinds.CONFIG_MAP, names.usage) in observed.strangers:
        return []
    wanted = child(kinds.CONFIG_MAP, names.usage, names, {"data": after.packed()}, retain=True)
    wanted["metadata"]["labels"][labels.USAGE] = "true"
    return writes.ensure(inventory, wanted, "record")


def advance(usage: Usage, observed: Observed, inventory: Inventory, now: int, is_last: bool) -> Usage:
    """Gives back the same object when there is nothing to write."""
    present = {} if is_last else dict(_present(observed, inventory))
    meters = {key: usage.meters.get(key, meter) for key, meter in present.items()}
    records = [
        meter.until(_end_of(key, meter, inventory, now))
        for key, meter in usage.meters.items()
        if key not in meters
    ]
    for key, meter in meters.items():
        if meter.rate != present[key].rate:
            records.append(meter.until(now))
            meters[key] = meter._replace(since=now, rate=present[key].rate)
    for vmi in inventory.all(kinds.VMI):
        report, metered = observed.reports.get(vmi["metadata"]["uid"]), meters.get(_key(vmi))
        if report and metered and (sent := min(report.network_bytes, 2**62)) != metered.network_seen:
            grown = sent - metered.network_seen if sent > metered.network_seen else sent
            is_due = grown >= _CHECKPOINT_BYTES and now - metered.since >= CHECKPOINT_SECONDS
            if is_due or is_terminating(vmi):
                records.append(metered.until(now, grown))
                meters[_key(vmi)] = metered._replace(since=max(now, metered.since), network_seen=sent)
    if not records and meters == usage.meters:
        return usage
    return Usage(meters=meters, records=compact([*usage.records, *records]))


def _key(vmi: Object) -> str:
    return f"{vmi['metadata']['name']}@{vmi['metadata']['uid'][:8]}"


def _present(observed: Observed, inventory: Inventory) -> Iterator[tuple[str, Meter]]:
    # Retained claims were metered up to the deletion of an earlier Application of this name.
    born = epoch(observed.application["metadata"].get("creationTimestamp"))

    def since(obj: Object) -> int:
        return int(max(born, epoch(obj["metadata"].get("creationTimestamp"))))

    for vmi in inventory.all(kinds.VMI):
        if vmi.get("status", {}).get("phase") == "Running":
            domain = vmi["spec"]["domain"]
            cores = _number(domain.get("resources", {}).get("requests", {}).get("cpu"))
            rate = Amounts(running=1, cpu=cores, memory=_number(domain.get("memory", {}).get("guest")))
            started = max(since(vmi), int(running_since(vmi)))
            yield _key(vmi), Meter(annotation(vmi, labels.INSTANCE), started, rate)
    for claim in inventory.all(kinds.CLAIM):
        if claim.get("status", {}).get("phase") == "Bound":
            rate = Amounts(storage=_number(claim["spec"]["resources"]["requests"]["storage"]))
            subject = annotation(claim, labels.INSTANCE) or f"volume {annotation(claim, labels.VOLUME)}"
            yield claim["metadata"]["name"], Meter(subject, since(claim), rate)


def _number(quantity: str | int | None) -> float:
    try:
        return float(units.amount(quantity or 0))
    except ValueError:
        return 0


def _end_of(key: str, meter: Meter, inventory: Inventory, now: int) -> int:
    """A guest may have stopped while the operator was away. Its VirtualMachine may still say when."""
    name, is_guest, _ = key.partition("@")
    successor, readiness = inventory.get(kinds.VMI, name), condition(inventory.get(kinds.VM, name), "Ready")
    if is_guest and successor and _key(successor) != key:
        return min(now, int(epoch(successor["metadata"]["creationTimestamp"])))
    if (
        is_guest
        and readiness.get("status") == "False"
        and now - epoch(readiness.get("lastTransitionTime")) > 600
    ):
        return int(epoch(readiness.get("lastTransitionTime"))) or now
    return now


def _month(record: Record) -> str:
    return datetime.fromtimestamp(record.start, UTC).strftime("%Y-%m")


_GRAINS: Sequence[Callable[[Record], tuple[str, Hashable]]] = (
    lambda record: (record.subject, record.start // 86400),
    lambda record: (record.subject, _month(record)),
    lambda record: (MERGED_SUBJECT, _month(record)),
)


def compact(records: list[Record]) -> list[Record]:
    """Merges the older records by day, by month and at last across subjects. Totals stay exact."""
    if len(records) <= MOST_RECORDS:
        return records
    records = sorted(records, key=lambda record: record.end)
    older, recent = records[: -MOST_RECORDS // 4], records[-MOST_RECORDS // 4 :]
    for grain in _GRAINS:
        merged: dict[tuple[str, Hashable], Record] = {}
        for record in older:
            key = grain(record)
            so_far = merged.get(key) or Record(key[0], record.start, record.end, Amounts())
            span = min(so_far.start, record.start), max(so_far.end, record.end)
            merged[key] = Record(key[0], *span, so_far.amounts.plus(record.amounts))
        older = list(merged.values())
        if len(older) <= MOST_RECORDS // 2:
            break
    return older + recent
