"""Reading and building Kubernetes objects."""

import time
from collections.abc import Mapping
from typing import Any

from kubernetes.utils.quantity import parse_quantity

from gridwire.model import objects as shared
from gridwire.model.kinds import Kind, Object

DATA_SOURCE = Kind("cdi.kubevirt.io/v1beta1", "DataSource", "datasources")
STORAGE_PROFILE = Kind("cdi.kubevirt.io/v1beta1", "StorageProfile", "storageprofiles")
OVN = "ovn-k8s-cni-overlay"
MIB = 2**20


def dig(body: Object | None, path: str, default: Any = None) -> Any:
    value: Any = body
    for field in path.split("."):
        if value is None:
            break
        value = value.get(field)
    return default if value is None else value


def address(body: Object) -> tuple[str, str]:
    return body["metadata"].get("namespace", ""), body["metadata"]["name"]


def uid(body: Object) -> str:
    return str(body["metadata"]["uid"])


def labels(body: Object | None) -> dict[str, str]:
    return dict(dig(body, "metadata.labels", {}))


def annotations(body: Object | None) -> dict[str, str]:
    return dict(dig(body, "metadata.annotations", {}))


def deleting(body: Object) -> bool:
    return shared.is_terminating(body)


def amount(quantity: str | int) -> float:
    return float(parse_quantity(quantity))


def timestamp() -> str:
    return shared.timestamp(time.time())


def transitions(body: Object, phase: str) -> list[Object]:
    """The phaseTransitionTimestamps of an object that is now in that phase."""
    earlier: list[Object] = dig(body, "status.phaseTransitionTimestamps", [])
    if phase in [entry["phase"] for entry in earlier]:
        return earlier
    return [*earlier, {"phase": phase, "phaseTransitionTimestamp": timestamp()}]


def new(kind: Kind, name: str, metadata: Object | None = None, **fields: Any) -> Object:
    return {
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": {**(metadata or {}), "name": name},
    } | fields


def child_metadata(owner: Object, template: Object) -> Object:
    """The template's labels and annotations, under the owner's control."""
    reference = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": uid(owner),
        "controller": True,
        "blockOwnerDeletion": True,
    }
    return {"labels": labels(template), "annotations": annotations(template), "ownerReferences": [reference]}


def owned_by(body: Object, owner: Object) -> bool:
    return any(reference["uid"] == uid(owner) for reference in dig(body, "metadata.ownerReferences", []))


def conditions(body: Object | None) -> dict[str, Object]:
    return {entry["type"]: entry for entry in dig(body, "status.conditions", [])}


def condition(body: Object, kind: str, holds: bool, reason: str = "", message: str = "") -> Object:
    """A new condition for the object, with the old transition time if its status is the same."""
    before = conditions(body).get(kind, {})
    since = before.get("lastTransitionTime") if before.get("status") == str(holds) else None
    fields = {"type": kind, "status": str(holds), "reason": reason, "message": message}
    return {key: value for key, value in fields.items() if value} | {
        "lastTransitionTime": since or timestamp()
    }


def selects(selector: Object, found: Mapping[str, str]) -> bool:
    return dig(selector, "matchLabels", {}).items() <= found.items() and all(
        _meets(requirement, found) for requirement in dig(selector, "matchExpressions", [])
    )


def _meets(requirement: Object, found: Mapping[str, str]) -> bool:
    value, operator = found.get(requirement["key"]), requirement["operator"]
    if operator in ("Exists", "DoesNotExist"):
        return (value is not None) == bool(operator == "Exists")
    return (value in requirement["values"]) == bool(operator == "In")


def claim_name(volume: Object) -> str | None:
    name: str | None = dig(volume, "dataVolume.name") or dig(volume, "persistentVolumeClaim.claimName")
    return name


def claims(spec: Object) -> dict[str, bool]:
    """Each claim of a VMI's spec, and whether its pod mounts it writable."""
    return {
        name: not dig(volume, "persistentVolumeClaim.readOnly")
        for volume in dig(spec, "volumes", [])
        if (name := claim_name(volume))
    }


def guest_memory(spec: Object) -> float:
    sources = ("memory.guest", "resources.requests.memory", "resources.limits.memory")
    return next((amount(size) for path in sources if (size := dig(spec["domain"], path))), 0)


def cpu_topology(spec: Object) -> tuple[int, int, int]:
    """Sockets, cores and threads."""
    cpu, resources = dig(spec, "domain.cpu", {}), dig(spec, "domain.resources")
    if cpu.keys() & {"sockets", "cores", "threads"}:
        return cpu.get("sockets") or 1, cpu.get("cores") or 1, cpu.get("threads") or 1
    return -int(-amount(dig(resources, "limits.cpu") or dig(resources, "requests.cpu", 1)) // 1), 1, 1


def qualified(reference: str, home: str) -> tuple[str, str]:
    """NAME or NAMESPACE/NAME."""
    namespace, _, name = reference.rpartition("/")
    return namespace or home, name


def hostname(vmi: Object) -> str:
    return str(dig(vmi, "spec.hostname") or vmi["metadata"]["name"].partition(".")[0][:63])


def grace_period(vmi: Object) -> float:
    return float(dig(vmi, "spec.terminationGracePeriodSeconds", 30))


def launcher_labels(vmi: Object) -> dict[str, str]:
    name = vmi["metadata"]["name"]
    own = {"kubevirt.io": "virt-launcher", "kubevirt.io/created-by": uid(vmi)}
    return labels(vmi) | own | {"vm.kubevirt.io/name": name[:63], "vmi.kubevirt.io/id": name[:63]}
