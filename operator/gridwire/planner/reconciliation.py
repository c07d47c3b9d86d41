"""One pass over an Application that has an active revision: a row of steps, each reading those before it."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from gridwire.compiler.names import Names
from gridwire.manifests import policies
from gridwire.manifests.machines import merged
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger
from gridwire.model.questions import Read
from gridwire.planner import (
    adoption,
    bookkeeping,
    device_states,
    drains,
    healing,
    node_loss,
    power,
    pruning,
    rollout,
    slas,
    storage,
    writes,
)
from gridwire.planner.actions import Action, Name, needing
from gridwire.planner.boot_checks import BootChecks
from gridwire.planner.colocation import Colocation
from gridwire.planner.departures import Departure, after_the_rollout, departures
from gridwire.planner.desired import Compiled, Records
from gridwire.planner.facts import Facts
from gridwire.planner.inventory import references
from gridwire.planner.revisions import Revisions
from gridwire.planner.snapshots.declared import declared
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.views import View


@dataclass(frozen=True, slots=True)
class Reconciliation:
    views: Sequence[View]
    leaving: Sequence[Departure]
    storage: storage.Storage
    turns: rollout.Turns
    power: power.Power
    pruned: pruning.Pruned
    decisions: slas.Decisions
    healing: healing.Healing
    drains: drains.Drains
    losses: node_loss.Losses
    actions: Sequence[Action]


def reconcile(
    facts: Facts,
    past: Records,
    revisions: Revisions,
    active: Compiled,
    newest: Compiled | None,
    views: Sequence[View],
    surroundings: Surroundings,
    refused: Set[Name],
    can_record: bool,
) -> Reconciliation:
    """Without `can_record` it stops, starts, repairs and heals, and leaves all else as the ledger has it."""
    ledger, topology = past.ledger or Ledger(), active.topology
    losses = node_loss.find(facts, views, ledger.lost, surroundings)
    healed = healing.heal(facts, views, topology, ledger.healing, losses)
    if not can_record:
        views = [_healed(view, healed) for view in views]
    decisions = slas.decide(views, ledger, facts.now) if can_record else slas.Decisions()
    bound = storage.bind(facts, revisions, active, views, set(ledger.initialised) if past.ledger else None)
    bound = storage.with_restore(facts, bound, declared(facts, ledger, topology, surroundings))
    awaited = adoption.awaited(facts, views, surroundings)
    present = [view for view in views if view not in awaited]
    bound = device_states.kept(bound, facts, present, set(ledger.initialised), surroundings)
    checks = BootChecks(facts, bound, surroundings, topology.settings.wires)
    for guest, claims in losses.writers():
        checks.users.add(guest, claims)

    proving = set(revisions.rollout.proving)
    flying = rollout.in_flight(views, set(ledger.rolling), proving)
    leaving = departures(facts, revisions, views, flying, checks)
    stuck = {
        each.successor.group: each.instance
        for each in leaving
        if each.successor and each.wait and each.wait.is_outside
    }
    unchanged = {
        view
        for view in views
        if refused and view.ready and not refused.isdisjoint(power.objects_of(view.machine))
    }
    may_change = can_record and not drains.is_moving(facts, ledger)
    turns = rollout.take_turns(views, topology, flying, proving, checks, stuck, unchanged, may_change)
    leaving = after_the_rollout(leaving, turns)
    restarting = turns.restarts | {view for view in turns.granted if view.change.boot or view.request}
    drained = drains.answer(
        views,
        drains.Setting(
            facts, topology, ledger if can_record else None, losses, restarting, checks, surroundings
        ),
    )

    shared = shared_objects(facts, revisions, active, views)
    supports = [
        *bound.actions,
        *(action for obj in shared.values() for action in writes.ensure(facts.inventory, obj)),
    ]
    being_made = {action.target for action in supports if action.verb == "create"}
    isolation = being_made & {(kinds.NETWORK_POLICY, policies.isolation_name(topology.names))}
    booting = [view.machine if view in turns.granted else view.own or view.machine for view in views]
    colocation = Colocation(facts, booting, surroundings)
    setting = power.Setting(
        facts,
        turns,
        checks,
        bound.initialised,
        refused,
        being_made,
        isolation,
        drained,
        losses,
        colocation,
        adoption.checked(awaited, checks),
    )
    driven = power.drive(views, topology, leaving, setting)

    made = being_made | {action.target for action in driven.actions if action.verb == "create"}
    kept = {
        (kinds.SECRET, topology.names.revision(each))
        for each in bookkeeping.kept_revisions(past, revisions, views)
    }
    machines = [*active.machines.values(), *(view.own for view in views if view.is_behind and view.own)]
    wanted = {*shared, *kept, *pruning.configuration_of(machines)}
    pruned = pruning.prune(
        facts, wanted, bound.claims.keys() | bound.device_states, pruning.in_use(facts), bound.initialised
    )
    actions = [
        *supports,
        *_borrowed(facts, bound, surroundings),
        *driven.actions,
        *drained.actions,
        *pruning.removals(facts, leaving, made, can_record),
    ]
    if can_record:
        stored = (
            each.body
            for each in past.revisions.values()
            if (kinds.SECRET, each.body["metadata"]["name"]) in kept
        )
        actions += (
            *pruned.actions,
            *(action for obj in stored for action in writes.mend(facts.inventory, obj)),
        )
        outcome = bookkeeping.Outcome(views, turns, decisions, healed, bound.initialised, pruned.retained)
        outcome = dataclasses.replace(
            outcome, away=drained.away, moving=sorted(drained.moving), lost=losses.nodes
        )
        actions = _after(
            bookkeeping.record(facts, past, revisions, active, newest, outcome, bound.restore),
            actions,
            {view.name for view in (*turns.vacating, *drained.off)},
            topology.names,
        )
    return Reconciliation(
        views, leaving, bound, turns, driven, pruned, decisions, healed, drained, losses, actions
    )


def shared_objects(
    facts: Facts, revisions: Revisions, active: Compiled, views: Sequence[View]
) -> Mapping[Name, Object]:
    """The active revision's, and those of older ones that an instance still needs to boot."""

    def by_name(compiled: Compiled) -> dict[Name, Object]:
        return {(kinds.BY_NAME[obj["kind"]], obj["metadata"]["name"]): obj for obj in compiled.shared}

    shared = by_name(active)
    for number in sorted({view.revision for view in views if view.is_behind and view.own}, reverse=True):
        used = {
            name for view in views if view.revision == number and view.own for name in references(view.own.vm)
        }
        older = by_name(revisions.in_use[number])
        shared = {name: obj for name, obj in older.items() if name in used} | shared
        shared |= {name: older[name] for name in _old_ways_in(active, views, number) if name in older}
    for name in _behind_probes(facts, active):
        shared[name] = merged(shared[name], {"spec": {"publishNotReadyAddresses": False}})
    return shared


