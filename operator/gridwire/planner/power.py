"""Brings each instance's configuration, VirtualMachine and power to where they may be now."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from gridwire.compiler.topology import Topology
from gridwire.manifests.machines import HALTED, HELD, RUNNING, Machine
from gridwire.model import kinds
from gridwire.planner import machine_writes, writes
from gridwire.planner.actions import Action, Effect, Name, needing
from gridwire.planner.boot_checks import BootChecks, claims_of
from gridwire.planner.colocation import Colocation
from gridwire.planner.departures import Departure
from gridwire.planner.drains import Drains
from gridwire.planner.facts import Facts
from gridwire.planner.inventory import references
from gridwire.planner.node_loss import Losses
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.rollout import Turns, has_peers
from gridwire.planner.views import RESET, View


@dataclass(slots=True)
class Power:
    actions: list[Action] = field(default_factory=list)
    blockers: dict[View, Reason] = field(default_factory=dict)
    """What keeps an instance from being powered on or off."""
    claims: set[str] = field(default_factory=set)
    """Those that a machine is about to boot with."""


@dataclass(frozen=True, slots=True)
class Setting:
    """What every instance's step reads."""

    facts: Facts
    turns: Turns
    checks: BootChecks
    initialised: Set[str]
    refused: Set[Name]
    being_made: Set[Name]
    """What the same plan creates, and a machine may need."""
    isolation: Set[Name]
    """Of that, what every machine needs."""
    drains: Drains
    losses: Losses
    colocation: Colocation
    handovers: Mapping[View, Reason]


def drive(views: Sequence[View], topology: Topology, leaving: Sequence[Departure], setting: Setting) -> Power:
    power = Power()
    absences = {**_absences(views, leaving, setting), **setting.handovers}
    order = _start_order(views, topology) | _stop_order(views, setting.facts.now)
    for view in views:
        if reason := absences.get(view):
            power.blockers[view] = reason
            if reason.cause is Cause.PREDECESSOR:
                power.actions += _config_actions(view, view.machine, True, False, setting)
        elif view.wanted and (reason := _outage(view, setting)):
            _sit_out(view, reason, setting, power)
        else:
            _step(view, order.get(view), setting, power)
    return power


def _absences(views: Sequence[View], leaving: Sequence[Departure], setting: Setting) -> Mapping[View, Reason]:
    """Why an instance that has no VirtualMachine gets none yet."""
    turns, inventory = setting.turns, setting.facts.inventory
    # A webhook may refuse a MAC that another VirtualMachine has.
    absences = {
        each.successor: Reason(Cause.PREDECESSOR, each.instance)
        for each in leaving
        if each.vm and each.successor and not each.successor.vm
        if each.vm.serial == each.successor.machine.instance.serial
    }
    unproven = [
        view for view in views if view in turns.in_flight and view.name in turns.proving and not view.ready
    ]
    reached = {
        view.group for view in (*unproven, *(each for each in views if each.is_behind and each.change))
    }
    for view in (view for view in views if view.vm is None and view not in turns.granted):
        config = view.machine.config
        is_added = not view.is_behind and not inventory.get(config.kinds[0], config.name)
        ahead = next(
            (each for each in unproven if each is not view and each.group.level <= view.group.level), None
        )
        if view.own is None:
            absences[view] = Reason(Cause.NO_REVISION)
        elif is_added and ahead and view.group in reached and not has_peers(view.group):
            # It must not spread a change that has yet to work.
            absences[view] = Reason(Cause.START_ORDER, ahead.name)
    return absences


def _start_order(views: Sequence[View], topology: Topology) -> dict[View, Reason]:
    """The instances that startOrder or requires holds back."""
    closed: dict[str, str] = {}
    for view in views:
        if view.wanted and not view.ready:
            for gate in view.group.order.holds:
                closed.setdefault(gate, view.name)
    for gate, earlier in topology.earlier_gates.items():
        if earlier in closed:
            closed[gate] = closed[earlier]
    return {
        view: Reason(Cause.START_ORDER, waits_for)
        for view in views
        if view.wanted and not view.is_on and not view.current_vmi
        if (waits_for := next((closed[gate] for gate in view.group.order.waits_at if gate in closed), None))
    }


def _stop_order(views: Sequence[View], now: float) -> dict[View, Reason]:
    stopping = [view for view in views if not view.wanted and view.vmi and not view.vmi.is_overdue(now)]
    last = max(stopping, key=lambda view: view.group.level, default=None)
    return {
        view: Reason(Cause.STOP_ORDER, last.name)
        for view in stopping
        if last and view.is_on and view.group.level < last.group.level
    }


def _outage(view: View, setting: Setting) -> Reason | None:
    return setting.losses.held.get(view) or setting.losses.ended.get(view) or setting.drains.off.get(view)


def _sit_out(view: View, reason: Reason, setting: Setting, power: Power) -> None:
    """Its template waits for its next boot."""
    power.blockers[view] = reason
    power.actions += _config_actions(view, _target(view, setting), False, False, setting)
    if view.vm and view.vm.is_on:
        is_held = view in setting.losses.held
        why = f"its node {reason.subject} is {'drained' if view in setting.drains.off else 'lost'}"
        power.actions += machine_writes.set_power(setting.facts, view.vm, HELD if is_held else HALTED, why)


