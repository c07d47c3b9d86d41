"""Instances that the active revision no longer has, and what each one's removal waits for."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from gridwire.compiler.names import member_of
from gridwire.planner.boot_checks import BootChecks, claims_of
from gridwire.planner.facts import Facts, Vm, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.revisions import Revisions
from gridwire.planner.rollout import servers_of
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
        for view in wanted
        for rival, _ in checks.users.own_rivals(view.machine.instance.vm_name, claims_of(view.machine))
    }
    clients = _lagging_clients(revisions, wanted)
    failed = next((view.name for view in views if view in flying and view.has_failed(facts.now)), None)
    found = []
    for name in names:
        vm, vmi = facts.vms.get(name), facts.vmis.get(name)
        instance = vm.instance if vm else vmi.instance if vmi else ""
        is_wanted = vm is not None and vm.is_on and facts.requests.wants_running(instance)
        successor = by_serial.get(vm.serial if vm else "") or by_vm.get(name)
        wait = None
        if is_wanted and successor and successor.wanted:
            if vmi and vmi.says_ready:
                wait = checks.before_stopping(successor.machine, vmi, True) or checks.admission(
                    successor.machine
                )
        elif is_wanted and (other := failed or clients.get(member_of(instance))):
            wait = Reason(Cause.TURN, other)
        found.append(Departure(instance, vm, vmi, is_wanted, wait, successor))
    return found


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
