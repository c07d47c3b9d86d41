"""Ends VirtualMachines so that the members which adopt them can start on their disks, and brings them back."""

import base64
import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from gridwire.compiler.names import Names
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import NotFound
from gridwire.manage.adoption.candidates import check_free, deployer_warning
from gridwire.manage.applications.reading import is_observed, read_application, read_topology
from gridwire.manage.waiting import Progress, until_clear, until_gone
from gridwire.manifests import records
from gridwire.model import kinds, labels
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Object
from gridwire.model.ledger import original_claim
from gridwire.model.objects import annotation, timestamp
from gridwire.planner.inventory import claims_used

_FORMAT = 1
_KEY = "adoption.json"
_PINNED = ("instancetype", "preference")
_STATUS_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Handover:
    vm: Object
    instance: str
    is_running: bool
    notes: Sequence[str]

    @property
    def name(self) -> str:
        return str(self.vm["metadata"]["name"])


@dataclass(frozen=True, slots=True)
class Undo:
    application: Object | None
    """It is deleted first."""
    saved: Sequence[Object]
    """The Secrets that hold the VirtualMachines."""

    @property
    def machines(self) -> list[Object]:
        return [_saved_vm(each) for each in self.saved]


async def prepare(
    kube: Client, namespace: str, name: str, only: Sequence[str], progress: Progress
) -> list[Handover]:
    """Refuses unless the operator has found that nothing else keeps each instance from starting."""

    async def unseen() -> str:
        return (
            "" if is_observed(await read_application(kube, namespace, name)) else "waiting for the operator"
        )

    await until_clear(unseen, _STATUS_SECONDS, progress)
    status = (await read_application(kube, namespace, name))["status"]
    if not status.get("activeRevision"):
        raise GridwireError(f"{name} is {status.get('phase')}; `gridwire status {name}` says why")
    told = {each["name"]: each for each in status.get("instances", ())}
    topology = await read_topology(kube, namespace, name)
    adopting = {each.group.member.adopts: each for each in topology.instances if each.group.member.adopts}
    for unknown in (each for each in only if each not in adopting):
        raise GridwireError(f'no member of {name} adopts "{unknown}"{suggestion(unknown, adopting)}')
    found = []
    for vm_name in dict.fromkeys(only or adopting):
        instance, vm = adopting[vm_name], await kube.find(kinds.VM, namespace, vm_name)
        if vm is None or annotation(vm, labels.INSTANCE) == instance.name:
            continue
        check_free(vm)
        if not (said := told.get(instance.name, {})).get("awaitsHandover"):
            cause = said.get("message") or f"see `gridwire status {name}`"
            raise GridwireError(f"Nothing was changed: {instance.name} is not ready to take over: {cause}")
        left = {claim for claim, _ in claims_used(vm)} - {disk.claim.name for disk in instance.disks}
        notes = [f"{instance.name} does not use its claim {claim}, which stays" for claim in sorted(left)]
        is_running = bool(await kube.find(kinds.VMI, namespace, vm_name))
        if instance.group.member.standby and is_running:
            raise GridwireError(
                f"Nothing was changed: {vm_name} runs, and {instance.name} would stay off. Remove its `standby`"
            )
        notes += filter(None, [deployer_warning(vm)])
        found.append(Handover(vm, instance.name, is_running, notes))
    return found


async def hand_over(
    kube: Client, names: Names, handover: Handover, seconds: float, progress: Progress
) -> None:
    """Every step can be repeated, so one that was cut short is finished by running it again."""
    namespace, name, uid = names.namespace, handover.name, handover.vm["metadata"]["uid"]
    await _save(kube, names, handover.vm)
    halted = {"metadata": {"uid": uid}, "spec": {"running": None, "runStrategy": "Halted"}}
    await kube.patch(kinds.VM, namespace, name, halted)

    async def still_running() -> str:
        # KubeVirt keeps the instance until its launcher has ended.
        return f"waiting for {name} to shut down" if await kube.find(kinds.VMI, namespace, name) else ""

    await until_clear(still_running, seconds, progress)
    # A VirtualMachine takes its DataVolumes back for as long as it exists, and its deletion would cascade.
    await kube.delete(kinds.VM, namespace, name, uid=uid, propagation="Orphan")
    await until_gone(kube, kinds.VM, namespace, name, uid, seconds, progress)
    for claim, _ in claims_used(handover.vm):
        await _disown(kube, namespace, claim, uid)
    # The operator watches no stranger's VirtualMachine, and would notice only at its next look.
    wake = {"metadata": {"annotations": {labels.HANDED_OVER: f"{name} at {timestamp(time.time())}"}}}
    await kube.patch(kinds.APPLICATION, namespace, names.application, wake)


