"""The launcher's Pod object, which quotas count and through which clients find a guest's console log."""

import collections
import contextlib
import math
from collections.abc import AsyncIterator, Iterable

from gridwire.kube.client import Client, path_of
from gridwire.kube.errors import Conflict, KubeError
from gridwire.model.kinds import Kind, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import MIB, POD, dig

CONSOLE_CONTAINER = "guest-console-log"
_AT_ONCE = {"gracePeriodSeconds": "0"}
_BINDING = Kind("v1", "Binding", "bindings")
_VCPUS_PER_CPU = 10
_CONSOLE = {"requests": {"cpu": "5m", "memory": "35M"}, "limits": {"cpu": "15m", "memory": "60M"}}
_VIRTIOFS = {"requests": {"cpu": "10m", "memory": "1M"}, "limits": {"cpu": "100m", "memory": "80M"}}


def name_of(vmi: Object) -> str:
    return f"virt-launcher-{vmi['metadata']['name']}-{objects.uid(vmi)[:5]}"


def _overhead(spec: Object) -> float:
    """KubeVirt's own programs, page tables, and a little for each vCPU and for graphics."""
    graphics = 32 if dig(spec, "domain.devices.autoattachGraphicsDevice", True) else 0
    fixed = 228 + 8 * math.prod(objects.cpu_topology(spec)) + graphics
    return fixed * MIB + objects.guest_memory(spec) // 512


def requests(spec: Object) -> dict[str, float]:
    """Those of the container that runs the guest."""
    resources = dig(spec, "domain.resources")
    cpu = dig(resources, "requests.cpu") or dig(resources, "limits.cpu")
    memory = dig(resources, "requests.memory")
    devices = dig(spec, "domain.devices.gpus", []) + dig(spec, "domain.devices.hostDevices", [])
    return {
        "cpu": objects.amount(cpu) if cpu else math.prod(objects.cpu_topology(spec)) / _VCPUS_PER_CPU,
        "memory": (objects.amount(memory) if memory else objects.guest_memory(spec)) + _overhead(spec),
        **collections.Counter(device["deviceName"] for device in devices),
    }


def _resources(spec: Object, quotas: Iterable[Object]) -> Object:
    asked = {name: amount for name, amount in requests(spec).items() if name in ("cpu", "memory")}
    # KubeVirt makes up the limits that a quota calls for.
    capped = {name for quota in quotas for name in dig(quota, "spec.hard", {})}
    automatic = {"cpu": math.prod(objects.cpu_topology(spec)), "memory": 2 * asked["memory"]}
    limits = {name: amount for name, amount in automatic.items() if f"limits.{name}" in capped}
    for name, limit in dig(spec, "domain.resources.limits", {}).items():
        limits[name] = objects.amount(limit) + (_overhead(spec) if name == "memory" else 0)
    return {"requests": asked, "limits": limits}


def manifest(vmi: Object, quotas: Iterable[Object] = ()) -> Object:
    spec = vmi["spec"]
    resources = {"compute": _resources(spec, quotas)}
    resources |= {
        f"virtiofs-{n}": _VIRTIOFS for n, _ in enumerate(dig(spec, "domain.devices.filesystems", []))
    }
    if dig(spec, "domain.devices.logSerialConsole", True):
        resources[CONSOLE_CONTAINER] = _CONSOLE
    containers = [{"name": name, "image": "sandbox", "resources": each} for name, each in resources.items()]
    metadata = objects.child_metadata(vmi, vmi) | {"labels": objects.launcher_labels(vmi)}
    metadata["namespace"] = vmi["metadata"]["namespace"]
    return objects.new(POD, name_of(vmi), metadata, spec={"restartPolicy": "Never", "containers": containers})


async def create(kube: Client, pod: Object) -> None:
    with contextlib.suppress(Conflict):
        await kube.create(POD, pod["metadata"]["namespace"], pod)


async def delete(kube: Client, pod: Object) -> None:
    with contextlib.suppress(KubeError):
        await kube.request("DELETE", path_of(POD, *objects.address(pod)), _AT_ONCE)


@contextlib.asynccontextmanager
async def announced(kube: Client, vmi: Object, ip: str) -> AsyncIterator[None]:
    pod = manifest(vmi)
    namespace, name = objects.address(pod)
    try:
        # Under a quota it is there already.
        if not await kube.find(POD, namespace, name):
            await create(kube, pod)
        await kube.create(_BINDING, namespace, objects.new(_BINDING, name, target={"name": "node-1"}))
        await kube.patch(
            POD, namespace, name, {"status": {"phase": "Running", "podIP": ip}}, subresource="status"
        )
        yield
    finally:
        await delete(kube, pod)


async def forget_all(kube: Client) -> None:
    """Those of an agent that was killed."""
    for pod in await kube.list(POD, labels="kubevirt.io=virt-launcher"):
        await delete(kube, pod)
