"""Makes the claims that volumes are about to be switched to. Until it is whole, a copy is not the Application's."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import NotFound
from gridwire.kube.snapshots import copy_failure
from gridwire.manage.waiting import Progress, until_clear, until_gone
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import condition

_RELEASE_SECONDS = 120


@contextlib.asynccontextmanager
async def made(
    kube: Client, namespace: str, data_volumes: Sequence[Object], seconds: float, progress: Progress
) -> AsyncIterator[None]:
    """If anything fails, the block included, they are deleted again."""
    created: list[Object] = []
    try:
        for wanted in data_volumes:
            created.append(await kube.create(kinds.DATA_VOLUME, namespace, wanted))
        await until_clear(lambda: unfinished(kube, created), seconds, progress)
        yield
    except BaseException:
        await discard(kube, created)
        raise


async def make(
    kube: Client, namespace: str, data_volumes: Sequence[Object], seconds: float, progress: Progress
) -> None:
    """Afterwards they are retained claims of the Application that their label names."""
    owners = {
        each["metadata"]["name"]: each["metadata"]["labels"][labels.APPLICATION] for each in data_volumes
    }
    # The operator would take an unfinished claim that it does not want for a mistake, and delete it.
    hidden = [
        each | {"metadata": each["metadata"] | {"labels": {labels.COPY_FOR: owner}}}
        for each, owner in zip(data_volumes, owners.values(), strict=True)
    ]
    async with made(kube, namespace, hidden, seconds, progress):
        # While it has a DataVolume, CDI would make a deleted claim again as if nothing had been lost.
        going = {
            name: await kube.delete(kinds.DATA_VOLUME, namespace, name, propagation="Orphan")
            for name in owners
        }
    for name, owner in owners.items():
        uid = going[name]["metadata"]["uid"]
        await until_gone(kube, kinds.DATA_VOLUME, namespace, name, uid, _RELEASE_SECONDS, progress)
        own = {labels.COPY_FOR: None, labels.APPLICATION: owner}
        await kube.patch(kinds.CLAIM, namespace, name, {"metadata": {"labels": own}})


async def discard_unfinished(kube: Client, namespace: str, application: str) -> list[str]:
    """What a killed command has left. No guest has ever had one of these."""
    selector = f"{labels.COPY_FOR}={application}"
    found = [
        each
        for kind in (kinds.CLAIM, kinds.DATA_VOLUME)
        for each in await kube.list(kind, namespace, labels=selector)
    ]
    names = sorted({each["metadata"]["name"] for each in found})
    await discard(kube, found)
    return names


async def discard(kube: Client, objects: list[Object]) -> None:
    while objects:
        obj = objects.pop()
        kind, metadata = kinds.BY_NAME[obj["kind"]], obj["metadata"]
        with contextlib.suppress(NotFound):
            await kube.delete(kind, metadata["namespace"], metadata["name"], uid=metadata["uid"])


async def unfinished(kube: Client, data_volumes: Sequence[Object]) -> str:
    for metadata in (each["metadata"] for each in data_volumes):
        live = await kube.get(kinds.DATA_VOLUME, metadata["namespace"], metadata["name"])
        status, detail = live.get("status", {}), condition(live, "Running").get("message", "")
        if failure := copy_failure(live):
            raise GridwireError(failure)
        if status.get("phase") != "Succeeded":
            done = status.get("progress", "").replace("N/A", "")
            return " ".join(filter(None, (f"cloning {metadata['name']}", done, detail)))
    return ""
