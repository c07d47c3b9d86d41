"""An Application's revisions: the list, how two differ, and going back to one."""

import asyncio

from gridwire.errors import GridwireError
from gridwire.manage.applications import history
from gridwire.manage.applications.comparing import read_revisions
from gridwire.model import kinds
from gridwire.ui.answers import Preview
from gridwire.ui.clusters import Clusters
from gridwire.ui.stored import difference, version_of


class Revisions:
    def __init__(self, clusters: Clusters) -> None:
        self._clusters = clusters

    async def revisions(self, context: str, namespace: str, name: str) -> list[history.Entry]:
        return await history.history(await self._clusters.client(context), namespace, name)

    async def compare(self, context: str, namespace: str, name: str, older: int, newer: int) -> list[str]:
        before, after = await read_revisions(
            await self._clusters.client(context), namespace, name, older, newer
        )
        # A class that only one of them uses would drown the edit that brought it.
        shared = [
            each["metadata"] for each in before if each["metadata"] in (other["metadata"] for other in after)
        ]
        sides = ([each for each in side if each["metadata"] in shared] for side in (before, after))
        sources = await self._clusters.sources(context)
        return await asyncio.to_thread(difference, next(sides), next(sides), sources, namespace)

    async def plan_rollback(self, context: str, namespace: str, name: str, number: int) -> Preview:
        kube, sources = await self._clusters.client(context), await self._clusters.sources(context)
        rollback = await history.prepare_rollback(kube, namespace, name, number)
        found = await asyncio.gather(
            *(
                kube.find(kinds.BY_NAME[obj["kind"]], namespace, obj["metadata"]["name"])
                for obj in rollback.objects
            )
        )
        lines = await asyncio.to_thread(
            difference, list(filter(None, found)), rollback.objects, sources, namespace
        )
        return Preview(
            applications=rollback.plans, notes=rollback.notes, difference=lines, basis=_basis(rollback)
        )

    async def roll_back(self, context: str, namespace: str, name: str, number: int, basis: str) -> None:
        kube = await self._clusters.client(context)
        rollback = await history.prepare_rollback(kube, namespace, name, number)
        if _basis(rollback) != basis:
            raise GridwireError(
                f"Application {name} has been edited since the plan was made; nothing was changed"
            )
        if faults := [fault for each in rollback.plans for fault in each.faults]:
            raise GridwireError("\n".join(faults))
        await history.roll_back(kube, rollback.objects)


def _basis(rollback: history.Rollback) -> str:
    return " ".join(version_of(obj) for obj in rollback.objects if "uid" in obj["metadata"])
