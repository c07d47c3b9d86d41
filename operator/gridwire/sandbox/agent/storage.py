"""DataVolumes and claims: what CDI, a CSI driver and claim protection do."""

from gridwire.errors import GridwireError
from gridwire.kube.errors import ApiError, Conflict
from gridwire.model.kinds import CLAIM, DATA_VOLUME, STORAGE_CLASS, VOLUME_SNAPSHOT, Object
from gridwire.sandbox.agent import claims, inventory, objects, snapshots
from gridwire.sandbox.agent.claims import FOR_DATA_VOLUME, disk_name, disk_size
from gridwire.sandbox.agent.disks import NoDisks
from gridwire.sandbox.agent.objects import DATA_SOURCE, STORAGE_PROFILE, dig
from gridwire.sandbox.agent.scheduler import Scheduler
from gridwire.sandbox.agent.store import Store

_PROTECTION = "kubernetes.io/pvc-protection"
_BIND_NOW = "cdi.kubevirt.io/storage.bind.immediate.requested"
_ADOPT = "cdi.kubevirt.io/allowClaimAdoption"
_POPULATED_FOR = "cdi.kubevirt.io/storage.populatedFor"
_PREPOPULATED = "cdi.kubevirt.io/storage.prePopulated"
_RETRY_SECONDS = 2
# The reasons that CDI puts into the Bound condition. `Error` goes into Running, and the rest are only Events.
_UNBOUND = ("ErrClaimNotValid", "ErrExceededQuota", "CloneWithoutSource", "CloneValidationFailed")


