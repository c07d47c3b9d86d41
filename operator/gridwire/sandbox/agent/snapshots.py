"""VolumeSnapshots and VolumeGroupSnapshots: what the snapshot controller and a CSI driver do."""

import hashlib
import time
from collections.abc import Iterable, Sequence

from gridwire.model.kinds import (
    CLAIM,
    GROUP_SNAPSHOT,
    GROUP_SNAPSHOT_CLASS,
    STORAGE_CLASS,
    VOLUME_SNAPSHOT,
    VOLUME_SNAPSHOT_CLASS,
    Kind,
    Object,
)
from gridwire.sandbox.agent import claims, inventory, objects
from gridwire.sandbox.agent.disks import NoDisks
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store

CONTENT = Kind(VOLUME_SNAPSHOT.api_version, "VolumeSnapshotContent", "volumesnapshotcontents")
GROUP_CONTENT = Kind(GROUP_SNAPSHOT.api_version, "VolumeGroupSnapshotContent", "volumegroupsnapshotcontents")
KINDS = (VOLUME_SNAPSHOT, VOLUME_SNAPSHOT_CLASS, CONTENT, GROUP_SNAPSHOT, GROUP_SNAPSHOT_CLASS, GROUP_CONTENT)
FAULT = "sandbox.gridwire.io/snapshots"
"""On a claim. With `fail` the driver refuses to cut it, with `hang` it never answers, and with `unready` it never ends."""
_PROTECTION = {
    VOLUME_SNAPSHOT: "snapshot.storage.kubernetes.io/volumesnapshot-bound-protection",
    GROUP_SNAPSHOT: "groupsnapshot.storage.kubernetes.io/volumegroupsnapshot-bound-protection",
}
_IS_DEFAULT = {
    VOLUME_SNAPSHOT_CLASS: "snapshot.storage.kubernetes.io/is-default-class",
    GROUP_SNAPSHOT_CLASS: "groupsnapshot.storage.kubernetes.io/is-default-class",
}
_READY_AFTER_SECONDS = 0.3
"""A snapshot is cut first and usable later."""


class _Failure(Exception):
    """What goes into status.error. The controller tries again for ever."""


def classes() -> list[tuple[Kind, Object]]:
    return [
        (
            kind,
            objects.new(
                kind,
                name,
                {"annotations": {_IS_DEFAULT[kind]: "true"}},
                driver=driver,
                deletionPolicy="Delete",
            ),
        )
        for kind, drivers in inventory.SNAPSHOT_DRIVERS.items()
        for driver, name in drivers.items()
    ]


def disk_of(snapshot: Object) -> str:
    return f"snapcontent-{objects.uid(snapshot)}"


