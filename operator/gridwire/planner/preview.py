"""All that an edit will come to, by the steps with which the operator takes it a turn at a time."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from gridwire.compiler.topology import Topology
from gridwire.errors import GridwireError
from gridwire.model import kinds
from gridwire.model.ledger import Ledger
from gridwire.model.questions import Question
from gridwire.planner import adoption, device_states, lost_ledger, pruning, storage, writes
from gridwire.planner.actions import Action
from gridwire.planner.boot_checks import BootChecks
from gridwire.planner.departures import departures
from gridwire.planner.desired import Compiled, Desired, Records, read_records
from gridwire.planner.facts import Facts
from gridwire.planner.labelling import labelled
from gridwire.planner.observe import observe
from gridwire.planner.observed import Observed
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.reconciliation import shared_objects
from gridwire.planner.revisions import choose, previewed
from gridwire.planner.snapshots.declared import declared
from gridwire.planner.surroundings import Surroundings
from gridwire.planner.views import View, views_of

_PART_OF_AN_INSTANCE = (kinds.CONFIG_MAP, kinds.SECRET)


@dataclass(frozen=True, slots=True)
class Change:
    effect: Literal[
        "create", "update", "start", "stop", "live", "restart", "delete", "retain", "outdated", "missing"
    ]
    kind: str
    """Instance, Volume, or the kind of another object."""
    name: str
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Preview:
    changes: list[Change]
    notes: list[str]
    faults: list[str]
    """Why the operator would not accept the edit, and change nothing."""
    questions: Set[Question]
    """As for a plan: it holds only once they all have answers."""


def preview(observed: Observed, desired: Desired, now: datetime) -> Preview:
    """Raises where the edit does not compile."""
    newest = desired.newest
    if newest is None:
        raise desired.invalid or GridwireError("the Application is invalid")
    if newest.topology.waiting:
        raise GridwireError("\n".join(newest.topology.waiting))
    facts, past = observe(observed, now.timestamp()), read_records(observed)
    ledger, surroundings = past.ledger or Ledger(), Surroundings(observed.answers)
    chosen = choose(facts, past, desired, surroundings, {}, can_record=True)
    faults = [str(each) for each in chosen.held if each.cause is not Cause.APPROVAL]
    revisions = previewed(chosen, past, newest)
    views = views_of(facts, revisions, newest, ledger)
    bound = storage.bind(facts, revisions, newest, (), set(ledger.initialised) if past.ledger else None)
    awaited = adoption.awaited(facts, views, surroundings)
    present = [view for view in views if view not in awaited]
    bound = device_states.kept(bound, facts, present, set(ledger.initialised), surroundings)
    checks = BootChecks(facts, bound, surroundings, newest.topology.settings.wires)
    leaving = departures(facts, revisions, views, set(), checks)

    shared = shared_objects(facts, revisions, newest, ())
    pruned = pruning.prune(
        facts, shared.keys(), bound.claims.keys() | bound.device_states, set(), bound.initialised
    )
    actions = [
        *bound.actions,
        *(each for obj in shared.values() for each in writes.ensure(facts.inventory, obj)),
    ]
    creations = [each.target for each in actions if each.verb == "create"]
    creations += ((kinds.VM, view.machine.instance.vm_name) for view in views)
    taken = (name for name in creations if facts.inventory.is_taken(*name))
    faults += (f"{kind.name} {name} exists and is not Gridwire's" for kind, name in taken)
    changes = [
        *filter(None, map(_of_instance, views)),
        *(
            Change("delete", "Instance", each.instance, "it is no longer in the Application")
            for each in leaving
            if each.vm
        ),
        *_of_objects(labelled([*actions, *pruned.actions], facts.inventory, newest.topology)),
        *(
            Change("retain", "Volume", each.volume, f"claim {each.name} may hold data")
            for each in pruned.retained
        ),
        *_of_volumes(bound, facts, newest.topology),
    ]
    notes = [
        *bound.notes,
        *newest.topology.notes,
        *_waits(present, checks),
        *_new_values(facts, past, newest),
    ]
    notes += (
        f"{each.instance} is not removed yet: {each.wait}"
        for each in leaving
        if each.wait and each.wait.is_outside
    )
    if restore := declared(facts, ledger, newest.topology, surroundings):
        notes.append(restore.note if restore.successors else restore.verdict.message)
    notes += (
        f"{view.name} stays off for now: {why}" for view, why in adoption.checked(awaited, checks).items()
    )
    if facts.requests.is_suspended:
        notes.append("nothing happens while spec.suspend is true")
    if objection := lost_ledger.objection(facts, past, views):
        notes.append(f"nothing happens yet: {objection}")
    if chosen.awaits_approval:
        notes.append(f"the whole edit {Reason(Cause.APPROVAL)}")
    if faults:
        return Preview([], [], faults, surroundings.questions)
    return Preview(list(dict.fromkeys(changes)), notes, [], surroundings.questions)


def _of_instance(view: View) -> Change | None:
    change = view.change
    if view.vm is None:
        return Change("create", "Instance", view.name)
    if view.wanted != view.is_on:
        return Change("start" if view.wanted else "stop", "Instance", view.name)
    if view.is_on and (change.boot or view.request):
        return Change("restart", "Instance", view.name, view.request or change.cause)
    if change:
        return Change("live" if view.is_on and change.live else "update", "Instance", view.name, change.cause)
    return None


def _of_objects(actions: Sequence[Action]) -> Iterator[Change]:
    for action in actions:
        if action.effect not in ("record", "migrate") and action.kind not in _PART_OF_AN_INSTANCE:
            yield Change(action.effect, action.kind.name, action.name, action.reason)


def _of_volumes(bound: storage.Storage, facts: Facts, topology: Topology) -> Iterator[Change]:
    for each in bound.attention:
        if each.state == "Missing":
            yield Change(
                "missing", "Volume", each.name, str(Reason(Cause.VOLUME_MISSING, each.name, each.claim))
            )
        elif each.state == "Outdated" and bound.claims[each.claim].role == "class":
            yield Change(
                "outdated", "Volume", each.name, "its class has a new image; `gridwire reset` clones it anew"
            )
        elif each.state == "Outdated":
            yield Change(
                "outdated",
                "Volume",
                each.name,
                "it keeps what it holds, since a source fills only a new volume",
            )
    staying = {disk.claim.name for instance in topology.instances for disk in instance.disks}
    for name in sorted({name for vm in facts.vms.values() for name in vm.template.claims} - staying):
        if (claim := bound.claims.get(name)) and claim.role in ("application", "existing"):
            yield Change("retain", "Volume", claim.volume, f"claim {name} is kept, with nothing using it")


def _waits(views: Sequence[View], checks: BootChecks) -> Iterator[str]:
    """Only what would hold an instance up for good. One replica speaks for its member."""
    seen = set()
    for view in views:
        boots = view.wanted and (not view.is_on or view.change.boot or view.request)
        if boots and (
            view.group not in seen
            or any(each.claim.role == "existing" for each in view.machine.instance.disks)
        ):
            seen.add(view.group)
            reason = checks.before_stopping(view.machine, view.current_vmi, view.ready, is_foreseen=True)
            if reason and reason.is_outside and reason.cause is not Cause.VOLUME_MISSING:
                yield f"{view.name} {'keeps running as it is' if view.is_on else 'stays off'} for now: {reason}"


def _new_values(facts: Facts, past: Records, newest: Compiled) -> Iterator[str]:
    """A new password does not fit the data that was made with an old one."""
    new = {value: key for key, value in newest.topology.inputs.generated.items() if key not in past.generated}
    for instance in newest.topology.instances if new else ():
        disks = (each for each in instance.disks if each.claim.name in facts.volumes and each.claim.retain)
        disk = next(disks, None) if instance.guest.index == 0 else None
        for each in instance.guest.properties if disk else ():
            if disk and each.secret and each.text in new:
                yield (
                    f'{instance.group.path} gets a newly generated "{each.name}", while volume "{disk.claim.volume}" '
                    "keeps its data; if it has moved, say so with formerName, or with formerNames on its assembly"
                )
