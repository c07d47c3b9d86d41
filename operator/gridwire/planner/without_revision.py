"""Power and status from the objects alone: while the Application is deleted, or has no revision that can be used."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from gridwire.compiler.names import member_of
from gridwire.manifests.machines import RUNNING
from gridwire.model.status import InstanceState, InstanceStatus
from gridwire.planner import machine_writes, storage, writes
from gridwire.planner.actions import Action, Poll
from gridwire.planner.boot_checks import BootChecks
from gridwire.planner.facts import Facts, Vm, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings


@dataclass(frozen=True, slots=True)
class Machines:
    actions: Sequence[Action]
    instances: Sequence[InstanceStatus]
    ready: str
    polls: Sequence[Poll]
    claims: Set[str]


def stop_in_order(
    facts: Facts, vms: Sequence[Vm], levels: Mapping[str, int], reason: str = ""
) -> tuple[list[Action], list[str]]:
    """Also gives the instances that are stopping now. A member that the ledger does not know stops first."""

    def level(vm: Vm) -> int:
        return levels.get(member_of(vm.instance), 1 << 30)

    running = [vm for vm in vms if vm.name in facts.vmis]
    top = max((level(vm) for vm in running if not facts.vmis[vm.name].is_overdue(facts.now)), default=0)
    due = (vm for vm in vms if level(vm) >= top or vm.name not in facts.vmis)
    stops = [action for vm in due for action in machine_writes.halt(facts, vm, reason)]
    return stops, [vm.instance for vm in running if level(vm) >= top]


def drive(
    facts: Facts, levels: Mapping[str, int], surroundings: Surroundings, pending: Set[str] | None
) -> Machines:
    """`pending` has the instances that a change waits to reach, and None stands for all."""
    standbys = facts.last_status.standbys
    wanted = {
        vm.name
        for vm in facts.vms.values()
        if facts.requests.wants_running(vm.instance, vm.instance in standbys)
    }
    actions, _ = stop_in_order(facts, [vm for vm in facts.vms.values() if vm.name not in wanted], levels)
    unusable = {
        name: reason
        for name, each in facts.volumes.items()
        if (reason := storage.unavailability(each.volume, each, facts))
    }
    checks = BootChecks(facts, storage.Storage({}, (), unusable, frozenset(), (), ()), surroundings)
    instances = []
    claims: set[str] = set()
    is_weak = any(not _is_ready(facts.vmis.get(name)) for name in wanted)
    for vm in facts.vms.values():
        vmi, blocker = facts.vmis.get(vm.name), None
        if vm.name in wanted and vm.is_halted:
            if not (blocker := checks.before_power_on(vm.name, vm.template.claims, None)):
                actions += machine_writes.set_power(facts, vm, RUNNING)
                claims.update(vm.template.claims)
        elif (
            vm.name in wanted
            and vmi
            and vmi.uid in facts.requests.restart
            and not (is_weak and vmi.says_ready)
        ):
            actions += writes.removal(vmi.body, "restart", "a restart was requested")
            is_weak = True
        change = (
            f"a change; {Reason(Cause.NO_REVISION)}" if pending is None or vm.instance in pending else None
        )
        state = _state(vm, vmi, vm.name in wanted, blocker, vm.instance in standbys)
        # Only a revision says whether its owner would let a drain restart it.
        waits = vmi is not None and vmi.is_running and vmi.booted.leaves_drains_to_us
        if vmi and vmi.is_evicted and not blocker:
            blocker = Reason(Cause.DRAIN_UNSAFE, vmi.node, "it has no revision; restart or stop it")
        instances.append(
            InstanceStatus(
                name=vm.instance,
                state=state,
                message=str(blocker) if blocker else None,
                pending=change,
                node=vmi.node or None if vmi else None,
                on_drain="Block" if waits else None,
            )
        )
    ready = sum(each.state == "Ready" for each in instances)
    return Machines(actions, instances, f"{ready}/{len(wanted)}", polls(facts.vmis.values()), claims)


def polls(vmis: Iterable[Vmi]) -> list[Poll]:
    return [
        Poll(vmi.uid, vmi.instance, vmi.address, urgent=False, passes_probe=bool(vmi.probe.passes))
        for vmi in vmis
        if vmi.address and vmi.has_kit
    ]


def _is_ready(vmi: Vmi | None) -> bool:
    return vmi is not None and vmi.says_ready


def _state(
    vm: Vm, vmi: Vmi | None, is_wanted: bool, blocker: Reason | None, is_standby: bool
) -> InstanceState:
    if not is_wanted:
        return "Stopping" if vmi or vm.is_on else "Standby" if is_standby else "Stopped"
    if vmi and vmi.report and vmi.report.failed:
        return "Failed"
    return "Ready" if vm.is_on and _is_ready(vmi) else "Waiting" if blocker else "Starting"
