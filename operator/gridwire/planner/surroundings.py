"""What lies outside an Application, asked for only when a step needs it. The controller fetches the answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gridwire.manifests.scheduling import node_terms
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition, epoch
from gridwire.model.questions import Answer, DryRun, Neighbours, Question, Read
from gridwire.model.snapshot import ApplicationSnapshotStatus, status_of
from gridwire.planner.actions import Action
from gridwire.planner.facts import Volume
from gridwire.planner.inventory import claims_used, is_active
from gridwire.planner.observe import amount, volume_of
from gridwire.planner.reasons import OUT_OF_SERVICE, Cause, Reason

_NOT_OURS = f"!{labels.APPLICATION}"
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
_LAUNCHER_PREFIX = "virt-launcher-"
_OBSTACLES = {
    *("SyncFailed", "FailedCreate", "FailedScheduling", "FailedCreatePodSandBox", "Failed", "Evicted"),
    *("FailedMount", "FailedMapVolume", "FailedAttachVolume", "ProvisioningFailed", "CloneSourceInUse"),
}
"""The reasons of Events that keep a guest from starting. CDI warns of much that does not."""


class Unreadable(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


class Snapshot(NamedTuple):
    uid: str
    application: str
    status: ApplicationSnapshotStatus


class ClaimUser(NamedTuple):
    name: str
    writes: bool


class Resources(NamedTuple):
    millicores: int = 0
    memory: int = 0

    @classmethod
    def of(cls, quantities: Mapping[str, str], prefix: str = "") -> "Resources":
        return cls(amount(quantities.get(f"{prefix}cpu"), 1000), amount(quantities.get(f"{prefix}memory")))

    def plus(self, other: "Resources", times: int = 1) -> "Resources":
        return Resources(self.millicores + times * other.millicores, self.memory + times * other.memory)


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


class Needs(NamedTuple):
    """What a machine asks of a node."""

    resources: Resources
    node_labels: Mapping[str, str]
    tolerations: Sequence[Mapping[str, str]]
    may_preempt: bool
    node_terms: Sequence[Object]
    devices: Sequence[str]

    @classmethod
    def of(cls, machine: Object) -> "Needs":
        spec = machine["spec"].get("template", machine)["spec"]
        domain = spec["domain"]
        asked = {"memory": domain.get("memory", {}).get("guest")} | domain.get("resources", {}).get(
            "requests", {}
        )
        return cls(
            Resources.of(asked),
            spec.get("nodeSelector", {}),
            spec.get("tolerations", ()),
            "priorityClassName" in spec,
            node_terms(spec.get("affinity", {})),
            [
                each.get("deviceName")
                for key in ("gpus", "hostDevices")
                for each in domain["devices"].get(key, ())
            ],
        )

    def tolerates(self, taint: Taint) -> bool:
        return any(
            each.get("effect", "") in ("", taint.effect)
            and each.get("key", "") in ("", taint.key)
            and (each.get("operator") == "Exists" or each.get("value", "") == taint.value)
            for each in self.tolerations
        )


@dataclass(frozen=True, slots=True)
class Node:
    name: str
    labels: Mapping[str, str]
    taints: tuple[Taint, ...]
    is_cordoned: bool
    is_ready: bool
    """For VMs."""
    is_alive: bool
    """Its kubelet says that it is ready."""
    alive_since: float
    is_out_of_service: bool
    """An administrator or a fencing tool vouches that it is powered off."""
    allocatable: Resources
    offers: frozenset[str]
    """The resources of which it has any, devices among them."""

    def meets(self, terms: Sequence[Object]) -> bool:
        fields = {"metadata.name": self.name}
        return not terms or any(
            all(_holds(each, self.labels) for each in term.get("matchExpressions", ()))
            and all(_holds(each, fields) for each in term.get("matchFields", ()))
            for term in terms
        )


def _holds(requirement: Object, values: Mapping[str, str]) -> bool:
    has, listed = values.get(requirement["key"]), requirement.get("values") or ()
    match str(requirement["operator"]):
        case "In" | "NotIn" as operator:
            return (has in listed) == (operator == "In")
        case "Exists" | "DoesNotExist" as operator:
            return (has is not None) == (operator == "Exists")
        case operator:
            excess = amount(has) - amount(next(iter(listed), None))
            return has is not None and (excess > 0 if operator == "Gt" else excess < 0)


class Pod(NamedTuple):
    vm: str
    """NAMESPACE/NAME, for a launcher of Gridwire's."""
    resources: Resources


