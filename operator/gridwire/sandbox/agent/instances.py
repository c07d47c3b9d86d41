"""VirtualMachineInstances: scheduling, waiting for volumes, launching and status."""

import dataclasses

from gridwire.kube.errors import ApiError
from gridwire.model.kinds import ATTACHMENT, CLAIM, DATA_VOLUME, VMI, Object
from gridwire.sandbox.agent import claims, device_state, objects
from gridwire.sandbox.agent.kubelet import Kubelet, LauncherPod
from gridwire.sandbox.agent.launcher import FINAL, Launcher, references
from gridwire.sandbox.agent.objects import OVN, dig
from gridwire.sandbox.agent.scheduler import Scheduler
from gridwire.sandbox.agent.store import Store

FINALIZER = "kubevirt.io/foregroundDeleteVirtualMachine"
_LONGEST_SHARE_NAME = 54
_RETRY_SECONDS = 2
_SYNC_FAILED = "Synchronizing with the Domain failed."


@dataclasses.dataclass(eq=False)
class Instance:
    uid: str
    pod: LauncherPod | None = None
    """The one that has the guest."""
    pods: list[LauncherPod] = dataclasses.field(default_factory=list)
    """Also the targets and former sources of its migrations."""
    migration_state: Object | None = None

    def has_one_pod(self, kubelet: Kubelet) -> bool:
        others = [pod for pod in self.pods if pod is not self.pod]
        return all((kubelet.reachable(pod) and pod.finished) or pod.gone_at for pod in others)


class _Waiting(Exception):
    def __init__(self, phase: str, *conditions: Object) -> None:
        self.phase = phase
        self.conditions = conditions


class Instances:
    def __init__(self, store: Store, scheduler: Scheduler, kubelet: Kubelet) -> None:
        self._store = store
        self._scheduler = scheduler
        self._kubelet = kubelet
        self._instances: dict[tuple[str, str], Instance] = {}
        self._closed = False
        self.being_cloned: list[tuple[str, str]] = []
        store.reconcile(VMI, self._reconcile)

    @property
    def launchers(self) -> dict[tuple[str, str], Launcher]:
        return {
            key: each.pod.launcher for key, each in self._instances.items() if each.pod and each.pod.launcher
        }

    def of(self, vmi: Object) -> Instance | None:
        """None while an earlier VMI of that name is still ending."""
        instance = self._instances.setdefault(objects.address(vmi), Instance(objects.uid(vmi)))
        return instance if instance.uid == objects.uid(vmi) else None

    async def shut_down(self, seconds: float) -> None:
        self._closed = True
        await self._kubelet.shut_down(seconds)

    async def _reconcile(self, namespace: str, name: str) -> None:
        key, vmi = (namespace, name), self._store.get(VMI, namespace, name)
        if self._closed:
            return
        if (earlier := self._instances.get(key)) and (vmi is None or objects.uid(vmi) != earlier.uid):
            # Someone has removed the finalizer. Then nothing waits for a silent node.
            if any(self._kubelet.reachable(pod) for pod in self._end(earlier)):
                return
            del self._instances[key]
        if vmi is None or not (instance := self.of(vmi)):
            return
        self._store.queue.depend(instance)
        if objects.deleting(vmi):
            self._end(instance)
        if dig(vmi, "status.phase") not in FINAL:
            status = _with_moves(vmi, instance, await self._advance(vmi, instance))
            if status != vmi.get("status"):
                metadata = vmi["metadata"] | {"labels": objects.labels(vmi) | _node_labels(status)}
                vmi = await self._store.replace(VMI, vmi | {"metadata": metadata, "status": status})
        over = vmi["status"]["phase"] in FINAL and not self._end(instance)
        if over or not objects.deleting(vmi):
            await self._store.set_finalizer(VMI, vmi, FINALIZER, not objects.deleting(vmi))

    def _end(self, instance: Instance) -> list[LauncherPod]:
        """Deletes its Pods, and returns those that it has yet to wait for."""
        for pod in instance.pods:
            self._kubelet.delete(pod)
        return [
            pod
            for pod in instance.pods
            if not pod.forgotten and (self._kubelet.reachable(pod) or not pod.gone_at)
        ]

    async def _advance(self, vmi: Object, instance: Instance) -> Object:
        pod = instance.pod
        if not pod or not (launcher := pod.launcher):
            if objects.deleting(vmi) or dig(vmi, "status.phase") == "Running" or (pod and pod.terminating):
                return _status(vmi, "Failed")  # It never ran, or the agent has restarted.
            try:
                pod = await self._admit(vmi, instance)
            except _Waiting as waiting:
                return _status(vmi, waiting.phase, *waiting.conditions)
            launcher = self._kubelet.start(pod)
        reachable = self._kubelet.reachable(pod)
        if pod.gone_at and not (reachable and pod.finished):
            return _status(vmi, "Failed") | {"nodeName": pod.node}
        if not reachable:
            # The node's last report stands, but for readiness.
            ready = objects.condition(vmi, "Ready", False, "PodTerminating" if pod.terminating else "")
            return dict(vmi["status"], conditions=list((objects.conditions(vmi) | {"Ready": ready}).values()))
        return self._reported(vmi, pod, launcher)

    def _reported(self, vmi: Object, pod: LauncherPod, launcher: Launcher) -> Object:
        attached = self._claims(vmi)
        conditions = [_migratable(vmi, attached, launcher.migration_blocker())]
        # Once the VMI has failed, only its Event tells why.
        if launcher.problem and launcher.phase == "Scheduled":
            conditions.append(objects.condition(vmi, "Synchronized", False, _SYNC_FAILED, launcher.problem))
        if launcher.agent_connected:
            conditions.append(objects.condition(vmi, "AgentConnected", True))
        status = _status(vmi, launcher.phase, *conditions, ready=launcher.ready, terminating=pod.terminating)
        status["nodeName"] = pod.node
        status |= {"fsFreezeStatus": "frozen"} if launcher.frozen else {}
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

    async def _admit(self, vmi: Object, instance: Instance) -> LauncherPod:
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
        state = await device_state.provide(self._store, vmi) if device_state.is_needed(vmi) else None
        attached |= {state["metadata"]["name"]: state} if state else {}
        if not (pod := instance.pod):
            pod = instance.pod = self._kubelet.new(vmi)
            if state:
                pod.placement.claims[state["metadata"]["name"]] = True
            instance.pods.append(pod)
        self._store.queue.depend(pod)
        if fault := _pod_fault(spec) or await self._creation_fault(pod):
            await self._store.warn(vmi, "FailedCreate", f"Error creating pod: {fault}")
            message = f"failed to create virtual machine pod: {fault}"
            raise _Waiting("Pending", objects.condition(vmi, "Synchronized", False, "FailedCreate", message))
        if any(claim and objects.deleting(claim) for claim in attached.values()):
            self._scheduler.release(pod.placement)
        if not pod.terminating and not self._kubelet.schedule(pod):
            condition = objects.condition(vmi, "PodScheduled", False, "Unschedulable", pod.unschedulable)
            raise _Waiting("Scheduling", condition)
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
                await self._store.warn(pod.manifest, "FailedCreatePodSandBox", message)
                raise _Waiting("Scheduling")
        busy = [await self._busy(claim, pod) for claim in attached.values() if claim]
        if missing or any(busy) or not self._kubelet.can_start(pod):
            raise _Waiting("Scheduling")
        return pod

    async def _creation_fault(self, pod: LauncherPod) -> str:
        try:
            await self._kubelet.create(pod)
        except ApiError as error:
            # The API server's view of a quota can lag behind ours, so its last change may come too early.
            self._store.queue.again_in(_RETRY_SECONDS)
            return str(error)
        return ""

    async def _busy(self, claim: Object, pod: LauncherPod) -> bool:
        key = objects.address(claim)
        self._store.queue.depend(("clone", *key))
        if key in self.being_cloned:
            return True
        if {"ReadWriteMany", "ReadOnlyMany"} & set(claim["spec"]["accessModes"]):
            return False
        if all(first.node == pod.node for first in self._scheduler.users(*key)[:1]):
            return False
        message = (
            f'Multi-Attach error for volume "{claim["spec"]["volumeName"]}" '
            "Volume is already exclusively attached to one node and can't be attached to another"
        )
        await self._store.warn(pod.manifest, "FailedAttachVolume", message)
        return True