def _step(view: View, blocker: Reason | None, setting: Setting, power: Power) -> None:
    facts, turns, vm = setting.facts, setting.turns, view.vm
    if vm and vm.is_terminating:
        return
    target = _target(view, setting)
    is_turn = target is view.machine and view in turns.granted
    change = view.change if target is view.machine else view.own_change
    restart = view.request if view in turns.granted or view in turns.restarts else ""
    if target is None and restart == RESET:
        restart = ""  # It would only boot the old disk again.
    if target and change.boot and (is_turn or not view.is_running):
        restart = restart or change.cause
    restart = restart or setting.drains.restarts.get(view, "")
    may_rewrite = (
        vm is None
        or bool(restart)
        or not view.is_running
        or (is_turn and change.template)
        or _is_damaged(view, facts)
    )
    rewrite = (
        target if target and may_rewrite and not (vm and machine_writes.is_written(vm, target)) else None
    )
    claims = claims_of(rewrite) if rewrite else vm.template.claims if vm else {}

    turn_on = view.wanted or blocker is not None
    if view in turns.vacating:
        turn_on = False
    elif view.wanted and (not view.is_running or (vm is None and change.boot)):
        is_new_use = not (vm and vm.is_on and claims == vm.template.claims)
        if is_new_use and not blocker:
            blocker = setting.checks.before_power_on(view.machine.instance.vm_name, claims, target)
        blocker = blocker or setting.checks.unusable(claims, view.machine.instance.vm_name)
        if target and not blocker and not view.is_on:
            blocker = setting.colocation.undecided(target)
        turn_on = blocker is None
    if blocker:
        power.blockers[view] = blocker
    if vm and vm.is_on and not (turn_on and view.wanted):
        rewrite = None

    is_named = bool(rewrite) or (
        vm is not None and target is not None and machine_writes.is_written(vm, target)
    )
    boots = bool(restart) or not view.is_running
    supports = _config_actions(view, target, is_named, boots, setting)
    used = set(references(rewrite.vm)) if rewrite else vm.template.references if vm else set()
    needs = {each.target for each in supports if each.effect != "record" or each.verb == "create"}
    needs |= (used & setting.being_made) | setting.isolation
    strategy = RUNNING if turn_on else HALTED
    if rewrite:
        effect, reason = _effect(view, turn_on, restart)
        own = needing(machine_writes.write(facts, vm, rewrite.vm, strategy, effect, reason), needs)
    elif vm:
        reason = "another instance needs its disk" if view in turns.vacating else ""
        if turn_on and vm.was_stopped_by_another:
            command = f"gridwire stop {facts.inventory.names.application} {view.name}"
            reason = f"it was stopped from outside Gridwire; to keep it off, run `{command}`"
        own = machine_writes.set_power(facts, vm, strategy, reason)
        own = needing(own, needs if (turn_on and not vm.is_on) or view in turns.vacating else ())
    else:
        own = []
    if target and turn_on and view.wanted and (rewrite or not view.is_on):
        own = setting.colocation.placed(target, own)
    elif target and turn_on and view.wanted and not (own or restart):
        own = setting.colocation.unstick(view, target)
    # Sooner than KubeVirt has seen the new template, it might boot the old one again.
    vmi = view.current_vmi
    if restart and vm and vm.is_seen and vmi and view.wanted and turn_on and not rewrite:
        own += needing(writes.removal(vmi.body, "restart", restart), needs)
    power.actions += (*supports, *own)
    if turn_on and any(each.effect in ("create", "start", "restart") for each in own):
        power.claims.update(claims)


def _target(view: View, setting: Setting) -> Machine | None:
    """What it is to be made from now. None leaves its template and its configuration as they are."""
    target = view.machine if view in setting.turns.granted else view.own
    if target is None or not setting.refused:
        return target
    objects = {(kinds.VM, target.instance.vm_name), *references(target.vm)}
    is_unmade = any(name in setting.refused and not setting.facts.inventory.get(*name) for name in objects)
    if is_unmade or not objects_of(target).isdisjoint(setting.refused):
        return None if view.vm else view.own or target
    return target


def objects_of(machine: Machine) -> set[Name]:
    return {
        (kinds.VM, machine.instance.vm_name),
        *((kind, machine.config.name) for kind in machine.config.kinds),
    }


def _is_damaged(view: View, facts: Facts) -> bool:
    """Its template has been edited, or names a configuration that is gone."""
    return view.vm is not None and (
        view.vm.is_edited
        or any(
            not facts.inventory.get(kind, name)
            for kind, name in view.vm.template.references
            if kind in (kinds.CONFIG_MAP, kinds.SECRET)
        )
    )


def _config_actions(
    view: View, target: Machine | None, is_named: bool, boots: bool, setting: Setting
) -> list[Action]:
    facts = setting.facts
    known = target or view.own
    permit = machine_writes.format_permit(facts, known, setting.initialised) if known else []
    if target is None:
        return permit
    if not target.config.is_live:
        return [*machine_writes.config_disks(facts, target, is_named), *permit]
    change = view.change if target is view.machine else view.own_change
    # One that is behind still follows the replicas of its servers.
    is_due = view in setting.turns.granted or (view.is_behind and not change.boot)
    effect: Effect = "live" if view.is_on and not boots else "update"
    allowed = (effect, change.cause) if is_due and change.live else None
    return [*machine_writes.live_config(facts, target, allowed, boots), *permit]


def _effect(view: View, turn_on: bool, restart: str) -> tuple[Effect, str]:
    if turn_on and not view.is_on:
        return "start", ""
    if restart:
        return ("restart" if turn_on else "update"), restart
    return "update", "it differs from what the Application says"
