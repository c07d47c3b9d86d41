"""Each instance as it stands, set against the active revision and against the one that it is on."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from gridwire.compiler.names import digest
from gridwire.compiler.topology import Group
from gridwire.manifests.configs import changed_aspects, format_aspects
from gridwire.manifests.machines import Machine
from gridwire.model import units
from gridwire.model.ledger import Ledger
from gridwire.model.report import GuestReport
from gridwire.planner import switching
from gridwire.planner.desired import Compiled
from gridwire.planner.facts import Facts, Vm, Vmi
from gridwire.planner.revisions import Revisions

RESET = "a reset was requested"


class Difference(NamedTuple):
    """Between an instance and one rendering of it."""

    boot: tuple[str, ...] = ()
    """The aspects in which what it booted, or would boot now, differs."""
    live: tuple[str, ...] = ()
    """Those in which its live configuration differs."""
    template: bool = False
    """Its VirtualMachine would boot something else."""
    equivalents: frozenset[str] = frozenset()
    """The ledger's pairs by which it counts as the same although it was rendered otherwise."""

    def __bool__(self) -> bool:
        return bool(self.boot or self.live or self.template)

    @property
    def cause(self) -> str:
        return f"{', '.join(dict.fromkeys((*self.boot, *self.live))) or 'its next boot'} changed"


@dataclass(frozen=True, eq=False, slots=True)
class View:
    machine: Machine
    """In the active revision."""
    change: Difference
    revision: int
    """The one that it is on."""
    own: Machine | None
    """In that revision. None if that is not known: its VirtualMachine then stays as it is until its turn."""
    own_change: Difference
    """What has changed outside revisions: a reset, or the replicas of an autoscaled server."""
    vm: Vm | None
    vmi: Vmi | None
    """Also while it shuts down."""
    wanted: bool
    """It should be running."""
    ready: bool
    ready_at: float | None
    """When readiness by delay will come."""
    has_applied: bool
    """Its kit has taken what its live configuration says. With no word from the kit, writing it is enough."""
    request: str
    """Why it is to restart even if nothing has changed."""

    @property
    def name(self) -> str:
        return self.machine.instance.name

    @property
    def group(self) -> Group:
        return self.machine.instance.group

    @property
    def is_on(self) -> bool:
        return self.vm is not None and self.vm.is_on

    @property
    def current_vmi(self) -> Vmi | None:
        return self.vmi if self.vmi and self.vmi.is_current else None

    @property
    def is_running(self) -> bool:
        return self.vmi is not None and self.vmi.is_running

    @property
    def report(self) -> GuestReport | None:
        return self.vmi.report if self.vmi else None

    @property
    def is_behind(self) -> bool:
        return self.own is not self.machine

    @property
    def is_stale(self) -> bool:
        return bool(self.change) or self.is_behind

    @property
    def is_settled(self) -> bool:
        return self.ready and self.has_applied and not self.is_stale

    @property
    def start_timeout(self) -> int:
        asked = self.group.member.start_timeout
        return units.seconds(self.group.spec.start_timeout if asked is None else asked)

    @property
    def start_deadline(self) -> float | None:
        """Counted from power-on, or from when KubeVirt's probe last saw it stop serving."""
        vm, vmi = self.vm, self.current_vmi
        if vm is None or self.ready or not (self.wanted and vm.is_on):
            return None
        if self.vmi and self.vmi.phase == "terminating":
            return None
        started, probe = (vmi.created, vmi.probe) if vmi else (vm.powered_on, vm.probe)
        return None if probe.passes else max(started, probe.since) + self.start_timeout


def views_of(facts: Facts, revisions: Revisions, active: Compiled, ledger: Ledger) -> list[View]:
    known, rolling = set(revisions.rollout.equivalents), set(ledger.rolling)
    power = followed_power(facts, active)
    views = []
    for name, machine in active.machines.items():
        number = revisions.rollout.behind.get(name, revisions.rollout.revision)
        recorded = revisions.in_use.get(number)
        own = recorded.machines.get(name) if recorded else None
        if own and revisions.is_unchanged and name not in revisions.rollout.behind and name not in rolling:
            known.update(_pairs(own, facts))
        change = difference(machine, facts, known)
        is_new = (
            machine.instance.vm_name not in facts.vms and not own and name not in revisions.rollout.behind
        )
        if is_new or _is_on(machine, change, own, facts):
            number, own = revisions.number, machine
        own_change = change if own is machine else difference(own, facts, known) if own else Difference()
        is_wanted = (
            power.get(name, not machine.instance.group.member.standby) and not facts.requests.is_stopped
        )
        is_wanted = is_wanted and not switching.holds(ledger.switch, machine, own)
        views.append(_view(machine, change, number, own, own_change, is_wanted, facts, ledger.restarts))
    return views


