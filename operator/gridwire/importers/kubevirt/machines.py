"""Turns VirtualMachines into one Application of sealed members that take them over."""

import uuid
from collections.abc import Iterator, Mapping, Sequence

from gridwire.compiler.user_metadata import why_reserved
from gridwire.compiler.vm_patch import PATCHABLE
from gridwire.errors import GridwireError
from gridwire.importers.drafts import Draft, Line, Namer, compact
from gridwire.importers.kubevirt import devices
from gridwire.importers.kubevirt.remainder import Remainder, put
from gridwire.model import kinds, units
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse
from gridwire.model.vm_patch import VirtualMachinePatch

_UUID_NAMESPACE = uuid.UUID("6a1a24a1-4061-4607-8bf4-a3963d0c5895")
"""KubeVirt derives a VM's UUID from its name in this one, when it has none."""
_MILLICORES_PER_VCPU = 100
"""What KubeVirt requests by default."""
_GRACE_SECONDS = 30
_BOOKKEEPING = ("kubectl.kubernetes.io/", "kubevirt.io/latest-observed-", "kubevirt.io/storage-observed-")


class Adoption:
    def __init__(self, draft: Draft, namespace: str, services: Sequence[Object]) -> None:
        self._draft = draft
        self._namespace = namespace
        self._services = services
        self._member_names, self._volume_names = Namer("member"), Namer("member")
        self._volumes: dict[str, str] = {}
        """By claim."""
        self._networks: dict[str, str] = {}
        """By attachment."""
        self._classes: dict[str, Object] = {}
        self._members: dict[str, Object] = {}
        self._connections: list[Object] = []

    def add(self, vm: Object, running: Object | None) -> None:
        """The VirtualMachine must have its instance type and its preference expanded."""
        try:
            self._add(vm, running or {})
        except GridwireError as error:
            raise GridwireError(f"{vm['metadata']['name']} cannot be adopted: {error}") from None

    def finish(self, name: str) -> None:
        spec = {
            "classes": self._classes,
            "volumes": {volume: {"existingClaim": claim} for claim, volume in self._volumes.items()},
            "networks": {network: {"attachment": each} for each, network in self._networks.items()},
            "members": self._members,
            "connections": self._connections,
        }
        self._draft.add(kinds.APPLICATION, name, spec)
        self._draft.objects[-1]["metadata"]["namespace"] = self._namespace

    def _add(self, vm: Object, running: Object) -> None:
        vm_name, template = vm["metadata"]["name"], vm["spec"]["template"]

        def note(message: str) -> None:
            self._draft.notes.add(Line(vm_name), message)

        spec, name = Remainder(template["spec"], "spec.template.spec"), self._member_names.take(vm_name)
        if (architecture := spec.take("architecture", "amd64")) != "amd64":
            raise GridwireError(f"it is an {architecture} machine, and Gridwire runs amd64")
        disks = devices.disks(spec, running, note)
        nics = devices.nics(spec, running, self._namespace, note)
        identity = _identity(spec, vm_name, running, note) | {
            "managementMac": nics.pod_mac,
            "macs": nics.macs,
        }
        machine = _firmware(spec, note) | {
            "nicModel": nics.model,
            "managementNic": nics.has_pod_network,
            "nicOrder": list(nics.attachments),
            "diskOrder": list(disks.volumes),
        }
        self._classes[name] = compact(
            {
                "guest": "none",
                "machine": compact(machine),
                "terminals": {each: {"direction": "input"} for each in nics.attachments},
                "volumes": disks.volumes,
                "stopTimeout": f"{spec.take('terminationGracePeriodSeconds', _GRACE_SECONDS)}s",
            }
        )
        resources = _resources(spec, note)
        pod_labels = _allowed(template, "labels", "spec.template.metadata", note)
        eviction, strategy = spec.take("evictionStrategy"), vm["spec"].get("runStrategy")
        if strategy not in (None, "Always", "Halted"):
            note(f"not carried over: runStrategy {strategy}. A guest that powers itself off is started again")
        member = {
            "class": name,
            "adopts": vm_name,
            "standby": _is_off(vm, running) or None,
            "resources": resources,
            "volumes": {volume: self._volume(claim) for volume, claim in disks.claims.items()},
            "identity": compact(identity),
            "podNetwork": "Open" if nics.has_pod_network else None,
            "migratable": False if eviction == "None" else None,
            "onDrain": "Block" if eviction in ("LiveMigrate", "External") else None,
            "nodeSelector": spec.take("nodeSelector"),
            "labels": _allowed(vm, "labels", "metadata", note),
            "annotations": _allowed(vm, "annotations", "metadata", note),
            "podLabels": pod_labels,
            "virtualMachine": _patch(spec),
        }
        self._members[name] = compact(member)
        for terminal, attachment in nics.attachments.items():
            if attachment not in self._networks:
                self._networks[attachment] = self._member_names.take(attachment)
            self._connections.append({"from": f"{name}.{terminal}", "network": self._networks[attachment]})
        for key in template.get("metadata", {}).get("annotations") or ():
            note(f"not carried over: spec.template.metadata.annotations[{key}]")
        for path in spec.left():
            note(f"not carried over: {path}")
        for service in self._services_that_lose(vm, pod_labels, str(identity["hostname"])):
            note(f"the Service {service} selects it by a label that it loses; select gridwire.io/vm instead")

    def _volume(self, claim: str) -> str:
        if claim not in self._volumes:
            self._volumes[claim] = self._volume_names.take(claim)
        return self._volumes[claim]

    def _services_that_lose(self, vm: Object, kept: Mapping[str, str], hostname: str) -> Iterator[str]:
        of_kubevirt = {"kubevirt.io": "virt-launcher", "vm.kubevirt.io/name": hostname}
        had = (vm["spec"]["template"].get("metadata", {}).get("labels") or {}) | of_kubevirt
        had["vmi.kubevirt.io/id"] = vm["metadata"]["name"]
        for service in self._services:
            selector = service["spec"].get("selector", {}).items()
            if selector <= had.items() and not selector <= {**kept, **of_kubevirt}.items():
                yield service["metadata"]["name"]


