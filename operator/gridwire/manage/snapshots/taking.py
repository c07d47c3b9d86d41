"""Creates, lists, reads and deletes ApplicationSnapshots."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict, NotFound
from gridwire.kube.snapshots import lost_part, read_classes
from gridwire.manage.applications import requests
from gridwire.manage.applications.reading import read_topology
from gridwire.manage.volumes.stopping import stopped
from gridwire.manage.waiting import Progress, until_clear
from gridwire.manifests import records
from gridwire.manifests.snapshots import record_name
from gridwire.model import kinds, labels
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Object
from gridwire.model.objects import condition, is_terminating
from gridwire.model.snapshot import ApplicationSnapshotStatus, SnapshotRecord, status_of
from gridwire.planner.snapshots import drivers


@dataclass(frozen=True, slots=True)
class Usable:
    name: str
    status: ApplicationSnapshotStatus
    record: SnapshotRecord


async def list_snapshots(kube: Client, namespace: str, application: str | None = None) -> list[Object]:
    """Oldest first. An empty namespace means all of them."""
    try:
        found = await kube.list(kinds.APPLICATION_SNAPSHOT, namespace)
    except NotFound:
        raise GridwireError(
            "the cluster has no CRD for ApplicationSnapshots; upgrade Gridwire's chart"
        ) from None
    chosen = (each for each in found if application in (None, each["spec"]["application"]))
    return sorted(
        chosen, key=lambda each: each.get("status", {}).get("time") or each["metadata"]["creationTimestamp"]
    )


async def read_snapshot(kube: Client, namespace: str, application: str | None, name: str) -> Object:
    known = {each["metadata"]["name"]: each for each in await list_snapshots(kube, namespace)}
    if name not in known:
        raise GridwireError(f'no snapshot "{name}" in the namespace {namespace}{suggestion(name, known)}')
    if application not in (None, actual := known[name]["spec"]["application"]):
        raise GridwireError(f'the snapshot "{name}" is of the Application {actual}, not of {application}')
    return known[name]


async def read_usable(kube: Client, namespace: str, application: str, name: str) -> Usable:
    """Looks at each part, since the status may be minutes old."""
    snapshot = await read_snapshot(kube, namespace, application, name)
    status = status_of(snapshot)
    if status.phase != "Ready" or is_terminating(snapshot):
        cause = condition(snapshot, "Ready").get("message", "the operator has not seen it")
        raise GridwireError(
            f'the snapshot "{name}" is {status.phase or "Pending"}, and cannot be used: {cause}'
        )
    if lost := await lost_part(kube, snapshot, record_name(snapshot)):
        raise GridwireError(f'the snapshot "{name}" is Damaged, and cannot be used: {lost}')
    return Usable(
        name, status, records.read_snapshot(await kube.get(kinds.SECRET, namespace, record_name(snapshot)))
    )


async def create(kube: Client, namespace: str, name: str, spec: Object) -> Object:
    """Refuses at once what the operator would refuse for the storage's sake."""
    topology = await read_topology(kube, namespace, spec["application"])
    if spec.get("method") != "Copy":
        kept = [each for each in topology.claims if each.is_kept]
        found = await asyncio.gather(*(kube.find(kinds.CLAIM, namespace, each.name) for each in kept))
        bound = {
            claim.volume: live
            for claim, live in zip(kept, found, strict=True)
            if live and live.get("status", {}).get("phase") == "Bound"
        }
        drivers.choose(spec["application"], bound, drivers.Offer(*await read_classes(kube)))
    return await _post(kube, namespace, name, spec)


async def _post(kube: Client, namespace: str, name: str, spec: Object, dry_run: bool = False) -> Object:
    kind = kinds.APPLICATION_SNAPSHOT
    body = {"apiVersion": labels.API_VERSION, "kind": kind.name, "metadata": {"name": name}, "spec": spec}
    try:
        return await kube.create(kind, namespace, body, dry_run=dry_run)
    except Conflict:
        raise GridwireError(
            f'there is a snapshot "{name}" already; choose another name, or delete it'
        ) from None
    except NotFound:
        await list_snapshots(kube, namespace)
        raise


async def until_ready(kube: Client, snapshot: Object, seconds: float, progress: Progress) -> Object:
    metadata = snapshot["metadata"]

    async def obstacle() -> str:
        nonlocal snapshot
        snapshot = await kube.get(kinds.APPLICATION_SNAPSHOT, metadata["namespace"], metadata["name"])
        ready = condition(snapshot, "Ready")
        if condition(snapshot, "Stalled"):
            raise GridwireError(f'the snapshot "{metadata["name"]}" has failed: {ready["message"]}')
        return "" if ready.get("status") == "True" else str(ready.get("message", "waiting for the operator"))

    await until_clear(obstacle, seconds, progress)
    return snapshot


async def take(
    kube: Client, namespace: str, name: str, spec: Object, seconds: float, progress: Progress
) -> Object:
    """Waits for it. For the method Copy it stops the application, and starts it again."""
    if spec.get("method") != "Copy":
        return await until_ready(kube, await create(kube, namespace, name, spec), seconds, progress)
    await _post(kube, namespace, name, spec, dry_run=True)
    instances = sorted((await requests.Fleet.read(kube, namespace, spec["application"])).names)
    async with stopped(kube, namespace, spec["application"], instances, seconds, progress):
        snapshot = await create(kube, namespace, name, spec)
        try:
            return await until_ready(kube, snapshot, seconds, progress)
        except BaseException:
            # A copy in progress holds its source.
            await delete(kube, snapshot)
            raise


@contextlib.asynccontextmanager
async def temporary(
    kube: Client, namespace: str, name: str, spec: Object, seconds: float, progress: Progress
) -> AsyncIterator[Usable]:
    try:
        await take(kube, namespace, name, spec, seconds, progress)
        yield await read_usable(kube, namespace, spec["application"], name)
    finally:
        with contextlib.suppress(NotFound):
            await kube.delete(kinds.APPLICATION_SNAPSHOT, namespace, name)


async def delete(kube: Client, snapshot: Object) -> None:
    """The garbage collector takes its parts."""
    metadata = snapshot["metadata"]
    with contextlib.suppress(NotFound):
        await kube.delete(
            kinds.APPLICATION_SNAPSHOT, metadata["namespace"], metadata["name"], uid=metadata["uid"]
        )
