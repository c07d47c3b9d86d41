"""The state of one instance, in words."""

from collections.abc import Sequence, Set

from gridwire.model import kinds
from gridwire.model.objects import condition, is_terminating
from gridwire.model.status import InstanceState, InstanceStatus
from gridwire.planner.inventory import Inventory
from gridwire.planner.schedule import APPROVAL
from gridwire.planner.views import View

_BROKEN = ("CrashLoopBackOff", "DataVolumeError", "ErrImagePull", "ImagePullBackOff")
_LONGEST_MESSAGE = 600


def instance_status(
    view: View, inventory: Inventory, behind_probe: Set[str], secrets: Sequence[str], now: float
) -> InstanceStatus:
    """`behind_probe` holds the instances that a Service sends to only once KubeVirt's probe has passed."""
    state, message = _state(view, inventory, behind_probe, secrets)
    deadline = view.start_deadline
    if deadline is not None and now >= deadline and state != "Pending":
        state, message = (
            "Failed",
            f"not ready within its start timeout of {view.start_timeout} s: {message or 'no answer'}",
        )
    pending = None
    if view.is_stale and view.is_on and view.wanted:
        pending = f"{'restart' if view.needs_boot else 'live change'}: {view.cause}"
        if view.held_by:
            pending += (
                "; waits for `gridwire approve`"
                if view.held_by == APPROVAL
                else f"; waits for {view.held_by}"
            )
    roles: dict[str, str] | None = dict(view.report.roles) if view.report and view.report.roles else None
    return InstanceStatus(name=view.name, state=state, message=message or None, pending=pending, roles=roles)


def _state(
    view: View, inventory: Inventory, behind_probe: Set[str], secrets: Sequence[str]
) -> tuple[InstanceState, str]:
    if not view.wanted:
        if view.vmi or view.is_on:
            grace = view.machine.vm["spec"]["template"]["spec"]["terminationGracePeriodSeconds"]
            return (
                "Stopping",
                view.blocker or f"shutting down; its power is cut after its stop timeout of {grace} s",
            )
        return ("Standby" if view.group.member.standby else "Stopped"), ""
    if view.report and view.report.failed:
        return "Failed", _guest_message(view, secrets)
    if view.ready:
        if view.name in behind_probe and not view.passes_probe:
            return "Starting", "serves, and waits for KubeVirt's probe to add it to its Service"
        return "Ready", ""
    if view.blocker:
        return "Waiting", view.blocker
    if view.is_running:
        return "Starting", _guest_message(view, secrets)
    if view.vmi and is_terminating(view.vmi):
        return "Starting", "shutting down, to start again"
    return _machine_state(view, inventory)


def _machine_state(view: View, inventory: Inventory) -> tuple[InstanceState, str]:
    printable = view.vm.get("status", {}).get("printableStatus", "") if view.vm else ""
    troubles = (
        condition(view.vm, "Failure"),
        *(condition(view.vm, kind) for kind in ("PodScheduled", "Synchronized")),
    )
    is_bad = ("True", "False", "False")
    detail = next(
        (
            each.get("message", "")
            for each, bad in zip(troubles, is_bad, strict=True)
            if each.get("status") == bad
        ),
        "",
    )
    if printable == "ErrorUnschedulable":
        return "Pending", f"no node can take it: {detail}"[:_LONGEST_MESSAGE]
    detail = detail or _volume_trouble(view, inventory)
    message = ": ".join(filter(None, (printable if printable not in ("Starting", "Stopped") else "", detail)))
    return ("Failed" if printable in _BROKEN else "Starting"), message[:_LONGEST_MESSAGE]


def _volume_trouble(view: View, inventory: Inventory) -> str:
    for disk in view.machine.instance.disks:
        source = disk.claim.source
        for name in (*([source.pvc.name] if source and source.pvc else ()), disk.claim.name):
            volume = inventory.get(kinds.DATA_VOLUME, name)
            running = condition(volume, "Running")
            if (
                running.get("status") == "False"
                and running.get("message")
                and running.get("reason") != "Completed"
            ):
                return f"DataVolume {name}: {running['message']}"
    return ""


def secret_texts(views: Sequence[View]) -> list[str]:
    """Those of the whole application: a guest may repeat what another has told it."""
    guests = [view.machine.instance.guest for view in views]
    values = {each.text for guest in guests for each in guest.properties if each.secret}
    lines = {line.strip() for value in values for line in value.splitlines()}
    return sorted(filter(None, lines | {guest.token for guest in guests}), key=len, reverse=True)


def _guest_message(view: View, secrets: Sequence[str]) -> str:
    """The kit masks secrets too, and a guest is not trusted."""
    message = view.report.message if view.report else ""
    for secret in secrets if message else ():
        message = message.replace(secret, "***")
    if len(message) <= _LONGEST_MESSAGE:
        return message
    return f"{message[: _LONGEST_MESSAGE // 3]} ... {message[-2 * _LONGEST_MESSAGE // 3 :]}"
