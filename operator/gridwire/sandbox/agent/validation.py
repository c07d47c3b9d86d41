"""What the webhooks of KubeVirt and CDI refuse. Each function yields the faults of a well-shaped spec."""

import collections
import re
from collections.abc import Iterable, Iterator

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import MIB, dig

_DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_PORT_NAME = re.compile(r"(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*")
_MAC = re.compile(r"[0-9a-fA-F]{2}([:-][0-9a-fA-F]{2}){5}")
_INLINE_BYTES = 2048
_LONGEST_LIST = 256


def machine(spec: Object) -> Iterator[str]:
    if ("running" in spec) == ("runStrategy" in spec):
        yield "spec: exactly one of running and runStrategy must be set"
    yield from instance(spec["template"]["spec"], "spec.template.spec")
    for index, template in enumerate(dig(spec, "dataVolumeTemplates", [])):
        path = f"spec.dataVolumeTemplates[{index}]"
        if template["metadata"]["name"] not in objects.claims(spec["template"]["spec"]):
            yield f"{path} is not referenced in the volumes"
        yield from data_volume(template["spec"], f"{path}.spec", templated=True)


def instance(spec: Object, path: str) -> Iterator[str]:
    domain = spec["domain"]
    if not objects.guest_memory(spec):
        yield f"{path}.domain: no memory requested; set memory.guest or resources.requests.memory"
    for resource, limit in dig(domain, "resources.limits", {}).items():
        if objects.amount(dig(domain, f"resources.requests.{resource}", 0)) > objects.amount(limit):
            yield f"{path}.domain.resources.requests.{resource} is greater than its limit"
    if objects.guest_memory(spec) > objects.amount(dig(domain, "resources.limits.memory", "1Ei")):
        yield f"{path}.domain.memory.guest must be equal to or less than the memory limit"
    for field in ("hostname", "subdomain"):
        if not _DNS_LABEL.fullmatch(spec.get(field, "unset")):
            yield f"{path}.{field} does not conform to the kubernetes DNS_LABEL rules"
    efi, smm = dig(domain, "firmware.bootloader.efi"), dig(domain, "features.smm")
    if efi is not None and efi.get("secureBoot", True) and (smm is None or not smm.get("enabled", True)):
        yield f"{path}.domain.firmware.bootloader: EFI SecureBoot requires SMM, which is disabled"
    if (probe := spec.get("readinessProbe")) is not None:
        if len(probe.keys() & {"httpGet", "tcpSocket", "guestAgentPing"}) != 1:
            yield f"{path}.readinessProbe must have exactly one probe type set"
        if "guestAgentPing" not in probe and not any("pod" in each for each in dig(spec, "networks", [])):
            yield f"{path}.readinessProbe is only allowed if the Pod Network is attached"
    yield from _volumes(spec, path)
    yield from _disks(domain["devices"], f"{path}.domain.devices.disks")
    yield from _interfaces(spec, path)


def _repeats(path: str, items: Iterable[Object], field: str = "name") -> Iterator[str]:
    counts = collections.Counter(item[field] for item in items if field in item)
    yield from (f"{path}: {field} {value!r} is used twice" for value, count in counts.items() if count > 1)
    if len(counts) > _LONGEST_LIST:
        yield f"{path} has more than {_LONGEST_LIST} items"


def _volumes(spec: Object, path: str) -> Iterator[str]:
    volumes, devices = dig(spec, "volumes", []), spec["domain"]["devices"]
    by_name = {volume["name"]: volume for volume in volumes}
    yield from _repeats(f"{path}.volumes", volumes)
    for index, volume in enumerate(volumes):
        if len(volume) != 2:
            yield f"{path}.volumes[{index}] must have exactly one source type set"
        for field in ("userData", "networkData"):
            if len(dig(volume, f"cloudInitNoCloud.{field}", "").encode()) > _INLINE_BYTES:
                yield f"{path}.volumes[{index}].cloudInitNoCloud.{field} exceeds {_INLINE_BYTES} byte limit"
    for group in ("disks", "filesystems"):
        for index, device in enumerate(dig(devices, group, [])):
            place = f"{path}.domain.devices.{group}[{index}].name"
            if device["name"] not in by_name:
                yield f"{place} '{device['name']}' not found among the volumes"
            elif group == "filesystems" and not by_name[device["name"]].keys() & {"configMap", "secret"}:
                yield f"{place}: virtiofs is not allowed for this volume without a feature gate"


