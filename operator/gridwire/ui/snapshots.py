"""An Application's snapshots: taking and deleting one, and restoring or cloning from one."""

import contextlib

from gridwire.compiler.names import Names
from gridwire.errors import GridwireError
from gridwire.kube.errors import Forbidden
from gridwire.manage.snapshots import cloning, restoring, taking
from gridwire.manage.waiting import silently
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.objects import condition, is_terminating
from gridwire.model.snapshot import status_of
from gridwire.ui.answers import RestorePlan, Snapshot, Timeline
from gridwire.ui.clusters import Clusters

_COPY_SECONDS = 6 * 3600
_MOST_PLANS = 20


class Snapshots:
    def __init__(self, clusters: Clusters) -> None:
        self._clusters = clusters
        self._planned: dict[str, tuple[str, restoring.Restore]] = {}
        """By basis, each with its context. The plan that was shown is the very one that is carried out."""

    async def snapshots(self, context: str, namespace: str, name: str) -> Timeline:
        kube, may_undo = await self._clusters.client(context), False
        found = await taking.list_snapshots(kube, namespace, name)
        # Whoever may not read it could not undo either.
        with contextlib.suppress(Forbidden):
            may_undo = bool(await kube.find(kinds.SECRET, namespace, Names(namespace, name).before_restore))
        return Timeline(
            snapshots=[_shown(each) for each in found if not is_terminating(each)], may_undo=may_undo
        )

    async def take_snapshot(
        self, context: str, namespace: str, name: str, snapshot: str, is_copy: bool
    ) -> Snapshot:
        kube = await self._clusters.client(context)
        spec = {"application": name, "method": "Copy" if is_copy else "Snapshot"}
        return _shown(await taking.take(kube, namespace, snapshot, spec, _COPY_SECONDS, silently))

    async def delete_snapshot(self, context: str, namespace: str, snapshot: str, uid: str) -> None:
        metadata = {"namespace": namespace, "name": snapshot, "uid": uid}
        await taking.delete(await self._clusters.client(context), {"metadata": metadata})

    async def plan_restore(self, context: str, namespace: str, name: str, snapshot: str) -> RestorePlan:
        """Without a snapshot, it is the plan for undoing the last restore."""
        kube = await self._clusters.client(context)
        if snapshot:
            plan = await restoring.prepare_restore(kube, namespace, name, snapshot, ())
        else:
            plan = await restoring.prepare_undo(kube, namespace, name)
        self._planned = dict([*self._planned.items(), (plan.tag, (context, plan))][-_MOST_PLANS:])
        return RestorePlan(
            title=plan.title,
            is_new=plan.live is None,
            changes=list(plan.changes),
            volumes=[each.claim.volume for each in plan.successors if each.data_volume or not snapshot],
            emptied=[each.claim.volume for each in plan.successors if snapshot and not each.data_volume],
            retained=list(plan.replaced),
            instances=plan.instances,
            notes=list(plan.notes),
            basis=plan.tag,
        )

    async def restore(self, basis: str) -> None:
        if basis not in self._planned:
            raise GridwireError("this plan has been used or has expired; nothing was changed")
        context, plan = self._planned.pop(basis)
        await restoring.restore(await self._clusters.client(context), plan, _COPY_SECONDS, silently)

    async def clone(self, context: str, namespace: str, name: str, snapshot: str, new: str) -> list[str]:
        """Returns what the clone does not take."""
        kube, names = await self._clusters.client(context), Names(namespace, new)
        await cloning.ensure_unused(kube, names)
        source = await taking.read_usable(kube, namespace, name, snapshot)
        return await cloning.clone(
            kube, Names(namespace, name), source, names, False, _COPY_SECONDS, silently
        )


def _shown(snapshot: Object) -> Snapshot:
    metadata, status = snapshot["metadata"], status_of(snapshot)
    return Snapshot(
        name=metadata["name"],
        uid=metadata["uid"],
        phase=status.phase or "Pending",
        time=status.time or metadata["creationTimestamp"],
        revision=status.revision,
        consistency=status.consistency,
        message=(status.phase == "Ready" and status.consistency_cause)
        or condition(snapshot, "Ready").get("message", ""),
    )