class Snapshots:
    def __init__(self, store: Store, disks: NoDisks) -> None:
        self._store = store
        self._disks = disks
        self._cut_at: dict[str, float] = {}
        store.reconcile(VOLUME_SNAPSHOT, self._single)
        store.reconcile(GROUP_SNAPSHOT, self._group)

    async def _single(self, namespace: str, name: str) -> None:
        if not (snapshot := self._store.get(VOLUME_SNAPSHOT, namespace, name)):
            return
        owners = dig(snapshot, "metadata.ownerReferences", [])
        group = next((each for each in owners if each["kind"] == GROUP_SNAPSHOT.name), None)
        if objects.deleting(snapshot):
            if not (group and self._store.get(GROUP_SNAPSHOT, namespace, group["name"])):
                await self._delete(snapshot)
        elif not group and not dig(snapshot, "status.readyToUse"):
            try:
                await self._take_single(snapshot)
            except _Failure as failure:
                await self._fail(VOLUME_SNAPSHOT, snapshot, failure)

    async def _take_single(self, snapshot: Object) -> None:
        namespace, name = (
            snapshot["metadata"]["namespace"],
            dig(snapshot, "spec.source.persistentVolumeClaimName"),
        )
        if not name:
            raise _Failure("the sandbox does not implement pre-provisioned snapshots")
        claim = self._store.get(CLAIM, namespace, name)
        if dig(snapshot, "status.creationTime"):
            await self._become_ready(VOLUME_SNAPSHOT, snapshot, filter(None, [claim]))
            return
        if not claim:
            raise _Failure(f'failed to retrieve PVC {name}: persistentvolumeclaim "{name}" not found')
        chosen = self._class(VOLUME_SNAPSHOT_CLASS, dig(snapshot, "spec.volumeSnapshotClassName"), [claim])
        snapshot = await self._store.set_finalizer(
            VOLUME_SNAPSHOT, snapshot, _PROTECTION[VOLUME_SNAPSHOT], True
        )
        if await self._cut(snapshot, {disk_of(snapshot): claim}):
            await self._bind(snapshot, claim, chosen, {"readyToUse": False})

    async def _bind(self, snapshot: Object, claim: Object, chosen: Object, status: Object) -> None:
        namespace, name = objects.address(snapshot)
        if not self._store.get(CONTENT, "", disk_of(snapshot)):
            spec = {
                "driver": chosen["driver"],
                "deletionPolicy": chosen["deletionPolicy"],
                "source": {"volumeHandle": claims.volume_name(claim)},
                "sourceVolumeMode": claim["spec"]["volumeMode"],
                "volumeSnapshotRef": {"namespace": namespace, "name": name, "uid": objects.uid(snapshot)},
            }
            await self._store.create(CONTENT, "", objects.new(CONTENT, disk_of(snapshot), spec=spec))
        cut = {
            "boundVolumeSnapshotContentName": disk_of(snapshot),
            "creationTime": objects.timestamp(),
            "restoreSize": claim["status"]["capacity"]["storage"],
        }
        await self._store.set_status(VOLUME_SNAPSHOT, snapshot, cut | status)

    async def _delete(self, snapshot: Object) -> None:
        content = self._store.get(CONTENT, "", disk_of(snapshot))
        if dig(content, "spec.deletionPolicy") != "Retain":
            self._disks.remove(disk_of(snapshot))
            if content:
                await self._store.delete(CONTENT, content)
        self._cut_at.pop(objects.uid(snapshot), None)
        await self._store.set_finalizer(VOLUME_SNAPSHOT, snapshot, _PROTECTION[VOLUME_SNAPSHOT], False)

    async def _group(self, namespace: str, name: str) -> None:
        if not (group := self._store.get(GROUP_SNAPSHOT, namespace, name)):
            return
        if objects.deleting(group):
            # The garbage collector takes the members.
            content = self._store.get(GROUP_CONTENT, "", _group_content(group))
            if content and content["spec"]["deletionPolicy"] == "Delete":
                await self._store.delete(GROUP_CONTENT, content)
            self._disks.remove_all(_group_content(group))
            self._cut_at.pop(objects.uid(group), None)
            await self._store.set_finalizer(GROUP_SNAPSHOT, group, _PROTECTION[GROUP_SNAPSHOT], False)
        elif not dig(group, "status.readyToUse"):
            try:
                await self._take_group(group)
            except _Failure as failure:
                await self._fail(GROUP_SNAPSHOT, group, failure)

    async def _take_group(self, group: Object) -> None:
        namespace, name = objects.address(group)
        if content := self._store.get(GROUP_CONTENT, "", _group_content(group)):
            handles = content["spec"]["source"]["volumeHandles"]
            members = [each for each in self._store.all(CLAIM) if claims.volume_name(each) in handles]
            if not dig(group, "status.creationTime"):
                status = {"boundVolumeGroupSnapshotContentName": _group_content(group), "readyToUse": False}
                await self._store.set_status(
                    GROUP_SNAPSHOT, group, status | {"creationTime": objects.timestamp()}
                )
                return
            for claim in members:
                await self._add_member(group, content["spec"], claim)
            await self._become_ready(GROUP_SNAPSHOT, group, members)
            return
        if (selector := dig(group, "spec.source.selector")) is None:
            raise _Failure("the sandbox does not implement pre-provisioned group snapshots")
        # Upstream ignores matchExpressions.
        labelled = {"matchLabels": selector.get("matchLabels")}
        members = [
            each
            for each in self._store.all(CLAIM)
            if each["metadata"]["namespace"] == namespace and objects.selects(labelled, objects.labels(each))
        ]
        if not members:
            raise _Failure(f"label selector for group snapshot {name} not applied to any PVC")
        chosen = self._class(GROUP_SNAPSHOT_CLASS, dig(group, "spec.volumeGroupSnapshotClassName"), members)
        group = await self._store.set_finalizer(GROUP_SNAPSHOT, group, _PROTECTION[GROUP_SNAPSHOT], True)
        if await self._cut(group, {_member_disk(group, each): each for each in members}):
            spec = {
                "driver": chosen["driver"],
                "deletionPolicy": chosen["deletionPolicy"],
                "source": {"volumeHandles": [claims.volume_name(each) for each in members]},
                "volumeGroupSnapshotRef": {"namespace": namespace, "name": name, "uid": objects.uid(group)},
            }
            await self._store.create(
                GROUP_CONTENT, "", objects.new(GROUP_CONTENT, _group_content(group), spec=spec)
            )

    async def _add_member(self, group: Object, chosen: Object, claim: Object) -> None:
        """As upstream, it has none of the group's labels, and only its owner and its source say what it is."""
        namespace, name = objects.address(group)
        own = (
            "snapshot-"
            + hashlib.sha256(f"{objects.uid(group)}{claims.volume_name(claim)}".encode()).hexdigest()
        )
        if not (member := self._store.get(VOLUME_SNAPSHOT, namespace, own)):
            owner = {
                "apiVersion": group["apiVersion"],
                "kind": group["kind"],
                "name": name,
                "uid": objects.uid(group),
            }
            metadata = {"ownerReferences": [owner], "finalizers": [_PROTECTION[VOLUME_SNAPSHOT]]}
            spec = {"source": {"persistentVolumeClaimName": claim["metadata"]["name"]}}
            member = await self._store.create(
                VOLUME_SNAPSHOT, namespace, objects.new(VOLUME_SNAPSHOT, own, metadata, spec=spec)
            )
        if not dig(member, "status.creationTime"):
            self._disks.rename(_member_disk(group, claim), disk_of(member))
            await self._bind(member, claim, chosen, {"readyToUse": True, "volumeGroupSnapshotName": name})

    def _class(self, kind: Kind, name: str | None, members: Sequence[Object]) -> Object:
        drivers = set()
        for claim in members:
            if dig(claim, "status.phase") != "Bound":
                raise _Failure(f"the PVC {claim['metadata']['name']} is not yet bound to a PV")
            storage_class = self._store.get(STORAGE_CLASS, "", dig(claim, "spec.storageClassName", ""))
            drivers.add(dig(storage_class, "provisioner"))
        found = [
            each
            for each in self._store.all(kind)
            if each["metadata"]["name"] == name
            or (
                not name
                and each["driver"] in drivers
                and objects.annotations(each).get(_IS_DEFAULT[kind]) == "true"
            )
        ]
        if len(found) != 1:
            wanted = f'{kind.name} "{name}"' if name else f"default {kind.name}"
            raise _Failure(f"{len(found)} of {wanted} were found")
        if drivers != {found[0]["driver"]}:
            raise _Failure(f"a volume's CSI driver is not {found[0]['driver']}, that of the {kind.name}")
        if found[0]["driver"] not in inventory.SNAPSHOT_DRIVERS[kind]:
            raise _Failure("rpc error: code = Unimplemented")
        return found[0]

    async def _cut(self, snapshot: Object, sources: dict[str, Object]) -> bool:
        faults = {objects.annotations(each).get(FAULT) for each in sources.values()}
        if "fail" in faults:
            raise _Failure("rpc error: code = Internal desc = the storage refused")
        if "hang" not in faults and objects.uid(snapshot) not in self._cut_at:
            await self._disks.cut({name: claims.disk_name(claim) for name, claim in sources.items()})
            self._cut_at[objects.uid(snapshot)] = time.monotonic()
        return "hang" not in faults

    async def _become_ready(self, kind: Kind, snapshot: Object, members: Iterable[Object]) -> None:
        if (left := self._cut_at.get(objects.uid(snapshot), 0) + _READY_AFTER_SECONDS - time.monotonic()) > 0:
            self._store.queue.again_in(left)
        elif not any(objects.annotations(each).get(FAULT) == "unready" for each in members):
            await self._store.set_status(kind, snapshot, snapshot["status"] | {"readyToUse": True})

    async def _fail(self, kind: Kind, snapshot: Object, failure: _Failure) -> None:
        live = self._store.get(kind, *objects.address(snapshot))
        if live and dig(live, "status.error.message") != str(failure):
            error = {"message": str(failure), "time": objects.timestamp()}
            await self._store.set_status(kind, live, {"readyToUse": False, "error": error})


def _group_content(group: Object) -> str:
    return f"groupsnapcontent-{objects.uid(group)}"


def _member_disk(group: Object, claim: Object) -> str:
    return f"{_group_content(group)}.{objects.uid(claim)}"