def _pod_fault(spec: Object) -> str:
    """What KubeVirt admits but cannot make a launcher pod of."""
    for volume in dig(spec, "volumes", []):
        if volume["name"] in ("public", "private"):
            return f'spec.volumes: Duplicate value: "{volume["name"]}"'
    for share in dig(spec, "domain.devices.filesystems", []):
        if len(share["name"]) > _LONGEST_SHARE_NAME:
            return f"name too long: virtiofs-{share['name']}"
    return ""


def _migratable(vmi: Object, attached: dict[str, Object | None], blocker: str) -> Object:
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
    if device_state.is_needed(vmi):
        return refusal("Disks", "the sandbox cannot migrate a TPM or persistent EFI variables")
    return refusal("VirtIOFS", blocker) if blocker else objects.condition(vmi, "LiveMigratable", True)


def _with_moves(vmi: Object, instance: Instance, status: Object) -> Object:
    """The status, with what tells of the VMI's Pods, its eviction and its last migration."""
    evacuated = dig(vmi, "status.evacuationNodeName")
    fields = {
        "activePods": {
            pod.uid: pod.node for pod in instance.pods if pod.uid and pod.node and not pod.gone_at
        },
        "migrationState": instance.migration_state,
        "evacuationNodeName": evacuated == status.get("nodeName") and evacuated,
    }
    conditions = [each for each in status["conditions"] if each["type"] != "EvictionRequested"]
    if fields["evacuationNodeName"]:
        cause = "EvictionRequested", "VMI is marked for eviction"
        conditions.append(objects.condition(vmi, "EvictionRequested", True, *cause))
    return {field: value for field, value in (status | fields | {"conditions": conditions}).items() if value}


def _node_labels(status: Object) -> dict[str, str]:
    paths = {"nodeName": "nodeName", "migrationTargetNodeName": "migrationState.targetNode"}
    return {f"kubevirt.io/{label}": node for label, path in paths.items() if (node := dig(status, path))}


def _status(
    vmi: Object, phase: str, *conditions: Object, ready: bool = False, terminating: bool = False
) -> Object:
    if terminating or objects.deleting(vmi):
        ready = False
        reason = "PodTerminating"
    else:
        reason = "" if ready else "ContainersNotReady" if phase == "Running" else "GuestNotRunning"
    return {
        "phase": phase,
        "phaseTransitionTimestamps": objects.transitions(vmi, phase),
        "conditions": [objects.condition(vmi, "Ready", ready, reason), *conditions],
    }