async def until_taken_over(
    kube: Client, names: Names, handovers: Sequence[Handover], seconds: float, progress: Progress
) -> None:
    async def obstacle() -> str:
        status = (await read_application(kube, names.namespace, names.application))["status"]
        waiting = (
            f"{each['name']}: {each.get('message') or each['state']}"
            for each in status.get("instances", ())
            if each["name"] in {handover.instance for handover in handovers}
            and (each.get("awaitsHandover") or each["state"] not in ("Ready", "Stopped", "Standby"))
        )
        return next(waiting, "")

    await until_clear(obstacle, seconds, progress)


async def _disown(kube: Client, namespace: str, claim: str, uid: str) -> None:
    """The garbage collector has done this, unless the VirtualMachine took a disk back at the last moment."""
    for kind in (kinds.DATA_VOLUME, kinds.CLAIM):
        obj = await kube.find(kind, namespace, claim)
        owners = obj["metadata"].get("ownerReferences", []) if obj else []
        if (others := [each for each in owners if each["uid"] != uid]) != owners:
            await kube.patch(kind, namespace, claim, {"metadata": {"ownerReferences": others}})


async def _save(kube: Client, names: Names, vm: Object) -> None:
    """In a Secret, since cloud-init's data may hold passwords. The first copy has its power as it was."""
    metadata, name = vm["metadata"], names.of("adopted", vm["metadata"]["name"])
    earlier = await kube.find(kinds.SECRET, names.namespace, name)
    if annotation(earlier, labels.ADOPTED_UID) == metadata["uid"]:
        return
    spec = dict(vm["spec"])
    for field in (each for each in _PINNED if each in spec):
        revision = vm.get("status", {}).get(f"{field}Ref", {}).get("controllerRevisionRef", {}).get("name")
        spec[field] = spec[field] | ({"revisionName": revision} if revision else {})
    kept = {key: metadata[key] for key in ("name", "labels", "annotations") if key in metadata}
    manifest = {"apiVersion": vm["apiVersion"], "kind": vm["kind"], "metadata": kept, "spec": spec}
    content = orjson.dumps({"version": _FORMAT, "virtualMachine": manifest})
    secret = {
        "apiVersion": kinds.SECRET.api_version,
        "kind": kinds.SECRET.name,
        "metadata": {
            "name": name,
            "labels": {labels.ADOPTED_BY: names.application},
            "annotations": {labels.ADOPTED_UID: metadata["uid"]},
        },
        "data": {_KEY: base64.b64encode(content).decode()},
    }
    await kube.apply(kinds.SECRET, names.namespace, secret)


def _saved_vm(secret: Object) -> Object:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        content = orjson.loads(base64.b64decode(secret["data"][_KEY]))
        if content["version"] == _FORMAT and content["virtualMachine"]["metadata"]["name"]:
            return dict(content["virtualMachine"])
    raise GridwireError(f"the Secret {secret['metadata']['name']} is damaged, or from a later release")


