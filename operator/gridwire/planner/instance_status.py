"""The state of one instance, in words."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from gridwire.model import units
from gridwire.model.status import DrainOutcome, InstanceState, InstanceStatus
from gridwire.planner import migrations, storage
from gridwire.planner.departures import Departure
from gridwire.planner.facts import Facts, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings
from gridwire.planner.views import Difference, View

SLOW_START_SECONDS = 20
"""After this long without a guest, its Events may know why."""
_LONGEST_MESSAGE = 600
_EVENTS_BEFORE_BOOT_SECONDS = 600


@dataclass(frozen=True, slots=True)
class Scene:
    """What every instance's status reads."""

    facts: Facts
    surroundings: Surroundings
    blockers: Mapping[View, Reason]
    held: Mapping[View, Reason]
    behind_probe: Set[str]
    """The instances that a Service sends to only once KubeVirt's probe has passed."""
    secrets: Sequence[str]
    on_drain: Mapping[View, DrainOutcome]
    troubles: Mapping[View, Reason]
    """What a drain or a lost node has an instance wait for."""


def instance_status(view: View, scene: Scene) -> InstanceStatus:
    state, message = _state(view, scene)
    deadline = view.start_deadline
    if deadline is not None and scene.facts.now >= deadline and state not in ("Pending", "Waiting"):
        state = "Failed"
        message = f"not ready within its start timeout of {view.start_timeout} s: {message or 'no answer'}"
    pending = None
    if (view.is_stale or view.request) and view.is_on and view.wanted:
        pending = pending_change(view.change, view.request, scene.held.get(view))
    if trouble := scene.troubles.get(view):
        message = str(trouble)[:_LONGEST_MESSAGE] if state != "Failed" else message
    blocker = scene.blockers.get(view)
    obstacle, vmi = migrations.obstacle(view), view.vmi
    migration = migrations.progress(vmi, scene.facts) if vmi else None
    return InstanceStatus(
        name=view.name,
        state=state,
        message=message or None,
        pending=pending,
        awaits_handover=True if blocker and blocker.cause is Cause.HANDOVER else None,
        roles=dict(view.report.roles) if view.report and view.report.roles else None,
        migratable=None if obstacle is None else not obstacle,
        not_migratable=obstacle[:_LONGEST_MESSAGE] if obstacle else None,
        node=vmi.node or None if vmi else None,
        on_drain=scene.on_drain.get(view),
        migration=migration and migration[:_LONGEST_MESSAGE],
    )


def pending_change(change: Difference, request: str, held: Reason | None) -> str:
    what = f"{'restart' if change.boot or request else 'live change'}: {request or change.cause}"
    return f"{what}; {held}"[:_LONGEST_MESSAGE] if held else what


def departing_status(departure: Departure) -> InstanceStatus:
    if not departure.wait:
        return InstanceStatus(name=departure.instance, state="Stopping")
    state: InstanceState = "Ready" if departure.vmi and departure.vmi.says_ready else "Starting"
    vmi = departure.vmi
    why = "it is about to be removed; stop it to let the drain go on"
    return InstanceStatus(
        name=departure.instance,
        state=state,
        message=str(Reason(Cause.DRAIN_UNSAFE, vmi.node, why)) if vmi and vmi.is_evicted else None,
        pending=f"removal; {departure.wait}"[:_LONGEST_MESSAGE],
        node=vmi.node or None if vmi else None,
        on_drain="Block" if vmi else None,
    )


def _state(view: View, scene: Scene) -> tuple[InstanceState, str]:
    blocker = scene.blockers.get(view)
    if not view.wanted:
        if view.vmi or view.is_on:
            group = view.group
            asked = (
                group.spec.stop_timeout if group.member.stop_timeout is None else group.member.stop_timeout
            )
            grace = f"shutting down; its power is cut after its stop timeout of {units.seconds(asked)} s"
            return "Stopping", str(blocker or grace)
        return ("Standby" if view.group.member.standby else "Stopped"), ""
    if view.vmi and view.report and view.report.failed:
        return "Failed", guest_message(view.vmi, scene.secrets)
    if view.ready:
        if view.name in scene.behind_probe and view.vmi and not view.vmi.probe.passes:
            return "Starting", "serves, and waits for KubeVirt's probe to add it to its Service"
        return "Ready", ""
    if blocker:
        return "Waiting", str(blocker)[:_LONGEST_MESSAGE]
    if view.vmi and view.vmi.is_running:
        return "Starting", guest_message(view.vmi, scene.secrets)
    if view.vmi and view.vmi.phase == "terminating" and not (view.vm and view.vm.is_broken):
        return "Starting", "shutting down, to start again"
    return _machine_state(view, scene)


def _machine_state(view: View, scene: Scene) -> tuple[InstanceState, str]:
    """In the words of the component that knows."""
    vm, facts = view.vm, scene.facts
    if vm is None:
        return "Starting", ""
    if vm.printable_status == "ErrorUnschedulable":
        return "Pending", f"no node can take it: {vm.trouble}"[:_LONGEST_MESSAGE]
    claims = [disk.claim for disk in (view.own or view.machine).instance.disks]
    reasons = (storage.unreadiness(claim, facts) for claim in claims if claim.role != "existing")
    failing = next((str(each) for each in reasons if each and each.cause is Cause.VOLUME_FAILING), "")
    detail = failing or ("" if vm.printable_status == "ErrorPvcNotFound" else vm.trouble)
    is_slow = view.vmi is not None and facts.now - view.vmi.created >= SLOW_START_SECONDS
    if not detail and (vm.is_broken or is_slow):
        since = max(vm.powered_on, facts.now - _EVENTS_BEFORE_BOOT_SECONDS)
        detail = scene.surroundings.last_warning(vm.name, list(vm.template.claims), since)
    is_plain = vm.printable_status in ("Starting", "Stopped") or (failing and not vm.is_broken)
    message = ": ".join(filter(None, ("" if is_plain else vm.printable_status, detail or vm.trouble)))
    return ("Failed" if vm.is_broken else "Starting"), message[:_LONGEST_MESSAGE]


def secret_texts(views: Sequence[View]) -> list[str]:
    """Those of the whole application, in every revision in use: a guest may repeat what another has told it."""
    guests = [each.instance.guest for view in views for each in (view.machine, view.own) if each]
    values = {each.text for guest in guests for each in guest.properties if each.secret}
    lines = {line.strip() for value in values for line in value.splitlines()}
    return sorted(filter(None, lines | {guest.token for guest in guests}), key=len, reverse=True)


def guest_message(vmi: Vmi, secrets: Sequence[str]) -> str:
    """The kit masks secrets too, and a guest is not trusted."""
    message = vmi.report.message if vmi.report else ""
    for secret in secrets if message else ():
        message = message.replace(secret, "***")
    if len(message) <= _LONGEST_MESSAGE:
        return message
    return f"{message[: _LONGEST_MESSAGE // 3]} ... {message[-2 * _LONGEST_MESSAGE // 3 :]}"