class Quota(NamedTuple):
    name: str
    resource: str
    left: int
    scopes: Sequence[Object]


class Surroundings:
    """Each read gives None, or nothing, until it has been answered, and where the operator may not look."""

    def __init__(self, answers: Mapping[Question, Answer]) -> None:
        self._answers = answers
        self.questions: set[Question] = set()

    def _ask(self, question: Question) -> Answer:
        self.questions.add(question)
        return self._answers.get(question) or Answer()

    def _read(self, question: Read | Neighbours) -> Sequence[Object] | None:
        answer = self._ask(question)
        if answer.error:
            what = question.kind.plural if isinstance(question, Read) else kinds.VM.plural
            raise Unreadable(Reason(Cause.UNCHECKED, what, answer.error))
        return answer.objects

    def dry_run(self, action: Action) -> Answer:
        assert action.body
        return self._ask(DryRun(*action.target, annotation(action.body, labels.DIGEST), action.body))

    def lacks_attachment(self, name: str) -> bool:
        return self._read(Read(kinds.ATTACHMENT, name)) == ()

    def has_vm(self, name: str) -> bool:
        return bool(self._read(Read(kinds.VM, name)))

    def state_claims(self, vm: str) -> Sequence[Object]:
        """Before 1.4, KubeVirt knew the claim with a VM's TPM by its name and not by a label."""
        labelled = self._read(Read(kinds.CLAIM, labels=f"{labels.STATE_OF_VM}={vm}"))
        return labelled or self._read(Read(kinds.CLAIM, f"{labels.STATE_OF_VM}-{vm}")) or ()

    def lacks_claim(self, name: str) -> bool:
        return all(self._read(Read(kind, name)) == () for kind in (kinds.CLAIM, kinds.DATA_VOLUME))

    def volume(self, name: str) -> Volume | None:
        claim, data_volume = (
            next(iter(self._read(Read(kind, name)) or ()), None) for kind in (kinds.CLAIM, kinds.DATA_VOLUME)
        )
        return volume_of(claim, data_volume) if claim or data_volume else None

    def snapshot(self, name: str) -> Snapshot | None:
        found = next(iter(self._read(Read(kinds.APPLICATION_SNAPSHOT, name)) or ()), None)
        return (
            Snapshot(found["metadata"]["uid"], found["spec"]["application"], status_of(found))
            if found
            else None
        )

    def claim_users(self, neighbours: Neighbours) -> Mapping[str, Sequence[ClaimUser]]:
        """Whoever, outside the Application, has each claim or is about to."""
        users: dict[str, list[ClaimUser]] = {}
        for name, user in self._neighbours(neighbours):
            for claim, writes in claims_used(user) if is_active(user) else ():
                users.setdefault(claim, []).append(ClaimUser(name, writes))
        return users

    def _neighbours(self, neighbours: Neighbours) -> Iterator[tuple[str, Object]]:
        for question in (neighbours, Read(kinds.VM, labels=_NOT_OURS), Read(kinds.VMI, labels=_NOT_OURS)):
            yield from ((each["metadata"]["name"], each) for each in self._read(question) or ())
        # A launcher's VirtualMachineInstance speaks for it, and KubeVirt itself waits for CDI's importers.
        others = "kubevirt.io!=virt-launcher,cdi.kubevirt.io notin (importer,cdi-upload-server)"
        for pod in self._read(Read(kinds.POD, labels=others, fields=_UNFINISHED)) or ():
            yield f"pod {pod['metadata']['name']}", pod

    def nodes(self, name: str = "") -> Sequence[Node] | None:
        found = self._read(Read(kinds.NODE, name, everywhere=True))
        return None if found is None else [_node(each) for each in found]

    def pods_on(self, node: str) -> Sequence[Pod]:
        found = self._read(Read(kinds.POD, fields=f"spec.nodeName={node},{_UNFINISHED}", everywhere=True))
        return [_pod(each) for each in found or ()]

    def node_terms(self, persistent_volume: str) -> Sequence[Object]:
        found = self._read(Read(kinds.PERSISTENT_VOLUME, persistent_volume, everywhere=True)) or (
            {"spec": {}},
        )
        return list(found[0]["spec"].get("nodeAffinity", {}).get("required", {}).get("nodeSelectorTerms", ()))

    def can_reach(self, node: Node, persistent_volume: str) -> bool:
        return node.meets(self.node_terms(persistent_volume))

    def quotas(self) -> Iterator[Quota]:
        for quota in self._read(Read(kinds.QUOTA)) or ():
            status, spec = quota.get("status", {}), quota["spec"]
            scopes = [{"scopeName": each, "operator": "Exists"} for each in spec.get("scopes", ())]
            scopes += spec.get("scopeSelector", {}).get("matchExpressions", ())
            for resource, hard in status.get("hard", {}).items():
                scale = 1000 if resource.endswith("cpu") else 1
                left = amount(hard, scale) - amount(status.get("used", {}).get(resource), scale)
                yield Quota(quota["metadata"]["name"], resource, left, scopes)

    def last_warning(self, vm: str, claims: Sequence[str], since: float) -> str:
        """What KubeVirt, the kubelet or a provisioner last said against a machine. It outlasts the launcher."""
        events = self._ask(Read(kinds.EVENT, fields="type=Warning")).objects or ()
        said = [
            (
                epoch(each.get("lastTimestamp") or each["metadata"].get("creationTimestamp")),
                each.get("message", ""),
            )
            for each in events
            if _concerns(each["involvedObject"], vm, claims) and each.get("reason") in _OBSTACLES
        ]
        time, message = max(said, default=(0, ""))
        return str(message) if time >= since else ""


