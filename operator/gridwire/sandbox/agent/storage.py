"""DataVolumes and claims: what CDI, a CSI driver and claim protection do."""

import hashlib
import math

from gridwire.errors import GridwireError
from gridwire.model.kinds import CLAIM, DATA_VOLUME, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.disks import NoDisks
from gridwire.sandbox.agent.objects import DATA_SOURCE, MIB, STORAGE_CLASS, dig
from gridwire.sandbox.agent.scheduler import Scheduler
from gridwire.sandbox.agent.store import Store

_PROTECTION = "kubernetes.io/pvc-protection"
_BIND_NOW = "cdi.kubevirt.io/storage.bind.immediate.requested"
_FOR_DATA_VOLUME = "cdi.kubevirt.io/createdForDataVolume"
# CDI asks for this much more than a disk's size, for the file system that holds it.
_OVERHEAD = 1.06
_IMPORT_RETRY_SECONDS = 2


class _Unfinished(Exception):
    def __init__(self, phase: str, reason: str = "", message: str = "") -> None:
        self.phase, self.reason, self.message = phase, reason, message


def _requested(claim: Object) -> float:
    return objects.amount(claim["spec"]["resources"]["requests"]["storage"])


def disk_name(claim: Object) -> str:
    """A restored claim finds its disk by volumeName. No other claim can, whatever volumeName it gives."""
    namespace, name = objects.address(claim)
    volume = claim["spec"].get("volumeName") or _volume_name(claim)
    return f"{namespace}.{name[:100]}.{hashlib.sha256(f'{name}/{volume}'.encode()).hexdigest()[:16]}"


def _volume_name(claim: Object) -> str:
    return f"pvc-{objects.uid(claim)}"


def disk_size(claim: Object) -> int:
    """What the guest sees of a claim."""
    padded = _FOR_DATA_VOLUME in objects.annotations(claim) and claim["spec"].get("volumeMode") != "Block"
    return int(_requested(claim) / (_OVERHEAD if padded else 1) / MIB + 1e-6) * MIB


def clone_source(store: Store, namespace: str, spec: Object) -> tuple[str, str] | None:
    """The claim that a DataVolume's spec asks to clone."""
    source = dig(spec, "source.pvc")
    if reference := spec.get("sourceRef"):
        namespace = reference.get("namespace", namespace)
        source = dig(store.get(DATA_SOURCE, namespace, reference["name"]), "spec.source.pvc", reference)
    return (source.get("namespace", namespace), source["name"]) if source else None


