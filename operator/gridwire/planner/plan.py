"""The planner's entry point: observe, choose revisions, reconcile, and tell."""

import dataclasses
from collections.abc import Iterator, Sequence
from datetime import datetime

from gridwire.model import kinds, labels
from gridwire.model.faults import Invalid
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger
from gridwire.model.objects import is_terminating
from gridwire.planner import bookkeeping, lost_ledger, metering, pruning, summary, switching, without_revision
from gridwire.planner.actions import Action, Plan, Poll, without
from gridwire.planner.conditions import Verdict, application_status, some
from gridwire.planner.desired import Compiled, Desired, Records, read_records
from gridwire.planner.facts import Facts
from gridwire.planner.instance_status import SLOW_START_SECONDS
from gridwire.planner.labelling import labelled
from gridwire.planner.observe import observe
from gridwire.planner.observed import Observed
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.reconciliation import Reconciliation, reconcile
from gridwire.planner.requests import power_annotation
from gridwire.planner.revisions import Revisions, choose
from gridwire.planner.surroundings import Surroundings
from gridwire.planner.views import followed_power, views_of


def plan(observed: Observed, desired: Desired, now: datetime) -> Plan:
    facts, surroundings = observe(observed, now.timestamp()), Surroundings(observed.answers)
    made = _plan(observed, desired, facts, surroundings)
    stops = (vmi.stop_deadline - facts.now for vmi in facts.vmis.values() if vmi.stop_deadline)
    wake_in = min((each for each in (made.wake_in, *stops) if each and each > 0), default=None)
    return dataclasses.replace(made, questions=frozenset(surroundings.questions), wake_in=wake_in)


def _plan(observed: Observed, desired: Desired, facts: Facts, surroundings: Surroundings) -> Plan:
    try:
        past = read_records(observed)
    except Invalid:
        past = None
    if is_terminating(observed.application):
        return _stop_for_deletion(observed, facts, past.ledger if past else None)
    if facts.requests.is_suspended:
        verdict = Verdict("Idle", "Suspended", "Nothing is changed while spec.suspend is true")
        return _telling(observed, facts, verdict, observed.application.get("status", {}), ())
    if past is None:
        return _without_revision(observed, facts, surroundings, Ledger(), summary.objection(desired, ()))
    ledger, names = past.ledger or Ledger(), facts.inventory.names
    records = [(kinds.CONFIG_MAP, names.ledger)]
    records += (
        [(kinds.SECRET, names.generated)] if desired.newest and desired.newest.topology.generated else []
    )
    unwritable = list(_unwritable(observed, facts, records))
    revisions = choose(facts, past, desired, surroundings, observed.refusals, can_record=not unwritable)
    objection = summary.objection(desired, (*unwritable, *revisions.held))
    if revisions.active is None:
        return _without_revision(
            observed, facts, surroundings, ledger, objection, desired.newest, revisions, past
        )
    views = views_of(facts, revisions, revisions.active, ledger)
    if lost := lost_ledger.objection(facts, past, views):
        held = _without_revision(
            observed, facts, surroundings, ledger, Verdict("Stalled", "LedgerMissing", lost)
        )
        return dataclasses.replace(held, sought=[(kinds.CONFIG_MAP, names.ledger)])
    refused = observed.refusals.keys() | observed.strangers
    work = reconcile(
        facts, past, revisions, revisions.active, desired.newest, views, surroundings, refused, not unwritable
    )
    actions = list(work.actions)
    # Metering can wait until everything exists: the objects themselves say when they began.
    if not any(action.verb == "create" for action in _possible(observed, facts, actions)[0]):
        actions += metering.metering_actions(observed, facts.inventory, facts.now)
    if not unwritable:
        actions = labelled(actions, facts.inventory, revisions.active.topology)
    actions, obstacles = _possible(observed, facts, actions)
    verdict, fields = summary.summarise(facts, surroundings, desired, revisions, work, actions, obstacles)
    if not obstacles and verdict.kind != "Stalled":
        verdict = switching.verdict(ledger.switch) or verdict
    if not obstacles and work.storage.restore:
        verdict = work.storage.restore.verdict
    missing = [each.claim for each in work.storage.attention if each.state == "Missing"]
    power = {**followed_power(facts, revisions.active), **work.losses.takeovers}
    return dataclasses.replace(
        _telling(
            observed,
            facts,
            objection or verdict,
            fields | ({} if not unwritable else {"activeRevision": None}),
            actions,
        ),
        finalizer=True,
        power_requests=None if power == facts.requests.power else power_annotation(power),
        events=[*work.decisions.events, *work.healing.events, *work.losses.events],
        operations=work.decisions.operations,
        polls=_polls(work),
        claims=work.power.claims,
        sought=[(kind, claim) for claim in missing for kind in (kinds.CLAIM, kinds.DATA_VOLUME)],
        wake_in=_wake_in(work, facts.now),
    )


def _telling(
    observed: Observed, facts: Facts, verdict: Verdict, fields: Object, actions: Sequence[Action]
) -> Plan:
    application = observed.application
    status, news = application_status(application, verdict, fields, facts.now)
    return Plan(
        status, news, actions, finalizer=labels.FINALIZER in application["metadata"].get("finalizers", ())
    )


