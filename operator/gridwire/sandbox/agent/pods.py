"""The launcher's Pod, as KubeVirt renders it. Pure."""

import collections
import copy
import math
import secrets
from collections.abc import Iterable

from gridwire.model.kinds import POD, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import MIB, dig
from gridwire.sandbox.agent.placement import REQUIRED

CONSOLE_CONTAINER = "guest-console-log"
DOMAIN = "kubevirt.io/domain"
_IMAGE = "sandbox-launcher"
_CREATED_BY = "kubevirt.io/created-by"
_INHERITED = ("affinity", "tolerations", "topologySpreadConstraints", "priorityClassName")
_GRACE_PADDING_SECONDS = 30
_VCPUS_PER_CPU = 10
_CONSOLE = {"requests": {"cpu": "5m", "memory": "35M"}, "limits": {"cpu": "15m", "memory": "60M"}}
_VIRTIOFS = {"requests": {"cpu": "10m", "memory": "1M"}, "limits": {"cpu": "100m", "memory": "80M"}}


def is_ours(pod: Object) -> bool:
    return bool(pod["spec"]["containers"][0]["image"] == _IMAGE)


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


def containers(spec: Object, quotas: Iterable[Object]) -> list[Object]:
    resources = {"compute": _resources(spec, quotas)}
    resources |= {
        f"virtiofs-{n}": _VIRTIOFS for n, _ in enumerate(dig(spec, "domain.devices.filesystems", []))
    }
    if dig(spec, "domain.devices.logSerialConsole", True):
        resources[CONSOLE_CONTAINER] = _CONSOLE
    return [{"name": name, "image": _IMAGE, "resources": each} for name, each in resources.items()]


def manifest(vmi: Object, migration: Object | None = None) -> Object:
    """All but its containers. With a migration, it is that one's target."""
    namespace, name = objects.address(vmi)
    metadata: Object = objects.child_metadata(vmi, vmi) | {"namespace": namespace}
    metadata["labels"] = objects.launcher_labels(vmi)
    metadata["annotations"][DOMAIN] = name
    volumes: list[Object] = [{"name": each, "emptyDir": {}} for each in ("private", "public")]
    volumes += [
        {"name": f"claim-{index}", "persistentVolumeClaim": {"claimName": claim, "readOnly": not writable}}
        for index, (claim, writable) in enumerate(objects.claims(vmi["spec"]).items())
    ]
    spec = {field: copy.deepcopy(vmi["spec"][field]) for field in _INHERITED if field in vmi["spec"]}
    spec |= {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": int(objects.grace_period(vmi)) + _GRACE_PADDING_SECONDS,
        "nodeSelector": dig(migration, "spec.addedNodeSelector", {})
        | {"kubevirt.io/schedulable": "true"}
        | dig(vmi, "spec.nodeSelector", {}),
        "volumes": volumes,
    }
    if migration:
        metadata["labels"]["kubevirt.io/migrationJobUID"] = objects.uid(migration)
        metadata["annotations"]["kubevirt.io/migrationJobName"] = migration["metadata"]["name"]
        source = {"matchLabels": {_CREATED_BY: objects.uid(vmi)}}
        avoided = spec.setdefault("affinity", {}).setdefault("podAntiAffinity", {}).setdefault(REQUIRED, [])
        avoided.append({"labelSelector": source, "topologyKey": "kubernetes.io/hostname"})
    return objects.new(POD, f"virt-launcher-{name}-{secrets.token_hex(3)[:5]}", metadata, spec=spec)
