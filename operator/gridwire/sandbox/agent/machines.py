"""VirtualMachines: run strategies and status, as KubeVirt's VM controller has them."""

import time

from gridwire.kube.errors import ApiError, Conflict
from gridwire.model.kinds import CLAIM, DATA_VOLUME, VM, VMI, Object
from gridwire.model.objects import epoch, timestamp
from gridwire.sandbox.agent import instances, objects
from gridwire.sandbox.agent.launcher import FINAL
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store

FINALIZER = "kubevirt.io/virtualMachineControllerFinalize"
_GENERATION = "kubevirt.io/vm-generation"
_LIVE_UPDATED = ("nodeSelector", "affinity", "tolerations")
_RESTARTS_AFTER = {"Always": ("Succeeded", "Failed"), "RerunOnFailure": ("Failed",)}


def run_strategy(vm: Object) -> str:
    return str(vm["spec"].get("runStrategy") or ("Always" if vm["spec"].get("running") else "Halted"))


class Machines:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._booted: dict[tuple[str, str], Object] = {}
        self._start_requests: set[str] = set()
        store.reconcile(VM, self._reconcile)

    async def restart(self, vm: Object, vmi: Object | None) -> None:
        self._start_requests.add(objects.uid(vm))
        if vmi:
            await self._store.delete(VMI, vmi)
        self._store.queue.add((self._reconcile, *objects.address(vm)))

    async def _reconcile(self, namespace: str, name: str) -> None:
        vm, vmi = self._store.get(VM, namespace, name), self._store.get(VMI, namespace, name)
        if vm is None or vmi is None:
            self._booted.pop((namespace, name), None)
        if vm is None:
            return
        if objects.deleting(vm):
            if not vmi or not objects.owned_by(vmi, vm) or "orphan" in dig(vm, "metadata.finalizers", []):
                await self._store.set_finalizer(VM, vm, FINALIZER, False)
                return
            await self._store.delete(VMI, vmi)
            await self._store.set_status(VM, vm, self._status(vm, vmi))
            return
        vm = await self._store.set_finalizer(VM, vm, FINALIZER, True)
        failure = ""
        try:
            await self._create_volumes(vm)
            vmi = await self._power(vm, vmi)
        except Conflict:
            raise
        except ApiError as error:
            failure = str(error)
            self._store.queue.again_in(2)
        await self._store.set_status(VM, vm, self._status(vm, vmi, failure))

    async def _create_volumes(self, vm: Object) -> None:
        namespace, _ = objects.address(vm)
        for template in dig(vm, "spec.dataVolumeTemplates", []):
            name = template["metadata"]["name"]
            if not self._store.get(DATA_VOLUME, namespace, name):
                metadata = objects.child_metadata(vm, template)
                metadata["annotations"]["cdi.kubevirt.io/allowClaimAdoption"] = "true"
                volume = objects.new(DATA_VOLUME, name, metadata, spec=template["spec"])
                await self._store.create(DATA_VOLUME, namespace, volume)

    async def _power(self, vm: Object, vmi: Object | None) -> Object | None:
        strategy = run_strategy(vm)
        if vmi is None:
            return await self._start(vm) if self._should_start(vm) else None
        if not dig(vmi, "metadata.ownerReferences") and not objects.deleting(vmi):
            adopted = {"ownerReferences": objects.child_metadata(vm, {})["ownerReferences"]}
            return await self._store.replace(VMI, vmi | {"metadata": vmi["metadata"] | adopted})
        # A failed start is counted in the status first, or the next would not back off.
        counted = _start_failure(vm, vmi) == dig(vm, "status.startFailure")
        if strategy == "Halted" or (
            counted and dig(vmi, "status.phase") in _RESTARTS_AFTER.get(strategy, ())
        ):
            await self._store.delete(VMI, vmi)
            return vmi
        return await self._update_live(vm, vmi)

    async def _update_live(self, vm: Object, vmi: Object) -> Object:
        """A running guest stays where it is. The new placement holds for its next migration."""
        wanted, booted = vm["spec"]["template"]["spec"], self._booted.get(objects.address(vm))
        if all(wanted.get(field) == vmi["spec"].get(field) for field in _LIVE_UPDATED):
            return vmi
        if (
            not booted
            or _needs_restart(booted["spec"], wanted)
            or _is_migrating(vmi)
            or objects.deleting(vmi)
        ):
            return vmi
        spec = {field: value for field, value in vmi["spec"].items() if field not in _LIVE_UPDATED}
        spec |= {field: wanted[field] for field in _LIVE_UPDATED if field in wanted}
        return await self._store.replace(VMI, vmi | {"spec": spec})

    def _should_start(self, vm: Object) -> bool:
        strategy = run_strategy(vm)
        if strategy in ("Halted", "Manual"):
            return strategy == "Manual" and objects.uid(vm) in self._start_requests
        if (wait := _backoff_left(vm)) > 0:
            self._store.queue.again_in(wait)
            return False
        return True

    async def _start(self, vm: Object) -> Object:
        namespace, name = objects.address(vm)
        template = vm["spec"]["template"]
        metadata = objects.child_metadata(vm, template)
        metadata["finalizers"] = [instances.FINALIZER]
        metadata["annotations"][_GENERATION] = str(vm["metadata"]["generation"])
        vmi = objects.new(VMI, name, metadata, spec=template["spec"], status={"phase": "Pending"})
        vmi = await self._store.create(VMI, namespace, vmi)
        self._start_requests.discard(objects.uid(vm))
        self._booted[namespace, name] = template
        return vmi

    def _status(self, vm: Object, vmi: Object | None, failure: str = "") -> Object:
        # With no VMI, KubeVirt leaves what it copied from the last one.
        stale = {kind: each for kind, each in objects.conditions(vm).items() if kind == "LiveMigratable"}
        copied = objects.conditions(vmi) if vmi else stale
        reason = (
            ("GuestNotRunning", "Guest VM is not reported as running")
            if vmi
            else ("VMINotExists", "VMI does not exist")
        )
        conditions = list(({"Ready": objects.condition(vm, "Ready", False, *reason)} | copied).values())
        if failure:
            conditions.append(objects.condition(vm, "Failure", True, "FailedCreate", failure))
        status: Object = {
            "printableStatus": self._printable(vm, vmi),
            "runStrategy": run_strategy(vm),
            "created": vmi is not None,
            "ready": conditions[0]["status"] == "True",
            "conditions": conditions,
            "startFailure": _start_failure(vm, vmi),
            "observedGeneration": dig(vm, "status.observedGeneration"),
            "desiredGeneration": dig(vm, "status.desiredGeneration"),
        }
        if vmi:
            template, generation = vm["spec"]["template"], vm["metadata"]["generation"]
            booted = self._booted.get(objects.address(vm)) or template | {"spec": vmi["spec"]}
            started = int(objects.annotations(vmi).get(_GENERATION, 0))
            observed = generation if template == booted else max(started, status["observedGeneration"] or 0)
            status |= {"desiredGeneration": generation, "observedGeneration": observed}
            if _needs_restart(booted["spec"], template["spec"]):
                message = "a non-live-updatable field was changed in the template spec"
                conditions.append(objects.condition(vm, "RestartRequired", True, message=message))
        return {field: value for field, value in status.items() if value}

    def _printable(self, vm: Object, vmi: Object | None) -> str:
        phase = dig(vmi, "status.phase")
        if objects.deleting(vm):
            return "Terminating"
        if vmi and phase not in FINAL and (objects.deleting(vmi) or run_strategy(vm) == "Halted"):
            return "Stopping"
        if phase == "Running":
            return "Migrating" if _is_migrating(vmi) else "Running"
        starting = vmi is not None and phase not in FINAL
        namespace, _ = objects.address(vm)
        names = objects.claims(vm["spec"]["template"]["spec"])
        volumes = [volume for name in names if (volume := self._store.get(DATA_VOLUME, namespace, name))]
        conditions = objects.conditions(vmi)
        if dig(conditions, "Synchronized.reason") == "FailedPvcNotFound":
            return "ErrorPvcNotFound"
        if any(dig(objects.conditions(volume), "Running.reason") == "Error" for volume in volumes):
            return "DataVolumeError"
        if dig(conditions, "PodScheduled.reason") == "Unschedulable":
            return "ErrorUnschedulable"
        if any(
            dig(volume, "status.phase") not in ("Succeeded", "WaitForFirstConsumer") for volume in volumes
        ):
            return "Provisioning"
        if starting:
            bound = all(
                dig(self._store.get(CLAIM, namespace, name), "status.phase") == "Bound" for name in names
            )
            return "Starting" if bound else "WaitingForVolumeBinding"
        return "CrashLoopBackOff" if _start_failure(vm, vmi) else "Stopped"


