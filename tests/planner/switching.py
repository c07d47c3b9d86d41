"""What `gridwire volume move` does to a cluster, in memory."""

from gridwire.manifests import records
from gridwire.manifests.volumes import replacement
from gridwire.model import kinds
from gridwire.model.ledger import Switch
from gridwire.planner.desired import read_records
from gridwire.planner.switching import switched


def active(world):
    observed = world._observe()
    return (
        world._desire(observed).compiled(list(read_records(observed).revisions.values())[-1].digest).topology
    )


def claim_of(world, volume):
    return next(each for each in active(world).claims if each.volume == volume)


def copy_of(world, volume):
    claim, names = claim_of(world, volume), active(world).names
    name = names.of(volume, revision=str(next(world.cluster._numbers)))
    made = replacement(claim, name, names, {}, claim.size, claim.source_digest)
    spec = dict(world.children[kinds.CLAIM][claim.name]["spec"])
    world.cluster.add(kinds.CLAIM, {"metadata": made["metadata"], "spec": spec})
    return name


def switch(world, claims):
    """`claims` has the claim for each volume."""
    stored = world.children[kinds.CONFIG_MAP]["app-ledger"]
    keys = {claim_of(world, volume).key: claim for volume, claim in claims.items()}
    hold = Switch(purpose="to move", claims=list(claims.values()))
    ledger = switched(records.read_ledger(stored), keys, set(claims.values()), hold)
    world.cluster.touched(stored)["data"] = records.ledger_object(ledger, active(world).names)["data"]


def is_under_way(world):
    stored = world.children[kinds.CONFIG_MAP].get("app-ledger")
    return bool(stored and records.read_ledger(stored).switch)
