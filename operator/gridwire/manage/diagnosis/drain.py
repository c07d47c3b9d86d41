"""What a drain of one node would do to every Application."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gridwire.compiler.names import member_of
from gridwire.compiler.placement import role_of
from gridwire.errors import GridwireError
from gridwire.kube.children import answer
from gridwire.kube.client import Client
from gridwire.manage.applications import targets
from gridwire.manage.diagnosis.findings import Finding
from gridwire.model import kinds, labels
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation
from gridwire.model.questions import Answer, Question
from gridwire.planner import preflight
from gridwire.planner.inventory import claims_used, is_active
from gridwire.planner.observe import template_of
from gridwire.planner.surroundings import Surroundings, Unreadable

_CHECK = "Drain"
_MAKE_IT_MOVE = "Give it replicas, or ReadWriteMany volumes on wires that cross nodes."


async def foresee(kube: Client, node: str) -> list[Finding]:
    nodes, applications, vmis = await asyncio.gather(
        kube.list(kinds.NODE, ""),
        kube.list(kinds.APPLICATION, ""),
        kube.list(kinds.VMI, "", labels=labels.APPLICATION),
    )
    names = [each["metadata"]["name"] for each in nodes]
    if node not in names:
        raise GridwireError(f'there is no node "{node}"{suggestion(node, names)}')
    machines = defaultdict(list)
    for vmi in filter(is_active, vmis):
        machines[vmi["metadata"]["namespace"], vmi["metadata"]["labels"][labels.APPLICATION]].append(vmi)
    by_name = {(each["metadata"]["namespace"], each["metadata"]["name"]): each for each in applications}
    answers: dict[Question, Answer] = {}
    findings: list[Finding] = []
    for key, own in sorted(machines.items()):
        if here := {annotation(each, labels.INSTANCE): each for each in own if _node_of(each) == node}:
            stranded = await _stranded(kube, key[0], here, own, answers)
            findings += _findings("/".join(key), by_name.get(key), here, stranded)
    return findings or [Finding(_CHECK, "ok", f"no instance runs on {node}")]


def _node_of(vmi: Object) -> str:
    return str(vmi.get("status", {}).get("nodeName", ""))


async def _stranded(
    kube: Client,
    namespace: str,
    here: Mapping[str, Object],
    own: Sequence[Object],
    answers: dict[Question, Answer],
) -> set[str]:
    """The instances that no other node could take."""
    names = sorted({claim for vmi in here.values() for claim, _ in claims_used(vmi)})
    claims = await asyncio.gather(*(kube.find(kinds.CLAIM, namespace, name) for name in names))
    bound = {name: each["spec"].get("volumeName") for name, each in zip(names, claims, strict=True) if each}

    def has_a_node(vmi: Object, surroundings: Surroundings) -> bool:
        group = _failover_group(vmi)
        taken = {_node_of(each) for each in own if each is vmi or (group and _failover_group(each) == group)}
        volumes = [name for claim, _ in claims_used(vmi) if (name := bound.get(claim))]
        return preflight.has_another_node(vmi, volumes, taken, surroundings)

    while True:
        surroundings = Surroundings(answers)
        try:
            stranded = {name for name, vmi in here.items() if not has_a_node(vmi, surroundings)}
        except Unreadable as unreadable:
            raise GridwireError(str(unreadable.reason)) from None
        if not (questions := surroundings.questions - answers.keys()):
            pinned = {name for name, vmi in here.items() if template_of(vmi).is_pinned}
            return stranded | (pinned if pinned & stranded else set())
        answers |= await answer(kube, namespace, questions)


def _failover_group(vmi: Object) -> str:
    return str(vmi["metadata"]["labels"].get(labels.LAUNCHER_FAILOVER, ""))


def _findings(
    name: str, application: Object | None, here: Mapping[str, Object], stranded: set[str]
) -> Iterator[Finding]:
    if application is None or application["spec"].get("suspend"):
        why = "it is suspended" if application else "its Application is gone"
        fix = "Set spec.suspend to false." if application else "Apply it again, or stop its VirtualMachines."
        yield Finding(_CHECK, "failed", f"{name} holds up the drain: {why}", fix)
        return
    statuses = {each["name"]: each for each in application.get("status", {}).get("instances", ())}
    roles = defaultdict(list)
    for instance in statuses:
        roles[role_of(member_of(instance))].append(instance)
    for instance in sorted(here, key=targets.order):
        siblings = [statuses[each] for each in roles[role_of(member_of(instance))] if each != instance]
        weak = [
            each["name"]
            for each in siblings
            if each["state"] not in ("Ready", "Stopped", "Standby")
            or (each["name"] in stranded and targets.order(each["name"]) < targets.order(instance))
        ]
        yield _finding(f"{name}/{instance}", statuses.get(instance, {}), instance in stranded, siblings, weak)


def _finding(
    name: str, status: Object, is_stranded: bool, siblings: Sequence[Object], weak: Sequence[str]
) -> Finding:
    outcome, why = (
        status.get("onDrain"),
        status.get("notMigratable", "it waits for a revision or its removal"),
    )
    if outcome is None:
        return Finding(_CHECK, "unknown", f"{name}: its status does not say yet")
    if outcome == "Block":
        return Finding(_CHECK, "failed", f"{name} holds up the drain: {why}", "Stop it when it suits you.")
    if outcome == "Migrate" and not is_stranded:
        return Finding(_CHECK, "ok", f"{name} migrates")
    if weak and outcome != "Restart" and status["state"] == "Ready":
        fix = f"Get {weak[0]} to serve on another node, stop it, or raise maxUnavailable."
        return Finding(_CHECK, "failed", f"{name} waits for {weak[0]}, which would not be serving", fix)
    if is_stranded:
        detail = f"{name} has no other node, and is off until this one is uncordoned"
        fix = "See its node selector, its failover group and where its volumes are. With onDrain: Block it runs on."
        return Finding(_CHECK, "warning", detail, fix)
    if outcome == "Roll" and siblings:
        return Finding(_CHECK, "ok", f"{name} restarts on another node while other replicas serve")
    return Finding(
        _CHECK, "warning", f"{name} is down while it restarts on another node: {why}", _MAKE_IT_MOVE
    )
