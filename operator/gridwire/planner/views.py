"""Each instance as it stands, set against what it should be."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gridwire.compiler.names import digest
from gridwire.compiler.topology import Group
from gridwire.manifests.configs import changed_aspects, format_aspects
from gridwire.manifests.machines import Machine
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition, epoch, is_terminating
from gridwire.model.report import GuestReport
from gridwire.planner.inventory import Inventory, is_halted, references, running_since
from gridwire.planner.observed import Observed
from gridwire.planner.requests import Requests


@dataclass(eq=False, slots=True)
class View:
    machine: Machine
    vm: Object | None
    vmi: Object | None
    """Also while it shuts down."""
    wanted: bool
    """It should be running."""
    report: GuestReport | None = None
    ready: bool = False
    ready_at: float | None = None
    """When readiness by delay will come."""
    boot_changes: list[str] = field(default_factory=list)
    """How what it booted, or would boot now, differs from what it should."""
    live_changes: list[str] = field(default_factory=list)
    """How its live configuration differs."""
    request: str = ""
    """Why it is to restart even if nothing has changed."""
    revival: str = ""
    """Why it is to restart out of turn, taking no change that is held back: it does not serve anyway."""
    blocker: str = ""
    """What keeps it from being powered on or off."""
    held_by: str = ""
    """What keeps a change from it."""

    @property
    def name(self) -> str:
        return self.machine.instance.name

    @property
    def group(self) -> Group:
        return self.machine.instance.group

    @property
    def is_on(self) -> bool:
        return self.vm is not None and not is_terminating(self.vm) and not is_halted(self.vm)

    @property
    def current_vmi(self) -> Object | None:
        vmi = self.vmi
        return vmi if vmi and not is_terminating(vmi) and _phase(vmi) not in ("Succeeded", "Failed") else None

    @property
    def is_running(self) -> bool:
        return self.current_vmi is not None and _phase(self.current_vmi) == "Running"

    @property
    def passes_probe(self) -> bool:
        return condition(self.vmi, "Ready").get("status") == "True"

    @property
    def address(self) -> str | None:
        interfaces = self.vmi.get("status", {}).get("interfaces", ()) if self.vmi and self.is_running else ()
        return next((each.get("ipAddress") for each in interfaces if each.get("name") == "management"), None)

    @property
    def needs_boot(self) -> bool:
        return bool(self.boot_changes or self.request)

    @property
    def is_stale(self) -> bool:
        return self.needs_boot or bool(self.live_changes)

    @property
    def has_applied(self) -> bool:
        """With no word from the kit, a live change counts as delivered once it is written."""
        return not self.is_stale and (
            self.report is None or self.report.revision == self.machine.config.revision
        )

    @property
    def is_settled(self) -> bool:
        return self.ready and self.has_applied

    @property
    def cause(self) -> str:
        changes = dict.fromkeys((*self.boot_changes, *self.live_changes))
        return self.request or f"{', '.join(changes)} changed"

    @property
    def start_timeout(self) -> int:
        asked = self.group.member.start_timeout
        return units.seconds(self.group.spec.start_timeout if asked is None else asked)

    @property
    def start_deadline(self) -> float | None:
        """Counted from power-on, or from when KubeVirt's probe last saw it stop serving."""
        subject = self.current_vmi or self.vm
        probe = condition(subject, "Ready")
        if subject is None or self.ready or not (self.wanted and self.is_on) or probe.get("status") == "True":
            return None
        if self.vmi and not self.current_vmi and is_terminating(self.vmi):
            return None
        started = epoch(annotation(self.vm, labels.POWERED_ON)) if subject is self.vm else 0
        since = max(
            started,
            epoch(subject["metadata"].get("creationTimestamp")),
            epoch(probe.get("lastTransitionTime")),
        )
        return since + self.start_timeout


def _phase(vmi: Object) -> str:
    return str(vmi.get("status", {}).get("phase", ""))


def view_of(
    machine: Machine,
    is_running_state: bool,
    inventory: Inventory,
    observed: Observed,
    requests: Requests,
    restarts: Mapping[str, str],
    now: float,
) -> View:
    instance = machine.instance
    wanted = is_running_state and requests.power.get(instance.name, not instance.group.member.standby)
    view = View(
        machine,
        inventory.want(kinds.VM, instance.vm_name),
        inventory.get(kinds.VMI, instance.vm_name),
        wanted,
    )
    vmi = view.current_vmi
    if booted := vmi or (view.vm["spec"]["template"] if view.vm else None):
        booted = {"metadata": {}} | booted
        if annotation(booted, labels.BOOT_REVISION) != machine.boot_revision:
            view.boot_changes = changed_aspects(annotation(booted, labels.ASPECTS), machine.aspects) or [
                "class"
            ]
            used = (
                inventory.get(kind, name) for kind, name in references(booted) if kind is kinds.DATA_VOLUME
            )
            if any(each and each["metadata"]["uid"] in requests.reclone for each in used):
                view.request = "a reset was requested"
    if machine.config.is_live:
        view.live_changes = _live_changes(machine, inventory)
    if vmi:
        uid = vmi["metadata"]["uid"]
        view.report = observed.reports.get(uid) if view.is_running else None
        view.ready = view.is_on and _is_ready(view, vmi, now)
        if uid in requests.restart:
            view.request = "a restart was requested"
        elif uid in restarts and not view.ready:
            view.revival = restarts[uid]
        elif uid in restarts and not view.is_stale:
            view.request = restarts[uid]
    return view


def _live_changes(machine: Machine, inventory: Inventory) -> list[str]:
    config = machine.config
    for live in filter(None, (inventory.get(kind, config.name) for kind in config.kinds)):
        if annotation(live, labels.CONFIG_REVISION) != config.revision:
            return changed_aspects(annotation(live, labels.ASPECTS), format_aspects(config.aspects)) or [
                "class"
            ]
    return []


def is_intact(live_config: Object) -> bool:
    return annotation(live_config, labels.DIGEST) == digest(live_config.get("data", {}))


def _is_ready(view: View, vmi: Object, now: float) -> bool:
    """The kit's own word is up to ten seconds ahead of KubeVirt's probe."""
    if view.report is not None:
        return view.report.ready
    if not view.is_running or not view.passes_probe:
        return False
    readiness = view.group.spec.readiness
    if readiness and readiness.delay is not None:
        view.ready_at = running_since(vmi) + units.seconds(readiness.delay)
        return now >= view.ready_at
    return True
