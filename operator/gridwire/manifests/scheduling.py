"""Where a VirtualMachine may run, and how it leaves a node."""

import itertools
from collections.abc import Iterable, Sequence

from gridwire.compiler import placement
from gridwire.compiler.names import Names, digest
from gridwire.compiler.topology import Group, Topology
from gridwire.manifests.metadata import child, role_label, select_members
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import PREFERRED, REQUIRED

NODE_LABEL = "kubernetes.io/hostname"
BY_THE_OPERATOR = "External"
"""The eviction strategy under which KubeVirt only marks the instance."""
_SPREAD = {NODE_LABEL: 100, "topology.kubernetes.io/zone": 50}
_UNSCHEDULABLE = {"kubevirt.io/migrationUnschedulablePodTimeoutSeconds": "120"}


def constraints(group: Group, topology: Topology) -> Object:
    """What the manifest demands. A change restarts the instance."""
    names, affinity = topology.names, dict[str, Object]()
    if one_node := placement.needs_one_node(group, topology.settings.wires):
        affinity |= together([group], True, names)
    if name := group.member.failover_group:
        term = _term({"matchLabels": {labels.LAUNCHER_FAILOVER: names.of(name)}})
        affinity["podAntiAffinity"] = {REQUIRED: [term]}
    spec = {
        # `habits` overrides it. Left out of the boot revision, it would have a rollback of the operator restart guests.
        "evictionStrategy": "LiveMigrateIfPossible"
        if placement.is_migratable(group) and not one_node
        else "None",
        "affinity": affinity,
        "nodeSelector": dict(placement.node_labels(group)),
    }
    return {key: value for key, value in spec.items() if value}


def habits(group: Group, topology: Topology) -> Object:
    """What is worth no restart. A lone instance has it too, so that it need not change to get a sibling."""
    spec: Object = {"evictionStrategy": BY_THE_OPERATOR}
    if not placement.needs_one_node(group, topology.settings.wires):
        # A topologySpreadConstraint over zones would also end the spreading over nodes that have no zone.
        selector = {"matchLabels": {labels.LAUNCHER_ROLE: role_label(group, topology.names)}}
        terms = [
            {"weight": weight, "podAffinityTerm": _term(selector, key)} for key, weight in _SPREAD.items()
        ]
        spec["affinity"] = {"podAntiAffinity": {PREFERRED: terms}}
    return spec


def together(groups: Iterable[Group], is_only_wired: bool, names: Names) -> Object:
    wired = {"matchLabels": {labels.LAUNCHER_WIRED: names.application}}
    return {"podAffinity": {REQUIRED: [_term(wired if is_only_wired else select_members(groups, names))]}}


def on_nodes(terms: Sequence[Object]) -> Object:
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}} if terms else {}


def all_of(terms: Sequence[Object]) -> Object:
    parts = {
        key: [each for term in terms for each in term.get(key, ())]
        for key in ("matchExpressions", "matchFields")
    }
    return {key: value for key, value in parts.items() if value}


def node_terms(affinity: Object) -> list[Object]:
    return list(affinity.get("nodeAffinity", {}).get(REQUIRED, {}).get("nodeSelectorTerms", ()))


def beside_the_members(required: Object, group: Group) -> Object:
    """Gridwire's affinity to pods and nodes, together with that of the member's virtualMachine."""
    asked = group.member.virtual_machine.get("affinity", {})
    both = {key: dict(asked[key]) for key in ("nodeAffinity", "podAffinity") if key in asked}
    if ours := required.get("podAffinity"):
        theirs = both.setdefault("podAffinity", {})
        theirs[REQUIRED] = [*ours[REQUIRED], *theirs.get(REQUIRED, ())]
    if terms := node_terms(required):
        pairs = itertools.product(terms, node_terms(asked) or [{}])
        both.setdefault("nodeAffinity", {}).update(on_nodes(list(map(all_of, pairs)))["nodeAffinity"])
    return both


def is_pinned(spec: Object) -> bool:
    """Whether Gridwire holds it to the node of other instances. A member's own terms cannot name these labels."""
    terms = spec.get("affinity", {}).get("podAffinity", {}).get(REQUIRED, ())
    selected = (key for term in terms for key in term.get("labelSelector", {}).get("matchLabels", ()))
    return not {labels.LAUNCHER, labels.LAUNCHER_WIRED}.isdisjoint(selected)


def with_required(machine: Object, required: Object) -> Object:
    """A VirtualMachine or its instance, with this affinity to pods and nodes in place of what it had."""
    if template := machine["spec"].get("template"):
        return machine | {"spec": machine["spec"] | {"template": with_required(template, required)}}
    spec = dict(machine["spec"])
    kept = {key: value for key, value in spec.pop("affinity", {}).items() if key == "podAntiAffinity"}
    return machine | {"spec": spec | ({"affinity": kept | required} if kept or required else {})}


def migration(instance: str, vmi: Object, names: Names, attempt: int = 0, request: str = "") -> Object:
    """A drain numbers its attempts. One that a user asks for has a `request` of its own."""
    uid = vmi["metadata"]["uid"]
    notes = {labels.BOOT: uid, **_UNSCHEDULABLE} | ({labels.ATTEMPT: str(attempt)} if attempt else {})
    name = names.of(instance, "migration", revision=digest(uid, attempt, request))
    body = {"spec": {"vmiName": vmi["metadata"]["name"]}}
    return child(kinds.MIGRATION, name, names, body, instance=instance, annotations=notes)


def _term(selector: Object, key: str = NODE_LABEL) -> Object:
    return {"labelSelector": selector, "topologyKey": key}