class _Unfinished(Exception):
    def __init__(self, phase: str, reason: str = "", message: str = "") -> None:
        self.phase, self.reason, self.message = phase, reason, message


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
        store.reconcile(STORAGE_CLASS, self._profile)

    async def _profile(self, _namespace: str, name: str) -> None:
        if not (storage_class := self._store.get(STORAGE_CLASS, "", name)):
            return
        if not (profile := self._store.get(STORAGE_PROFILE, "", name)):
            blank = objects.new(STORAGE_PROFILE, name, objects.child_metadata(storage_class, {}), spec={})
            profile = await self._store.create(STORAGE_PROFILE, "", blank)
        driver = storage_class["provisioner"]
        status = {"storageClass": name, "provisioner": driver, "cloneStrategy": "csi-clone"}
        if sets := dig(profile, "spec.claimPropertySets") or inventory.CLAIM_PROPERTY_SETS.get(driver):
            status["claimPropertySets"] = sets
        await self._store.set_status(STORAGE_PROFILE, profile, status)

    async def _reconcile(self, namespace: str, name: str) -> None:
        claim, volume = self._store.get(CLAIM, namespace, name), self._store.get(DATA_VOLUME, namespace, name)
        if claim and objects.deleting(claim):
            await self._release(claim)
            return
        if volume and objects.deleting(volume):
            volume = None
        try:
            if volume and not claim:
                claim = await self._create_claim(volume)
            elif volume and claim and _adopts(volume, claim):
                owners = objects.child_metadata(volume, {})["ownerReferences"]
                owners += dig(claim, "metadata.ownerReferences", [])
                metadata = claim["metadata"] | {"ownerReferences": owners}
                claim = await self._store.replace(CLAIM, claim | {"metadata": metadata})
            if claim:
                await self._bind(claim, volume if volume and objects.owned_by(claim, volume) else None)
            progress = _Unfinished("Succeeded")
        except _Unfinished as unfinished:
            progress = unfinished
        if volume:
            if progress.reason:
                await self._store.warn(volume, progress.reason, progress.message)
            await self._store.set_status(DATA_VOLUME, volume, _volume_status(volume, claim, progress))

    async def _release(self, claim: Object) -> None:
        key = objects.address(claim)
        self._store.queue.depend(("clone", *key))
        if _PROTECTION in dig(claim, "metadata.finalizers", []):
            if self._scheduler.users(*key) or key in self._cloning:
                return
            await self._store.set_finalizer(CLAIM, claim, _PROTECTION, False)
        if set(dig(claim, "metadata.finalizers", [])) <= {_PROTECTION}:
            self._disks.remove(disk_name(claim))

    async def _create_claim(self, volume: Object) -> Object:
        if _PREPOPULATED in objects.annotations(volume):
            raise _Unfinished("Pending")
        try:
            return await self._store.create(CLAIM, volume["metadata"]["namespace"], self._claim_for(volume))
        except Conflict:
            raise
        except ApiError as error:
            self._store.queue.again_in(_RETRY_SECONDS)
            # CDI only logs any other refusal.
            reason = "ErrExceededQuota" if "exceeded quota:" in str(error) else ""
            raise _Unfinished("Pending", reason, str(error)) from error

    def _claim_for(self, volume: Object) -> Object:
        namespace, name = objects.address(volume)
        metadata = objects.child_metadata(volume, volume)
        metadata["labels"].setdefault("app", "containerized-data-importer")
        metadata["annotations"][FOR_DATA_VOLUME] = objects.uid(volume)
        spec = dict(volume["spec"].get("pvc") or self._completed(volume["spec"]["storage"]))
        claim = objects.new(CLAIM, name, metadata, spec=spec)
        source = clone_source(self._store, namespace, volume["spec"])
        size = dig(spec, "resources.requests.storage")
        if reference := dig(volume, "spec.source.snapshot"):
            least = self._snapshot(reference["namespace"], reference["name"])["status"]["restoreSize"]
            if size and "storage" in volume["spec"]:
                size = str(claims.padded(objects.amount(size), claim))
            if objects.amount(size := size or least) < objects.amount(least):
                raise _Unfinished(
                    "",
                    "CloneValidationFailed",
                    "target resources requests storage size is smaller than the source",
                )
        elif not size and source:
            size = str(claims.padded(disk_size(self._idle_source(source)), claim))
        elif "storage" in volume["spec"]:
            size = str(claims.padded(objects.amount(size), claim))
        spec["resources"] = {"requests": {"storage": size}}
        if source:
            _check_fit(claim, self._source(source))
        return claim

    def _completed(self, storage: Object) -> Object:
        classes = sorted(
            self._store.all(STORAGE_CLASS), key=lambda each: each["metadata"]["creationTimestamp"]
        )
        for each in reversed(classes):
            if objects.annotations(each).get(inventory.DEFAULT_CLASS) == "true":
                storage = {"storageClassName": each["metadata"]["name"]} | storage
        name = storage.get("storageClassName", "")
        profile = self._store.get(STORAGE_PROFILE, "", name)
        if self._store.get(STORAGE_CLASS, "", name) and not dig(profile, "status"):
            raise _Unfinished("Pending")
        try:
            return claims.with_modes(storage, profile)
        except GridwireError as error:
            raise _Unfinished("", "ErrClaimNotValid", str(error)) from error

    async def _bind(self, claim: Object, volume: Object | None) -> None:
        if not claim["spec"].get("volumeName"):
            await self._await_consumer(claim, volume)
            await self._fill(disk_name(claim), claim, volume)
            spec = claim["spec"] | {"volumeName": claims.volume_name(claim)}
            claim = await self._store.replace(CLAIM, claim | {"spec": spec})
        capacity = {"storage": claim["spec"]["resources"]["requests"]["storage"]}
        status = {"phase": "Bound", "accessModes": claim["spec"]["accessModes"], "capacity": capacity}
        await self._store.set_status(CLAIM, claim, status)

    async def _await_consumer(self, claim: Object, volume: Object | None) -> None:
        name = claim["spec"].get("storageClassName", "")
        if not (storage_class := self._store.get(STORAGE_CLASS, "", name)):
            message = f'storageclass.storage.k8s.io "{name}" not found'
            await self._store.warn(claim, "ProvisioningFailed", message)
            raise _Unfinished("Pending")
        eager = storage_class["volumeBindingMode"] == "Immediate" or _BIND_NOW in objects.annotations(volume)
        if not eager and not self._scheduler.users(*objects.address(claim)):
            raise _Unfinished("WaitForFirstConsumer")

    async def _fill(self, name: str, claim: Object, volume: Object | None) -> None:
        namespace, spec = claim["metadata"]["namespace"], dig(volume, "spec", {})
        if url := dig(spec, "source.registry.url") or dig(spec, "source.http.url"):
            try:
                await self._disks.load(name, disk_size(claim), url)
            except GridwireError as error:
                self._store.queue.again_in(_RETRY_SECONDS)
                raise _Unfinished("ImportInProgress", "Error", str(error)) from error
        elif source := clone_source(self._store, namespace, spec):
            await self._clone(name, claim, source)
        elif reference := dig(spec, "source.snapshot") or _restores_from(claim):
            snapshot = self._snapshot(reference["namespace"], reference["name"])
            if claims.requested(claim) < objects.amount(snapshot["status"]["restoreSize"]):
                await self._store.warn(
                    claim, "ProvisioningFailed", "requested volume size is less than the snapshot's"
                )
                raise _Unfinished("Pending")
            await self._disks.clone(name, disk_size(claim), snapshots.disk_of(snapshot))
        elif sibling := dig(claim, "spec.dataSource.name"):
            await self._clone(name, claim, (namespace, sibling))
        elif volume or claims.is_block(claim):
            await self._disks.blank(name, disk_size(claim), zeroed=not claims.is_block(claim))

    async def _clone(self, name: str, claim: Object, key: tuple[str, str]) -> None:
        source = self._idle_source(key)
        _check_fit(claim, source)
        self._cloning.append(key)
        try:
            await self._disks.clone(name, disk_size(claim), disk_name(source))
        finally:
            self._cloning.remove(key)
            self._store.queue.changed(("clone", *key))

    def _snapshot(self, namespace: str, name: str) -> Object:
        snapshot = self._store.get(VOLUME_SNAPSHOT, namespace, name)
        if not snapshot or objects.deleting(snapshot):
            raise _Unfinished("", "CloneWithoutSource", f"The source snapshot {name} doesn't exist")
        if not dig(snapshot, "status.readyToUse"):
            raise _Unfinished("CloneScheduled")
        return snapshot

    def _source(self, key: tuple[str, str]) -> Object:
        source = self._store.get(CLAIM, *key)
        if not source or objects.deleting(source):
            raise _Unfinished("", "CloneWithoutSource", f"The source pvc {key[1]} doesn't exist")
        return source

    def _idle_source(self, key: tuple[str, str]) -> Object:
        source = self._source(key)
        if dig(source, "status.phase") != "Bound":
            raise _Unfinished("CloneScheduled")
        if any(user.claims[key[1]] for user in self._scheduler.users(*key)):
            message = f"a pod in {key[0]} is using PersistentVolumeClaim {key[1]}"
            raise _Unfinished("CloneScheduled", "CloneSourceInUse", message)
        return source


