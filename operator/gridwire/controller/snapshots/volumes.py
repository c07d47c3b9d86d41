"""Has the storage cut or copy the volumes of one snapshot, and clears away those of a failed one."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import TypeVar

from gridwire.controller.snapshots.guests import together
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict, NotFound
from gridwire.kube.snapshots import copy_failure, list_if_served
from gridwire.manifests import snapshots
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.objects import is_terminating
from gridwire.model.snapshot import SnapshotVolume
from gridwire.planner.observe import amount
from gridwire.planner.snapshots.drivers import Choice

T = TypeVar("T")

FROZEN_POLL_SECONDS = 0.05
LONGEST_POLL_SECONDS = 10.0
FROZEN_ERROR_SECONDS = 2.0
LATER_ERROR_SECONDS = 300.0
"""The snapshot controller reports passing errors too, and then clears them."""
_PARTS = (kinds.GROUP_SNAPSHOT, kinds.VOLUME_SNAPSHOT, kinds.DATA_VOLUME, kinds.CLAIM, kinds.SECRET)


class Volumes:
    def __init__(self, kube: Client, snapshot: Object) -> None:
        self._kube = kube
        self._snapshot = snapshot
        self._namespace = snapshot["metadata"]["namespace"]

    @contextlib.asynccontextmanager
    async def prepared(
        self, volumes: Sequence[SnapshotVolume], choice: Choice
    ) -> AsyncIterator[list[Object]]:
        """Gives what `cut` is to create. A quota or a policy refuses it here, before any guest is disturbed."""
        if choice.group_class:
            wanted = [snapshots.group_snapshot(self._snapshot, choice.group_class)]
        else:
            wanted = [
                snapshots.volume_snapshot(self._snapshot, each, choice.classes[each.claim])
                for each in volumes
            ]
        for each in wanted:
            try:
                await self._kube.create(_kind(each), self._namespace, each, dry_run=True)
            except NotFound:
                raise GridwireError(
                    "the cluster has no VolumeSnapshots; with the method Copy, a stopped application is copied"
                ) from None
        try:
            for volume in volumes if choice.group_class else ():
                await self._mark(volume.claim, {snapshots.member_label(self._snapshot): "true"})
            yield wanted
        finally:
            await self._unmark()

    async def cut(self, wanted: Sequence[Object]) -> None:
        """Returns once the point in time is fixed, which may be long before the snapshots are usable."""
        await together(self._kube.create(_kind(each), self._namespace, each) for each in wanted)
        errors = _Errors(FROZEN_ERROR_SECONDS)
        while wanted:
            found = await self._kube.list(
                _kind(wanted[0]), self._namespace, labels=snapshots.selector(self._snapshot)
            )
            if len(found) != len(wanted):
                raise GridwireError(f"a {wanted[0]['kind']} was deleted before it was cut")
            if all(each.get("status", {}).get("creationTime") for each in found):
                return
            errors.check(found)
            await asyncio.sleep(FROZEN_POLL_SECONDS)

    async def until_usable(self, volumes: Sequence[SnapshotVolume]) -> list[SnapshotVolume]:
        errors = _Errors(LATER_ERROR_SECONDS)

        async def usable() -> list[SnapshotVolume] | None:
            groups = await self._own(kinds.GROUP_SNAPSHOT)
            parts = await self._members(groups[0]) if groups else await self._own(kinds.VOLUME_SNAPSHOT)
            by_claim = {each["spec"]["source"].get("persistentVolumeClaimName"): each for each in parts}
            errors.check([*groups, *parts])
            if lost := next((each for each in volumes if each.claim not in by_claim), None):
                # A group's members appear after it, and it may be ready first.
                errors.note("", f'volume "{lost.name}" is not among the snapshots', is_final=not groups)
                return None
            if not all(each.get("status", {}).get("readyToUse") for each in (*groups, *parts)):
                return None
            return [_held_by(each, by_claim[each.claim]) for each in volumes]

        return await self._until(usable) if volumes else []

    async def copy(self, volumes: Sequence[SnapshotVolume]) -> list[SnapshotVolume]:
        wanted = [snapshots.copy(self._snapshot, each) for each in volumes]
        for each in wanted:
            await self._kube.create(kinds.DATA_VOLUME, self._namespace, each)

        async def made() -> list[Object] | None:
            found = await self._own(kinds.DATA_VOLUME)
            if len(found) != len(wanted):
                raise GridwireError("a DataVolume was deleted before it was made")
            if failure := next(filter(None, map(copy_failure, found)), None):
                raise GridwireError(failure)
            return (
                found if all(each.get("status", {}).get("phase") == "Succeeded" for each in found) else None
            )

        for metadata in (each["metadata"] for each in await self._until(made)):
            # While it has a DataVolume, CDI would make a deleted copy again, from the data of that later day.
            await self._change(
                metadata["name"], lambda own: own | {"ownerReferences": [snapshots.owner(self._snapshot)]}
            )
            await self._kube.delete(kinds.DATA_VOLUME, self._namespace, metadata["name"], uid=metadata["uid"])
        names = (each["metadata"]["name"] for each in wanted)
        return [
            each.model_copy(update={"copy_claim": name}) for each, name in zip(volumes, names, strict=True)
        ]

    async def discard(self) -> None:
        await self._unmark()
        for kind in _PARTS:
            for metadata in (each["metadata"] for each in await self._own(kind)):
                with contextlib.suppress(NotFound):
                    await self._kube.delete(kind, self._namespace, metadata["name"], uid=metadata["uid"])

    async def _own(self, kind: kinds.Kind) -> list[Object]:
        """CDI gives a claim the labels of its DataVolume, so the owner must agree."""
        found = await list_if_served(self._kube, kind, self._namespace, snapshots.selector(self._snapshot))
        return [each for each in found if _is_owned(each, self._snapshot)]

    async def _members(self, group: Object) -> list[Object]:
        return [
            each
            for each in await self._kube.list(kinds.VOLUME_SNAPSHOT, self._namespace)
            if _is_owned(each, group)
        ]

    async def _until(self, result: Callable[[], Awaitable[T | None]]) -> T:
        began = time.monotonic()
        while (found := await result()) is None:  # noqa: ASYNC110 (it polls)
            await asyncio.sleep(min(0.1 + (time.monotonic() - began) / 10, LONGEST_POLL_SECONDS))
        return found

    async def _unmark(self) -> None:
        key = snapshots.member_label(self._snapshot)
        for claim in await self._kube.list(kinds.CLAIM, self._namespace, labels=key):
            await self._mark(claim["metadata"]["name"], {key: None})

    async def _mark(self, claim: str, marks: dict[str, str | None]) -> None:
        def marked(metadata: Object) -> Object:
            merged = metadata.get("labels", {}) | marks
            return metadata | {"labels": {key: value for key, value in merged.items() if value is not None}}

        await self._change(claim, marked)

    async def _change(self, name: str, change: Callable[[Object], Object]) -> None:
        while True:
            claim = await self._kube.get(kinds.CLAIM, self._namespace, name)
            with contextlib.suppress(Conflict):
                await self._kube.replace(
                    kinds.CLAIM, self._namespace, claim | {"metadata": change(claim["metadata"])}
                )
                return


class _Errors:
    """Fails on an error that lasts."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._since: dict[str, float] = {}

    def check(self, parts: Sequence[Object]) -> None:
        for part in parts:
            name, error = part["metadata"]["name"], part.get("status", {}).get("error")
            if error:
                self.note(name, f"{part['kind']} {name}: {error.get('message')}")
            else:
                self._since.pop(name, None)

    def note(self, key: str, message: str, is_final: bool = False) -> None:
        if is_final or time.monotonic() - self._since.setdefault(key, time.monotonic()) >= self._seconds:
            raise GridwireError(message)


def _kind(obj: Object) -> kinds.Kind:
    return kinds.GROUP_SNAPSHOT if obj["kind"] == kinds.GROUP_SNAPSHOT.name else kinds.VOLUME_SNAPSHOT


def _is_owned(obj: Object, owner: Object) -> bool:
    uids = (each["uid"] for each in obj["metadata"].get("ownerReferences", ()))
    return owner["metadata"]["uid"] in uids and not is_terminating(obj)


def _held_by(volume: SnapshotVolume, part: Object) -> SnapshotVolume:
    capacity = max(volume.capacity, amount(part["status"].get("restoreSize")))
    return volume.model_copy(update={"volume_snapshot": part["metadata"]["name"], "capacity": capacity})
