"""VirtualMachineInstanceMigrations: their admission, their phases and their failures."""

import asyncio
import time

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import KubeError
from gridwire.model.kinds import MIGRATION, VMI, Object
from gridwire.model.objects import epoch
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.instances import Instance, Instances
from gridwire.sandbox.agent.kubelet import Kubelet, LauncherPod
from gridwire.sandbox.agent.launcher import FINAL
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store, detached

EVACUATION = "kubevirt.io/evacuationMigration"
VMI_LABEL = "kubevirt.io/vmi-name"
_FINALIZER = "kubevirt.io/migrationJobFinalize"
_PER_CLUSTER, _PER_SOURCE_NODE = 5, 2
_UNSCHEDULABLE_SECONDS = 300
_BACKOFF_SECONDS = 20
_RETRY_SECONDS = 2


def new(vmi: Object, prefix: str, annotations: dict[str, str] | None = None, **spec: object) -> Object:
    name = vmi["metadata"]["name"]
    metadata = {"generateName": prefix, "labels": {VMI_LABEL: name[:63]}, "annotations": annotations or {}}
    return objects.new(MIGRATION, "", metadata, spec={"vmiName": name, **spec})


def unfinished(migration: Object) -> bool:
    return dig(migration, "status.phase") not in FINAL


def of(store: Store, namespace: str, vmi: str) -> list[Object]:
    return [
        each
        for each in store.all(MIGRATION)
        if (each["metadata"]["namespace"], each["spec"]["vmiName"]) == (namespace, vmi)
    ]


async def faults(kube: Client, namespace: str, name: str) -> list[str]:
    """Why KubeVirt would not admit a migration of that VMI."""
    if not (vmi := await kube.find(VMI, namespace, name)):
        return [f'the VMI "{namespace}/{name}" does not exist']
    if dig(vmi, "status.phase") in FINAL:
        return ["Cannot migrate VMI in finalized state."]
    if (able := objects.conditions(vmi).get("LiveMigratable", {})).get("status") == "False":
        return [f"Cannot migrate VMI, Reason: {able['reason']}, Message: {able['message']}"]
    return [
        f"in-flight migration detected. Active migration job ({objects.uid(each)}) "
        f"is currently already in progress for VMI {name}."
        for each in await kube.list(MIGRATION, namespace)
        if each["spec"]["vmiName"] == name and unfinished(each)
    ]


class Migrations:
    def __init__(self, store: Store, instances: Instances, kubelet: Kubelet) -> None:
        self._store = store
        self._instances = instances
        self._kubelet = kubelet
        self._attempts: dict[tuple[str, str], _Attempt] = {}
        self._sources: list[str] = []
        store.reconcile(MIGRATION, self._reconcile)

    async def _reconcile(self, namespace: str, name: str) -> None:
        key, migration = (namespace, name), self._store.get(MIGRATION, namespace, name)
        attempt = self._attempts.get(key)
        if attempt and not (migration and unfinished(migration) and objects.uid(migration) == attempt.uid):
            self._attempts.pop(key).abort("Migration failed due to being canceled")
            attempt = None
        if not migration:
            return
        vmi = self._store.get(VMI, namespace, migration["spec"]["vmiName"])
        if not unfinished(migration):
            migration = await self._store.set_finalizer(MIGRATION, migration, _FINALIZER, False)
            if not vmi:
                await self._store.delete(MIGRATION, migration)
            return
        if not attempt:
            instance = vmi and self._instances.of(vmi)
            # One that had begun has ended with an earlier agent.
            begun = dig(migration, "status.phase", "Pending") != "Pending"
            if not instance or begun or objects.deleting(migration):
                await self._store.set_status(MIGRATION, migration, _status(migration, "Failed"))
                return
            migration = await self._store.set_finalizer(MIGRATION, migration, _FINALIZER, True)
            attempt = _Attempt(self._store, self._kubelet, instance, migration, self._sources)
            self._attempts[key] = attempt
        self._store.queue.depend(attempt)
        attempt.check(migration, vmi)
        if attempt.phase == "Failed":
            await self._store.warn(migration, "FailedMigration", attempt.failure)
        await self._store.set_status(MIGRATION, migration, attempt.status(migration))


