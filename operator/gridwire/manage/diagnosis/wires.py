"""What the node agents have found out about the network between nodes, and what Multus shows of its settings."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Literal

from gridwire.kube.client import Client
from gridwire.kube.errors import KubeError, NotFound
from gridwire.kube.published import read_settings
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.wires import VXLAN_PORT, WIRE_NODE, WireNodeSpec

Outcome = tuple[Literal["ok", "warning", "unknown", "failed"], str, str]
"""A result, its detail and its fix."""

_FOR_MACHINES = "kubevirt.io/schedulable=true"
_MOST_NAMED = 5
_ISOLATED = re.compile(r'--namespace-isolation(=true)?(\s|$)|"namespaceIsolation"\s*:\s*true')


async def machine_nodes(kube: Client) -> set[str]:
    return {each["metadata"]["name"] for each in await kube.list(kinds.NODE, labels=_FOR_MACHINES)}


async def usable_nodes(kube: Client) -> int:
    """How many of those are not cordoned."""
    return len(await kube.list(kinds.NODE, labels=_FOR_MACHINES, fields="spec.unschedulable=false"))


async def agents(kube: Client) -> dict[str, WireNodeSpec]:
    try:
        found = await kube.list(WIRE_NODE)
    except NotFound:
        return {}
    return {each["metadata"]["name"]: WireNodeSpec.model_validate(each["spec"]) for each in found}


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    rest = len(ordered) - _MOST_NAMED
    return ", ".join(ordered[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def on_each_node(nodes: Set[str], found: Mapping[str, WireNodeSpec]) -> Iterator[Outcome]:
    if absent := nodes - found.keys():
        fix = "See that the chart's nodeRules.nodeSelector covers them, and the log of the agent's pod there."
        yield "failed", f"no agent has registered on {_some(absent)}", fix
    if dropping := [name for name in nodes & found.keys() if found[name].drops_bridged]:
        fix = "Run `iptables -I FORWARD -i gw+ -o gw+ -j ACCEPT` there at each boot."
        yield "failed", f"the FORWARD chain drops the frames of wires on {_some(dropping)}", fix


def between_nodes(nodes: Set[str], found: Mapping[str, WireNodeSpec], mtu: int) -> Iterator[Outcome]:
    """Only the nodes that can run VMs matter."""
    specs = {name: spec for name, spec in found.items() if name in nodes}
    if len(specs) < 2:
        return

    def paths(verdict: str) -> list[str]:
        return [
            f"from {sender} to {name}"
            for name, spec in specs.items()
            for sender in getattr(spec, verdict)
            if sender in specs
        ]

    ports = _some({str(spec.port) for spec in specs.values()})
    narrow = {name: spec.mtu for name, spec in specs.items() if 0 < spec.mtu < mtu}
    if blocked := paths("unheard"):
        fix = f"Open UDP port {ports} between the nodes, in their firewalls and the network's. Their agents must run."
        yield "failed", f"nothing arrives on UDP port {ports} {_some(blocked)}", fix
    if narrow:
        detail = f"wires have an MTU of {mtu}, which the link of {_some(narrow)} cannot carry"
        yield "failed", detail, f"Set the chart's vxlanMtu to {min(narrow.values())}."
    elif small := paths("heard_small"):
        detail = f"frames that fill the wires' MTU of {mtu} are lost {_some(small)}"
        yield "failed", detail, "Lower the chart's vxlanMtu, or raise the MTU of the network between them."
    elif not blocked and all(spec.heard for spec in specs.values()):
        yield "ok", f"{len(specs)} nodes exchange frames on UDP port {ports}, at an MTU of {mtu}", ""
    elif not blocked:
        yield "unknown", "the agents have not probed each other yet", "Try again in a minute."


async def can_cross_nodes(kube: Client) -> bool:
    """Whether a new Application can have instances on two nodes, as far as the caller may see."""
    with contextlib.suppress(KubeError):
        return await usable_nodes(kube) > 1 and (await read_settings(kube)).wires != "bridge"
    return False


async def advice(kube: Client) -> str:
    """For a wire that carries nothing: what the agents have found, if the caller may see that."""
    with contextlib.suppress(KubeError):
        nodes, found, settings = await machine_nodes(kube), await agents(kube), await read_settings(kube)
        outcomes = (*on_each_node(nodes, found), *between_nodes(nodes, found, settings.vxlan_mtu))
        faults = [
            f"{detail[0].upper()}{detail[1:]}. {fix}"
            for result, detail, fix in outcomes
            if result == "failed"
        ]
        if faults and settings.wires != "ovn":
            return " ".join(faults)
    return (
        f"Check Multus and the MTU. vxlan wires need their UDP port, {VXLAN_PORT} by default, open between nodes. "
        "A node's firewall may drop bridged frames. `gridwire doctor` tells an administrator more."
    )


async def namespace_isolation(kube: Client, multus: Object) -> Outcome:
    """The thin plugin takes a flag or a file from a ConfigMap, and the thick one such a file."""
    pod = multus["spec"]["template"]["spec"]
    texts = [word for each in pod["containers"] for word in (*each.get("command", ()), *each.get("args", ()))]
    for volume in pod.get("volumes", ()):
        if name := volume.get("configMap", {}).get("name"):
            config = await kube.find(kinds.CONFIG_MAP, multus["metadata"]["namespace"], name) or {}
            texts += config.get("data", {}).values()
    if any(map(_ISOLATED.search, texts)):
        return "ok", "namespaceIsolation is on", ""
    detail = "it shows no namespaceIsolation, without which any pod can join another namespace's wires"
    return "warning", detail, "Turn on namespaceIsolation in Multus's configuration."
