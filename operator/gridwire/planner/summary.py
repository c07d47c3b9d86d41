"""The Application's status, from those of its instances."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from gridwire.compiler import placement, protocols
from gridwire.compiler.topology import Topology
from gridwire.manifests.networks import enforcement
from gridwire.model.kinds import Object
from gridwire.model.status import InstanceStatus, VolumeStatus
from gridwire.planner.conditions import Verdict, some
from gridwire.planner.schedule import APPROVAL
from gridwire.planner.views import View

_INSTANCE_BYTES = 110_000
_MOST_ITEMS = 64
_OFF = ("Stopped", "Standby")


def verdict(
    views: Sequence[View],
    instances: Sequence[InstanceStatus],
    leaving: Mapping[str, str],
    missing: Sequence[str],
) -> Verdict:
    def saying(*states: str) -> list[str]:
        found = sorted(
            (each for each in instances if each.state in states), key=lambda each: states.index(each.state)
        )
        return [f"{each.name}: {each.message or each.state.lower()}" for each in found]

    wanted = [view for view in views if view.wanted]
    changing = [view for view in wanted if view.is_on and not view.has_applied and view.held_by != APPROVAL]
    going = [
        f"{name}: leaving" + (f", waits for {wait}" if wait else "")
        for name, wait in leaving.items()
        if wait != APPROVAL
    ]
    staged = sum(view.held_by == APPROVAL for view in views) + sum(
        wait == APPROVAL for wait in leaving.values()
    )
    if missing:
        return Verdict("Stalled", "VolumeMissing", some(missing))
    if failed := saying("Failed"):
        is_halted = any(view.held_by for view in changing)
        return Verdict("Stalled", "RolloutHalted" if is_halted else "InstanceFailed", some(failed))
    if pending := saying("Pending"):
        return Verdict("Reconciling", "Pending", some(pending))
    if changing:
        updates = [
            f"{view.name}: {view.cause if view.is_stale else 'applying a live change'}" for view in changing
        ]
        return Verdict("Reconciling", "Updating", some([*saying("Starting"), *updates]))
    if starting := saying("Starting", "Waiting"):
        return Verdict("Reconciling", "Starting", some(starting))
    if stopping := saying("Stopping") + going:
        return Verdict("Reconciling", "Stopping", some(stopping))
    if not wanted:
        return Verdict("Idle", "Stopped", "Every instance is powered off, as asked")
    if staged:
        return Verdict(
            "Ready",
            "ChangesPending",
            f"Serving; changes to {staged} of its instances wait for `gridwire approve`",
        )
    return Verdict("Ready", "Running", f"{len(wanted)} of {len(wanted)} instances are ready")


def fields(
    topology: Topology,
    views: Sequence[View],
    instances: Sequence[InstanceStatus],
    leaving: Mapping[str, str],
    volumes: Sequence[VolumeStatus],
    notes: Sequence[str],
) -> Object:
    departing = [
        InstanceStatus(name=name, state="Stopping", pending=f"removal; waits for {wait}" if wait else None)
        for name, wait in leaving.items()
    ]
    listed = _within_budget([*instances, *departing])
    notes = [*notes, *topology.notes, *_notes(topology)]
    for what, shown, count in (
        ("instances", len(listed), len(instances) + len(departing)),
        ("wires", _MOST_ITEMS, len(topology.wires)),
        ("endpoints", _MOST_ITEMS, len(topology.endpoints)),
        ("volumes", _MOST_ITEMS, len(volumes)),
    ):
        if count > shown:
            notes.insert(0, f"status lists {shown} of {count} {what}")
    return {
        "ready": f"{sum(view.ready for view in views if view.wanted)}/{sum(view.wanted for view in views)}",
        "revision": topology.revision,
        "instances": listed,
        "wires": [
            {"name": wire.name, "enforced": enforcement(wire, topology.settings.wires)}
            | ({"subnet": str(wire.subnet)} if wire.subnet else {})
            for wire in topology.wires[:_MOST_ITEMS]
        ],
        "endpoints": [
            {
                "name": each.name,
                "service": each.service,
                "address": f"{each.service}.{topology.names.namespace}.svc:{next(iter(each.ports)).first}",
                "protocol": protocols.canonical(each.ends[0].terminal.protocol),
            }
            for each in topology.endpoints[:_MOST_ITEMS]
        ],
        "volumes": [each.model_dump() for each in volumes[:_MOST_ITEMS]],
        "notes": notes[:_MOST_ITEMS],
    }


def _within_budget(instances: Sequence[InstanceStatus]) -> list[Object]:
    entries = [each.model_dump(exclude_none=True) for each in instances]
    if sum(len(str(entry)) for entry in entries) <= _INSTANCE_BYTES:
        return entries
    entries.sort(
        key=lambda entry: (
            entry["state"] != "Failed",
            entry["state"] in ("Ready", *_OFF) and "pending" not in entry,
        )
    )
    sizes = itertools.accumulate(len(str(entry)) for entry in entries)
    return [entry for entry, size in zip(entries, sizes, strict=True) if size <= _INSTANCE_BYTES]


def _notes(topology: Topology) -> Iterator[str]:
    if any(placement.needs_one_node(group, topology.settings.wires) for group in topology.groups):
        yield "bridge wires keep the wired instances on one node, and they cannot migrate"
    if unprobed := [group.path for group in topology.groups if group.is_sealed and not group.spec.readiness]:
        yield f"Ready means only powered on for {some(unprobed)}: no readiness is defined"
