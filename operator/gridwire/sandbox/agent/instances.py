"""VirtualMachineInstances: scheduling, waiting for volumes, launching and status."""

import asyncio
from collections.abc import Callable

from gridwire.kube.errors import ApiError
from gridwire.model.kinds import ATTACHMENT, CLAIM, DATA_VOLUME, VMI, Object
from gridwire.sandbox.agent import claims, objects, pods
from gridwire.sandbox.agent.launcher import Launcher, references
from gridwire.sandbox.agent.objects import OVN, QUOTA, dig
from gridwire.sandbox.agent.scheduler import Scheduler, Unschedulable
from gridwire.sandbox.agent.store import Store

FINALIZER = "kubevirt.io/foregroundDeleteVirtualMachine"
FINAL = ("Succeeded", "Failed")
_LONGEST_SHARE_NAME = 54
_RETRY_SECONDS = 2
_SYNC_FAILED = "Synchronizing with the Domain failed."


class _Waiting(Exception):
    def __init__(self, phase: str, *conditions: Object) -> None:
        self.phase = phase
        self.conditions = conditions


class Instances:
    def __init__(self, store: Store, scheduler: Scheduler, launch: Callable[[Object], Launcher]) -> None:
        self._store = store
        self._scheduler = scheduler
        self._launch = launch
        self._uids: dict[tuple[str, str], str] = {}
        self._counted_pods: dict[tuple[str, str], Object] = {}
        self._closed = False
        self.launchers: dict[tuple[str, str], Launcher] = {}
        self.being_cloned: list[tuple[str, str]] = []
        store.reconcile(VMI, self._reconcile)

    async def shut_down(self, seconds: float) -> None:
        self._closed = True
        for launcher in self.launchers.values():
            launcher.stop(min(seconds, objects.grace_period(launcher.vmi)))
        await asyncio.gather(*(each.task for each in self.launchers.values()), return_exceptions=True)

    async def _reconcile(self, namespace: str, name: str) -> None:
        key, vmi = (namespace, name), self._store.get(VMI, namespace, name)
        if self._closed:
            return
        replaced = key in self._uids and (vmi is None or objects.uid(vmi) != self._uids[key])
        if replaced and not await self._end(key):
            return
        if vmi is None:
            return
        self._uids[key] = objects.uid(vmi)
        if dig(vmi, "status.phase") not in FINAL:
            status = await self._advance(vmi)
            if status != vmi.get("status"):
                vmi = await self._store.replace(VMI, vmi | {"status": status})
        over = vmi["status"]["phase"] in FINAL and await self._end(key)
        if over or not objects.deleting(vmi):
            await self._store.set_finalizer(VMI, vmi, FINALIZER, not objects.deleting(vmi))

    async def _end(self, key: tuple[str, str]) -> bool:
        """Frees a VMI's node and volumes, unless its guest has yet to stop."""
        if (launcher := self.launchers.get(key)) and launcher.phase not in FINAL:
            launcher.stop(objects.grace_period(launcher.vmi))
            self._store.queue.depend(launcher)
            return False
        self._store.queue.changed(self.launchers.pop(key, None))
        self._scheduler.release(self._uids.pop(key))
        if pod := self._counted_pods.pop(key, None):
            await pods.delete(self._store.kube, pod)
        return True

    async def _advance(self, vmi: Object) -> Object:
        key = objects.address(vmi)
        if key not in self.launchers:
            if objects.deleting(vmi) or dig(vmi, "status.phase") == "Running":
                return _status(vmi, "Failed")  # It never ran, or the node has restarted.
            try:
                await self._admit(vmi)
            except _Waiting as waiting:
                return _status(vmi, waiting.phase, *waiting.conditions)
            self.launchers[key] = self._launch(vmi)
        launcher = self.launchers[key]
        self._store.queue.depend(launcher)
        if objects.deleting(vmi):
            launcher.stop(objects.grace_period(vmi))
        attached = self._claims(vmi)
        conditions = [_migratable(vmi, attached)]
        # Once the VMI has failed, only its Event tells why.
        if launcher.problem and launcher.phase == "Scheduled":
            conditions.append(objects.condition(vmi, "Synchronized", False, _SYNC_FAILED, launcher.problem))
        if launcher.agent_connected:
            conditions.append(objects.condition(vmi, "AgentConnected", True))
        status = _status(vmi, launcher.phase, *conditions, ready=launcher.ready)
        status["nodeName"] = self._scheduler.place(vmi)
        volumes = [
            {"name": volume["name"], "target": ""}
            | ({"persistentVolumeClaimInfo": claims.info(claim)} if claim else {})
            for volume in dig(vmi, "spec.volumes", [])
            for claim in [attached.get(objects.claim_name(volume) or "")]
        ]
        lists = {"interfaces": launcher.interfaces, "volumeStatus": volumes}
        return status | {field: items for field, items in lists.items() if items}

    def _claims(self, vmi: Object) -> dict[str, Object | None]:
        namespace, _ = objects.address(vmi)
        return {name: self._store.get(CLAIM, namespace, name) for name in objects.claims(vmi["spec"])}

    async def _admit(self, vmi: Object) -> None:
        """Raises _Waiting until the VMI has a node, its volumes and its configuration."""
        namespace, spec, attached = vmi["metadata"]["namespace"], vmi["spec"], self._claims(vmi)
        for name, claim in attached.items():
            volume = self._store.get(DATA_VOLUME, namespace, name)
            if not claim and (not volume or "status" in volume):
                message = f"PVC {namespace}/{name} does not exist, waiting for it to appear"
                raise _Waiting(
                    "Pending", objects.condition(vmi, "Synchronized", False, "FailedPvcNotFound", message)
                )
            # Only a DataVolume that owns the claim holds a VMI back, whichever of the two the VMI names.
            unfilled = dig(volume, "status.phase") not in ("Succeeded", "WaitForFirstConsumer")
            if not claim or (volume and unfilled and objects.owned_by(claim, volume)):
                raise _Waiting("Pending", objects.condition(vmi, "Provisioning", True))
        if fault := _pod_fault(spec) or await self._quota_fault(vmi):
            await self._store.warn(vmi, "FailedCreate", f"Error creating pod: {fault}")
            message = f"failed to create virtual machine pod: {fault}"
            raise _Waiting("Pending", objects.condition(vmi, "Synchronized", False, "FailedCreate", message))
        try:
            for name, claim in attached.items():
                if claim and objects.deleting(claim):
                    self._scheduler.release(objects.uid(vmi))
                    raise Unschedulable(f'persistentvolumeclaim "{name}" is being deleted')
            node = self._scheduler.place(vmi)
        except Unschedulable as error:
            condition = objects.condition(vmi, "PodScheduled", False, "Unschedulable", str(error))
            raise _Waiting("Scheduling", condition) from error
        if any(dig(claim, "status.phase") != "Bound" for claim in attached.values()):
            raise _Waiting("Pending", objects.condition(vmi, "Provisioning", True))
        missing = any(
            not self._store.get(kind, namespace, name) for kind, name in references(*dig(spec, "volumes", []))
        )
        named = filter(None, (dig(network, "multus.networkName") for network in dig(spec, "networks", [])))
        wires = [objects.qualified(wire, namespace) for wire in named]
        for wire in wires:
            attachment = self._store.get(ATTACHMENT, *wire)
            missing |= not attachment
            if wires.count(wire) > 1 and OVN in dig(attachment, "spec.config", ""):
                message = (
                    f"unexpected error: more than one of the same NAD {'/'.join(wire)} specified for pod"
                )
                await self._store.warn(pods.manifest(vmi), "FailedCreatePodSandBox", message)
                raise _Waiting("Scheduling")
        if missing or any(self._busy(claim, node) for claim in attached.values() if claim):
            raise _Waiting("Scheduling")

    async def _quota_fault(self, vmi: Object) -> str:
        """Where there is a quota, makes the launcher's Pod for the API server to count or refuse."""
        key = objects.address(vmi)
        quotas = [each for each in self._store.all(QUOTA) if each["metadata"]["namespace"] == key[0]]
        if quotas and key not in self._counted_pods:
            pod = pods.manifest(vmi, quotas)
            try:
                await pods.create(self._store.kube, pod)
            except ApiError as error:
                # The API server's view of a quota can lag behind ours, so its last change may come too early.
                self._store.queue.again_in(_RETRY_SECONDS)
                return str(error)
            self._counted_pods[key] = pod
        return ""

    def _busy(self, claim: Object, node: str) -> bool:
        key = objects.address(claim)
        self._store.queue.depend(("clone", *key))
        if key in self.being_cloned:
            return True
        if {"ReadWriteMany", "ReadOnlyMany"} & set(claim["spec"]["accessModes"]):
            return False
        return self._scheduler.users(*key)[0].node != node