def _is_off(vm: Object, running: Object) -> bool:
    is_up = bool(running) and running.get("status", {}).get("phase") not in ("Succeeded", "Failed")
    return not (is_up or vm["spec"].get("running") or vm["spec"].get("runStrategy") == "Always")


def _identity(spec: Remainder, name: str, running: Object, note: devices.Note) -> Object:
    booted = running.get("spec", {}).get("domain", {}).get("firmware", {})
    serial = spec.take("domain.firmware.serial") or booted.get("serial")
    if not serial:
        note("it gains a firmware serial number")
    return {
        "uuid": spec.take("domain.firmware.uuid")
        or booted.get("uuid")
        or str(uuid.uuid5(_UUID_NAMESPACE, name)),
        "serial": serial,
        "hostname": spec.take("hostname") or name.partition(".")[0][:63].rstrip("-"),
    }


def _firmware(spec: Remainder, note: devices.Note) -> Object:
    spec.drop_if("domain.firmware.bootloader.bios", {})
    spec.drop_if("domain.devices.rng", {})
    efi, tpm = spec.take("domain.firmware.bootloader.efi"), spec.take("domain.devices.tpm")
    has_tpm = tpm is not None and tpm.get("enabled", True)
    if has_tpm and not tpm.get("persistent"):
        note("its TPM, which was blank at each boot, now keeps its state")
    if efi is None:
        return {"tpm": has_tpm or None}
    return {
        "firmware": "efi",
        "secureBoot": efi.get("secureBoot", True),
        "tpm": has_tpm or None,
        "persistentEfi": True if efi.get("persistent") and not has_tpm else None,
    }


def _resources(spec: Remainder, note: devices.Note) -> Object:
    """Its vCPUs stay in the remainder, for the patch: `resources.cpu` is what it is guaranteed."""
    requests = spec.take("domain.resources.requests", {})
    limits = spec.take("domain.resources.limits", {})
    counts = {key: spec.take(f"domain.cpu.{key}") for key in ("sockets", "cores", "threads")}
    if not any(counts.values()):
        # KubeVirt then gives it a socket for each core that it may use.
        counts["sockets"] = units.whole(limits.get("cpu") or requests.get("cpu") or 1)
    vcpus = 1
    for key, count in counts.items():
        spec.put_back(f"domain.cpu.{key}", count or 1)
        vcpus *= count or 1
    is_dedicated = spec.take("domain.cpu.dedicatedCpuPlacement")
    if is_dedicated:
        spec.put_back("domain.cpu.dedicatedCpuPlacement", True)
    by_default = units.format_millicores(vcpus * (1000 if is_dedicated else _MILLICORES_PER_VCPU))
    cpu = requests.pop("cpu", None) or limits.get("cpu") or by_default
    asked = requests.pop("memory", None)
    memory = spec.take("domain.memory.guest") or asked or limits.get("memory")
    if not memory:
        raise GridwireError("it does not say how much memory it has")
    if asked and units.amount(asked) != units.amount(memory):
        note(f"it requests its guest memory, {memory}, in place of {asked}")
    spec.put_back("domain.resources.limits", limits or None)
    spec.put_back("domain.resources.requests", requests or None)
    return {"cpu": cpu, "memory": memory}


def _patch(spec: Remainder) -> Object:
    patch: Object = {}
    for path in PATCHABLE:
        if (value := spec.take(path)) in (None, {}, []):
            continue
        alone: Object = {}
        put(alone, path, value)
        try:
            parse(VirtualMachinePatch, alone, Place("", ""))
        except Invalid:
            spec.put_back(path, value)
        else:
            put(patch, path, value)
    return patch


def _allowed(holder: Object, field: str, path: str, note: devices.Note) -> dict[str, str]:
    kept = {}
    for key, value in (holder.get("metadata", {}).get(field) or {}).items():
        if not why_reserved(key, value):
            kept[key] = value
        elif not key.startswith(_BOOKKEEPING):
            note(f"not carried over: {path}.{field}[{key}]")
    return kept