class Storage:
    def __init__(
        self, store: Store, scheduler: Scheduler, disks: NoDisks, cloning: list[tuple[str, str]]
    ) -> None:
        self._store = store
        self._scheduler = scheduler
        self._disks = disks
        self._cloning = cloning
        store.reconcile(DATA_VOLUME, self._reconcile)
        store.reconcile(CLAIM, self._reconcile)

    async def _reconcile(self, namespace: str, name: str) -> None:
        claim, volume = self._store.get(CLAIM, namespace, name), self._store.get(DATA_VOLUME, namespace, name)
        if claim and objects.deleting(claim):
            await self._release(claim)
            return
        if volume and objects.deleting(volume):
            volume = None
        try:
            if volume and not claim:
                claim = await self._store.create(CLAIM, namespace, self._claim_for(volume))
            if claim:
                await self._bind(claim, volume if volume and objects.owned_by(claim, volume) else None)
            progress = _Unfinished("Succeeded")
        except _Unfinished as unfinished:
            progress = unfinished
        if volume:
            await self._store.set_status(DATA_VOLUME, volume, _volume_status(volume, progress))

    async def _release(self, claim: Object) -> None:
        key = objects.address(claim)
        self._store.queue.depend(("clone", *key))
        if _PROTECTION in dig(claim, "metadata.finalizers", []):
            if self._scheduler.users(*key) or key in self._cloning:
                return
            await self._store.set_finalizer(CLAIM, claim, _PROTECTION, False)
        if set(dig(claim, "metadata.finalizers", [])) <= {_PROTECTION}:
            self._disks.remove(disk_name(claim))

    def _claim_for(self, volume: Object) -> Object:
        namespace, name = objects.address(volume)
        spec = {"accessModes": ["ReadWriteOnce"]} | dig(volume, "spec.pvc", volume["spec"].get("storage"))
        size = dig(spec, "resources.requests.storage")
        if source := clone_source(self._store, namespace, volume["spec"]):
            size = size or self._idle_source(source)["spec"]["resources"]["requests"]["storage"]
        metadata = objects.child_metadata(volume, volume)
        metadata["labels"]["app"] = "containerized-data-importer"
        metadata["annotations"][_FOR_DATA_VOLUME] = objects.uid(volume)
        if dig(volume, "spec.storage.resources.requests.storage") and spec.get("volumeMode") != "Block":
            size = str(math.ceil(math.ceil(objects.amount(size) / MIB) * MIB * _OVERHEAD))
        return objects.new(CLAIM, name, metadata, spec=spec | {"resources": {"requests": {"storage": size}}})

    async def _bind(self, claim: Object, volume: Object | None) -> None:
        if not claim["spec"].get("volumeName"):
            self._await_consumer(claim, volume)
            await self._fill(disk_name(claim), claim, volume)
            spec = claim["spec"] | {"volumeName": _volume_name(claim)}
            claim = await self._store.replace(CLAIM, claim | {"spec": spec})
        capacity = {"storage": claim["spec"]["resources"]["requests"]["storage"]}
        status = {"phase": "Bound", "accessModes": claim["spec"]["accessModes"], "capacity": capacity}
        await self._store.set_status(CLAIM, claim, status)

    def _await_consumer(self, claim: Object, volume: Object | None) -> None:
        name = claim["spec"].get("storageClassName", "")
        if not (storage_class := self._store.get(STORAGE_CLASS, "", name)):
            raise _Unfinished("Pending", "Pending", f'storageclass "{name}" not found')
        eager = storage_class["volumeBindingMode"] == "Immediate" or _BIND_NOW in objects.annotations(volume)
        if not eager and not self._scheduler.users(*objects.address(claim)):
            raise _Unfinished("WaitForFirstConsumer")

    async def _fill(self, name: str, claim: Object, volume: Object | None) -> None:
        namespace, spec = claim["metadata"]["namespace"], dig(volume, "spec", {})
        if url := dig(spec, "source.registry.url") or dig(spec, "source.http.url"):
            try:
                await self._disks.load(name, disk_size(claim), url)
            except GridwireError as error:
                self._store.queue.again_in(_IMPORT_RETRY_SECONDS)
                raise _Unfinished("ImportInProgress", "Error", str(error)) from error
        elif source := clone_source(self._store, namespace, spec):
            await self._clone(name, claim, source)
        elif sibling := dig(claim, "spec.dataSource.name"):
            await self._clone(name, claim, (namespace, sibling))
        else:
            await self._disks.blank(name, disk_size(claim))

    async def _clone(self, name: str, claim: Object, key: tuple[str, str]) -> None:
        source = self._idle_source(key)
        if disk_size(claim) < disk_size(source):
            message = "target resources requests storage size is smaller than the source"
            raise _Unfinished("CloneScheduled", "CloneValidationFailed", message)
        self._cloning.append(key)
        try:
            await self._disks.clone(name, disk_name(source))
        finally:
            self._cloning.remove(key)
            self._store.queue.changed(("clone", *key))

    def _idle_source(self, key: tuple[str, str]) -> Object:
        source, named = self._store.get(CLAIM, *key), "/".join(key)
        if not source or objects.deleting(source):
            raise _Unfinished("CloneScheduled", "CloneWithoutSource", f"The source pvc {named} doesn't exist")
        if dig(source, "status.phase") != "Bound":
            raise _Unfinished("CloneScheduled", "Pending", f"The source pvc {named} is not populated")
        if any(user.claims[key[1]] for user in self._scheduler.users(*key)):
            raise _Unfinished("CloneScheduled", "CloneSourceInUse", f"A pod is using {named}")
        return source


def _volume_status(volume: Object, progress: _Unfinished) -> Object:
    done = progress.phase == "Succeeded"
    return {
        "phase": progress.phase,
        "claimName": volume["metadata"]["name"],
        "progress": "100.0%" if done else "N/A",
        "conditions": [
            objects.condition(volume, "Bound", done, "Bound" if done else "Pending"),
            objects.condition(volume, "Ready", done),
            objects.condition(
                volume, "Running", False, "Completed" if done else progress.reason, progress.message
            ),
        ],
    }