def _unwritable(
    observed: Observed, facts: Facts, targets: Sequence[tuple[kinds.Kind, str]]
) -> Iterator[Reason]:
    for kind, name in targets:
        if facts.inventory.is_taken(kind, name):
            yield Reason(Cause.NAME_TAKEN, f"{kind.name} {name}")
        elif refusal := observed.refusals.get((kind, name)):
            yield Reason(Cause.REFUSED, detail=refusal.message)


def _possible(
    observed: Observed, facts: Facts, actions: Sequence[Action]
) -> tuple[list[Action], list[Reason]]:
    """A write that cannot be made holds up only what needs it."""
    failed = [
        action.target
        for action in actions
        if (action.verb == "create" and facts.inventory.is_taken(*action.target))
        or ((refusal := observed.refusals.get(action.target)) and refusal.signature == action.signature)
    ]
    reasons = _unwritable(observed, facts, list(dict.fromkeys((*failed, *observed.refusals))))
    return without(actions, set(failed)), list(reasons)


def _without_revision(
    observed: Observed,
    facts: Facts,
    surroundings: Surroundings,
    ledger: Ledger,
    objection: Verdict | None,
    newest: Compiled | None = None,
    revisions: Revisions | None = None,
    past: Records | None = None,
) -> Plan:
    """Status keeps the digest and the pending changes that an older operator left: only they say what runs."""
    before = observed.application.get("status", {})
    awaits_approval = newest is not None and revisions is not None and revisions.awaits_approval
    is_other = (
        awaits_approval
        and newest
        and facts.last_status.revision not in (newest.digest, newest.topology.revision)
    )
    machines = without_revision.drive(
        facts, ledger.stop_levels, surroundings, None if is_other else facts.last_status.pending
    )
    extra = metering.metering_actions(observed, facts.inventory, facts.now)
    if awaits_approval and newest and past:
        extra += bookkeeping.keep_salt(facts, past, newest)
    actions, obstacles = _possible(observed, facts, [*machines.actions, *extra])
    verdict = (
        objection
        or summary.objection(None, obstacles)
        or summary.verdict_without_revision(machines.instances)
    )
    fields = (
        before | summary.instance_fields(machines.instances) | {"awaitsApproval": awaits_approval or None}
    )
    fields |= {"ready": machines.ready} if machines.instances else {}
    fields |= {"revision": newest.digest} if awaits_approval and newest else {}
    return dataclasses.replace(
        _telling(observed, facts, verdict, fields, actions), polls=machines.polls, claims=machines.claims
    )


def _stop_for_deletion(observed: Observed, facts: Facts, ledger: Ledger | None) -> Plan:
    """Needs no revision: `kubectl delete -f` takes the classes first. The garbage collector does the rest."""
    # `kubectl delete --cascade=orphan` asks for the machines to be left running.
    is_orphaning = "orphan" in observed.application["metadata"].get("finalizers", ())
    vms = [vm for vm in facts.vms.values() if vm.is_owned and not is_orphaning]
    stops, stopping = without_revision.stop_in_order(
        facts, vms, ledger.stop_levels if ledger else {}, "the Application is being deleted"
    )
    last = metering.metering_actions(observed, facts.inventory, facts.now, is_last=not stopping)
    for volume in facts.volumes.values() if ledger and not stopping and len(vms) == len(facts.vms) else ():
        # Nothing else would ever end its import.
        if ledger and volume.is_kept and (reason := pruning.never_made(volume, set(ledger.initialised))):
            last += pruning.delete_volume(volume, reason)
    actions, obstacles = _possible(observed, facts, [*(stops if stopping else ()), *last])
    message = f"Stopping {some(stopping)}" if stopping else "Every instance has stopped"
    verdict = summary.objection(None, obstacles) or Verdict("Reconciling", "Deleting", message)
    told = _telling(observed, facts, verdict, observed.application.get("status", {}), actions)
    return dataclasses.replace(told, finalizer=told.finalizer and bool(stopping or actions))


def _polls(work: Reconciliation) -> list[Poll]:
    polls = [
        Poll(
            vmi.uid,
            view.name,
            vmi.address,
            urgent=view.wanted and not (view.ready and view.has_applied),
            watched=bool(view.group.member.scaling and view.group.member.scaling.slas),
            passes_probe=bool(vmi.probe.passes),
            has_served=vmi.has_served,
        )
        for view in work.views
        if (vmi := view.vmi) and vmi.address and vmi.has_kit
    ]
    return polls + without_revision.polls(each.vmi for each in work.leaving if each.vmi and each.wait)


def _wake_in(work: Reconciliation, now: float) -> float | None:
    times = [
        *work.healing.deadlines,
        *work.losses.deadlines,
        *work.drains.deadlines,
        *(moment for view in work.views for moment in (view.start_deadline, view.ready_at)),
        *(
            view.vmi.created + SLOW_START_SECONDS
            for view in work.views
            if view.vmi and view.vmi.phase == "starting"
        ),
    ]
    if any(view.report for view in work.views):
        times.append(now + metering.CHECKPOINT_SECONDS)
    return min((moment - now for moment in times if moment and moment > now), default=None)
