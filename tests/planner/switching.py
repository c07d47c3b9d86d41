"""What `gridwire volume move`, `snapshot create` and `restore` do to a cluster, in memory."""

from gridwire.compiler.names import Names
from gridwire.manifests import records
from gridwire.manifests.volumes import replacement
from gridwire.model import kinds
from gridwire.model.ledger import Switch
from gridwire.planner.desired import read_records
from gridwire.planner.observe import observe, volume_of
from gridwire.planner.snapshots import restoring, taking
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


def subject(world):
    observed = world._observe()
    topology = active(world)
    claims = world.children[kinds.CLAIM]
    borrowed = {
        each.name: volume_of(claims[each.name], None) for each in topology.claims if each.role == "existing"
    }
    facts, past = observe(observed, world.now), read_records(observed)
    return taking.subject_of(world.application, facts, past, topology, borrowed, taking.SETTLING_SECONDS)


def snapshot(world, name):
    """Gives the cluster a Ready ApplicationSnapshot of the application as it is."""
    taken = subject(world)
    volumes = [each.model_copy(update={"volume_snapshot": f"{name}-{each.claim}"}) for each in taken.volumes]
    status = {"phase": "Ready", "volumes": [each.model_dump(exclude_none=True) for each in volumes]}
    world.cluster.add(
        kinds.APPLICATION_SNAPSHOT,
        {"metadata": {"name": name}, "spec": {"application": "app"}, "status": status},
    )
    return taken.record, volumes


def restore(world, record, volumes):
    """The ledger's part of `gridwire restore`, once the manifest is back. Returns the claim for each volume."""
    stored, names, tag = (
        world.children[kinds.CONFIG_MAP]["app-ledger"],
        Names("default", "app"),
        str(next(world.cluster._numbers)),
    )
    ledger = records.read_ledger(stored)
    ledger = ledger.model_copy(
        update={"allocations": restoring.merged_allocations(ledger.allocations, record)}
    )
    world.cluster.touched(stored)["data"] = records.ledger_object(ledger, names)["data"]
    topology = world._desire(world._observe()).newest.topology
    chosen = restoring.successors(topology, volumes, names.namespace, tag)
    for each in chosen:
        world.cluster.add(
            kinds.CLAIM, {"metadata": each.data_volume["metadata"], "spec": each.data_volume["spec"]["pvc"]}
        )
    ledger = restoring.restored(
        ledger, chosen + restoring.emptied(topology, volumes, ledger, tag), "to restore", True
    )
    stored["data"] = records.ledger_object(ledger, names)["data"]
    return {each.claim.volume: each.name for each in chosen}
