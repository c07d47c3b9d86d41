"""Asks the operator for things through an Application's annotations. The spec stays as Git has it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.applications import targets
from gridwire.manage.applications.reading import is_observed, read_application, read_own
from gridwire.manage.waiting import Progress, despite_conflicts, silently, until_clear
from gridwire.model import kinds, labels
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition, is_terminating
from gridwire.planner.conditions import some
from gridwire.planner.inventory import claims_used
from gridwire.planner.requests import Requests, power_annotation

Verb = Literal["start", "stop", "restart"]

_OFF = ("Stopped", "Standby")
_NOT_ACCEPTED = ("Suspended", "Invalid", "Waiting", "LedgerMissing")
_OBSERVE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Request:
    instances: list[str]
    notes: list[str] = field(default_factory=list)
    goal: Literal["running", "stopped", "settled", "updated"] = "settled"
    replaces: Mapping[str, str] = field(default_factory=dict)
    """Instances, by the UID of an object that goes once the request is met."""


@dataclass(frozen=True, slots=True)
class ClassVolume:
    instance: str
    name: str
    uid: str
    disposable: bool


class Fleet:
    """An Application and its machines, as they are now."""

    def __init__(self, application: Object, vms: list[Object], vmis: list[Object], volumes: list[Object]):
        self.application = application
        self.requests = Requests.of(application)
        self.vms = {annotation(vm, labels.INSTANCE): vm for vm in vms}
        self.vmis = {annotation(vmi, labels.INSTANCE): vmi for vmi in vmis}
        self.volumes = {volume["metadata"]["name"]: volume for volume in volumes}
        """The claim where there is one, since it outlives its DataVolume."""
        self.statuses = {each["name"]: each for each in application.get("status", {}).get("instances", ())}
        # A VirtualMachine may be away for repair, and a large status leaves instances out.
        self.names = self.vms.keys() | self.statuses.keys()
        self.uids = {obj["metadata"]["uid"] for obj in (*vmis, *volumes)}

    @classmethod
    async def read(cls, kube: Client, namespace: str, name: str) -> "Fleet":
        # In this order, a UID that is asked for and not found is spent, and not merely new.
        application = await read_application(kube, namespace, name)
        vms, vmis, *volumes = await read_own(
            kube, namespace, name, kinds.VM, kinds.VMI, kinds.DATA_VOLUME, kinds.CLAIM
        )
        return cls(application, vms, vmis, [each for of_kind in volumes for each in of_kind])

    def state(self, instance: str) -> str:
        return str(self.statuses.get(instance, {}).get("state", ""))

    def stays_up(self, instance: str) -> bool:
        """One that is on its way down is replaced or left off anyway, so a restart of it would come to nothing."""
        vmi = self.vmis.get(instance)
        return bool(vmi and not is_terminating(vmi)) and self.requests.wants_running(instance)

    def affected(self, verb: Verb, member: str = "", instance: str = "") -> list[str]:
        """The instances that the verb would change. A standby is started only by its own name or its member's."""

        def is_changed(name: str) -> bool:
            is_standby = self.state(name) == "Standby"
            is_wanted = self.requests.wants_running(name, is_standby)
            if verb == "start":
                return not is_wanted and bool(member or instance or not is_standby)
            return is_wanted if verb == "stop" else self.stays_up(name)

        chosen = targets.select(self.names, instance) if instance else targets.of_member(self.names, member)
        return list(filter(is_changed, chosen))

    def annotations(
        self,
        power: Mapping[str, bool] | None = None,
        restart: Collection[str] = (),
        reclone: Collection[str] = (),
    ) -> dict[str, str | None]:
        """What has been asked already and is not spent, with these laid over it."""
        states = {
            name: is_on
            for name, is_on in (self.requests.power if power is None else power).items()
            if name in self.names or not self.names
        }
        return {
            labels.POWER: power_annotation(states) or None,
            labels.RESTART: ",".join(sorted(self.uids & {*self.requests.restart, *restart})) or None,
            labels.RECLONE: ",".join(sorted(self.uids & {*self.requests.reclone, *reclone})) or None,
        }