def _behind_probes(facts: Facts, active: Compiled) -> Iterator[Name]:
    """A Service that does not wait for probes would also send to the pod that an instance is migrating into."""
    for endpoint in active.topology.endpoints:
        vmis = (facts.vmis.get(active.topology.names.of(name)) for name in endpoint.instances)
        if any(
            vmi and vmi.not_migratable == "" and vmi.probe.passes and not vmi.booted.is_pinned for vmi in vmis
        ):
            yield kinds.SERVICE, endpoint.service


def _old_ways_in(active: Compiled, views: Sequence[View], number: int) -> Iterator[Name]:
    """A Service moves to new ports only once an instance serves on them."""
    ready = {view.name: view for view in views if view.ready and view.own}
    for endpoint in active.topology.endpoints:
        serving = [ready[name] for name in endpoint.instances if name in ready]
        if serving and all(
            view.own
            and view.revision == number
            and not {*view.machine.instance.guest.forwards} <= {*view.own.instance.guest.forwards}
            for view in serving
        ):
            yield kinds.SERVICE, endpoint.service
            yield kinds.NETWORK_POLICY, policies.exposure_name(endpoint, active.topology.names)


def _healed(view: View, healed: healing.Healing) -> View:
    cause = healed.restarts.get(view.vmi.uid) if view.vmi else None
    return dataclasses.replace(view, request=cause) if cause else view


def _borrowed(facts: Facts, bound: storage.Storage, surroundings: Surroundings) -> Iterator[Action]:
    """Another Application's claim is looked at only when it is first named, and before each boot."""
    for name, claim in bound.claims.items():
        if (
            claim.role == "existing"
            and name not in facts.volumes
            and Read(kinds.CLAIM, name) in surroundings.questions
        ):
            with contextlib.suppress(Unreadable):
                yield from storage.keep(surroundings.volume(name))


def _after(
    records: Sequence[Action], actions: Sequence[Action], vacating: Set[str], names: Names
) -> list[Action]:
    """The ledger comes before anything that it accounts for. A stop that was asked for waits for nothing."""
    first = [(kinds.SECRET, names.generated), (kinds.CONFIG_MAP, names.ledger)]
    stops = [each for each in actions if each.effect == "stop" and each.instance not in vacating]
    rest = [each for each in actions if each.effect != "stop" or each.instance in vacating]
    return [*stops, *records, *needing(rest, first)]
