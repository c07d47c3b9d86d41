"""From an Application as it is now to what its snapshot must hold, and what each guest must do for it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gridwire.compiler.names import digest
from gridwire.compiler.sources import RevisionSources, secret_data
from gridwire.compiler.topology import Instance, Topology
from gridwire.errors import GridwireError
from gridwire.guest import protocol
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger
from gridwire.model.objects import annotation, condition, is_terminating
from gridwire.model.revision import SWITCHES
from gridwire.model.settings import Settings
from gridwire.model.snapshot import ApplicationSnapshotSpec, SnapshotRecord, SnapshotVolume
from gridwire.planner.conditions import some
from gridwire.planner.desired import Records, desire, read_records
from gridwire.planner.facts import Facts, Vmi, Volume
from gridwire.planner.inventory import claims_used
from gridwire.planner.observed import Observed
from gridwire.planner.snapshots.consistency import State

SETTLING_SECONDS = 60
"""How long a snapshot waits for an application that is in motion, before it takes it as it is."""
_LONGEST_TIMEOUT = 600

Writers = set[tuple[str, str]]


class NotYet(GridwireError):
    """The snapshot can be taken once something has passed."""


@dataclass(frozen=True, slots=True)
class Participant:
    """A running instance that is quiesced, frozen, or both."""

    instance: str
    vm: str
    level: int
    """Clients have higher levels than their servers."""
    through: Literal["kit", "agent"]
    has_data: bool
    state: State
    """If all goes well."""
    hooks: int = 0
    address: str = ""
    key: str = field(default="", repr=False)

    def session(self, snapshot_uid: str) -> str:
        """Nobody can guess it without the key, and a new leader can work it out."""
        return digest(self.key, snapshot_uid, length=16)


@dataclass(frozen=True, slots=True)
class Subject:
    revision: int
    record: SnapshotRecord
    volumes: Sequence[SnapshotVolume]
    claims: Mapping[str, Object]
    """By volume."""
    participants: Sequence[Participant]
    others: dict[str, State]
    """The instances with data that cannot take part, or need not."""
    written: Mapping[str, Sequence[str]]
    """The claims that each instance writes to."""
    notes: Sequence[str]


def timeouts(spec: ApplicationSnapshotSpec) -> tuple[int, int]:
    """For each hook, and for the freeze."""
    found = {
        "hookTimeout": units.seconds(spec.hook_timeout),
        "freezeTimeout": units.seconds(spec.freeze_timeout),
    }
    for name, seconds in found.items():
        if not 1 <= seconds <= _LONGEST_TIMEOUT:
            raise GridwireError(f"spec.{name}: must be from 1s to 10m")
    return found["hookTimeout"], found["freezeTimeout"]


def active_topology(observed: Observed, settings: Settings) -> Topology:
    """From the stored revision alone, whatever has become of the spec, its classes and its Secrets."""
    stored = list(read_records(observed).revisions.values())
    if not stored:
        raise NotYet("waits for the application's first revision")
    revision = stored[-1].read()
    desired = revision and desire(observed, RevisionSources(revision), settings)
    if not (desired and (compiled := desired.compiled(stored[-1].digest))):
        raise GridwireError(
            f"the application's revision {stored[-1].number} is damaged, or no longer compiles"
        )
    return compiled.topology


def record_of(application: Object, past: Records, topology: Topology) -> SnapshotRecord:
    switches = {
        key: value for key, value in application["spec"].items() if key in SWITCHES and key != "suspend"
    }
    return SnapshotRecord(
        revision=topology.inputs,
        allocations=topology.allocations,
        generated=dict(past.generated),
        switches=switches,
    )


def subject_of(
    application: Object,
    facts: Facts,
    past: Records,
    topology: Topology,
    borrowed: Mapping[str, Volume],
    waited: float,
) -> Subject:
    """`topology` is that of the active revision, and `borrowed` has its existingClaims. Raises if there can be none."""
    ledger = past.ledger or Ledger()
    if is_terminating(application):
        raise GridwireError(f"Application {topology.names.application} is being deleted")
    if ledger.switch or not past.ledger:
        raise NotYet(
            "waits for the application's volumes to be switched" if past.ledger else "waits for the ledger"
        )
    in_motion = condition(application, "Reconciling")
    if in_motion and in_motion["reason"] != "Waiting" and waited < SETTLING_SECONDS:
        raise NotYet(f"waits for the application, which is {in_motion['reason']}")
    found = {**facts.volumes, **borrowed}
    volumes, claims, empty = [], {}, []
    for claim in (each for each in topology.claims if each.is_kept):
        volume, has_data = found.get(claim.name), claim.role == "existing" or claim.name in ledger.initialised
        if volume and volume.locked_by:
            raise NotYet(f'waits for {volume.locked_by} to let go of volume "{claim.volume}"')
        if volume and volume.claim and volume.capacity and not (volume.is_unfinished or volume.is_deleting):
            volumes.append(_describe(claim.volume, volume, volume.claim, has_data))
            claims[claim.volume] = volume.claim
        elif has_data and (not volume or volume.is_deleting or claim.role != "existing"):
            raise GridwireError(f'volume "{claim.volume}" held data, and its claim {claim.name} is gone')
        else:
            empty.append(claim.volume)
    names = {each.claim for each in volumes}
    parts = {each.name: _part(each, facts, names, each.name in ledger.lost) for each in topology.instances}
    return Subject(
        revision=max(past.revisions),
        record=record_of(application, past, topology),
        volumes=volumes,
        claims=claims,
        participants=[each for each in parts.values() if isinstance(each, Participant)],
        others={name: each for name, each in parts.items() if isinstance(each, State)},
        written={each.name: _written(each, facts, names) for each in topology.instances},
        notes=list(_notes(topology, ledger, empty)),
    )


def _describe(name: str, volume: Volume, claim: Object, has_data: bool) -> SnapshotVolume:
    return SnapshotVolume(
        name=name,
        claim=volume.name,
        size=volume.size,
        capacity=max(volume.capacity, volume.request),
        storage_class=volume.storage_class,
        access_modes=sorted(volume.access_modes),
        volume_mode=claim["spec"].get("volumeMode", "Filesystem"),
        source=volume.source_digest,
        initialised=has_data,
    )


def _notes(topology: Topology, ledger: Ledger, empty: Sequence[str]) -> Iterator[str]:
    if with_state := [each.path for each in topology.groups if each.spec.machine.keeps_state]:
        yield (
            f"it does not hold the TPM and EFI variables of: {some(with_state, 10)}. "
            "A restore leaves them as they are, and a clone gets blank ones"
        )
    if empty:
        yield f"these volumes had no content yet: {some(empty, 10)}"
    if ledger.rollout and ledger.rollout.behind:
        yield f"these instances had not yet taken the revision that it holds: {some(sorted(ledger.rollout.behind))}"


def _written(instance: Instance, facts: Facts, claims: set[str]) -> list[str]:
    """By what it has booted with, which in a rollout is not what the active revision says."""
    vmi = facts.vmis.get(instance.vm_name)
    disks = vmi.booted.claims if vmi else {each.claim.name: not each.read_only for each in instance.disks}
    return [name for name, writes in disks.items() if writes and name in claims]


def _part(instance: Instance, facts: Facts, claims: set[str], is_lost: bool) -> Participant | State | None:
    vmi, has_data = facts.vmis.get(instance.vm_name), bool(_written(instance, facts, claims))
    hooks = sum(bool(each.quiesce or each.resume) for each in instance.guest.roles.values())
    if not has_data and not (hooks and vmi):
        return None
    if is_lost:
        return State.LOST
    vm = facts.vms.get(instance.vm_name)
    if vm is None and vmi is None and instance.group.member.adopts:
        return State.NOT_HANDED_OVER
    if vmi is None and (vm is None or vm.is_halted):
        return State.OFF
    if vmi is None or not vmi.is_running or vmi.is_paused:
        return State.IN_TRANSIT
    name, level = instance.name, instance.group.level
    if not vmi.has_kit:
        has_agent = condition(vmi.body, "AgentConnected").get("status") == "True"
        return (
            Participant(name, vmi.name, level, "agent", True, State.FROZEN_BY_AGENT)
            if has_agent
            else State.NO_AGENT
        )
    if not vmi.address:
        return State.SILENT
    if not (key := _key(vmi, facts)):
        return State.OLD_KIT
    state = State.QUIESCED if hooks else State.FROZEN
    return Participant(name, vmi.name, level, "kit", has_data, state, hooks, vmi.address, key)


def _key(vmi: Vmi, facts: Facts) -> str:
    """From the configuration that it has booted with."""
    token, key = b"", ""
    for kind, name in vmi.booted.references:
        if kind is kinds.SECRET and (secret := facts.inventory.get(kind, name)):
            token = token or secret_data(secret).get(protocol.TOKEN_KEY, b"")
        elif kind is kinds.CONFIG_MAP and (config := facts.inventory.get(kind, name)):
            key = key or config.get("data", {}).get(protocol.SNAPSHOT_KEY, "")
    return token.decode(errors="replace") or key


def writers(machines: Sequence[Object], subject: Subject) -> Writers:
    """Marks of the machines that write to the claims. If they are the same after the cut, none has booted or stopped."""
    claims = {each.claim for each in subject.volumes}
    return {
        (each["metadata"]["name"], f"{each['metadata']['uid']} {annotation(each, labels.POWERED_ON)}")
        for each in machines
        if any(writes and name in claims for name, writes in claims_used(each))
    }


def skew_note(subject: Subject, states: Mapping[str, State], is_group: bool) -> list[str]:
    moving = [
        claim
        for name, state in states.items()
        if state.consistency == "Crash"
        for claim in subject.written[name]
    ]
    if is_group or len(moving) < 2:
        return []
    return ["the volumes of the instances that were not frozen were cut at slightly different times"]
