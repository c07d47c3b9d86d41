"""What a restore makes of a snapshot: new claims, and a ledger and passwords that fit both their data and the old."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from gridwire.compiler.compile import SALT_KEY
from gridwire.compiler.instances import TOKEN_KEY
from gridwire.compiler.names import digest
from gridwire.compiler.topology import Claim, Topology
from gridwire.errors import GridwireError
from gridwire.manifests.snapshots import restoring_spec
from gridwire.manifests.volumes import replacement
from gridwire.model.application import Restore
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Object
from gridwire.model.ledger import Allocations, Ledger, Switch, WireAddresses
from gridwire.model.snapshot import SnapshotRecord, SnapshotVolume
from gridwire.planner.switching import switched

NOT_ON_DISKS = (SALT_KEY, TOKEN_KEY)
"""Generated values that no data depends on."""
_REMEMBERED_RESTORES = 100


class Successor(NamedTuple):
    """The claim that a volume is to be on."""

    claim: Claim
    """As the volume is now."""
    name: str
    has_data: bool
    data_volume: Object | None = None
    """None for a claim that exists, and for a volume that is to start anew."""


def selected(volumes: Sequence[SnapshotVolume], wanted: Collection[str]) -> list[SnapshotVolume]:
    """The name of a perReplica volume means those of all its replicas. No name means every volume."""
    known = {name for each in volumes for name in (each.name, each.name.partition("@")[0])}
    for name in (each for each in wanted if each not in known):
        raise GridwireError(f'the snapshot has no volume "{name}"{suggestion(name, known)}')
    return [each for each in volumes if not wanted or {each.name, each.name.partition("@")[0]} & set(wanted)]


def successors(
    topology: Topology, volumes: Sequence[SnapshotVolume], source_namespace: str, tag: str
) -> list[Successor]:
    """`tag` tells the claims of one restore from those of another."""
    claims = {each.volume: each for each in topology.claims if each.is_kept}
    found = []
    for volume in volumes:
        if not (claim := claims.get(volume.name)):
            raise GridwireError(
                f'the snapshot has the volume "{volume.name}", and the manifest has no such kept volume; '
                "name the volumes to restore"
            )
        name = topology.names.of(volume.name, revision=tag) if tag else claim.name
        spec = restoring_spec(source_namespace, volume)
        made = replacement(claim, name, topology.names, spec, volume.size, volume.source)
        found.append(Successor(claim, name, volume.initialised, made))
    return found


def emptied(
    topology: Topology, volumes: Sequence[SnapshotVolume], ledger: Ledger, tag: str
) -> list[Successor]:
    """A volume that had no content then, and has now, must not bring that into the past."""
    held = {each.name for each in volumes}
    return [
        Successor(claim, topology.names.of(claim.volume, revision=tag), False)
        for claim in topology.claims
        if claim.retain and claim.volume not in held and claim.name in ledger.initialised
    ]


def restored(ledger: Ledger, chosen: Sequence[Successor], purpose: str, is_whole: bool) -> Ledger:
    switch = Switch(purpose=purpose, claims=[] if is_whole else [each.name for each in chosen])
    claims = {each.claim.key: each.name for each in chosen}
    return switched(ledger, claims, {each.name for each in chosen if each.has_data}, switch)


def is_due(ledger: Ledger, declared: Restore | None) -> bool:
    return declared is not None and digest(declared) not in ledger.restored


def with_done(ledger: Ledger, declared: Restore | None) -> Ledger:
    """A declared restore happens once, however often its manifest comes back."""
    if not is_due(ledger, declared):
        return ledger
    return ledger.model_copy(
        update={"restored": [*ledger.restored, digest(declared)][-_REMEMBERED_RESTORES:]}
    )


def merged_allocations(now: Allocations | None, record: SnapshotRecord) -> Allocations:
    """Versions, addresses and replica counts go back. The names of claims do not, so the replaced ones keep theirs."""
    then = record.allocations
    if now is None:
        return then.model_copy(update={"replacements": {}, "away": {}})
    members = set(record.revision.members)
    later_pins = {key: pin for key, pin in now.pins.items() if key.partition("=")[0] not in members}
    return now.model_copy(
        update={
            "pins": later_pins | then.pins,
            "wires": _merged_wires(now.wires, then.wires),
            "replicas": then.replicas,
            "generated": sorted({*now.generated, *then.generated}),
        }
    )


def _merged_wires(
    now: Mapping[str, WireAddresses], then: Mapping[str, WireAddresses]
) -> dict[str, WireAddresses]:
    wires, subnets = dict(then), {each.subnet for each in then.values()}
    for name, wire in now.items():
        if name not in then and wire.subnet not in subnets:
            wires[name] = wire
        elif name in then and wire.subnet == then[name].subnet:
            taken = set(then[name].hosts.values())
            later = {host: offset for host, offset in wire.hosts.items() if offset not in taken}
            wires[name] = wire.model_copy(update={"hosts": later | then[name].hosts})
    return wires


def other_passwords(now: Mapping[str, str], record: SnapshotRecord) -> list[str]:
    """The keys of generated values that were different then."""
    then = record.revision.generated
    return [key for key, value in then.items() if now.get(key, value) != value and key not in NOT_ON_DISKS]


def merged_generated(now: Mapping[str, str], record: SnapshotRecord, tag: str) -> dict[str, str]:
    """A password that gives way is kept under another key, since the retained claims still expect it."""
    keys = other_passwords(now, record)
    then = record.generated | record.revision.generated
    return (
        then
        | dict(now)
        | {key: then[key] for key in keys}
        | {f"{key}@before-{tag}": now[key] for key in keys}
    )
