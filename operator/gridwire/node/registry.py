"""Network identifiers, and which nodes are on each wire.

A WireTunnel is named after its identifier, so the API server gives none out twice. Every write carries the
version that was seen, so one from an outdated copy fails harmlessly.
"""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass

from gridwire.kube.client import Client
from gridwire.model.kinds import Object
from gridwire.model.wires import TUNNEL, TunnelEnd, TunnelSpec

_IDENTIFIERS = 2**24


@dataclass(frozen=True, slots=True)
class Tunnel:
    identifier: int
    bridge: str
    ends: Mapping[str, TunnelEnd]
    version: str = ""
    """Empty until it exists."""

    @classmethod
    def of(cls, obj: Object) -> "Tunnel":
        spec, metadata = TunnelSpec.model_validate(obj["spec"]), obj["metadata"]
        return cls(int(metadata["name"]), spec.bridge, spec.nodes, metadata["resourceVersion"])


def by_bridge(tunnels: Iterable[Tunnel]) -> dict[str, Tunnel]:
    """Should two nodes make a tunnel for one wire at once, all move to that with the lower identifier."""
    return {each.bridge: each for each in sorted(tunnels, key=lambda each: -each.identifier)}


def _free_identifier(bridge: str, taken: Set[int]) -> int:
    """Nodes that begin a wire together try the same one first. 0 is for probes."""
    digests = (hashlib.sha256(f"{bridge} {attempt}".encode()).digest() for attempt in itertools.count())
    candidates = (int.from_bytes(each) % _IDENTIFIERS for each in digests)
    return next(each for each in candidates if each and each not in taken)


def revisions(
    node: str, ends: Mapping[str, TunnelEnd], tunnels: list[Tunnel], live: Set[str]
) -> Iterator[Tunnel]:
    """The tunnels that this node must write, as they should be. One with no ends is to be deleted."""
    chosen, taken = by_bridge(tunnels), {each.identifier for each in tunnels}
    for bridge, end in ends.items():
        if bridge not in chosen:
            taken.add(identifier := _free_identifier(bridge, taken))
            yield Tunnel(identifier, bridge, {node: end})
    is_first = node == min({node, *live})
    for tunnel in tunnels:
        own = ends.get(tunnel.bridge) if chosen[tunnel.bridge] is tunnel else None
        is_abandoned = is_first and node not in tunnel.ends and live.isdisjoint(tunnel.ends)
        if tunnel.ends.get(node) != own or is_abandoned:
            rest = {name: end for name, end in tunnel.ends.items() if name in live and name != node}
            yield Tunnel(
                tunnel.identifier, tunnel.bridge, rest | ({node: own} if own else {}), tunnel.version
            )


async def write(kube: Client, tunnel: Tunnel) -> None:
    name = str(tunnel.identifier)
    if not tunnel.ends:
        await kube.delete(TUNNEL, "", name, resource_version=tunnel.version)
        return
    body = {
        "apiVersion": TUNNEL.api_version,
        "kind": TUNNEL.name,
        "metadata": {"name": name, "resourceVersion": tunnel.version},
        "spec": TunnelSpec(bridge=tunnel.bridge, nodes=dict(tunnel.ends)).model_dump(exclude_defaults=True),
    }
    await (kube.replace if tunnel.version else kube.create)(TUNNEL, "", body)
