"""Keeps together the instances that bridge wires or a ReadWriteOnce claim hold to one node.

That depends on what the cluster has made of each claim, so it is added to a VirtualMachine as it is written.
"""

import contextlib
import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gridwire.compiler import placement
from gridwire.compiler.topology import Claim, Group
from gridwire.manifests import scheduling
from gridwire.manifests.machines import Machine
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.planner import writes
from gridwire.planner.actions import Action, needing
from gridwire.planner.facts import Facts, Volume
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Surroundings, Unreadable
from gridwire.planner.views import View

_SHARED_MODES = {"ReadWriteMany", "ReadOnlyMany"}
_WIRES = ""
"""The tie that no claim is named after."""
_MOST_TERMS = 16


@dataclasses.dataclass(frozen=True, eq=False, slots=True)
class _Cluster:
    """Instances that must be on one node."""

    machines: Sequence[Machine]
    groups: Sequence[Group]


class Colocation:
    def __init__(self, facts: Facts, machines: Sequence[Machine], surroundings: Surroundings) -> None:
        """`machines` has each instance as it would boot now."""
        self._facts = facts
        self._machines = machines
        self._surroundings = surroundings
        self._affinities: dict[_Cluster, Object] = {}

    def undecided(self, machine: Machine) -> Reason | None:
        """A storage profile chooses the access modes of a claim that names none, as the claim is made."""
        for claim in _read_by(machine):
            is_ours = claim.role != "existing" and not _is_wired(machine)
            if is_ours and not self._modes(claim):
                return Reason(Cause.VOLUME_UNMADE, claim.volume)
        return None

    def placed(self, machine: Machine, actions: Sequence[Action]) -> list[Action]:
        """The same writes, with the affinity that the next launcher needs."""
        return [
            dataclasses.replace(each, body=scheduling.with_required(each.body, self._required(machine)))
            if each.body
            else each
            for each in actions
        ]

    def unstick(self, view: View, machine: Machine) -> list[Action]:
        """What kept a launcher from every node may no longer hold."""
        vm, vmi = view.vm, view.current_vmi
        if not (vm and vmi and not vmi.node and vm.printable_status == "ErrorUnschedulable"):
            return []
        required, reason = self._required(machine), "the nodes that it may use have changed"
        wanted = scheduling.with_required(vm.body, required)
        if wanted["spec"] != vm.body["spec"]:
            notes = {} if vm.is_edited else {labels.GENERATION: str(vm.body["metadata"]["generation"] + 1)}
            content = {"spec": wanted["spec"]}
            rewrite = writes.replace(
                self._facts.inventory, vm.body, content, {"annotations": notes}, "update", reason
            )
            # KubeVirt may patch the new affinity into the instance, and never into its pod.
            return rewrite + needing(writes.removal(vmi.body, "restart", reason), [(kinds.VM, vm.name)])
        is_outdated = vm.is_seen and scheduling.with_required(vmi.body, required)["spec"] != vmi.body["spec"]
        return writes.removal(vmi.body, "restart", reason) if is_outdated else []

    def _required(self, machine: Machine) -> Object:
        return scheduling.beside_the_members(self._needed(machine), machine.instance.group)

    def _needed(self, machine: Machine) -> Object:
        names = self._facts.inventory.names
        if not self._ties(machine) or not (cluster := self._clusters.get(machine.instance.name)):
            return scheduling.together([], True, names) if _is_wired(machine) else {}
        if cluster not in self._affinities:
            is_only_wired = all(map(_is_wired, cluster.machines))
            together = scheduling.together(cluster.groups, is_only_wired, names)
            self._affinities[cluster] = together | scheduling.on_nodes(self._node_terms(cluster))
        return self._affinities[cluster]

    def _node_terms(self, cluster: _Cluster) -> list[Object]:
        """The first launcher picks the node for all, so each asks for what any of them needs."""
        if len(cluster.machines) == 1:
            return []
        wanted = {pair for group in cluster.groups for pair in placement.node_labels(group).items()}
        labelled = [{"key": key, "operator": "In", "values": [value]} for key, value in sorted(wanted)]
        choices: list[Sequence[Object]] = [[{"matchExpressions": labelled}]] if labelled else []
        claims = {disk.claim.name: disk.claim for each in cluster.machines for disk in each.instance.disks}
        for volume in filter(None, map(self._volume, claims.values())):
            with contextlib.suppress(Unreadable):
                terms = volume.persistent_volume and self._surroundings.node_terms(volume.persistent_volume)
                if terms and terms not in choices:
                    choices.append(terms)
        combined = list(itertools.islice(itertools.product(*choices), _MOST_TERMS + 1))
        return list(map(scheduling.all_of, combined)) if choices and len(combined) <= _MOST_TERMS else []

    @functools.cached_property
    def _clusters(self) -> dict[str, _Cluster]:
        """By instance. The scheduler wants one pod that meets all of a launcher's terms, so it gets one term."""
        machines = self._machines
        ties = {each.instance.name: self._ties(each) for each in machines}
        tied = defaultdict(list)
        for machine in machines:
            for tie in ties[machine.instance.name]:
                tied[tie].append(machine)
        clusters: dict[str, _Cluster] = {}
        while tied:
            found: dict[str, Machine] = {}
            open_ties = [next(iter(tied))]
            while open_ties:
                for machine in tied.pop(open_ties.pop(), ()):
                    found[machine.instance.name] = machine
                    open_ties += ties[machine.instance.name]
            groups = list(dict.fromkeys(each.instance.group for each in found.values()))
            clusters |= dict.fromkeys(found, _Cluster(list(found.values()), groups))
        return clusters

    def _ties(self, machine: Machine) -> list[str]:
        modes = {claim.name: self._modes(claim) for claim in _read_by(machine)}
        claims = [name for name, each in modes.items() if each and each.isdisjoint(_SHARED_MODES)]
        return [_WIRES, *claims] if _is_wired(machine) else claims

    def _modes(self, claim: Claim) -> frozenset[str]:
        volume = self._volume(claim)
        return (volume and volume.access_modes) or frozenset(claim.access_modes)

    def _volume(self, claim: Claim) -> Volume | None:
        volume = self._facts.volumes.get(claim.name)
        if volume or claim.role != "existing":
            return volume
        try:
            return self._surroundings.volume(claim.name)
        except Unreadable:
            return None


def _is_wired(machine: Machine) -> bool:
    """By bridge wires, in the revision that it is made from."""
    return scheduling.is_pinned(machine.vm["spec"]["template"]["spec"])


def _read_by(machine: Machine) -> Iterator[Claim]:
    """The claims that it may share with other readers."""
    return (disk.claim for disk in machine.instance.disks if disk.read_only and not disk.claim.instance)