class _Attempt:
    """Takes one migration through its phases. Each is in the API before the next begins."""

    def __init__(
        self, store: Store, kubelet: Kubelet, instance: Instance, migration: Object, sources: list[str]
    ) -> None:
        self._store = store
        self._kubelet = kubelet
        self._instance = instance
        self._migration = migration
        self._sources = sources
        self._vmi_key = migration["metadata"]["namespace"], migration["spec"]["vmiName"]
        self._source: LauncherPod | None = None
        self._target: LauncherPod | None = None
        self._state: Object = {}
        self._conditions: set[str] = set()
        self._moved = False
        self.uid = objects.uid(migration)
        self.phase = "Pending"
        self.failure = ""
        self._task = detached(self._run)
        self._task.add_done_callback(self._finished)

    def status(self, migration: Object) -> Object:
        status = _status(migration, self.phase)
        if self._conditions:
            status["conditions"] = [
                objects.condition(migration, kind, True) for kind in sorted(self._conditions)
            ]
        if self._state and self.phase in FINAL:
            status["migrationState"] = self._state
        return status

    def check(self, migration: Object, vmi: Object | None) -> None:
        """Ends the attempt if it has become hopeless."""
        if objects.deleting(migration):
            self._conditions.add("migrationAbortRequested")
            self.abort("Migration failed due to being canceled")
        elif not vmi or objects.uid(vmi) != self._instance.uid or dig(vmi, "status.phase") in FINAL:
            self.abort("Migration failed vmi shutdown during migration.")
        for pod, role in ((self._source, "source"), (self._target, "target")):
            if pod and not self._kubelet.reachable(pod) and self.phase == "Running":
                self.abort(f"Live migration failed: the connection to the {role} node was lost")
            if pod and (pod.terminating or pod.finished):
                cause = f": {pod.launcher.problem}" if pod.launcher and pod.launcher.problem else ""
                self.abort(f"Migration failed because {role} pod shutdown during migration{cause}")

    def abort(self, failure: str) -> None:
        if not self._moved and not self.failure:
            self.failure = failure
            self._task.cancel()

    async def _run(self) -> None:
        await self._enter("Pending")
        await asyncio.sleep(self._backoff())
        source = await self._store.queue.until(self._take_turn)
        target = await self._create_target()
        await self._enter("Scheduling")
        try:
            async with asyncio.timeout(_UNSCHEDULABLE_SECONDS):
                await self._store.queue.until(lambda: target.terminating or self._kubelet.schedule(target))
        except TimeoutError:
            raise GridwireError(f"unschedulable pod {target.name}: {target.unschedulable}") from None
        await self._store.queue.until(lambda: self._kubelet.can_start(target))
        launcher = self._kubelet.start(target, source.launcher)
        await self._enter("Scheduled")
        places = {"sourceNode": source.node, "targetNode": target.node}
        await self._tell(migrationUid=self.uid, sourcePod=source.name, targetPod=target.name, **places)
        await self._enter("PreparingTarget")
        await self._store.queue.until(lambda: self._kubelet.reachable(target) and launcher.prepared)
        await self._enter("TargetReady")
        await self._store.queue.until(lambda: self._kubelet.reachable(source))
        await self._tell(startTimestamp=objects.timestamp(), mode="PreCopy")
        await self._enter("Running")
        await launcher.take_over()
        self._moved, self._instance.pod = True, target
        await self._tell(completed=True, endTimestamp=objects.timestamp(), targetNodeDomainDetected=True)

    def _finished(self, task: asyncio.Task[None]) -> None:
        if self._source:
            self._sources.remove(self._source.node)
            self._store.queue.changed("migration slots")
        if not task.cancelled() and (error := task.exception()):
            self.failure = self.failure or str(error)
        if not self._moved and self._target:
            self._kubelet.delete(self._target)
        if not self._moved and self._state:
            ended = {"failed": True, "completed": True, "endTimestamp": objects.timestamp()}
            if "migrationAbortRequested" in self._conditions:
                ended |= {"abortRequested": True, "abortStatus": "Succeeded"}
            self._set_state(ended | {"failureReason": self.failure})
        self.phase = "Succeeded" if self._moved else "Failed"
        self._store.queue.changed(self)

    def _backoff(self) -> float:
        """Evacuations wait twice as long after each failure in a row."""
        ended = sorted(
            (epoch(each["status"]["phaseTransitionTimestamps"][-1]["phaseTransitionTimestamp"]), phase)
            for each in of(self._store, *self._vmi_key)
            if EVACUATION in objects.annotations(each) and (phase := dig(each, "status.phase")) in FINAL
        )
        failures = next((n for n, (_, phase) in enumerate(reversed(ended)) if phase != "Failed"), len(ended))
        if not failures or EVACUATION not in objects.annotations(self._migration):
            return 0
        return float(ended[-1][0] + _BACKOFF_SECONDS * 2 ** (failures - 1) - time.time())

    def _take_turn(self) -> LauncherPod | None:
        """The source Pod, once the guest runs and KubeVirt's limits allow one more migration."""
        self._store.queue.depend("migration slots")
        running = dig(self._store.get(VMI, *self._vmi_key), "status.phase") == "Running"
        if not running or not (pod := self._instance.pod) or not self._instance.has_one_pod(self._kubelet):
            return None
        if len(self._sources) >= _PER_CLUSTER or self._sources.count(pod.node) >= _PER_SOURCE_NODE:
            return None
        self._sources.append(pod.node)
        self._source = pod
        return pod

    async def _create_target(self) -> LauncherPod:
        if not (vmi := self._store.get(VMI, *self._vmi_key)):
            raise GridwireError("Migration failed because vmi does not exist.")
        target = self._target = self._kubelet.new(vmi, self._migration)
        self._instance.pods.append(target)
        while not target.created:
            try:
                await self._kubelet.create(target)
            except KubeError as error:
                if "exceeded quota" in str(error):
                    self._conditions.add("migrationRejectedByResourceQuota")
                    self._store.queue.changed(self)
                await self._store.warn(vmi, "FailedCreate", f"Error creating pod: {error}")
                await asyncio.sleep(_RETRY_SECONDS)
        self._conditions.discard("migrationRejectedByResourceQuota")
        return target

    async def _enter(self, phase: str) -> None:
        self.phase = phase
        self._store.queue.changed(self)
        key = objects.address(self._migration)
        await self._store.queue.until(lambda: dig(self._store.get(MIGRATION, *key), "status.phase") == phase)

    def _set_state(self, fields: Object) -> None:
        self._state = self._instance.migration_state = self._state | fields
        self._store.queue.changed(self._instance)

    async def _tell(self, **fields: object) -> None:
        """Returns once the VMI's migrationState has the fields, or the VMI has ended."""
        self._set_state(fields)

        def told() -> bool:
            status = dig(self._store.get(VMI, *self._vmi_key), "status", {})
            return bool(status.get("migrationState") == self._state or status.get("phase") != "Running")

        await self._store.queue.until(told)


def _status(migration: Object, phase: str) -> Object:
    return {"phase": phase, "phaseTransitionTimestamps": objects.transitions(migration, phase)}
