"""Looks at an instance's next boot before the one that serves is stopped."""

import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from gridwire.compiler import placement
from gridwire.manifests.configs import changed_aspects
from gridwire.manifests.machines import HALTED, Machine
from gridwire.model.kinds import Object
from gridwire.model.questions import Answer
from gridwire.planner import machine_writes
from gridwire.planner.facts import Facts, Vmi
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Needs, Node, Resources, Surroundings

_ONLY_TOLD = {"properties", "files", "scripts", "access"}
_LAUNCHER_OVERHEAD = Resources(memory=256 * 2**20)
_MOST_NODES_WEIGHED = 10
_PASSING_TAINTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")


def has_new_hardware(machine: Machine, facts: Facts) -> bool:
    """Whether its VirtualMachine would change in more than the name of its configuration."""
    vm = facts.vms.get(machine.instance.vm_name)
    return vm is None or not _ONLY_TOLD.issuperset(changed_aspects(vm.template.aspects, machine.aspects))


def dry_run(machine: Machine, facts: Facts, surroundings: Surroundings) -> Answer:
    """Without its MACs: a machine that it replaces may still have them."""
    wanted = copy.deepcopy(machine.vm)
    for interface in wanted["spec"]["template"]["spec"]["domain"]["devices"].get("interfaces", ()):
        del interface["macAddress"]
    vm = facts.vms.get(machine.instance.vm_name)
    actions = machine_writes.write(facts, vm, wanted, HALTED, "update", "")
    return surroundings.dry_run(actions[0]) if actions else Answer()


def attachments(machine: Machine, surroundings: Surroundings) -> Iterator[Reason]:
    for wire in (nic.wire for nic in machine.instance.nics):
        name = wire.network.attachment if wire.network else None
        if name and surroundings.lacks_attachment(name):
            yield Reason(Cause.ATTACHMENT_ABSENT, wire.name, name)


def nodes(
    machine: Machine, stopping: Vmi, backend: str, facts: Facts, surroundings: Surroundings
) -> Iterator[Reason]:
    """The scheduler has the last word. This finds the cases in which it could only say no."""

    def objections(candidates: Sequence[Node]) -> dict[str, str]:
        found = {
            node.name: _unfit(node, machine, stopping, pinned, facts, surroundings) for node in candidates
        }
        fit = [node for node in candidates if not found[node.name]]
        if len(fit) <= _MOST_NODES_WEIGHED:
            found |= {node.name: _crowded(node, machine, stopping, facts, surroundings) for node in fit}
        return found

    # Bridge wires hold it to the node of the other wired instances.
    pinned = {
        vmi.node
        for vmi in facts.vmis.values()
        if vmi is not stopping and vmi.is_current and vmi.is_wired and vmi.node
        if placement.needs_one_node(machine.instance.group, backend)
    }
    present = surroundings.nodes(stopping.node) if stopping.node else None
    if present is None or "" in objections(present).values():
        return
    if (every := surroundings.nodes()) is None or "" in (found := objections(every)).values():
        return
    yield Reason(Cause.NO_NODE, detail=_summary(found, stopping.node))


def is_closed(vmi: Vmi, surroundings: Surroundings) -> bool | None:
    """Whether its node would not take it again, as during a drain. None if nodes may not be read."""
    if (found := surroundings.nodes(vmi.node)) is None:
        return None
    return all(node.is_cordoned or not all(map(Needs.of(vmi.body).tolerates, node.taints)) for node in found)


def has_another_node(
    vmi: Object, persistent_volumes: Sequence[str], taken: Set[str], surroundings: Surroundings
) -> bool:
    """A node that is only full or not ready counts: it may be the one that was drained a moment ago."""
    needs, every = Needs.of(vmi), surroundings.nodes()
    return every is None or any(
        not node.is_cordoned
        and needs.node_labels.items() <= node.labels.items()
        and node.meets(needs.node_terms)
        and all(needs.tolerates(each) or each.key in _PASSING_TAINTS for each in node.taints)
        and all(surroundings.can_reach(node, each) for each in persistent_volumes)
        for node in every
        if node.name not in taken
    )


def _unfit(
    node: Node, machine: Machine, stopping: Vmi, pinned: set[str], facts: Facts, surroundings: Surroundings
) -> str:
    needs = Needs.of(machine.vm)
    if node.is_cordoned:
        return "is cordoned"
    if not node.is_ready:
        return "is not ready for VMs"
    if pinned and node.name not in pinned:
        return "does not have the instances that it is wired to"
    for label, value in needs.node_labels.items():
        if node.labels.get(label) != value:
            return f"lacks the label {label}={value}"
    if not node.meets(needs.node_terms):
        return "does not meet its node affinity"
    if device := next((each for each in needs.devices if each not in node.offers), None):
        return f"has no device {device}"
    if taint := next((each for each in node.taints if not needs.tolerates(each)), None):
        return f"has the taint {taint.key}"
    for disk in machine.instance.disks:
        is_there = node.name == stopping.node and disk.claim.name in stopping.booted.claims
        volume = None if is_there else facts.volumes.get(disk.claim.name)
        if volume and volume.persistent_volume and not surroundings.can_reach(node, volume.persistent_volume):
            return f'cannot reach volume "{disk.claim.volume}"'
    return ""


def _crowded(node: Node, machine: Machine, stopping: Vmi, facts: Facts, surroundings: Surroundings) -> str:
    needs, had = Needs.of(machine.vm), Needs.of(stopping.body).resources
    more = needs.resources.plus(had, -1)
    if node.name == stopping.node and max(more) <= 0:
        return ""
    own = f"{facts.inventory.names.namespace}/{stopping.name}"
    pods = () if needs.may_preempt else surroundings.pods_on(node.name)
    launcher = next((pod.resources for pod in pods if pod.vm == own), had.plus(_LAUNCHER_OVERHEAD))
    left = node.allocatable.plus(launcher.plus(more), -1)
    for pod in pods:
        left = left if pod.vm == own else left.plus(pod.resources, -1)
    if node.allocatable.memory and left.memory < 0:
        return "has too little memory free"
    return "has too little CPU free" if node.allocatable.millicores and left.millicores < 0 else ""


def _summary(objections: Mapping[str, str], present: str) -> str:
    others = Counter(text for name, text in objections.items() if name != present)
    parts = [f"{present} {objections.get(present, 'is gone')}"]
    for text, count in others.most_common(3):
        first = next(name for name, each in objections.items() if each == text and name != present)
        parts.append(f"{first} {text}" + (f" (and {count - 1} more)" if count > 1 else ""))
    return "; ".join(parts)
