"""The parts of KubeVirt's VirtualMachineInstanceSpec that a member's virtualMachine may set.

These models only check a patch. What reaches the VirtualMachine is the patch as it was written.
"""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gridwire.model import units
from gridwire.model.base import Model
from gridwire.model.fields import Quantity
from gridwire.model.objects import PREFERRED, REQUIRED

_Positive = Annotated[int, Field(ge=1, le=2**31 - 1)]


class _Switch(Model):
    enabled: bool | None = None


class _Timer(Model):
    present: bool | None = None


class _HpetTimer(_Timer):
    tick_policy: Literal["delay", "catchup", "merge", "discard", ""] | None = None


class _PitTimer(_Timer):
    tick_policy: Literal["delay", "catchup", "discard", ""] | None = None


class _RtcTimer(_Timer):
    tick_policy: Literal["delay", "catchup", ""] | None = None
    track: Literal["guest", "wall", ""] | None = None


class _Timers(Model):
    hpet: _HpetTimer | None = None
    hyperv: _Timer | None = None
    kvm: _Timer | None = None
    pit: _PitTimer | None = None
    rtc: _RtcTimer | None = None


class _Utc(Model):
    offset_seconds: int | None = None


class _Clock(Model):
    timer: _Timers | None = None
    timezone: str | None = None
    utc: _Utc | None = None


class _CpuFeature(Model):
    name: str
    policy: Literal["force", "require", "optional", "disable", "forbid", ""] | None = None


class _Empty(Model):
    pass


class _Numa(Model):
    guest_mapping_passthrough: _Empty | None = None


class _Display(_Switch):
    ram_fb: _Switch | None = Field(None, alias="ramFB")


class _VirtualGpu(Model):
    display: _Display | None = None


class _Gpu(Model):
    name: str
    claim_name: str | None = None
    device_name: str | None = None
    request_name: str | None = None
    tag: str | None = None
    virtual_gpu_options: _VirtualGpu | None = Field(None, alias="virtualGPUOptions")


class _Input(Model):
    name: str
    type: Literal["tablet", ""]
    bus: Literal["usb", "virtio", ""] | None = None


class _WatchdogDevice(Model):
    action: Literal["poweroff", "reset", "shutdown", ""] | None = None


class _Watchdog(Model):
    name: str
    diag288: _WatchdogDevice | None = None
    i6300esb: _WatchdogDevice | None = Field(None, alias="i6300esb")


class _Apic(_Switch):
    end_of_interrupt: bool | None = None


class _Spinlocks(_Switch):
    spinlocks: Annotated[int, Field(ge=0, le=2**32 - 1)] | None = None


class _SynicTimer(_Switch):
    direct: _Switch | None = None


class _TlbFlush(_SynicTimer):
    extended: _Switch | None = None


class _VendorId(_Switch):
    vendorid: str | None = None


class _Hyperv(Model):
    evmcs: _Switch | None = None
    frequencies: _Switch | None = None
    ipi: _Switch | None = None
    reenlightenment: _Switch | None = None
    relaxed: _Switch | None = None
    reset: _Switch | None = None
    runtime: _Switch | None = None
    spinlocks: _Spinlocks | None = None
    synic: _Switch | None = None
    synictimer: _SynicTimer | None = None
    tlbflush: _TlbFlush | None = None
    vapic: _Switch | None = None
    vendorid: _VendorId | None = None
    vpindex: _Switch | None = None


class _Kvm(Model):
    hidden: bool | None = None


class _Features(Model):
    acpi: _Switch | None = None
    apic: _Apic | None = None
    hyperv: _Hyperv | None = None
    hyperv_passthrough: _Switch | None = None
    kvm: _Kvm | None = None
    pvspinlock: _Switch | None = None
    smm: _Switch | None = None


class _Machine(Model):
    type: str | None = None


def _check_page_size(size: str) -> str:
    if not units.whole(size):
        raise ValueError("must be a size such as 2Mi or 1Gi")
    return size


