"""Gives each TCP port of each Service a port on the host's loopback."""

import asyncio
import functools
import ipaddress
import json

from gridwire.model.kinds import SERVICE
from gridwire.sandbox.agent import relay
from gridwire.sandbox.agent.guests.host import Host
from gridwire.sandbox.agent.guests.node import Pod
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import Layout, free_port


class Publisher:
    """Connections come from outside the cluster, so NetworkPolicies apply to them."""

    def __init__(self, layout: Layout, store: Store, host: Host, outside: Pod, other_node: Pod) -> None:
        self._layout = layout
        self._store = store
        self._host = host
        self._outside = outside
        self._other_node = other_node
        self._servers: dict[tuple[str, str], dict[int, asyncio.Server]] = {}
        store.reconcile(SERVICE, self._reconcile)

    async def _reconcile(self, namespace: str, name: str) -> None:
        service = self._store.get(SERVICE, namespace, name)
        wanted = {port["port"] for port in dig(service, "spec.ports", []) if port["protocol"] == "TCP"}
        if not dig(service, "spec.selector") or dig(service, "spec.clusterIP", "None") == "None":
            wanted = set()
        servers = self._servers.setdefault((namespace, name), {})
        if wanted == servers.keys():
            return
        # The record outlives the Service and the sandbox's run, so that its URL stays the same.
        record = self._layout.published(namespace, name)
        ports = json.loads(record.read_text()) if record.exists() else {}
        for port in servers.keys() - wanted:
            servers.pop(port).close()
        for port in wanted - servers.keys():
            ports[str(port)] = free_port(ports.get(str(port)), self._host.tcp)
            listener = relay.listen(self._host.tcp(), ports[str(port)])
            servers[port] = await relay.serve(listener, functools.partial(self._dial, namespace, name, port))
        record.parent.mkdir(parents=True, exist_ok=True)
        record.with_suffix(".new").write_text(json.dumps(ports))
        record.with_suffix(".new").replace(record)

    async def _dial(self, namespace: str, name: str, port: int) -> relay.Streams:
        spec = dig(self._store.get(SERVICE, namespace, name), "spec", {})
        client = ipaddress.ip_address(self._outside.ip)
        ranges = spec.get("loadBalancerSourceRanges") or ["0.0.0.0/0"]
        admitted = any(client in ipaddress.ip_network(each.strip(), strict=False) for each in ranges)
        if "clusterIP" not in spec or not admitted:
            raise ConnectionRefusedError
        # The node that a client reaches passes the connection on under its own address.
        origin = self._other_node if spec.get("externalTrafficPolicy") == "Cluster" else self._outside
        return await origin.dial(spec["clusterIP"], port)
