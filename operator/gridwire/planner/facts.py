"""What exists, as types. `body` is only there to be written back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gridwire.model import labels
from gridwire.model.kinds import Object
from gridwire.model.report import GuestReport
from gridwire.planner.actions import Name
from gridwire.planner.inventory import Inventory
from gridwire.planner.requests import Requests

_PROBE_SETTLES_SECONDS = 10
"""KubeVirt does not probe sooner."""


class Template(NamedTuple):
    """What a VirtualMachine would boot, or what its instance has booted."""

    boot_revision: str
    aspects: str
    claims: Mapping[str, bool]
    """Each with whether it may write to it."""
    references: frozenset[Name]
    is_pinned: bool
    """It must be on the node of certain other instances."""
    leaves_drains_to_us: bool
    """Those of the first release are left to KubeVirt and to their disruption budget."""


class Recipe(NamedTuple):
    """What a DataVolume was asked to make."""

    source: object
    storage_class: str | None
    digest: str


class Probe(NamedTuple):
    passes: bool | None
    since: float


@dataclass(frozen=True, slots=True)
class Vm:
    body: Object = field(repr=False)
    name: str
    uid: str
    instance: str
    serial: str
    """It stays through a rename, as its MACs do."""
    template: Template
    digest: str
    """Of the template that Gridwire last wrote."""
    is_edited: bool
    """Someone else has changed its spec since."""
    is_owned: bool
    is_halted: bool
    is_terminating: bool
    is_seen: bool
    """KubeVirt has seen its newest spec."""
    powered_on: float
    probe: Probe
    printable_status: str
    trouble: str

    @property
    def is_broken(self) -> bool:
        return self.printable_status in (
            "CrashLoopBackOff",
            "DataVolumeError",
            "ErrImagePull",
            "ImagePullBackOff",
        )

    @property
    def was_stopped_by_another(self) -> bool:
        """As by `virtctl stop`. Gridwire's own stop clears the time at which it was powered on."""
        notes = self.body["metadata"]["annotations"]
        return self.is_halted and self.is_edited and notes.get(labels.POWERED_ON) != ""

    @property
    def is_on(self) -> bool:
        return not self.is_halted and not self.is_terminating


@dataclass(frozen=True, slots=True)
class Vmi:
    body: Object = field(repr=False)
    name: str
    instance: str
    uid: str
    booted: Template
    phase: Literal["starting", "running", "terminating", "ended"]
    created: float
    running_since: float
    stop_deadline: float | None
    """When it should have gone, once it is terminating. On a dead node it never does."""
    probe: Probe
    is_paused: bool
    has_kit: bool
    is_wired: bool
    address: str
    node: str
    launcher_node: str
    """Where its pod is, which KubeVirt says before it gives the instance a node."""
    not_migratable: str | None
    """KubeVirt's reason, empty if it can migrate, and None until KubeVirt has said."""
    is_evicted: bool
    """Somebody has asked for its pod to leave its node, and the operator is to see to it."""
    migrating_to: str
    is_outdated: bool
    """Its launcher is from an earlier KubeVirt."""
    report: GuestReport | None
    silent_since: float | None

    @property
    def is_current(self) -> bool:
        return self.phase in ("starting", "running")

    @property
    def is_running(self) -> bool:
        return self.phase == "running"

    def is_overdue(self, now: float) -> bool:
        return self.stop_deadline is not None and now >= self.stop_deadline

    @property
    def has_served(self) -> bool:
        """KubeVirt's probe has passed at some time, since it last changed its mind long after the boot."""
        return bool(self.probe.passes) or self.probe.since > self.running_since + _PROBE_SETTLES_SECONDS

    @property
    def says_ready(self) -> bool:
        """The kit's own word is up to ten seconds ahead of KubeVirt's probe."""
        return self.report.ready if self.report else self.is_running and bool(self.probe.passes)


@dataclass(frozen=True, slots=True)
class Migration:
    body: Object = field(repr=False)
    boot: str
    """The UID of the VirtualMachineInstance that it was made for."""
    attempt: int
    """0 for one that a user asked for."""
    created: float
    phase: str
    trouble: str

    @property
    def is_over(self) -> bool:
        return self.phase in ("Succeeded", "Failed")


@dataclass(frozen=True, slots=True)
class Volume:
    """A claim, the DataVolume that makes it, or both."""

    claim: Object | None = field(repr=False)
    data_volume: Object | None = field(repr=False)
    name: str
    volume: str
    """What users call it."""
    instance: str
    uids: frozenset[str]
    progress: Literal["unknown", "making", "awaiting consumer", "made"]
    trouble: str
    """In CDI's words."""
    is_kept: bool
    is_owned: bool
    is_deleting: bool
    is_releasing: bool
    """Its DataVolume is going, and leaves the claim behind."""
    locked_by: str
    cloned_from: str
    source_digest: str
    was_filled: bool
    """CDI made it. The first release made blank volumes itself, and noted no source on the others."""
    recipe: Recipe
    storage_class: str
    access_modes: frozenset[str]
    size: int
    """Of the disk that it was made or last grown for."""
    grown_from: int
    request: int
    capacity: int
    """0 until it is bound."""
    is_block: bool
    persistent_volume: str
    reset_key: str
    resets: int

    @property
    def is_unfinished(self) -> bool:
        """No guest can have had it."""
        return self.progress in ("making", "awaiting consumer")


class LiveConfig(NamedTuple):
    """A ConfigMap or a Secret that a running guest follows."""

    revision: str
    aspects: str
    kit: str


class LastStatus(NamedTuple):
    """What the Application's status said, for when nothing else remembers."""

    revision: str
    has_revisions: bool
    """The operator that wrote it stores revisions."""
    pending: frozenset[str]
    standbys: frozenset[str]
    ready: frozenset[str]


@dataclass(frozen=True, slots=True)
class Facts:
    inventory: Inventory
    requests: Requests
    last_status: LastStatus
    vms: Mapping[str, Vm]
    vmis: Mapping[str, Vmi]
    migrations: Mapping[str, Sequence[Migration]]
    """By the name of the VirtualMachineInstance."""
    copies: Mapping[str, Mapping[str, bool]]
    """The claims of running machines that carry the Application's label and are not its own."""
    volumes: Mapping[str, Volume]
    live_configs: Mapping[Name, LiveConfig]
    now: float
