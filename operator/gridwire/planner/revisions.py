"""The one gate: decides which revision is active. Nothing else ever looks at a spec that has not passed it."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gridwire.compiler.names import digest
from gridwire.manifests import records
from gridwire.model import kinds
from gridwire.model.ledger import Ledger, Rollout
from gridwire.planner import preflight
from gridwire.planner.actions import Action, Name, Refusal
from gridwire.planner.desired import Compiled, Desired, Records
from gridwire.planner.facts import Facts
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.writes import create

_MOST_DRY_RUNS = 32


@dataclass(frozen=True, slots=True)
class Revisions:
    number: int
    active: Compiled | None
    """None if there has never been one, or it is lost. Power is then all that can be changed."""
    in_use: Mapping[int, Compiled]
    rollout: Rollout
    """As the ledger has it."""
    is_unchanged: bool
    """Nothing that the instances were made from has changed since `rollout` was written."""
    held: tuple[Reason, ...] = ()
    """What keeps the spec as it is now from becoming the active revision."""
    store: Action | None = None

    @property
    def awaits_approval(self) -> bool:
        return Reason(Cause.APPROVAL) in self.held


def inputs_digest(compiled: Compiled, generated: Mapping[str, str]) -> str:
    return digest(compiled.digest, generated, compiled.topology.settings.wires)


def choose(
    facts: Facts,
    past: Records,
    desired: Desired,
    surroundings: Surroundings,
    refusals: Mapping[Name, Refusal],
    can_record: bool,
) -> Revisions:
    """Without `can_record`, everything stays on what the ledger already says."""
    ledger = past.ledger or Ledger()
    rollout = ledger.rollout or Rollout()
    digests = {number: each.digest for number, each in past.revisions.items()}
    if not digests and not _has_machines(facts):
        rollout = Rollout()  # It is that of an earlier Application of this name.
    elif rollout.digest:
        digests.setdefault(rollout.revision, rollout.digest)  # Its Secret may have been deleted.
    in_use = {number: found for number, each in digests.items() if (found := desired.compiled(each))}
    number = max(digests, default=0) if can_record else rollout.revision
    newest = desired.newest if desired.newest and not desired.newest.topology.waiting else None
    held: tuple[Reason, ...] = ()
    if newest and can_record and newest.digest != digests.get(number):
        name = facts.inventory.names.revision(past.last_number + 1)
        held = tuple(_objections(facts, ledger, newest, bool(digests), in_use.get(number), surroundings))
        if refusal := refusals.get((kinds.SECRET, name)):
            held += (Reason(Cause.REFUSED, detail=refusal.message),)
        if facts.inventory.is_taken(kinds.SECRET, name):
            held += (Reason(Cause.NAME_TAKEN, f"Secret {name}"),)
        if not held:
            number = past.last_number + 1
            in_use[number] = newest
    active, store = in_use.get(number), None
    if (
        active
        and can_record
        and not facts.inventory.get(kinds.SECRET, active.topology.names.revision(number))
    ):
        stored = records.revision_object(active.topology.inputs, number, active.digest, active.topology.names)
        store = create(facts.inventory, stored, "record")
    if active and past.ledger and not ledger.rollout and _was_running(facts, active):
        rollout = Rollout(revision=number, behind=dict.fromkeys(facts.last_status.pending, 0))
        rollout = rollout.model_copy(update={"inputs": inputs_digest(active, past.generated)})
    base = in_use.get(rollout.revision)
    is_unchanged = (
        base is not None
        and rollout.inputs == inputs_digest(base, past.generated)
        and past.allocations is ledger.allocations
    )
    return Revisions(number, active, in_use, rollout, is_unchanged, held, store)


def previewed(revisions: Revisions, past: Records, newest: Compiled) -> Revisions:
    """As if the newest spec had passed the gate."""
    if revisions.active is newest:
        return revisions
    number = past.last_number + 1
    return dataclasses.replace(
        revisions, number=number, active=newest, in_use={**revisions.in_use, number: newest}
    )


def _has_machines(facts: Facts) -> bool:
    return any(not vm.is_terminating for vm in facts.vms.values())


def _was_running(facts: Facts, compiled: Compiled) -> bool:
    """An operator that stored no revisions left this input in status, with the instances that had not taken it."""
    last = facts.last_status
    return not last.has_revisions and last.revision in (compiled.digest, compiled.topology.revision)


def _objections(
    facts: Facts,
    ledger: Ledger,
    newest: Compiled,
    has_history: bool,
    active: Compiled | None,
    surroundings: Surroundings,
) -> Iterator[Reason]:
    requests = facts.requests
    consents = {requests.approved} if has_history else {requests.approved, ledger.approved}
    spellings = {newest.digest} if has_history else {newest.digest, newest.topology.revision}
    is_first = not has_history and not _has_machines(facts)
    if requests.is_manual and not is_first and consents.isdisjoint(spellings):
        yield Reason(Cause.APPROVAL)
    if not has_history and not is_first and _was_running(facts, newest):
        return
    try:
        yield from _absentees(newest, active, surroundings)
    except Unreadable as unreadable:
        yield unreadable.reason
    if any(vmi.is_running for vmi in facts.vmis.values()):
        changed = (
            machine
            for machine in newest.machines.values()
            if machine.instance.guest.index == 0 and preflight.has_new_hardware(machine, facts)
        )
        for machine in itertools.islice(changed, _MOST_DRY_RUNS):
            if (answer := preflight.dry_run(machine, facts, surroundings)).is_invalid:
                yield Reason(Cause.REFUSED, machine.instance.name, answer.error)


def _absentees(newest: Compiled, active: Compiled | None, surroundings: Surroundings) -> Iterator[Reason]:
    """Only what the edit brings: one that has gone since must not hold up other edits."""
    before = active.topology if active else None
    claims = {each.name for each in before.claims if each.role == "existing"} if before else set()
    for claim in newest.topology.claims:
        if claim.role == "existing" and claim.name not in claims and surroundings.lacks_claim(claim.name):
            yield Reason(Cause.CLAIM_ABSENT, claim.volume, claim.name)
    attachments = {each.network.attachment for each in before.wires if each.network} if before else set()
    for wire in newest.topology.wires:
        name = wire.network.attachment if wire.network else None
        if name and name not in attachments and surroundings.lacks_attachment(name):
            yield Reason(Cause.ATTACHMENT_ABSENT, wire.name, name)