class _Hugepages(Model):
    page_size: Annotated[str, AfterValidator(_check_page_size)]


class _Toleration(Model):
    key: str | None = None
    operator: Literal["Equal", "Exists", "Lt", "Gt", ""] | None = None
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute", ""] | None = None
    toleration_seconds: int | None = None


class _Requirement(Model):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[str] | None = None


class _LabelSelector(Model):
    match_expressions: list[_Requirement] | None = None
    match_labels: dict[str, str] | None = None


class _SpreadConstraint(Model):
    max_skew: _Positive
    topology_key: str
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    label_selector: _LabelSelector | None = None
    match_label_keys: list[str] | None = None
    min_domains: _Positive | None = None
    node_affinity_policy: Literal["Honor", "Ignore"] | None = None
    node_taints_policy: Literal["Honor", "Ignore"] | None = None


class _NodeRequirement(Model):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    values: list[str] | None = None


class _NodeTerm(Model):
    match_expressions: list[_NodeRequirement] | None = None
    match_fields: list[_NodeRequirement] | None = None


class _NodeSelector(Model):
    node_selector_terms: Annotated[list[_NodeTerm], Field(min_length=1, max_length=16)]


class _PreferredNodes(Model):
    weight: Annotated[int, Field(ge=1, le=100)]
    preference: _NodeTerm


class _NodeAffinity(Model):
    required: _NodeSelector | None = Field(None, alias=REQUIRED)
    preferred: list[_PreferredNodes] = Field([], alias=PREFERRED)


class _PodTerm(Model):
    """It has no field for namespaces, so it cannot look at another tenant's pods."""

    label_selector: _LabelSelector
    topology_key: Annotated[str, Field(min_length=1)]


class _PreferredPods(Model):
    weight: Annotated[int, Field(ge=1, le=100)]
    pod_affinity_term: _PodTerm


class _PodAffinity(Model):
    required: list[_PodTerm] = Field([], alias=REQUIRED)
    preferred: list[_PreferredPods] = Field([], alias=PREFERRED)


class _Affinity(Model):
    node_affinity: _NodeAffinity | None = None
    pod_affinity: _PodAffinity | None = None
    pod_anti_affinity: _PodAffinity | None = None


class _HostDevice(Model):
    name: str
    device_name: str
    tag: str | None = None


class _Limits(Model):
    cpu: Quantity | None = None
    memory: Quantity | None = None


class Section(Model):
    """A mapping of which only some fields may be set. None of them can reach a network, a volume or the host."""


class _Resources(Section):
    limits: _Limits | None = None


class _Cpu(Section):
    cores: _Positive | None = None
    sockets: _Positive | None = None
    threads: _Positive | None = None
    dedicated_cpu_placement: bool | None = None
    features: list[_CpuFeature] | None = None
    isolate_emulator_thread: bool | None = None
    model: str | None = None
    numa: _Numa | None = None


class _Devices(Section):
    autoattach_graphics_device: bool | None = None
    block_multi_queue: bool | None = None
    gpus: list[_Gpu] | None = None
    host_devices: list[_HostDevice] | None = None
    inputs: list[_Input] | None = None
    log_serial_console: bool | None = None
    network_interface_multiqueue: bool | None = None
    watchdog: _Watchdog | None = None


class _Memory(Section):
    hugepages: _Hugepages | None = None


class _Domain(Section):
    clock: _Clock | None = None
    cpu: _Cpu = _Cpu()
    devices: _Devices = _Devices()
    features: _Features | None = None
    io_threads_policy: Literal["shared", "auto"] | None = None
    machine: _Machine | None = None
    memory: _Memory = _Memory()
    resources: _Resources = _Resources()


class VirtualMachinePatch(Section):
    affinity: _Affinity | None = None
    domain: _Domain = _Domain()
    priority_class_name: str | None = None
    tolerations: list[_Toleration] | None = None
    topology_spread_constraints: list[_SpreadConstraint] | None = None
