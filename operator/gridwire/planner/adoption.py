"""Holds back a member while the VirtualMachine that it adopts still exists."""

from collections.abc import Mapping, Sequence

from gridwire.planner.boot_checks import BootChecks
from gridwire.planner.facts import Facts
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.views import View


def awaited(facts: Facts, views: Sequence[View], surroundings: Surroundings) -> dict[View, Reason]:
    """Even a stopped one may own the disks, has the MACs, and can be started."""
    found = {}
    for view in views:
        name = view.group.member.adopts
        try:
            if name and not view.vm and name not in facts.vms and surroundings.has_vm(name):
                found[view] = Reason(Cause.HANDOVER, name, facts.inventory.names.application)
        except Unreadable as unreadable:
            found[view] = unreadable.reason
    return found


def checked(waiting: Mapping[View, Reason], checks: BootChecks) -> dict[View, Reason]:
    """The handover stops a serving machine, so status asks for it only when nothing else is in the way."""
    return {
        view: checks.before_handover(view.machine, reason.subject) or reason
        for view, reason in waiting.items()
    }
