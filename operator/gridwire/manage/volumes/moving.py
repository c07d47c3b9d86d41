"""Takes a kept volume to another storage class or access mode, or back to a claim that it had."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gridwire.compiler.names import Names
from gridwire.compiler.topology import Claim, Topology
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden
from gridwire.manage.applications import requests
from gridwire.manage.applications.reading import maker_of, read_application, read_topology
from gridwire.manage.guests.temporary import unique_name
from gridwire.manage.volumes import copies, inventory, locks
from gridwire.manage.volumes.stopping import stopped
from gridwire.manage.waiting import Progress, until_clear
from gridwire.manifests import records
from gridwire.manifests.volumes import replacement
from gridwire.model import kinds, labels
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Kind, Object
from gridwire.model.ledger import Ledger, Switch, original_claim
from gridwire.model.objects import annotation, condition, is_terminating
from gridwire.planner.observe import volume_of
from gridwire.planner.switching import switched

_STORAGE_PROFILE = Kind("cdi.kubevirt.io/v1beta1", "StorageProfile", "storageprofiles")


@dataclass(frozen=True, slots=True)
class Move:
    names: Names
    claim: Claim
    """As the volume is now."""
    target: str
    instances: list[str]
    """Those that have the volume, and stop."""
    copy: Object | None = None
    """The DataVolume that makes the target, unless that exists."""


async def prepare_move(
    kube: Client,
    namespace: str,
    application: str,
    volume: str,
    storage_class: str | None,
    modes: Sequence[str],
) -> Move:
    """Changes nothing. Without a class or modes, it goes where the manifest says."""
    topology = await _topology(kube, namespace, application)
    claim = kept_claim(topology, volume)
    live = await kube.find(kinds.CLAIM, namespace, claim.name)
    if live is None or is_terminating(live) or not await _is_made(kube, live):
        raise GridwireError(
            f'volume "{claim.volume}" has no content to move. If it has never been used, '
            "set its storageClass or accessModes in the manifest"
        )
    was = volume_of(live, None)
    if not (storage_class or modes):
        storage_class, modes = claim.storage_class, claim.access_modes
    storage_class = storage_class or was.storage_class
    if storage_class == was.storage_class and (not modes or {*modes} == was.access_modes):
        raise GridwireError(
            f'volume "{claim.volume}" is already on {storage_class} as {", ".join(sorted(was.access_modes))}; '
            "pass another --storage-class or --access-mode"
        )
    name = topology.names.of(claim.volume, revision=unique_name("move"))
    # CDI takes the size from the source.
    storage = {"storageClassName": storage_class} | ({"accessModes": list(modes)} if modes else {})
    source = {"pvc": {"namespace": namespace, "name": claim.name}}
    copy = replacement(
        claim, name, topology.names, {"source": source, "storage": storage}, was.size, was.source_digest
    )
    await _check_storage(kube, storage_class, modes)
    # Quotas and policies refuse now, and not once the instances have stopped.
    trial = {"accessModes": live["spec"]["accessModes"], "resources": live["spec"]["resources"]} | storage
    await kube.create(kinds.CLAIM, namespace, {"metadata": {"name": name}, "spec": trial}, dry_run=True)
    await kube.create(kinds.DATA_VOLUME, namespace, copy, dry_run=True)
    instances = _instances(topology, claim)
    await _refuse_other_users(kube, topology.names, claim.name, instances)
    return Move(topology.names, claim, name, instances, copy)


async def prepare_use(kube: Client, namespace: str, application: str, volume: str, target: str) -> Move:
    """Changes nothing."""
    topology = await _topology(kube, namespace, application)
    claim = kept_claim(topology, volume)
    if target == claim.name:
        raise GridwireError(f'volume "{claim.volume}" is on the claim {target} already')
    others = {
        each["metadata"]["name"]: each
        for each in await kube.list(kinds.CLAIM, namespace)
        if each["metadata"]["name"] != claim.name and not is_terminating(each)
        if each["metadata"]["name"] == original_claim(claim.key)
        or (maker_of(each) == application and annotation(each, labels.STANDS_FOR) == claim.key)
    }
    if target not in others or not await _is_made(kube, others[target]):
        known = ", ".join(sorted(others.keys() - {target})) or "no other"
        raise GridwireError(f'volume "{claim.volume}" cannot go back to {target}; it has {known}')
    if any(each.name == target for each in topology.claims):
        raise GridwireError(f"the manifest names {target} as an existingClaim; take that volume out first")
    await _refuse_other_users(kube, topology.names, target, ())
    return Move(topology.names, claim, target, _instances(topology, claim))


async def _topology(kube: Client, namespace: str, application: str) -> Topology:
    live = await read_application(kube, namespace, application)
    if live["spec"].get("suspend") or is_terminating(live):
        raise GridwireError(f"Application {application} is suspended or being deleted")
    return await read_topology(kube, namespace, application)


def kept_claim(topology: Topology, volume: str) -> Claim:
    claims = {each.volume: each for each in topology.claims}
    claim = claims.get(volume) or next((each for each in topology.claims if each.name == volume), None)
    if claim is None:
        application = topology.names.application
        raise GridwireError(f'Application {application} has no volume "{volume}"{suggestion(volume, claims)}')
    if not claim.is_kept:
        raise GridwireError(f'volume "{volume}" is not a kept volume, so there is no data to look after')
    return claim


async def _is_made(kube: Client, claim: Object) -> bool:
    data_volume = await kube.find(
        kinds.DATA_VOLUME, claim["metadata"]["namespace"], claim["metadata"]["name"]
    )
    volume = volume_of(claim, data_volume)
    return bool(volume.capacity) and not volume.is_unfinished


def _instances(topology: Topology, claim: Claim) -> list[str]:
    return [
        each.name for each in topology.instances if any(disk.claim.name == claim.name for disk in each.disks)
    ]


async def _check_storage(kube: Client, name: str, modes: Sequence[str]) -> None:
    """A tenant may not be allowed to read either."""
    with contextlib.suppress(Forbidden):
        profile = await kube.find(_STORAGE_PROFILE, "", name)
        if profile is None:
            known = [each["metadata"]["name"] for each in await kube.list(kinds.STORAGE_CLASS)]
            if name not in known:
                raise GridwireError(f'there is no storage class "{name}"{suggestion(name, known)}')
        sets = (profile or {}).get("status", {}).get("claimPropertySets", ())
        offered = sorted({mode for each in sets for mode in each["accessModes"]})
        if offered and "ReadWriteMany" in modes and "ReadWriteMany" not in offered:
            raise GridwireError(f"the StorageProfile {name} offers only {', '.join(offered)}")


async def _refuse_other_users(kube: Client, names: Names, claim: str, instances: Sequence[str]) -> None:
    """They would go on with the old claim."""
    own = {f"{names.application}/{each}" for each in instances}
    users = (await inventory.claim_users(kube, names.namespace)).get((names.namespace, claim), ())
    if others := sorted({each.name for each in users} - own):
        raise GridwireError(f"the claim {claim} is in use by {', '.join(others)}")


async def move(kube: Client, agreed: Move, seconds: float, progress: Progress) -> None:
    """Returns once the operator has put the volume on its new claim, and the instances are free to start."""
    names, old, holder = agreed.names, agreed.claim.name, unique_name("move")
    namespace = names.namespace

    def change(ledger: Ledger) -> Ledger:
        key = agreed.claim.key
        if ledger.allocations.replacements.get(key, original_claim(key)) != old:
            raise GridwireError(f'volume "{agreed.claim.volume}" has been put on another claim meanwhile')
        has_data = agreed.copy and (old in ledger.initialised or agreed.claim.role == "existing")
        switch = Switch(purpose=f'to move volume "{agreed.claim.volume}"', claims=[agreed.target])
        return switched(ledger, {key: agreed.target}, {agreed.target} if has_data else set(), switch)

    async with contextlib.AsyncExitStack() as stack:
        if agreed.copy:
            await stack.enter_async_context(locks.locked(kube, namespace, old, holder, progress))
            await stack.enter_async_context(
                stopped(kube, namespace, names.application, agreed.instances, seconds, progress)
            )
            await locks.ensure_free(kube, namespace, old, holder, to_write=False)
            await copies.make(kube, namespace, [agreed.copy], seconds, progress)
        await change_ledger(kube, names, change)
        # Until the operator has seen it, a start would boot the old claim.
        await until_switched(kube, names, seconds, progress)


async def change_ledger(kube: Client, names: Names, change: Callable[[Ledger], Ledger]) -> None:
    if not await inventory.change_ledger(kube, names, change):
        raise GridwireError(f"ConfigMap {names.ledger} is gone; nothing was switched")


async def until_switched(kube: Client, names: Names, seconds: float, progress: Progress) -> None:
    async def obstacle() -> str:
        if (
            records.read_ledger(await kube.get(kinds.CONFIG_MAP, names.namespace, names.ledger)).switch
            is None
        ):
            return ""
        ready = condition(await read_application(kube, names.namespace, names.application), "Ready")
        is_telling = ready.get("status") == "False" and ready.get("reason") != "Stopped"
        return str(ready["message"]) if is_telling else "waiting for the operator"

    await until_clear(obstacle, seconds, progress)


async def until_serving(kube: Client, names: Names, seconds: float, progress: Progress) -> None:
    """After a switch, the status says for a moment that its instances are meant to be off."""

    async def obstacle() -> str:
        fleet = await requests.Fleet.read(kube, names.namespace, names.application)
        for name, status in fleet.statuses.items():
            if status["state"] == "Failed":
                raise GridwireError(f"{name} failed: {status.get('message', '')}")
            is_wanted = fleet.requests.wants_running(name, status["state"] == "Standby")
            if is_wanted and (status["state"] != "Ready" or name not in fleet.vmis):
                return f"{name}: {status.get('message') or 'starting'}"
        ready = condition(fleet.application, "Ready")
        is_over = fleet.statuses or ready.get("reason") == "Stopped"
        return "" if is_over else str(ready.get("message", "waiting for the operator"))

    await until_clear(obstacle, seconds, progress)
