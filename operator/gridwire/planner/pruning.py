"""Removes what is no longer wanted, unless it may hold data or something still uses it."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from gridwire.manifests import configs
from gridwire.manifests.machines import Machine
from gridwire.model import kinds, labels
from gridwire.model.objects import annotation
from gridwire.model.status import VolumeStatus
from gridwire.planner import machine_writes, writes
from gridwire.planner.actions import Action, Name, needing
from gridwire.planner.departures import Departure
from gridwire.planner.facts import Facts, Volume
from gridwire.planner.inventory import references

_DISKS = (kinds.DATA_VOLUME, kinds.CLAIM)


@dataclass(frozen=True, slots=True)
class Pruned:
    actions: Sequence[Action]
    retained: Sequence[Volume]

    def statuses(self) -> list[VolumeStatus]:
        return [VolumeStatus(name=each.volume, claim=each.name, state="Retained") for each in self.retained]


def configuration_of(machines: Iterable[Machine]) -> Iterator[Name]:
    for machine in machines:
        yield from ((kind, machine.config.name) for kind in machine.config.kinds)
        if permit := configs.permit_name(machine.instance, machine.config.names):
            yield kinds.CONFIG_MAP, permit


def in_use(facts: Facts) -> set[Name]:
    used: set[Name] = set()
    used.update(*(vm.template.references for vm in facts.vms.values()))
    used.update(*(vmi.booted.references for vmi in facts.vmis.values()))
    clones = (each for each in facts.volumes.values() if each.cloned_from and each.progress != "made")
    return used | {(kinds.CLAIM, each.cloned_from) for each in clones}


def removals(
    facts: Facts, leaving: Sequence[Departure], being_made: Set[Name], may_remove: bool
) -> Iterator[Action]:
    for each in leaving:
        if (machine := each.vm or each.vmi) and may_remove and not each.wait:
            needs = (
                set(references(each.successor.machine.vm)) & being_made
                if each.successor and each.is_wanted
                else ()
            )
            yield from needing(
                writes.removal(machine.body, reason="it is no longer in the Application"), needs
            )
        elif each.vm and not each.is_wanted:
            yield from machine_writes.halt(facts, each.vm, "")


def prune(
    facts: Facts, wanted: Set[Name], claims: Set[str], used: Set[Name], initialised: Set[str]
) -> Pruned:
    actions, retained = [], []
    for kind in (
        kind for kind in kinds.CHILDREN if kind not in (kinds.VM, kinds.VMI, kinds.MIGRATION, *_DISKS)
    ):
        for obj in facts.inventory.all(kind):
            name = kind, obj["metadata"]["name"]
            if name not in wanted and name not in used and not annotation(obj, labels.RETAIN):
                actions += writes.removal(obj)
    for volume in facts.volumes.values():
        if volume.name in claims or (kinds.CLAIM, volume.name) in used:
            continue
        if reason := _needless(volume, facts, initialised):
            actions += delete_volume(volume, reason)
        elif not volume.is_deleting:
            retained.append(volume)
    return Pruned(actions, retained)


def never_made(volume: Volume, initialised: Set[str]) -> str:
    return "it never had any content" if volume.is_unfinished and volume.name not in initialised else ""


def _needless(volume: Volume, facts: Facts, initialised: Set[str]) -> str:
    if volume.uids & facts.requests.reclone and "/" in volume.volume:
        return "a reset was requested"
    if volume.is_owned and not volume.is_kept:
        return "it is disposable and no longer used"
    return never_made(volume, initialised)


def delete_volume(volume: Volume, reason: str) -> list[Action]:
    """A DataVolume takes its claim with it."""
    whole = volume.data_volume or volume.claim
    return writes.removal(whole, reason=reason) if whole else []
