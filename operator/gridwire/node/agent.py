"""The agent's loops. The kernel carries all traffic, so it goes on when the agent or the API server is away."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from typing import NoReturn

from pyroute2 import AsyncIPRoute, NetlinkDumpInterrupted, NetlinkError

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict, KubeError, NotFound
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.wires import TUNNEL, WIRE_NODE, TunnelEnd, WireNodeSpec
from gridwire.node import bridges, registry, rules
from gridwire.node.links import Links
from gridwire.node.mirror import RETRY_SECONDS, Mirror
from gridwire.node.probes import Prober
from gridwire.node.tunnels import Endpoint, Tunnels
from gridwire.node.wiring import Launcher, Wiring, ports_of, wire_up

_WRITES_AT_ONCE = 8
_MISSED_PROBES = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Options:
    node: str
    port: int
    mtu: int
    interval: float


async def run(kube: Client, options: Options) -> NoReturn:
    node = await kube.get(kinds.NODE, "", options.node)
    addresses = [
        each["address"] for each in node["status"].get("addresses", ()) if each["type"] == "InternalIP"
    ]
    if not addresses:
        raise GridwireError(f"the node {options.node} has no InternalIP, at which its tunnels would end")
    async with AsyncIPRoute(groups=0) as netlink:
        await Agent(kube, netlink, options, Endpoint(ip_address(addresses[0]), options.port)).run()


def _wire_node(obj: Object) -> tuple[str, WireNodeSpec]:
    return obj["metadata"]["name"], WireNodeSpec.model_validate(obj["spec"])


class Agent:
    def __init__(self, kube: Client, netlink: AsyncIPRoute, options: Options, endpoint: Endpoint) -> None:
        self._kube = kube
        self._netlink = netlink
        self._options = options
        self._endpoint = endpoint
        self._changed, self._wired, self._others_changed = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._links = Links(netlink, self._changed.set)
        self._launchers = Mirror(kinds.POD, Launcher.of, self._changed.set)
        self._tunnels = Mirror(TUNNEL, registry.Tunnel.of, self._changed.set)
        self._nodes = Mirror(WIRE_NODE, _wire_node, self._changed.set)
        self._prober = Prober(options.node, endpoint, options.mtu, _MISSED_PROBES * options.interval)
        self._rules = rules.Rules(endpoint, 2 * options.interval)
        self._known_others: Mapping[str, str] = {}
        self._devices = Tunnels(netlink, endpoint)
        self._macs: dict[int, str] = {}
        self._wiring = Wiring()
        self._findings = WireNodeSpec(address=str(endpoint.address), port=endpoint.port)
        self._unused: set[bridges.Bridge] = set()
        self._complaints: dict[str, list[str]] = {}

    async def run(self) -> NoReturn:
        async with asyncio.TaskGroup() as tasks:
            on_node = f"spec.nodeName={self._options.node},status.phase!=Succeeded,status.phase!=Failed"
            tasks.create_task(
                self._launchers.follow(self._kube, labels.LAUNCHER, on_node, metadata_only=True)
            )
            tasks.create_task(self._tunnels.follow(self._kube))
            tasks.create_task(self._nodes.follow(self._kube))
            # Acting on half a picture would cut the wires that an earlier agent left running.
            for mirror in (self._launchers, self._tunnels, self._nodes):
                await mirror.listed.wait()
            await self._converge()
            # After a restart, what was found before holds until the first probes are back.
            before = dict(self._nodes.items.values()).get(self._options.node, self._findings)
            self._findings = before.model_copy(update=self._findings.model_dump(include={"address", "port"}))
            await self._publish()
            log.info("ready")
            tasks.create_task(_repeat(self._publish, self._wired))
            tasks.create_task(_repeat(self._probe, self._others_changed))
            await self._keep_node()

    async def _keep_node(self) -> NoReturn:
        clock = asyncio.get_running_loop().time
        due = clock() + self._options.interval
        while True:
            await _wait(self._changed, due - clock())
            if self._changed.is_set():
                await self._converge()
            if clock() >= due:
                # The kernel spoils a listing when a pod comes or goes during it. The next sweep starts afresh.
                with contextlib.suppress(NetlinkDumpInterrupted):
                    await self._sweep()
                due = clock() + self._options.interval

    async def _converge(self) -> None:
        self._changed.clear()
        changed, links = await self._links.refresh(), self._links.by_index
        ports = [port for each in ports_of(links).values() for port in each]
        # A port may have been read while KubeVirt was changing its other end.
        doubted = changed & self._wiring.closed
        self._macs = {
            port.index: self._macs[port.index]
            for port in ports
            if port.index in self._macs and port.index not in doubted
        }
        self._macs |= await self._links.macs_behind(port for port in ports if port.index not in self._macs)
        others = self._others()
        tunnels = registry.by_bridge(self._tunnels.items.values())
        self._wiring = wire_up(
            self._options.node, links, self._macs, self._launchers.items.values(), tunnels, others
        )
        self._wired.set()
        await self._rules.fill(self._wiring.elements)
        await bridges.forward_lldp(self._netlink, links)
        self._complain("tunnels", await self._devices.converge(links.values(), self._wiring.devices))
        if others != self._known_others:
            self._known_others = others
            self._others_changed.set()

    def _others(self) -> dict[str, str]:
        addresses = {name: ip_address(spec.address) for name, spec in self._nodes.items.values()}
        own = self._endpoint.address
        return {
            name: str(each)
            for name, each in addresses.items()
            if name != self._options.node and each != own and each.version == own.version
        }

    async def _sweep(self) -> None:
        closed = [self._links.by_index[index] for index in self._wiring.closed]
        self._complain(
            "ports", sorted(f"{each.name} belongs to no instance, and is closed" for each in closed)
        )
        self._macs |= await self._links.macs_behind(closed)
        if not await self._rules.check() or closed or self._complaints["tunnels"]:
            await self._converge()
        async with AsyncIPRoute(groups=0) as netlink:
            before, self._unused = self._unused, await bridges.wire_bridges(netlink, self._links.by_index)
            await bridges.sweep(netlink, self._unused, before)

    async def _publish(self) -> float | None:
        """Returns how soon to try again."""
        node, nodes = self._options.node, dict(self._nodes.items.values())
        ends: Mapping[str, TunnelEnd] = self._wiring.ends
        revised = registry.revisions(node, ends, list(self._tunnels.items.values()), nodes.keys())
        failures: set[str] = set()

        async def attempt(write: Awaitable[None]) -> None:
            try:
                await write
            except Conflict:
                failures.add("")  # Another node was first, and the watch will say how.
            except KubeError as error:
                failures.add("" if isinstance(error, NotFound) else str(error))

        async def write_tunnels() -> None:
            for tunnel in revised:
                await attempt(registry.write(self._kube, tunnel))

        if nodes.get(node) != self._findings:
            await attempt(self._register())
        await asyncio.gather(*(write_tunnels() for _ in range(_WRITES_AT_ONCE)))
        self._complain("the API server", sorted(failures - {""}))
        return RETRY_SECONDS if failures else None

    async def _register(self) -> None:
        """The WireNode goes with its Node, and the other nodes then stop listening to this one."""
        name = self._options.node
        node = await self._kube.get(kinds.NODE, "", name)
        owner = {"apiVersion": "v1", "kind": kinds.NODE.name, "name": name, "uid": node["metadata"]["uid"]}
        body = {
            "apiVersion": WIRE_NODE.api_version,
            "kind": WIRE_NODE.name,
            "metadata": {"name": name, "ownerReferences": [owner]},
            "spec": self._findings.model_dump(),
        }
        await self._kube.apply(WIRE_NODE, "", body)

    async def _probe(self) -> float:
        others, interval = self._known_others, self._options.interval
        # A node that has just come lists the others a moment after they list it.
        for _ in range(2):
            self._prober.send(others)
            await asyncio.sleep(min(interval, 1) / 2)
        found: dict[str, object] = {**self._prober.judge(others, await rules.probes(), self._findings)}
        found["drops_bridged"] = await rules.drops_bridged()
        # With no route to it, the other node is missed by the probes.
        with contextlib.suppress(NetlinkError):
            found["mtu"] = await _mtu_towards(min(others.values())) - self._endpoint.overhead if others else 0
        if (findings := self._findings.model_copy(update=found)) != self._findings:
            self._findings = findings
            self._wired.set()
        return interval

    def _complain(self, subject: str, complaints: list[str]) -> None:
        for each in {*complaints}.difference(self._complaints.get(subject, ())):
            log.warning("%s: %s", subject, each)
        self._complaints[subject] = complaints


async def _mtu_towards(address: str) -> int:
    async with AsyncIPRoute(groups=0) as netlink:
        (route,) = await netlink.route("get", dst=address)
        (link,) = await netlink.link("get", index=route.get("oif"))
        return int(link.get("mtu"))


async def _repeat(step: Callable[[], Awaitable[float | None]], wake: asyncio.Event) -> NoReturn:
    while True:
        wake.clear()
        await _wait(wake, await step())


async def _wait(event: asyncio.Event, seconds: float | None) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