async def ask(
    kube: Client,
    namespace: str,
    name: str,
    decide: Callable[[Fleet], tuple[Mapping[str, str | None], Request]],
) -> Request:
    async def attempt() -> Request:
        fleet = await Fleet.read(kube, namespace, name)
        application = fleet.application
        if is_terminating(application):
            raise GridwireError(f"Application {name} is being deleted")
        annotations, request = decide(fleet)
        if any(annotation(application, key) != (value or "") for key, value in annotations.items()):
            metadata = {
                "resourceVersion": application["metadata"]["resourceVersion"],
                "annotations": annotations,
            }
            await kube.patch(kinds.APPLICATION, namespace, name, {"metadata": metadata})
        if fleet.requests.is_suspended:
            request.notes.append("the request waits while the Application is Suspended")
        return request

    return await despite_conflicts(attempt)


async def start(kube: Client, namespace: str, name: str, target: targets.Target = None) -> Request:
    """Without a target it undoes every stop, and leaves standbys off."""

    def decide(fleet: Fleet) -> tuple[Mapping[str, str | None], Request]:
        if fleet.application["spec"].get("state") == "Stopped":
            raise GridwireError(
                f"Application {name} has spec.state: Stopped, which no request overrides; "
                "set it to Running where you keep the manifest"
            )
        chosen, power = targets.select(fleet.names, target), dict(fleet.requests.power)
        for instance in chosen:
            # Only a standby needs an entry, and only these two states show that it is none.
            state = fleet.state(instance)
            if target and state != "Stopped" and (state != "Ready" or instance in power):
                power[instance] = True
            elif power.get(instance) is False:
                del power[instance]
        chosen = [each for each in chosen if power.get(each) or fleet.state(each) != "Standby"]
        return fleet.annotations(power), Request(chosen, goal="running")

    return await ask(kube, namespace, name, decide)


async def stop(kube: Client, namespace: str, name: str, target: targets.Target = None) -> Request:
    def decide(fleet: Fleet) -> tuple[Mapping[str, str | None], Request]:
        if not (chosen := targets.select(fleet.names, target)):
            raise GridwireError(f"Application {name} has no instance to stop")
        power = {**fleet.requests.power, **dict.fromkeys(chosen, False)}
        return fleet.annotations(power), Request(chosen, goal="stopped")

    return await ask(kube, namespace, name, decide)


async def restart(kube: Client, namespace: str, name: str, target: targets.Target = None) -> Request:
    def decide(fleet: Fleet) -> tuple[Mapping[str, str | None], Request]:
        chosen = targets.select(fleet.names, target)
        running = {fleet.vmis[each]["metadata"]["uid"]: each for each in chosen if fleet.stays_up(each)}
        if not running:
            subject = target if isinstance(target, str) else some(target or [name])
            if any(each in fleet.vmis for each in chosen):
                raise GridwireError(
                    f"{subject} is stopping; use `gridwire start` if it does not come back by itself"
                )
            raise GridwireError(f"{subject} is not running; use `gridwire start`")
        notes = [
            f"{each} is stopping, and is not restarted"
            if each in fleet.vmis
            else f"{each} is not running, and stays off"
            for each in chosen
            if not fleet.stays_up(each)
        ]
        request = Request(list(running.values()), notes + _staged(fleet, chosen), replaces=running)
        return fleet.annotations(restart=running), request

    return await ask(kube, namespace, name, decide)


def _staged(fleet: Fleet, instances: Sequence[str]) -> list[str]:
    return [
        f"{each} boots as it was: the change that is pending for it still waits for `gridwire approve`"
        for each in instances
        if "approve" in fleet.statuses.get(each, {}).get("pending", "")
    ]


async def resettable(
    kube: Client, namespace: str, name: str, target: str | None = None, names: Collection[str] = ()
) -> list[ClassVolume]:
    """The instances' private class volumes. Application volumes are never among them."""
    fleet = await Fleet.read(kube, namespace, name)
    found = []
    for instance in targets.select(fleet.vms, target):
        for claim, _ in claims_used(fleet.vms[instance]):
            volume = fleet.volumes.get(claim)
            if volume and (own_name := annotation(volume, labels.VOLUME).partition("/")[2]):
                disposable = not annotation(volume, labels.RETAIN)
                found.append(ClassVolume(instance, own_name, volume["metadata"]["uid"], disposable))
    known = {each.name for each in found}
    for unknown in (each for each in names if each not in known):
        raise GridwireError(f'{target or name} has no class volume "{unknown}"{suggestion(unknown, known)}')
    if not found:
        raise GridwireError(f"{target or name} has no class volume to reset")
    return [each for each in found if not names or each.name in names]


