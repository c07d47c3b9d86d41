"""Keeps the claims in which KubeVirt stores a machine's TPM and EFI variables.

KubeVirt makes such a claim at the first boot, lets the VirtualMachine own it, finds it by a label, and makes a blank
one whenever it finds none. So Gridwire takes it over, moves the label, and lets no instance boot that has lost it.
"""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from gridwire.compiler.names import Names
from gridwire.manifests.metadata import made_as
from gridwire.model import labels
from gridwire.model.kinds import Object
from gridwire.model.objects import is_terminating
from gridwire.model.status import VolumeStatus
from gridwire.planner import writes
from gridwire.planner.actions import Action
from gridwire.planner.facts import Facts, Vmi, Volume
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.storage import Storage, state_of
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.views import View

_SUFFIX = ":tpm"


@dataclass(slots=True)
class _Findings:
    actions: list[Action] = field(default_factory=list)
    unusable: dict[str, Reason] = field(default_factory=dict)
    """By VirtualMachine."""


def kept(
    bound: Storage, facts: Facts, views: Sequence[View], recorded: Set[str], surroundings: Surroundings
) -> Storage:
    """`views` leaves out those whose state is still that of the VirtualMachine which they adopt."""
    found, names = _Findings(), facts.inventory.names
    own = {
        each.volume: each for each in facts.volumes.values() if is_state(each.volume) and not each.is_deleting
    }
    users = {_volume_name(view): view for view in views if _has_state(view)}
    initialised = {ledger_key(volume, names) for volume in own}
    missing = []
    for volume, view in ((volume, view) for volume, view in users.items() if volume not in own):
        key = ledger_key(volume, names)
        initialised |= {key} & recorded
        try:
            claim = _foreign(view, key in recorded, surroundings)
            wait = Reason(Cause.VOLUME_UNMADE, volume) if claim and not view.vmi else None
        except Unreadable as unreadable:
            claim, wait = None, unreadable.reason
        if claim:
            found.actions += _take(facts, claim, volume, view)
        elif key in recorded and not wait:
            wait = Reason(Cause.VOLUME_MISSING, volume, key)
            missing.append(VolumeStatus(name=volume, claim=key, state="Missing"))
        if wait:
            found.unusable[view.machine.instance.vm_name] = wait
    _relabel(facts, own, users, found)
    return dataclasses.replace(
        bound,
        actions=[*bound.actions, *found.actions],
        unusable={**bound.unusable, **{state_of(vm): reason for vm, reason in found.unusable.items()}},
        initialised={*bound.initialised, *initialised},
        attention=[*bound.attention, *missing],
        device_states={each.name for volume, each in own.items() if volume in users},
    )


def is_state(volume: str) -> bool:
    return volume.endswith(_SUFFIX)


def ledger_key(volume: str, names: Names) -> str:
    """The ledger does not know the state by its claim's name, which a migration can change."""
    return names.of(volume.removesuffix(_SUFFIX), "tpm", revision="state")


def _has_state(view: View) -> bool:
    return any(each.instance.group.spec.machine.keeps_state for each in (view.machine, view.own) if each)


def _volume_name(view: View) -> str:
    return view.group.first_known_as(view.name) + _SUFFIX


def _foreign(view: View, is_recorded: bool, surroundings: Surroundings) -> Object | None:
    """The instance's claim, while it is not Gridwire's. Once there has been one, a new one may only be a blank."""
    vm, adopted = view.machine.instance.vm_name, view.group.member.adopts
    if is_recorded:
        moved_to = view.vmi and view.vmi.body.get("status", {}).get("migrationState", {})
        name = moved_to and moved_to.get("targetPersistentStatePVCName")
        return next((each for each in _labelled(vm, surroundings) if each["metadata"]["name"] == name), None)
    is_first_boot = adopted and not view.vmi
    candidates = (*([adopted] if is_first_boot else ()), *([vm] if view.vmi else ()))
    return next((claim for name in candidates for claim in _labelled(name, surroundings)), None)


def _labelled(vm: str, surroundings: Surroundings) -> Iterator[Object]:
    claims = surroundings.state_claims(vm)
    return (each for each in claims if not is_terminating(each) and labels.APPLICATION not in _labels(each))


def _labels(claim: Object) -> dict[str, str]:
    return dict(claim["metadata"].get("labels", {}))


def _take(facts: Facts, claim: Object, volume: str, view: View) -> list[Action]:
    metadata, vm = claim["metadata"], view.machine.instance.vm_name
    notes = {
        labels.MADE_AS: made_as(facts.inventory.names.application, metadata["name"]),
        labels.VOLUME: volume,
        labels.RETAIN: "true",
    }
    notes |= {labels.ADOPTED_FROM: view.group.member.adopts} if view.group.member.adopts else {}
    unowned = claim | {"metadata": metadata | {"ownerReferences": []}}
    wanted = {"annotations": notes, "labels": {labels.STATE_OF_VM: vm}}
    return writes.replace(facts.inventory, unowned, {}, wanted, "record", "it is kept from now on")


def _relabel(facts: Facts, own: Mapping[str, Volume], users: Mapping[str, View], found: _Findings) -> None:
    """After a rename the label names the old VirtualMachine, whose name another instance may come to have."""
    taken = {view.machine.instance.vm_name for view in users.values()}
    for volume, each in own.items():
        assert each.claim
        has = _labels(each.claim).get(labels.STATE_OF_VM, "")
        wanted = users[volume].machine.instance.vm_name if volume in users else "" if has in taken else has
        if has == wanted:
            continue
        serial = users[volume].machine.instance.serial if volume in users else None
        holder = facts.vms.get(has)
        for vm in filter(None, (wanted, has if has in taken else "")):
            found.unusable[vm] = Reason(Cause.VOLUME_UNMADE, volume)
        # While its old machine can boot, it needs the label.
        if holder and holder.is_on and holder.serial == serial:
            found.unusable.pop(has, None)
            continue
        # And its new one gets it only once the old guest has ended.
        is_running = any(vmi.name != wanted and _serial(vmi) == serial for vmi in facts.vmis.values())
        label = "" if is_running else wanted
        found.actions += writes.mend(facts.inventory, each.claim, {"labels": {labels.STATE_OF_VM: label}})


def _serial(vmi: Vmi) -> str:
    return str(vmi.body["spec"]["domain"].get("firmware", {}).get("serial", ""))
