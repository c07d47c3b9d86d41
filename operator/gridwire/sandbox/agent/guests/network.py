"""The pod network across nodes: Services, NetworkPolicies and DNS."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator

from gridwire.errors import GridwireError
from gridwire.kube.client import NAMESPACE
from gridwire.model.kinds import NETWORK_POLICY, SERVICE
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.guests import datagrams, rulesets
from gridwire.sandbox.agent.guests.node import POD_NETWORK, Node, Pod
from gridwire.sandbox.agent.guests.switch import Switch
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.controlplane import SERVICE_NETWORK
from gridwire.sandbox.layout import OUTSIDE_ADDRESS, OUTSIDE_NAME


class PodNetwork:
    def __init__(self, store: Store, switch: Switch) -> None:
        self._store = store
        self._switch = switch
        self._loading = asyncio.Lock()
        self._dns: Pod | None = None

    async def start(self, cleanup: contextlib.AsyncExitStack) -> None:
        dns = self._switch.control.pod("kube-system", {"k8s-app": "kube-dns"})
        self._dns = await cleanup.enter_async_context(dns)
        server = self._dns.netns.udp()
        server.bind((self._dns.ip, 53))
        cleanup.enter_context(
            datagrams.serving(server, functools.partial(datagrams.dns_answer, self._resolve))
        )
        self._store.queue.add((self._reconcile, "", ""))

    @contextlib.asynccontextmanager
    async def pod(self, node: str, namespace: str, labels: dict[str, str]) -> AsyncIterator[Pod]:
        if node not in self._switch.nodes:
            raise GridwireError(f"{node} is not one of the sandbox's own nodes, and cannot run guests")
        try:
            async with self._switch.nodes[node].pod(namespace, labels) as pod:
                yield pod
        finally:
            self.changed()

    async def set_outage(self, node: str, outage: str) -> None:
        async with self._loading:
            await self._switch.set_outage(node, outage)
        await self.enforce()

    def changed(self) -> None:
        self._store.queue.changed(self)

    async def enforce(self) -> None:
        """Returns once the rules cover every pod that there is now. A node that is cut off keeps its old ones."""
        async with self._loading:
            rules = {node: self._ruleset(node) for node in self._nodes() if node.online}
            await asyncio.gather(*(node.load(ruleset) for node, ruleset in rules.items()))

    async def _reconcile(self, _namespace: str, _name: str) -> None:
        self._store.queue.depend(self)
        await self.enforce()

    def _nodes(self) -> list[Node]:
        return [self._switch.control, *self._switch.nodes.values()]

    def _endpoints(self) -> list[Pod]:
        return [pod for node in self._nodes() if node.online for pod in node.pods]

    def _ruleset(self, node: Node) -> str:
        policies = self._store.all(NETWORK_POLICY)
        namespaces = {each["metadata"]["name"]: objects.labels(each) for each in self._store.all(NAMESPACE)}
        peers = rulesets.Peers([pod for each in self._nodes() for pod in each.pods], namespaces)
        ingress, egress = (
            [
                rule
                for pod in node.pods
                for rule in rulesets.policy_rules(pod, f'{side} "{pod.link}"', direction, policies, peers)
            ]
            for side, direction in (("oifname", "Ingress"), ("iifname", "Egress"))
        )
        endpoints = self._endpoints()
        services = [
            rule for each in self._store.all(SERVICE) for rule in rulesets.service_rules(each, endpoints)
        ]
        if self._dns:
            services.append(f"ip daddr {datagrams.DNS_ADDRESS} dnat to {self._dns.ip}")
        masquerades = [f"ip saddr {pod.ip} ip daddr {pod.ip} masquerade" for pod in node.pods]
        # As with most CNIs, what leaves the pod network does so with the node's address.
        masquerades.append(f'oifname "eth0" ip saddr {node.subnet} ip daddr != {POD_NETWORK} masquerade')
        unserved = f"ip daddr {SERVICE_NETWORK} meta l4proto tcp reject with tcp reset"
        chains = rulesets.filters(ingress, egress)
        chains["to_node"] = ("filter hook input priority 0", chains["egress_policy"][1])
        chains["from_pods"] = ("nat hook prerouting priority -100", services)
        chains["from_node"] = ("nat hook output priority -100", services)
        chains["masquerades"] = ("nat hook postrouting priority 100", masquerades)
        chains["unserved"] = ("filter hook forward priority -1", [unserved])
        return rulesets.table("sandbox", chains)

    def _resolve(self, name: str) -> list[str]:
        if name == OUTSIDE_NAME:
            return [OUTSIDE_ADDRESS]
        match name.removesuffix(f".{datagrams.DOMAIN}").split("."):
            case [service_name, namespace, "svc"] if name.endswith(datagrams.DOMAIN):
                service = self._store.get(SERVICE, namespace, service_name)
                address = objects.dig(service, "spec.clusterIP")
                if service and address == "None":
                    return [backend.ip for backend in rulesets.backends(service, self._endpoints())]
                return [address] if address else []
        return []