async def reset(kube: Client, namespace: str, name: str, volumes: Sequence[ClassVolume]) -> Request:
    """By UID, so that only what the user saw and agreed to is discarded."""
    doomed = {each.uid: each.instance for each in volumes}
    instances = list(dict.fromkeys(doomed.values()))

    def decide(fleet: Fleet) -> tuple[Mapping[str, str | None], Request]:
        return fleet.annotations(reclone=doomed), Request(
            instances, _staged(fleet, instances), replaces=doomed
        )

    return await ask(kube, namespace, name, decide)


async def approve(kube: Client, namespace: str, name: str, revision: str | None = None) -> Request:
    async def unseen() -> str:
        application = await read_application(kube, namespace, name)
        return "" if is_observed(application) else "the operator has not seen the latest edit"

    def decide(fleet: Fleet) -> tuple[Mapping[str, str | None], Request]:
        application, ready = fleet.application, condition(fleet.application, "Ready")
        if application["spec"].get("updatePolicy") != "Manual":
            raise GridwireError(f"Application {name} needs no approval: its updatePolicy is not Manual")
        current = application["status"].get("revision")
        if ready.get("reason") in _NOT_ACCEPTED or not current:
            raise GridwireError(
                f"there is nothing to approve while Application {name} is {ready.get('reason')}"
            )
        if revision not in (None, current):
            raise GridwireError(f"the revision is now {current}, not {revision}; nothing was approved")
        pending = [instance for instance, status in fleet.statuses.items() if "pending" in status]
        notes = [] if pending or application["status"].get("awaitsApproval") else ["no change was pending"]
        return fleet.annotations() | {labels.APPROVED: current}, Request(pending, notes, goal="updated")

    await until_clear(unseen, _OBSERVE_SECONDS, silently)
    return await ask(kube, namespace, name, decide)


async def until_met(
    kube: Client, namespace: str, name: str, request: Request, seconds: float, progress: Progress = silently
) -> None:
    async def obstacle() -> str:
        fleet = await Fleet.read(kube, namespace, name)
        if request.goal == "updated" and fleet.application["status"].get("awaitsApproval"):
            return "waiting for the operator"
        unreplaced = {instance for uid, instance in request.replaces.items() if uid in fleet.uids}
        waits = {each: _lacks(fleet, each, request.goal, each in unreplaced) for each in request.instances}
        return some([f"{instance}: {wait}" for instance, wait in waits.items() if wait])

    await until_clear(obstacle, seconds, progress)


async def until_rolled_out(
    kube: Client, namespace: str, name: str, seconds: float, progress: Progress
) -> None:
    """Or until the edit waits for approval. A halted rollout may be the one that the edit corrects."""

    async def obstacle() -> str:
        application = await read_application(kube, namespace, name)
        if not is_observed(application):
            return "waiting for the operator"
        status = application["status"]
        is_over = status.get("awaitsApproval") or status["phase"] in ("Running", "Stopped", "Suspended")
        return "" if is_over else str(condition(application, "Ready")["message"])

    await until_clear(obstacle, seconds, progress)


def _lacks(fleet: Fleet, instance: str, goal: str, is_unreplaced: bool) -> str:
    status, state = fleet.statuses.get(instance, {}), fleet.state(instance)
    is_on = instance in fleet.vmis
    if is_unreplaced or (goal == "updated" and "pending" in status):
        return str(status.get("pending") or status.get("message") or "waiting for the operator")
    if state == "Failed" and goal != "stopped":
        raise GridwireError(f"{instance} failed: {status.get('message', '')}")
    is_up, is_down = is_on and state in ("Ready", ""), not is_on and state in (*_OFF, "")
    is_spare = state == "Standby" and not fleet.requests.power.get(instance)
    if {"running": is_up or is_spare, "stopped": is_down}.get(goal, is_up or is_down):
        return ""
    if state in ("Ready", *_OFF, ""):
        return "waiting for the operator"
    return str(status.get("message") or state.lower())