def _pod_fault(spec: Object) -> str:
    """What KubeVirt admits but cannot make a launcher pod of."""
    for volume in dig(spec, "volumes", []):
        if volume["name"] in ("public", "private"):
            return f'spec.volumes: Duplicate value: "{volume["name"]}"'
    for share in dig(spec, "domain.devices.filesystems", []):
        if len(share["name"]) > _LONGEST_SHARE_NAME:
            return f"name too long: virtiofs-{share['name']}"
    return ""


def _migratable(vmi: Object, attached: dict[str, Object | None]) -> Object:
    def refusal(subject: str, message: str) -> Object:
        return objects.condition(vmi, "LiveMigratable", False, f"{subject}NotLiveMigratable", message)

    devices, networks = dig(vmi, "spec.domain.devices", {}), dig(vmi, "spec.networks", [])
    on_pod = {network["name"] for network in networks if "pod" in network}
    bridged = any(nic["name"] in on_pod and "bridge" in nic for nic in dig(devices, "interfaces", []))
    if bridged or (not networks and devices.get("autoattachPodInterface", True)):
        return refusal(
            "Interface",
            "cannot migrate VMI which does not use masquerade or a migratable plugin "
            "to connect to the pod network",
        )
    if devices.get("hostDevices"):
        return refusal("HostDevice", "VMI specifies non-migratable generic PCI host device")
    if devices.get("gpus"):
        return refusal("HostDevice", "VMI specifies non-migratable GPU device")
    for name, claim in attached.items():
        if "ReadWriteMany" not in dig(claim, "spec.accessModes", []):
            return refusal(
                "Disks",
                f"cannot migrate VMI: PVC {name} is not shared, live migration requires that all PVCs "
                "must be shared (using ReadWriteMany access mode)",
            )
    return objects.condition(vmi, "LiveMigratable", True)


def _status(vmi: Object, phase: str, *conditions: Object, ready: bool = False) -> Object:
    transitions = dig(vmi, "status.phaseTransitionTimestamps", [])
    if phase not in [entry["phase"] for entry in transitions]:
        transitions = [*transitions, {"phase": phase, "phaseTransitionTimestamp": objects.timestamp()}]
    if objects.deleting(vmi):
        reason = "PodTerminating"
    else:
        reason = "" if ready else "ContainersNotReady" if phase == "Running" else "GuestNotRunning"
    return {
        "phase": phase,
        "phaseTransitionTimestamps": transitions,
        "conditions": [objects.condition(vmi, "Ready", ready, reason), *conditions],
    }