def _restores_from(claim: Object) -> Object | None:
    source = dig(claim, "spec.dataSource", {})
    is_snapshot = source.get("kind") == VOLUME_SNAPSHOT.name
    return {"namespace": claim["metadata"]["namespace"], "name": source["name"]} if is_snapshot else None


def _check_fit(claim: Object, source: Object) -> None:
    if disk_size(claim) < disk_size(source):
        message = "The clone doesn't meet the validation requirements: "
        message += "target resources requests storage size is smaller than the source"
        raise _Unfinished("", "CloneValidationFailed", message)


def _adopts(volume: Object, claim: Object) -> bool:
    notes = objects.annotations(volume) | objects.annotations(claim)
    controlled = any(owner.get("controller") for owner in dig(claim, "metadata.ownerReferences", []))
    if controlled or notes.get(FOR_DATA_VOLUME) == objects.uid(volume):
        return False
    return notes.get(_ADOPT) == "true" or notes.get(_POPULATED_FOR) == objects.address(volume)[1]


def _volume_status(volume: Object, claim: Object | None, progress: _Unfinished) -> Object:
    name, done = volume["metadata"]["name"], progress.phase == "Succeeded"
    cause = (progress.reason, progress.message)
    state = "Bound" if done else "Pending"
    bound = (state, f"PVC {name} {state}") if claim else ("NotFound", "No PVC found")
    unbound = cause if progress.reason in _UNBOUND else ()
    running = cause if progress.reason == "Error" else ("Completed" if done else "",)
    status = {
        "phase": progress.phase,
        "claimName": claim and name,
        "progress": "100.0%" if done else "N/A",
        "conditions": [
            objects.condition(volume, "Bound", done, *(unbound or bound)),
            objects.condition(volume, "Ready", done, *unbound),
            objects.condition(volume, "Running", False, *running),
        ],
    }
    return {field: value for field, value in status.items() if value}
