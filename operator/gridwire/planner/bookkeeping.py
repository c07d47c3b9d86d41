"""The next ledger and the list of revisions: what they gain in a pass, and what nothing needs any more."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from gridwire.compiler.compile import SALT_KEY
from gridwire.compiler.names import member_of
from gridwire.manifests import records
from gridwire.manifests.render import stop_levels
from gridwire.model import kinds, limits
from gridwire.model.ledger import Allocations, Ledger, Rollout, WireAddresses
from gridwire.model.revision import Revision
from gridwire.planner import switching, writes
from gridwire.planner.actions import Action, needing
from gridwire.planner.desired import Compiled, Records, with_reset
from gridwire.planner.facts import Facts, Volume
from gridwire.planner.healing import Healing
from gridwire.planner.revisions import Revisions, inputs_digest
from gridwire.planner.rollout import Turns
from gridwire.planner.slas import Decisions
from gridwire.planner.snapshots.declared import Declared
from gridwire.planner.views import View


@dataclass(frozen=True, slots=True)
class Outcome:
    """What the steps of a pass have decided, as far as it must be remembered."""

    views: Sequence[View]
    turns: Turns
    decisions: Decisions
    healing: Healing
    initialised: Set[str]
    retained: Sequence[Volume]
    away: Mapping[str, int] = field(default_factory=dict)
    moving: Sequence[str] = ()
    lost: Mapping[str, str] = field(default_factory=dict)


def kept_revisions(past: Records, revisions: Revisions, views: Sequence[View]) -> set[int]:
    newest = sorted({*past.revisions, revisions.number})[-limits.REVISIONS :]
    return {*newest, revisions.rollout.revision, *(view.revision for view in views)}


def record(
    facts: Facts,
    past: Records,
    revisions: Revisions,
    active: Compiled,
    newest: Compiled | None,
    outcome: Outcome,
    restore: Declared | None,
) -> list[Action]:
    """The values come before the revision and the ledger that list them."""
    names, topology = facts.inventory.names, active.topology
    allocations, generated = (
        topology.allocations,
        _with_salt({**past.generated, **topology.generated}, newest),
    )
    ledger = _ledger(facts, past, revisions, active, allocations, generated, outcome)
    is_new = revisions.number != revisions.rollout.revision
    if is_new and (revisions.number > limits.REVISIONS or _is_too_large(ledger)):
        # Nothing says which password fits which data, so all are kept while any data is.
        has_data = any(each.is_kept for each in facts.volumes.values())
        has_data = has_data or any(each.role == "existing" for each in topology.claims)
        for needed in _needed_revisions(past, revisions, active, outcome.views):
            allocations = _only_needed(topology.allocations, needed, outcome.retained)
            if not has_data:
                keys = {SALT_KEY, *allocations.generated}
                generated = {key: value for key, value in generated.items() if key in keys}
            ledger = _ledger(facts, past, revisions, active, allocations, generated, outcome)
            if not _is_too_large(ledger):
                break
    ledger = restore.applied_to(ledger) if restore else ledger
    values = _values(facts, generated)
    store = needing(filter(None, [revisions.store]), [(kinds.SECRET, names.generated)])
    entry = writes.ensure(facts.inventory, records.ledger_object(ledger, names), "record")
    return [*values, *store, *needing(entry, (each.target for each in (*values, *(store if is_new else ()))))]


def keep_salt(facts: Facts, past: Records, newest: Compiled) -> list[Action]:
    return _values(facts, _with_salt(past.generated, newest))


def _with_salt(generated: Mapping[str, str], newest: Compiled | None) -> dict[str, str]:
    """The digest that waits for approval must be the same after a restart."""
    return ({SALT_KEY: newest.topology.salt} if newest and newest.topology.salt else {}) | dict(generated)


def _values(facts: Facts, generated: Mapping[str, str]) -> list[Action]:
    secret = records.generated_object(generated, facts.inventory.names)
    return writes.ensure(facts.inventory, secret, "record") if generated else []


def _ledger(
    facts: Facts,
    past: Records,
    revisions: Revisions,
    active: Compiled,
    allocations: Allocations,
    generated: Mapping[str, str],
    outcome: Outcome,
) -> Ledger:
    views, turns, decisions, healing = outcome.views, outcome.turns, outcome.decisions, outcome.healing
    decided = allocations
    if decisions.replicas:
        decided = decided.model_copy(update={"replicas": decided.replicas | decisions.replicas})
    if outcome.away != decided.away:
        decided = decided.model_copy(update={"away": dict(outcome.away)})
    for volume in healing.discarded:
        decided = with_reset(decided, volume)
    running = {vmi.uid for vmi in facts.vmis.values() if vmi.is_current}
    restarts = healing.restarts | decisions.restarts | (past.ledger.restarts if past.ledger else {})
    rollout = Rollout(
        revision=revisions.number,
        digest=active.digest,
        behind={
            view.name: view.revision if view.own else 0
            for view in views
            if view.is_behind or (view.change and view not in turns.in_flight)
        },
        proving=sorted(turns.proving),
        inputs=inputs_digest(active, generated) if decided is allocations else "",
        equivalents=sorted(
            {each for view in views for each in view.change.equivalents | view.own_change.equivalents}
        ),
    )
    switch = past.ledger.switch if past.ledger else None
    held = (
        view.machine.instance.vm_name for view in views if switching.holds(switch, view.machine, view.own)
    )
    return Ledger(
        allocations=decided,
        initialised=sorted(outcome.initialised),
        rolling=sorted(view.name for view in turns.in_flight),
        stop_levels=stop_levels(active.topology),
        approved=active.digest if facts.requests.is_manual else "",
        breaches=decisions.breaches,
        handled=decisions.handled,
        healing=healing.history,
        restarts={uid: cause for uid, cause in restarts.items() if uid in running},
        moving=sorted(outcome.moving),
        lost=dict(outcome.lost),
        switch=switching.unfinished(switch, facts, held),
        restored=past.ledger.restored if past.ledger else [],
        rollout=rollout,
    )


def _is_too_large(ledger: Ledger) -> bool:
    parts = (ledger, ledger.rollout or Rollout())
    return sum(len(each.model_dump_json(exclude_defaults=True)) for each in parts) > limits.LEDGER_BYTES


def _needed_revisions(
    past: Records, revisions: Revisions, active: Compiled, views: Sequence[View]
) -> Iterable[list[Revision]]:
    """All that are kept, and then ever fewer: the oldest give up their entries when the ledger has no room."""
    in_use = {view.revision for view in views if view.own} - {revisions.number}
    needed = [active.topology.inputs, *(revisions.in_use[number].topology.inputs for number in in_use)]
    numbers = sorted(kept_revisions(past, revisions, views) & past.revisions.keys() - in_use, reverse=True)
    others = [revision for number in numbers if (revision := past.revisions[number].read())]
    return ([*needed, *others[:count]] for count in range(len(others), -1, -1))


def _only_needed(
    allocations: Allocations, needed: Sequence[Revision], retained: Sequence[Volume]
) -> Allocations:
    """A retained claim needs the entries of the member that had it."""
    owners = {member_of(each.volume.rpartition("@")[2].partition("/")[0]) for each in retained}
    owners |= {member_of(each.instance) for each in retained} | {
        each.volume.partition("@")[0] for each in retained
    }
    members = owners.union(*(each.members for each in needed))
    clones = {key for each in needed for key in each.clones}
    names = {name for each in needed for name in each.wires}
    generated = {key for each in needed for key in each.generated}
    wires = {}
    for name, wire in allocations.wires.items():
        hosts = {host: offset for host, offset in wire.hosts.items() if member_of(host) in members}
        if name in names or any(member_of(host) in owners for host in hosts):
            wires[name] = WireAddresses(subnet=wire.subnet, hosts=hosts)
    return Allocations(
        pins={
            key: pin
            for key, pin in allocations.pins.items()
            if "=" not in key or key.partition("=")[0] in members
        },
        wires=wires,
        clones={
            key: clone
            for key, clone in allocations.clones.items()
            if key in clones or key.partition("/")[0].partition("@")[0] in owners
        },
        resets={
            key: count
            for key, count in allocations.resets.items()
            if member_of(key.partition("/")[0]) in members
        },
        replacements=allocations.replacements,
        replicas=allocations.replicas,
        away=allocations.away,
        generated=[key for key in allocations.generated if key in generated],
    )