async def prepare_undo(kube: Client, namespace: str, name: str, only: Sequence[str]) -> Undo:
    secrets = await kube.list(kinds.SECRET, namespace, labels=f"{labels.ADOPTED_BY}={name}")
    saved = {_saved_vm(each)["metadata"]["name"]: each for each in secrets}
    for unknown in (each for each in only if each not in saved):
        raise GridwireError(f'"{unknown}" was not handed over to {name}{suggestion(unknown, saved)}')
    if not saved:
        raise GridwireError(f"nothing was handed over to {name} in the namespace {namespace}")
    wanted = {each: saved[each] for each in only or saved}
    ledger = await kube.find(kinds.CONFIG_MAP, namespace, Names(namespace, name).ledger)
    replacements = records.read_ledger(ledger).allocations.replacements if ledger else {}
    moved = {original_claim(key): claim for key, claim in replacements.items()}
    for vm in map(_saved_vm, wanted.values()):
        for claim, _ in claims_used(vm):
            if claim in moved:
                raise GridwireError(
                    f"Nothing was changed: the data of {claim} is on the claim {moved[claim]} now. "
                    "To give up what was written since, go back with `gridwire volume use` first"
                )
            # Its dataVolumeTemplates would make the disk again, as on its first day.
            if not await kube.find(kinds.CLAIM, namespace, claim):
                raise GridwireError(
                    f"Nothing was changed: the claim {claim} of {vm['metadata']['name']} is gone"
                )
    application = await kube.find(kinds.APPLICATION, namespace, name)
    members = (
        [each.member for each in (await read_topology(kube, namespace, name)).groups] if application else []
    )
    if not any(each.adopts in wanted for each in members):
        return Undo(None, list(wanted.values()))
    if any(each.adopts in saved.keys() - wanted.keys() or not each.adopts for each in members):
        taken = ", ".join(each.adopts for each in members if each.adopts and each.adopts in wanted)
        raise GridwireError(
            f"{name} has other members too. Remove the ones that adopt {taken} from it, and run this again."
        )
    return Undo(application, list(wanted.values()))


async def undo(kube: Client, names: Names, prepared: Undo, seconds: float, progress: Progress) -> None:
    namespace = names.namespace
    if prepared.application:
        uid = prepared.application["metadata"]["uid"]
        await kube.delete(kinds.APPLICATION, namespace, names.application, uid=uid, propagation="Background")
        await until_gone(kube, kinds.APPLICATION, namespace, names.application, uid, seconds, progress)
    for secret, vm in zip(prepared.saved, prepared.machines, strict=True):
        name = vm["metadata"]["name"]
        await _until_unused(kube, namespace, vm, seconds, progress)
        await _return_state(kube, names, name)
        # It is still there if the handover was cut short.
        if await kube.find(kinds.VM, namespace, name):
            power = {key: vm["spec"].get(key) for key in ("running", "runStrategy")}
            await kube.patch(kinds.VM, namespace, name, {"spec": power})
        else:
            await kube.create(kinds.VM, namespace, vm)
        with contextlib.suppress(NotFound):
            await kube.delete(kinds.SECRET, namespace, secret["metadata"]["name"])


async def _until_unused(kube: Client, namespace: str, vm: Object, seconds: float, progress: Progress) -> None:
    """Even a halted VirtualMachine of Gridwire's has the MACs, and could be started."""
    claims = {claim for claim, writes in claims_used(vm) if writes}

    async def user() -> str:
        for kind in (kinds.VM, kinds.VMI):
            for each in await kube.list(kind, namespace, labels=labels.APPLICATION):
                if not claims.isdisjoint(claim for claim, _ in claims_used(each)):
                    return f"waiting for {each['metadata']['name']} to go"
        return ""

    await until_clear(user, seconds, progress)


async def _return_state(kube: Client, names: Names, name: str) -> None:
    """Gives it back the claim of its TPM, which is Gridwire's no longer."""
    for claim in await kube.list(
        kinds.CLAIM, names.namespace, labels=f"{labels.APPLICATION}={names.application}"
    ):
        if annotation(claim, labels.ADOPTED_FROM) == name:
            ours = [key for key in claim["metadata"]["annotations"] if key.startswith(f"{labels.GROUP}/")]
            changes = {
                "labels": {labels.STATE_OF_VM: name, labels.APPLICATION: None},
                "annotations": dict.fromkeys(ours),
            }
            await kube.patch(kinds.CLAIM, names.namespace, claim["metadata"]["name"], {"metadata": changes})
