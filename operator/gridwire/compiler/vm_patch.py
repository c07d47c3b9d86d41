"""Checks a member's virtualMachine, so that KubeVirt does not refuse it halfway through a change."""

from collections.abc import Iterator, Mapping
from typing import Any

from gridwire.compiler.topology import Hardware
from gridwire.model import labels, units
from gridwire.model.faults import Faults, Invalid, Place
from gridwire.model.parsing import parse
from gridwire.model.vm_patch import Section, VirtualMachinePatch


def _paths(section: type[Section], prefix: str = "") -> Iterator[str]:
    for field in section.model_fields.values():
        if isinstance(field.default, Section):
            yield from _paths(type(field.default), f"{prefix}{field.alias}.")
        else:
            yield f"{prefix}{field.alias}"


PATCHABLE = tuple(_paths(VirtualMachinePatch))
_SECTIONS = frozenset(path.rpartition(".")[0] for path in PATCHABLE) - {""}
_FIELDS_INSTEAD = {"domain.devices.tpm": "machine.tpm", "domain.firmware": "machine.firmware"}


def check_patch(given: Mapping[str, Any], hardware: Hardware, member: Place, faults: Faults) -> None:
    place = member / "virtualMachine"
    forbidden = list(_unpatchable(given))
    for path in forbidden:
        if field := _FIELDS_INSTEAD.get(path):
            faults.add(place, f'unknown or forbidden path "{path}"', f"; use the class's {field}")
        else:
            faults.unknown(place, "or forbidden path", path, (*PATCHABLE, *_SECTIONS))
    if forbidden:
        return
    try:
        patch = parse(VirtualMachinePatch, given, place)
    except Invalid as invalid:
        faults.extend(invalid.faults)
        return
    _check_domain(patch, hardware, member, faults)
    _check_sizes(patch, hardware, place / "domain", faults)
    _check_affinity(patch, place / "affinity", faults)
    _check_tolerations(patch, place / "tolerations", faults)


def _unpatchable(patch: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in patch.items():
        path = prefix + key
        if "." in key:
            yield f"{prefix}[{key}]"
        elif isinstance(value, dict) and path in _SECTIONS:
            yield from _unpatchable(value, f"{path}.")
        elif path not in PATCHABLE:
            yield path


def _check_domain(patch: VirtualMachinePatch, hardware: Hardware, member: Place, faults: Faults) -> None:
    place = member / "virtualMachine" / "domain"
    cpu, hugepages = patch.domain.cpu, patch.domain.memory.hugepages
    if cpu.dedicated_cpu_placement and hardware.millicores % 1000:
        faults.add(member / "resources" / "cpu", "dedicatedCpuPlacement needs whole cores")
    if cpu.isolate_emulator_thread and not cpu.dedicated_cpu_placement:
        faults.add(place / "cpu" / "isolateEmulatorThread", "needs dedicatedCpuPlacement: true")
    if cpu.numa and cpu.numa.guest_mapping_passthrough and not (cpu.dedicated_cpu_placement and hugepages):
        faults.add(place / "cpu" / "numa", "needs dedicatedCpuPlacement: true and domain.memory.hugepages")
    if hugepages and hardware.memory % units.whole(hugepages.page_size):
        message = (
            f"the member's memory, {units.format_bytes(hardware.memory)}, is not a whole number of such pages"
        )
        faults.add(place / "memory" / "hugepages" / "pageSize", message)


def _check_sizes(patch: VirtualMachinePatch, hardware: Hardware, place: Place, faults: Faults) -> None:
    cpu, limits = patch.domain.cpu, patch.domain.resources.limits
    if (cpu.sockets or cpu.threads) and not cpu.cores:
        faults.add(place / "cpu", "sockets and threads need cores")
    if limits and limits.cpu is not None and units.amount(limits.cpu) * 1000 < hardware.millicores:
        faults.add(place / "resources" / "limits" / "cpu", "is below the member's cpu")
    if limits and limits.memory is not None and units.whole(limits.memory) < hardware.memory:
        faults.add(place / "resources" / "limits" / "memory", "is below the member's memory")


def _check_affinity(patch: VirtualMachinePatch, place: Place, faults: Faults) -> None:
    """Gridwire knows its own terms by its labels."""
    rules = patch.affinity and patch.affinity.pod_affinity
    for term in rules.required if rules else ():
        if any(key.startswith(f"{labels.GROUP}/") for key in term.label_selector.match_labels or ()):
            faults.add(place / "podAffinity", "cannot require Gridwire's own labels; select by podLabels")


def _check_tolerations(patch: VirtualMachinePatch, place: Place, faults: Faults) -> None:
    """KubeVirt accepts these, and then Kubernetes refuses the VM's pod."""
    for index, toleration in enumerate(patch.tolerations or ()):
        if not toleration.key and toleration.operator != "Exists":
            faults.add(place / index, "needs a key, or operator: Exists to tolerate every taint")
        if toleration.value and toleration.operator == "Exists":
            faults.add(place / index / "value", "cannot be set with operator: Exists")
        if toleration.toleration_seconds is not None and toleration.effect != "NoExecute":
            faults.add(place / index / "tolerationSeconds", "needs effect: NoExecute")