def _is_migrating(vmi: Object | None) -> bool:
    state = dig(vmi, "status.migrationState", {})
    return "startTimestamp" in state and "endTimestamp" not in state


def _needs_restart(booted: Object, wanted: Object) -> bool:
    """KubeVirt takes new Multus NICs and other network names for live changes, whether or not they are."""
    networks = {network["name"] for network in dig(booted, "networks", [])}

    def cold(spec: Object) -> Object:
        devices = dig(spec, "domain.devices", {})
        nics = [
            nic for nic in dig(devices, "interfaces", []) if nic["name"] in networks or "bridge" not in nic
        ]
        domain = spec["domain"] | {"devices": devices | {"interfaces": nics}}
        return spec | dict.fromkeys((*_LIVE_UPDATED, "networks")) | {"domain": domain}

    return booted != wanted and cold(booted) != cold(wanted)


def _start_failure(vm: Object, vmi: Object | None) -> Object | None:
    """Counts VMIs that ended before they ever ran."""
    before: Object | None = dig(vm, "status.startFailure")
    phases = {entry["phase"] for entry in dig(vmi, "status.phaseTransitionTimestamps", [])}
    if "Running" in phases or run_strategy(vm) in ("Halted", "Manual"):
        return None
    if (
        not vmi
        or "Failed" not in phases
        or objects.deleting(vmi)
        or dig(before, "lastFailedVMIUID") == objects.uid(vmi)
    ):
        return before
    count = dig(before, "consecutiveFailCount", 0) + 1
    return {
        "consecutiveFailCount": count,
        "lastFailedVMIUID": objects.uid(vmi),
        "retryAfterTimestamp": timestamp(time.time() + min(10 * count**2, 300)),
    }


def _backoff_left(vm: Object) -> float:
    return epoch(dig(vm, "status.startFailure.retryAfterTimestamp")) - time.time()