def _concerns(subject: Object, vm: str, claims: Sequence[str]) -> bool:
    kind, name = subject.get("kind"), subject.get("name", "")
    if kind == kinds.POD.name:
        return bool(name.rpartition("-")[0] == f"{_LAUNCHER_PREFIX}{vm}"[:57].rstrip("-"))
    return name == vm if kind in (kinds.VM.name, kinds.VMI.name) else name in claims


def _node(node: Object) -> Node:
    node_labels, spec = node["metadata"].get("labels", {}), node.get("spec", {})
    ready = condition(node, "Ready")
    is_alive = ready.get("status") not in ("False", "Unknown")
    return Node(
        name=node["metadata"]["name"],
        labels=node_labels,
        taints=tuple(
            Taint(each["key"], each.get("value", ""), each["effect"])
            for each in spec.get("taints", ())
            if each["effect"] != "PreferNoSchedule"
        ),
        is_cordoned=bool(spec.get("unschedulable")),
        is_ready=is_alive and node_labels.get("kubevirt.io/schedulable") == "true",
        is_alive=is_alive,
        alive_since=epoch(ready.get("lastTransitionTime")),
        is_out_of_service=any(each["key"] == OUT_OF_SERVICE for each in spec.get("taints", ())),
        allocatable=Resources.of(node.get("status", {}).get("allocatable", {})),
        offers=frozenset(
            name for name, count in node.get("status", {}).get("allocatable", {}).items() if amount(count)
        ),
    )


def _pod(pod: Object) -> Pod:
    metadata, spec, total = pod["metadata"], pod["spec"], Resources()
    sidecars = (each for each in spec.get("initContainers", ()) if each.get("restartPolicy") == "Always")
    for container in (*spec.get("containers", ()), *sidecars):
        total = total.plus(Resources.of(container.get("resources", {}).get("requests", {})))
    vm = metadata.get("labels", {}).get(labels.LAUNCHER_INSTANCE)
    return Pod(f"{metadata['namespace']}/{vm}" if vm else "", total)