def _disks(devices: Object, path: str) -> Iterator[str]:
    disks = dig(devices, "disks", [])
    yield from _repeats(path, disks)
    yield from _repeats(path, disks, "bootOrder")
    for index, disk in enumerate(disks):
        if not _DNS_LABEL.fullmatch(disk["name"]):
            yield f"{path}[{index}].name must be a lowercase RFC 1123 label"
        if not re.fullmatch(r"[A-Za-z0-9_.+-]{0,256}", disk.get("serial", "")):
            yield f"{path}[{index}].serial must be at most 256 of the characters [A-Za-z0-9_.+-]"
        if disk.get("bootOrder", 1) < 1:
            yield f"{path}[{index}] must have a boot order > 0, if supplied"
        if "disk" in disk and "cdrom" in disk:
            yield f"{path}[{index}] can only have a single target type defined"
        if dig(disk, "cdrom.bus") == "virtio":
            yield f"{path}[{index}]: Bus type virtio is invalid for CD-ROM device"
        if dig(disk, "disk.bus") == "sata" and dig(disk, "disk.readonly"):
            yield f"{path}[{index}]: sata hard-disks do not support read-only"


def _interfaces(spec: Object, path: str) -> Iterator[str]:
    networks, nics = dig(spec, "networks", []), dig(spec, "domain.devices.interfaces", [])
    on_pod = [network["name"] for network in networks if "pod" in network]
    yield from _repeats(f"{path}.networks", networks)
    yield from _repeats(f"{path}.domain.devices.interfaces", nics)
    for name in {network["name"] for network in networks} ^ {nic["name"] for nic in nics}:
        yield f"{path}: '{name}' must be both in networks and in domain.devices.interfaces"
    if len(on_pod) > 1:
        yield f"{path}.networks: more than one interface is connected to a pod network"
    for index, network in enumerate(networks):
        if ("pod" in network) == bool(dig(network, "multus.networkName")):
            yield f"{path}.networks[{index}] must have exactly one of pod and multus.networkName"
    for index, nic in enumerate(nics):
        yield from _interface(nic, nic["name"] in on_pod, f"{path}.domain.devices.interfaces[{index}]")


def _interface(nic: Object, on_pod: bool, path: str) -> Iterator[str]:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", nic["name"]):
        yield f"{path}.name can only contain letters, numbers, dashes and underscores"
    if "macAddress" in nic and not _MAC.fullmatch(nic["macAddress"]):
        yield f"{path}.macAddress is malformed"
    if ("masquerade" in nic) == ("bridge" in nic):
        yield f"{path} must have exactly one binding"
    elif "masquerade" in nic and not on_pod:
        yield f"{path}: Masquerade interface only implemented with pod network"
    elif "masquerade" in nic and nic.get("macAddress") == "02:00:00:00:00:00":
        yield f"{path}.macAddress is reserved for the in-pod bridge"
    yield from _repeats(f"{path}.ports", dig(nic, "ports", []))
    for index, port in enumerate(dig(nic, "ports", [])):
        if not 0 < port["port"] < 65536:
            yield f"{path}.ports[{index}].port must be in range 0 < x < 65536"
        if not _PORT_NAME.fullmatch(port.get("name", "unset")):
            yield f"{path}.ports[{index}]: Invalid name of the port: {port['name']}"


def data_volume(spec: Object, path: str, templated: bool = False) -> Iterator[str]:
    if ("pvc" in spec) == ("storage" in spec):
        yield f"{path}: exactly one of pvc and storage must be set"
    if len(dig(spec, "source", {})) + ("sourceRef" in spec) != 1:
        yield f"{path}: exactly one source or sourceRef must be set"
    origin = "snapshot" if "snapshot" in dig(spec, "source", {}) else "pvc"
    source = dig(spec, f"source.{origin}")
    if source is not None and not (source.get("name") and (templated or source.get("namespace"))):
        yield f"{path}.source.{origin} needs a namespace and a name"
    for kind, schemes in (("registry", ("docker://", "oci-archive://")), ("http", ("http://", "https://"))):
        if kind in dig(spec, "source", {}) and not spec["source"][kind].get("url", "").startswith(schemes):
            yield f"{path}.source.{kind}.url must start with {' or '.join(schemes)}"
    if "pvc" in spec and len(dig(spec, "pvc.accessModes", [])) != 1:
        yield f"{path}.pvc.accessModes: exactly one access mode is required"
    size = dig(spec.get("pvc") or spec.get("storage"), "resources.requests.storage")
    if size is None and not ("storage" in spec and (source or "sourceRef" in spec)):
        yield f"{path}: the storage size is missing"
    if size is not None and objects.amount(size) < MIB:
        yield f"{path}: the storage size can't be less than 1MiB"
