"""The Application's status, from those of its instances."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from gridwire.compiler import placement, protocols
from gridwire.compiler.topology import Topology
from gridwire.manifests.networks import enforcement
from gridwire.manifests.services import follows_probe
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.status import InstanceStatus, VolumeStatus
from gridwire.planner import drains, instance_status
from gridwire.planner.actions import Action
from gridwire.planner.conditions import Verdict, some
from gridwire.planner.desired import Compiled, Desired
from gridwire.planner.facts import Facts
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.reconciliation import Reconciliation
from gridwire.planner.revisions import Revisions
from gridwire.planner.surroundings import Surroundings
from gridwire.planner.views import View, difference

_INSTANCE_BYTES = 110_000
_MOST_ITEMS = 64
_OFF = ("Stopped", "Standby")
_STOPPED = Verdict("Idle", "Stopped", "Every instance is powered off, as asked")


def objection(desired: Desired | None, reasons: Sequence[Reason]) -> Verdict | None:
    """Why the spec as it is now cannot take effect. It outranks whatever the instances are doing."""

    def having(*causes: Cause) -> list[Reason]:
        return [each for each in reasons if each.cause in causes]

    if desired and desired.invalid:
        return Verdict("Stalled", "Invalid", str(desired.invalid))
    absent = having(Cause.CLAIM_ABSENT, Cause.ATTACHMENT_ABSENT, Cause.UNCHECKED)
    if waiting := [
        *(desired.newest.topology.waiting if desired and desired.newest else ()),
        *map(str, absent),
    ]:
        return Verdict("Reconciling", "Waiting", some(waiting))
    if taken := having(Cause.NAME_TAKEN):
        return Verdict(
            "Stalled", "NameTaken", str(Reason(Cause.NAME_TAKEN, some([each.subject for each in taken])))
        )
    refused = having(Cause.REFUSED)
    return Verdict("Stalled", "WriteRefused", str(refused[0])) if refused else None


def summarise(
    facts: Facts,
    surroundings: Surroundings,
    desired: Desired,
    revisions: Revisions,
    work: Reconciliation,
    actions: Sequence[Action],
    obstacles: Sequence[Reason],
) -> tuple[Verdict, Object]:
    assert revisions.active
    newest = desired.newest if desired.newest and not desired.newest.topology.waiting else revisions.active
    topology, views = revisions.active.topology, work.views
    # What needs a refused write has fallen out of the plan.
    lost = {each.instance for each in work.actions if each.kind is kinds.VM} - {
        each.instance for each in actions
    }
    unmade = {view: obstacles[0] for view in views if obstacles and view.name in lost and not view.is_on}
    scene = instance_status.Scene(
        facts,
        surroundings,
        unmade | work.power.blockers,
        work.turns.held,
        {name for each in topology.endpoints if follows_probe(each) for name in each.instances},
        instance_status.secret_texts(views),
        drains.outcomes(views),
        work.drains.waits | work.losses.ended | work.losses.held,
    )
    instances = [instance_status.instance_status(view, scene) for view in views]
    verdict = objection(None, obstacles) or _verdict(work, instances, revisions.awaits_approval)
    if revisions.awaits_approval:
        instances = list(_with_unapproved(instances, views, newest, facts))
    for each in work.leaving:
        is_kept = obstacles and each.instance in lost and not each.wait
        instances.append(
            instance_status.departing_status(replace(each, wait=obstacles[0]) if is_kept else each)
        )
    volumes = [*work.storage.attention, *work.pruned.statuses()]
    fields = _fields(
        topology, instances, volumes, [*work.storage.notes, *drains.notes(views, scene.on_drain)]
    ) | {
        "ready": f"{sum(view.ready for view in views if view.wanted)}/{sum(view.wanted for view in views)}",
        "revision": newest.digest,
        "activeRevision": revisions.number,
        "awaitsApproval": revisions.awaits_approval or None,
    }
    return verdict, fields


def _with_unapproved(
    instances: Sequence[InstanceStatus], views: Sequence[View], newest: Compiled, facts: Facts
) -> Iterator[InstanceStatus]:
    approval = Reason(Cause.APPROVAL)
    for status, view in zip(instances, views, strict=True):
        machine, pending = newest.machines.get(view.name), None
        if machine is None:
            pending = f"removal; {approval}"
        elif change := difference(machine, facts, view.change.equivalents):
            pending = instance_status.pending_change(change, "", approval)
        yield status.model_copy(update={"pending": pending}) if pending else status
    known = {view.name for view in views}
    for name in (name for name in newest.machines if name not in known):
        yield InstanceStatus(name=name, state="Waiting", pending=f"creation; {approval}")


def _saying(instances: Sequence[InstanceStatus], *states: str) -> list[str]:
    found = sorted(
        (each for each in instances if each.state in states), key=lambda each: states.index(each.state)
    )
    return [f"{each.name}: {each.message or each.state.lower()}" for each in found]


def _verdict(work: Reconciliation, instances: Sequence[InstanceStatus], awaits_approval: bool) -> Verdict:
    held = work.turns.held
    wanted = [view for view in work.views if view.wanted]
    changing = [
        view for view in wanted if view.is_on and (view.is_stale or view.request or not view.has_applied)
    ]
    outside = {view.name: reason for view, reason in held.items() if reason.is_outside}
    outside |= {each.instance: each.wait for each in work.leaving if each.wait and each.wait.is_outside}
    if missing := [each for each in work.storage.unusable.values() if each.cause is Cause.VOLUME_MISSING]:
        return Verdict("Stalled", "VolumeMissing", some([str(each) for each in missing]))
    if lost := {view.name: reason for view, reason in (work.losses.ended | work.losses.held).items()}:
        return Verdict("Reconciling", "NodeLost", some(_named(lost, *Cause)))
    if failed := _saying(instances, "Failed"):
        return Verdict(
            "Stalled", "RolloutHalted" if any(map(held.get, changing)) else "InstanceFailed", some(failed)
        )
    if halts := _named(outside, Cause.VOLUME_FAILING, Cause.UNPROVEN):
        return Verdict("Stalled", "RolloutHalted", some(halts))
    if pending := _saying(instances, "Pending"):
        return Verdict("Reconciling", "Pending", some(pending))
    if changing or outside:
        updates = [f"{view.name}: {_update(view)}" for view in changing if view.name not in outside]
        blocked = (f"{view.name}: {each}" for view, each in work.power.blockers.items() if each.is_outside)
        return Verdict(
            "Reconciling",
            "Updating",
            some([*_named(outside, *Cause), *blocked, *_saying(instances, "Starting"), *updates]),
        )
    if starting := _saying(instances, "Starting", "Waiting"):
        blocked = (f"{view.name}: {each}" for view, each in work.power.blockers.items() if each.is_outside)
        return Verdict("Reconciling", "Starting", some(list(dict.fromkeys((*blocked, *starting)))))
    going = [f"{each.instance}: leaving" + (f", {each.wait}" if each.wait else "") for each in work.leaving]
    if stopping := _saying(instances, "Stopping") + going:
        return Verdict("Reconciling", "Stopping", some(stopping))
    if not wanted:
        return _STOPPED
    if awaits_approval:
        return Verdict("Ready", "ChangesPending", f"Serving; the edit {Reason(Cause.APPROVAL)}")
    return Verdict("Ready", "Running", f"{len(wanted)} of {len(wanted)} instances are ready")


def _named(reasons: Mapping[str, Reason], *causes: Cause) -> list[str]:
    return [f"{name}: {reason}" for name, reason in reasons.items() if reason.cause in causes]


def _update(view: View) -> str:
    return view.request or (view.change.cause if view.is_stale else "applying a live change")


def verdict_without_revision(instances: Sequence[InstanceStatus]) -> Verdict:
    """Only approval can be lacking."""
    if all(each.state in _OFF for each in instances):
        return _STOPPED
    if unready := _saying(instances, "Failed", "Starting", "Waiting", "Stopping"):
        return Verdict("Reconciling", "ChangesPending", f"The edit {Reason(Cause.APPROVAL)}; {some(unready)}")
    return Verdict("Ready", "ChangesPending", f"Serving; the edit {Reason(Cause.APPROVAL)}")


def instance_fields(instances: Sequence[InstanceStatus]) -> Object:
    return {"instances": _within_budget(instances)}


def _fields(
    topology: Topology,
    instances: Sequence[InstanceStatus],
    volumes: Sequence[VolumeStatus],
    notes: Sequence[str],
) -> Object:
    listed = _within_budget(instances)
    notes = [*notes, *topology.notes, *_notes(topology)]
    for what, shown, count in (
        ("instances", len(listed), len(instances)),
        ("wires", _MOST_ITEMS, len(topology.wires)),
        ("endpoints", _MOST_ITEMS, len(topology.endpoints)),
        ("volumes", _MOST_ITEMS, len(volumes)),
    ):
        if count > shown:
            notes.insert(0, f"status lists {shown} of {count} {what}")
    return {
        "instances": listed,
        "wires": [
            {"name": wire.name, "enforced": enforcement(wire, topology.settings)}
            | ({"subnet": str(wire.subnet)} if wire.subnet else {})
            for wire in topology.wires[:_MOST_ITEMS]
        ],
        "endpoints": [
            {
                "name": each.name,
                "service": each.service,
                "address": f"{each.service}.{topology.names.namespace}.svc:{each.service_port(next(iter(each.ports)))}",
                "protocol": protocols.canonical(each.ends[0].terminal.protocol),
            }
            for each in topology.endpoints[:_MOST_ITEMS]
        ],
        "volumes": [each.model_dump(exclude_none=True) for each in volumes[:_MOST_ITEMS]],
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
