"""Moving an instance to another node, and what a drain would do."""

from gridwire.manage.applications import migrating
from gridwire.manage.diagnosis import drain
from gridwire.manage.diagnosis.findings import Finding
from gridwire.manage.waiting import silently
from gridwire.ui.clusters import Clusters

_MIGRATION_SECONDS = 3600


class Nodes:
    def __init__(self, clusters: Clusters) -> None:
        self._clusters = clusters

    async def foresee_drain(self, context: str, node: str) -> list[Finding]:
        return await drain.foresee(await self._clusters.client(context), node)

    async def migrate(self, context: str, namespace: str, name: str, instance: str, node: str = "") -> str:
        """Returns the node that it has moved to."""
        kube = await self._clusters.client(context)
        migration = await migrating.request(kube, namespace, name, instance, node or None)
        return await migrating.until_moved(kube, migration, _MIGRATION_SECONDS, silently)
