"""The planner's entry point."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from gridwire.model import kinds, labels
from gridwire.model.faults import Invalid
from gridwire.model.ledger import Ledger
from gridwire.model.objects import annotation, is_terminating
from gridwire.planner import lost_ledger, power, summary
from gridwire.planner.actions import Action, Event, Plan
from gridwire.planner.conditions import Verdict, application_status, some
from gridwire.planner.desired import Desired, names_of, stored_ledger
from gridwire.planner.inventory import Inventory
from gridwire.planner.metering import metering_actions
from gridwire.planner.observed import Observed
from gridwire.planner.reconciliation import Reconciliation
from gridwire.planner.schedule import level_of


def plan(observed: Observed, desired: Desired, now: datetime) -> Plan:
    seconds = now.timestamp()
    if is_terminating(observed.application):
        return _stop_for_deletion(observed, seconds)
    if observed.application["spec"].get("suspend"):
        return _standstill(
            observed, Verdict("Idle", "Suspended", "Nothing is changed while spec.suspend is true"), seconds
        )
    topology, manifests = desired.topology, desired.manifests
    if topology is None or manifests is None:
        return _standstill(observed, Verdict("Stalled", "Invalid", str(desired.invalid)), seconds)
    if topology.waiting:
        return _standstill(observed, Verdict("Reconciling", "Waiting", some(topology.waiting)), seconds)

    work = Reconciliation(observed, topology, manifests, current_ledger(observed), seconds)
    if work.inventory.taken:
        taken = some([f"{kind.name} {name}" for kind, name in work.inventory.taken])
        return _standstill(
            observed,
            Verdict("Stalled", "NameTaken", f"Gridwire did not create, and will not touch: {taken}"),
            seconds,
        )
    if objection := lost_ledger.objection(observed, desired, work):
        held = _standstill(observed, Verdict("Stalled", "LedgerMissing", objection), seconds)
        return dataclasses.replace(held, sought=[(kinds.CONFIG_MAP, topology.names.ledger)])
    instances, leaving = work.instance_statuses(), work.pruning.leaving
    missing = [each.claim for each in work.disks.attention if each.state == "Missing"]
    stages = [stage for stage in work.stages if stage]
    # Metering can wait until everything exists: the objects themselves say when they began.
    if not any(action.verb == "create" for stage in stages for action in stage):
        stages += filter(None, [metering_actions(observed, work.inventory, seconds)])
    happenings = [*work.decisions.events, *work.healer.events, *_events(stages, work.inventory)]
    verdict = summary.verdict(
        work.views, instances, leaving, [work.disks.unusable[claim] for claim in missing]
    )
    if observed.refusal:
        verdict, happenings = Verdict("Stalled", "WriteRefused", observed.refusal), []
    volumes = [*work.disks.attention, *work.pruning.retained]
    fields = summary.fields(topology, work.views, instances, leaving, volumes, work.disks.notes)
    status, events = application_status(observed.application, verdict, fields, happenings, seconds)
    return Plan(
        status,
        stages,
        finalizer=True,
        events=events,
        polls=work.polls(),
        operations=work.decisions.operations,
        sought=[(kind, claim) for claim in missing for kind in (kinds.CLAIM, kinds.DATA_VOLUME)],
        wake_in=work.wake_in(),
    )


def current_ledger(observed: Observed) -> Ledger:
    return stored_ledger(Inventory(observed), names_of(observed.application)) or Ledger()


def _standstill(observed: Observed, verdict: Verdict, now: float) -> Plan:
    """Changes nothing, and keeps what status last said of the instances."""
    application = observed.application
    status, events = application_status(application, verdict, application.get("status", {}), (), now)
    is_metered = verdict.reason not in ("Suspended", "Deleting")
    metering = metering_actions(observed, Inventory(observed), now) if is_metered else []
    has_finalizer = labels.FINALIZER in application["metadata"].get("finalizers", ())
    return Plan(status, [metering] if metering else [], finalizer=has_finalizer, events=events)


def _stop_for_deletion(observed: Observed, now: float) -> Plan:
    """Needs no topology: `kubectl delete -f` takes the classes first. The garbage collector does the rest."""
    inventory = Inventory(observed)
    try:
        levels = current_ledger(observed).stop_levels
    except Invalid:
        levels = {}
    # `kubectl delete --cascade=orphan` asks for the machines to be left running.
    running = [
        vmi
        for vmi in inventory.all(kinds.VMI)
        if _is_still_ours(inventory, vmi["metadata"]["name"], observed)
    ]
    top = max((level_of(vmi, levels) for vmi in running), default=0)
    stops = [
        action
        for vm in inventory.all(kinds.VM)
        if level_of(vm, levels) >= top and running
        for action in power.halt(vm, inventory, "the Application is being deleted")
    ]
    waited_for = [annotation(vmi, labels.INSTANCE) for vmi in running if level_of(vmi, levels) == top]
    verdict = Verdict(
        "Reconciling", "Deleting", f"Stopping {some(waited_for)}" if running else "Every instance has stopped"
    )
    result = _standstill(observed, verdict, now)
    stages = [
        stage for stage in (stops, metering_actions(observed, inventory, now, is_last=not running)) if stage
    ]
    return dataclasses.replace(result, stages=stages, finalizer=result.finalizer and bool(running or stages))


def _is_still_ours(inventory: Inventory, vm_name: str, observed: Observed) -> bool:
    if "orphan" in observed.application["metadata"].get("finalizers", ()):
        return False
    vm = inventory.get(kinds.VM, vm_name)
    return vm is not None and "ownerReferences" in vm["metadata"]


def _events(stages: Sequence[Sequence[Action]], inventory: Inventory) -> Iterator[Event]:
    """One for each kind of thing done, however many instances it is done to."""
    done: dict[str, dict[str, None]] = defaultdict(dict)
    for action in (action for stage in stages for action in stage):
        if reason := _REASONS.get((action.verb, action.effect, action.kind.name)):
            subject = annotation(action.body or inventory.get(action.kind, action.name), labels.INSTANCE)
            name = action.name if reason == "DeletedVolume" else subject
            done[reason][f"{name} ({action.reason})" if action.reason else name] = None
    return (Event(reason, some(list(lines), most=10)) for reason, lines in done.items())


_REASONS = {
    ("create", "create", kinds.VM.name): "Created",
    ("replace", "start", kinds.VM.name): "PoweredOn",
    ("replace", "stop", kinds.VM.name): "PoweredOff",
    ("replace", "live", kinds.CONFIG_MAP.name): "Reconfigured",
    ("delete", "restart", kinds.VMI.name): "Restarted",
    ("delete", "delete", kinds.VM.name): "Removed",
    ("delete", "delete", kinds.DATA_VOLUME.name): "DeletedVolume",
    ("delete", "delete", kinds.CLAIM.name): "DeletedVolume",
}
