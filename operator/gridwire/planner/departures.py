"""Instances that the active revision no longer has, and what each one's removal waits for."""

import dataclasses
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from gridwire.compiler.names import member_of
from gridwire.planner.boot_checks import BootChecks, claims_of
from gridwire.planner.facts import Facts, Vm, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.revisions import Revisions
from gridwire.planner.rollout import Turns, has_peers, servers_of
from gridwire.planner.views import View


@dataclass(frozen=True, slots=True)
class Departure:
    instance: str
    vm: Vm | None
    vmi: Vmi | None
    is_wanted: bool
    """Nobody has asked for it to stop."""
    wait: Reason | None = None
    successor: View | None = None
    """The instance that needs its disks or its MACs."""


def departures(
    facts: Facts, revisions: Revisions, views: Sequence[View], flying: Set[View], checks: BootChecks
) -> list[Departure]:
    staying = {view.machine.instance.vm_name for view in views}
    names = sorted((facts.vms.keys() | facts.vmis.keys()) - staying)
    if not names:
        return []
    wanted = [view for view in views if view.wanted]
    by_serial = {view.machine.instance.serial: view for view in views}
    by_vm = {
        rival: view
        for view in reversed(wanted)
        for rival, _ in checks.users.own_rivals(view.machine.instance.vm_name, claims_of(view.machine))
    }
    clients = _lagging_clients(revisions, wanted)
    serving = {vm.serial for name in names if (vm := facts.vms.get(name)) and _serves(vm, facts)}
    # Renamed replicas take each other's place one at a time. Peers may need all to be ready.
    busy = {
        view.group: view for view in wanted if not view.ready and view.machine.instance.serial not in serving
    }
    found = []
    for name in names:
        vm, vmi = facts.vms.get(name), facts.vmis.get(name)
        instance = vm.instance if vm else vmi.instance if vmi else ""
        is_wanted = vm is not None and vm.is_on and facts.requests.wants_running(instance)
        successor = by_serial.get(vm.serial if vm else "") or by_vm.get(name)
        wait = None
        if is_wanted and successor and successor.wanted:
            if vm and _serves(vm, facts):
                ahead = None if has_peers(successor.group) else busy.get(successor.group)
                ahead = ahead or _changing_before(by_vm.get(name, successor), wanted, flying)
                wait = Reason(Cause.TURN, ahead.name) if ahead and ahead is not successor else None
                wait = (
                    wait
                    or checks.before_stopping(successor.machine, vmi, True)
                    or checks.admission(successor.machine)
                )
                busy.setdefault(successor.group, successor)
        elif is_wanted and (other := clients.get(member_of(instance))):
            wait = Reason(Cause.TURN, other)
        found.append(Departure(instance, vm, vmi, is_wanted, wait, successor))
    return found


def after_the_rollout(leaving: Sequence[Departure], turns: Turns) -> list[Departure]:
    """What nothing replaces goes last, so that a rollout which halts has removed nothing."""
    unmade = (
        view
        for view, reason in turns.held.items()
        if reason.cause in (Cause.VOLUME_UNMADE, Cause.VOLUME_FAILING)
    )
    changing = min((view.name for view in (*turns.in_flight, *unmade)), default=None)
    return [
        dataclasses.replace(each, wait=Reason(Cause.TURN, changing))
        if changing and each.is_wanted and not (each.wait or each.successor)
        else each
        for each in leaving
    ]


def _changing_before(successor: View, views: Sequence[View], flying: Set[View]) -> View | None:
    """An instance whose turn comes sooner. One that is off waits for something, perhaps for these very disks."""
    sooner = (view for view in views[: views.index(successor)] if view.group is not successor.group)
    return next((view for view in sooner if view.is_on and (view in flying or view.is_stale)), None)


def _serves(vm: Vm, facts: Facts) -> bool:
    vmi = facts.vmis.get(vm.name)
    return vm.is_on and vmi is not None and vmi.says_ready


def _lagging_clients(revisions: Revisions, views: Sequence[View]) -> Mapping[str, str]:
    """For each member, a client that may still send requests to a replica that is leaving."""
    lagging = [view for view in views if view.is_running and _knows_old_peers(view)]
    servers = {
        number: servers_of(revisions.in_use[number].topology)
        for number in {view.revision for view in lagging if view.own} | {revisions.number}
    }
    return {
        server.path: view.name
        for view in lagging
        for number, machine in ((revisions.number, view.machine), (view.revision, view.own))
        if machine
        for server in servers[number].get(machine.instance.group, ())
    }


def _knows_old_peers(view: View) -> bool:
    return "wires" in (*view.change.boot, *view.change.live) or not view.has_applied
