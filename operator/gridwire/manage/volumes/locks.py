"""A locked claim is kept from every other command, and the operator boots no instance with it."""

import contextlib
from collections.abc import AsyncIterator

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.guests.temporary import remove_temporary
from gridwire.manage.volumes.inventory import claim_users
from gridwire.manage.waiting import Progress, despite_conflicts
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation


@contextlib.asynccontextmanager
async def locked(
    kube: Client, namespace: str, claim: str, holder: str, progress: Progress
) -> AsyncIterator[None]:
    async def take() -> None:
        live = await kube.get(kinds.CLAIM, namespace, claim)
        _refuse_if_locked(live, holder)
        await _mark(kube, namespace, claim, live["metadata"]["resourceVersion"], holder)

    try:
        await despite_conflicts(take)
        yield
    finally:
        await _release(kube, namespace, claim, progress, holder)


async def release_all(kube: Client, namespace: str, application: str, progress: Progress) -> list[str]:
    """Releases every lock on the Application's claims, and returns those claims."""
    live = await kube.find(kinds.APPLICATION, namespace, application)
    existing = (
        {each.get("existingClaim") for each in live["spec"].get("volumes", {}).values()} if live else set()
    )
    claims = [
        claim["metadata"]["name"]
        for claim in await kube.list(kinds.CLAIM, namespace)
        if annotation(claim, labels.LOCKED_BY)
        and (
            claim["metadata"].get("labels", {}).get(labels.APPLICATION) == application
            or claim["metadata"]["name"] in existing
        )
    ]
    return [claim for claim in claims if await _release(kube, namespace, claim, progress)]


async def _release(
    kube: Client, namespace: str, claim: str, progress: Progress, only: str | None = None
) -> str:
    """Releases the lock once the holder's guest is off, and returns who that was."""

    async def attempt() -> str:
        live = await kube.find(kinds.CLAIM, namespace, claim)
        holder = annotation(live, labels.LOCKED_BY)
        if not (live and holder) or only not in (None, holder):
            return ""
        await remove_temporary(kube, namespace, holder, progress)
        await _mark(kube, namespace, claim, live["metadata"]["resourceVersion"], None)
        return holder

    return await despite_conflicts(attempt)


async def _mark(kube: Client, namespace: str, claim: str, version: str, holder: str | None) -> None:
    metadata = {"resourceVersion": version, "annotations": {labels.LOCKED_BY: holder}}
    await kube.patch(kinds.CLAIM, namespace, claim, {"metadata": metadata})


async def ensure_free(kube: Client, namespace: str, claim: str, holder: str, to_write: bool) -> None:
    """A claim has one writer, or only readers."""
    _refuse_if_locked(await kube.get(kinds.CLAIM, namespace, claim), holder)
    users = (await claim_users(kube, namespace)).get((namespace, claim), ())
    others = (each for each in users if each.is_active and not each.name.startswith(f"{holder}/"))
    if rivals := dict.fromkeys(each.name for each in others if to_write or each.writes):
        raise GridwireError(
            f"the claim {claim} is in use by {', '.join(rivals)}; `gridwire stop --wait` lets go of it"
        )


def _refuse_if_locked(claim: Object, holder: str) -> None:
    if (other := annotation(claim, labels.LOCKED_BY)) not in ("", holder):
        raise GridwireError(
            f"the claim {claim['metadata']['name']} is locked by {other}; "
            "if that was cut short, run `gridwire volume release`"
        )