def followed_power(facts: Facts, active: Compiled) -> Mapping[str, bool]:
    """A request to stop or start follows its instance through a rename, and ends with it."""
    asked = facts.requests.power
    if not asked:
        return asked
    by_serial = {vm.serial: vm.instance for vm in facts.vms.values() if vm.instance in asked}
    power = {vm.instance: asked[vm.instance] for vm in facts.vms.values() if vm.instance in asked}
    for name, machine in active.machines.items():
        known_as = name if name in asked else by_serial.get(machine.instance.serial)
        if known_as:
            power[name] = asked[known_as]
    return power


def _is_on(machine: Machine, change: Difference, own: Machine | None, facts: Facts) -> bool:
    """Whether its objects are those of the active revision, or would be the same."""
    if own and (own.boot_revision, own.config.revision) == (machine.boot_revision, machine.config.revision):
        return True
    config = machine.config
    has_config = not config.is_live or all((kind, config.name) in facts.live_configs for kind in config.kinds)
    return machine.instance.vm_name in facts.vms and has_config and not (change.template or change.live)


def _pairs(machine: Machine, facts: Facts) -> list[str]:
    """Only a guest that runs has anything to lose by a new rendering."""
    vmi, config = facts.vmis.get(machine.instance.vm_name), machine.config
    if not (vmi and vmi.is_running):
        return []
    lives = (facts.live_configs.get((kind, config.name)) for kind in config.kinds)
    pairs = [(vmi.booted.boot_revision, machine.boot_revision)]
    pairs += ((live.revision, config.revision) for live in lives if live)
    return [digest(*pair) for pair in pairs if pair[0] != pair[1]]


def difference(machine: Machine, facts: Facts, equivalents: Set[str]) -> Difference:
    vm, vmi = facts.vms.get(machine.instance.vm_name), facts.vmis.get(machine.instance.vm_name)
    used = set()

    def is_same(was: str, now: str) -> bool:
        if (
            was != now
            and vmi
            and vmi.is_running
            and equivalents
            and (pair := digest(was, now)) in equivalents
        ):
            used.add(pair)
            return True
        return was == now

    boot: list[str] = []
    booted = vmi.booted if vmi and vmi.is_current else vm.template if vm else None
    if booted and not is_same(booted.boot_revision, machine.boot_revision):
        boot = changed_aspects(booted.aspects, machine.aspects) or ["class"]
    live: list[str] = []
    config = machine.config
    for kind in config.kinds if config.is_live else ():
        found = facts.live_configs.get((kind, config.name))
        if found and not live and not is_same(found.revision, config.revision):
            live = changed_aspects(found.aspects, format_aspects(config.aspects)) or ["class"]
    template = vm is not None and not is_same(vm.template.boot_revision, machine.boot_revision)
    return Difference(tuple(boot), tuple(live), template, frozenset(used))


def _view(
    machine: Machine,
    change: Difference,
    revision: int,
    own: Machine | None,
    own_change: Difference,
    wanted: bool,
    facts: Facts,
    restarts: Mapping[str, str],
) -> View:
    vm, vmi = facts.vms.get(machine.instance.vm_name), facts.vmis.get(machine.instance.vm_name)
    ready, ready_at, request, has_applied = False, None, "", True
    if vmi and vmi.is_current:
        ready = vm is not None and vm.is_on and vmi.says_ready
        readiness = (own or machine).instance.group.spec.readiness
        if ready and not vmi.report and readiness and readiness.delay is not None:
            ready_at = vmi.running_since + units.seconds(readiness.delay)
            ready = facts.now >= ready_at
        config = (own or machine).config
        if vmi.report and (live := facts.live_configs.get((config.kinds[0], config.name))):
            has_applied = vmi.report.revision == live.revision
        request = _request(vmi, facts, restarts, bool(own_change.boot))
    return View(
        machine, change, revision, own, own_change, vm, vmi, wanted, ready, ready_at, has_applied, request
    )


def _request(vmi: Vmi, facts: Facts, restarts: Mapping[str, str], has_new_disk: bool) -> str:
    requests = facts.requests
    if vmi.uid in requests.restart:
        return "a restart was requested"
    volumes = (facts.volumes.get(claim) for claim in vmi.booted.claims) if has_new_disk else ()
    if any(each and each.uids & requests.reclone for each in volumes):
        return RESET
    return restarts.get(vmi.uid, "")
