"""A claim that is lent is kept from every other borrower, and the operator boots no instance with it."""

import contextlib
from collections.abc import AsyncIterator

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.errands import remove_errand
from gridwire.manage.volumes import claim_users
from gridwire.manage.waiting import Progress, despite_conflicts
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation


@contextlib.asynccontextmanager
async def lent(
    kube: Client, namespace: str, claim: str, borrower: str, progress: Progress
) -> AsyncIterator[None]:
    async def take() -> None:
        live = await kube.get(kinds.CLAIM, namespace, claim)
        _refuse_if_lent(live, borrower)
        await _mark(kube, namespace, claim, live["metadata"]["resourceVersion"], borrower)

    try:
        await despite_conflicts(take)
        yield
    finally:
        await _release(kube, namespace, claim, progress, borrower)


async def release_all(kube: Client, namespace: str, application: str, progress: Progress) -> list[str]:
    """Ends every loan of the Application's claims, and returns those claims."""
    live = await kube.find(kinds.APPLICATION, namespace, application)
    existing = (
        {each.get("existingClaim") for each in live["spec"].get("volumes", {}).values()} if live else set()
    )
    claims = [
        claim["metadata"]["name"]
        for claim in await kube.list(kinds.CLAIM, namespace)
        if annotation(claim, labels.LENT)
        and (
            claim["metadata"].get("labels", {}).get(labels.APPLICATION) == application
            or claim["metadata"]["name"] in existing
        )
    ]
    return [claim for claim in claims if await _release(kube, namespace, claim, progress)]


async def _release(
    kube: Client, namespace: str, claim: str, progress: Progress, only: str | None = None
) -> str:
    """Ends the loan once the borrower's guest is off, and returns who that was."""

    async def attempt() -> str:
        live = await kube.find(kinds.CLAIM, namespace, claim)
        borrower = annotation(live, labels.LENT)
        if not (live and borrower) or only not in (None, borrower):
            return ""
        await remove_errand(kube, namespace, borrower, progress)
        await _mark(kube, namespace, claim, live["metadata"]["resourceVersion"], None)
        return borrower

    return await despite_conflicts(attempt)


async def _mark(kube: Client, namespace: str, claim: str, version: str, borrower: str | None) -> None:
    metadata = {"resourceVersion": version, "annotations": {labels.LENT: borrower}}
    await kube.patch(kinds.CLAIM, namespace, claim, {"metadata": metadata})


async def ensure_free(kube: Client, namespace: str, claim: str, borrower: str, to_write: bool) -> None:
    """A claim has one writer, or only readers."""
    _refuse_if_lent(await kube.get(kinds.CLAIM, namespace, claim), borrower)
    users = (await claim_users(kube, namespace)).get((namespace, claim), ())
    others = (each for each in users if each.is_active and not each.name.startswith(f"{borrower}/"))
    if rivals := dict.fromkeys(each.name for each in others if to_write or each.writes):
        raise GridwireError(
            f"the claim {claim} is in use by {', '.join(rivals)}; `gridwire stop --wait` lets go of it"
        )


def _refuse_if_lent(claim: Object, borrower: str) -> None:
    if (other := annotation(claim, labels.LENT)) not in ("", borrower):
        raise GridwireError(
            f"the claim {claim['metadata']['name']} is lent to {other}; "
            "if that was cut short, run `gridwire volume release`"
        )
