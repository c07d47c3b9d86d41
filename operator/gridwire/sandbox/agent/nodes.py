"""Nodes that fail and come back, and what the node lifecycle controller makes of that."""

from collections.abc import Awaitable, Callable

from gridwire.model.kinds import CONFIG_MAP, NODE, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import OUTAGES, Layout

_OUT_OF_SERVICE = "node.kubernetes.io/out-of-service"
_TAINTS = {"Unknown": "node.kubernetes.io/unreachable", "False": "node.kubernetes.io/not-ready"}
_SILENT = ("NodeStatusUnknown", "Kubelet stopped posting node status.")


def _readiness(node: Object | None) -> str:
    return str(dig(objects.conditions(node), "Ready.status", "True"))


class Nodes:
    def __init__(self, layout: Layout, store: Store, inventory: list[Object]) -> None:
        self._layout = layout
        self._store = store
        self._inventory = {body["metadata"]["name"]: body for body in inventory}
        self._outages = dict.fromkeys(self._inventory, "")
        self.listeners: list[Callable[[str, str], Awaitable[None]]] = []
        """Each gets a node's name and its new outage, which is empty when the node is back."""
        store.reconcile(NODE, self._reconcile)

    async def register_all(self) -> None:
        """A sandbox starts with every node up."""
        namespace, name = OUTAGES
        if await self._store.kube.find(CONFIG_MAP, namespace, name):
            await self._store.kube.delete(CONFIG_MAP, namespace, name)
        for node in self._inventory:
            await self._register(node)
            self._layout.outage(node).write_text("")

    def reachable(self, name: str) -> bool:
        self._store.queue.depend(("outage", name))
        return not self._outages.get(name) and _readiness(self._store.get(NODE, "", name)) == "True"

    def deleted(self, name: str) -> bool:
        return self._store.get(NODE, "", name) is None

    def fenced(self, name: str) -> bool:
        """An administrator has declared that nothing runs there."""
        taints = dig(self._store.get(NODE, "", name), "spec.taints", [])
        declared = any(taint["key"] == _OUT_OF_SERVICE for taint in taints)
        return self.deleted(name) or (declared and not self.reachable(name))

    async def _register(self, name: str) -> None:
        body = self._inventory[name]
        ready = objects.condition({}, "Ready", True, "KubeletReady")
        await self._store.kube.apply(NODE, "", body, manager="sandbox")
        status = body["status"] | {"conditions": [ready]}
        await self._store.kube.patch(NODE, "", name, {"status": status}, subresource="status")

    async def _reconcile(self, _namespace: str, name: str) -> None:
        outage = dig(self._store.get(CONFIG_MAP, *OUTAGES), "data", {}).get(name, "")
        node = self._store.get(NODE, "", name)
        # First, as whoever sees a VMI turn unready may look at its Node for the cause.
        if node and outage and _readiness(node) != "Unknown":
            silent = objects.condition({}, "Ready", False, *_SILENT) | {"status": "Unknown"}
            node = await self._store.set_status(NODE, node, node["status"] | {"conditions": [silent]})
        if name in self._outages and outage != self._outages[name]:
            await self._change(name, outage)
        if node:
            await self._taint(node)

    async def _change(self, name: str, outage: str) -> None:
        if outage:
            self._outages[name] = outage
        for listener in self.listeners:
            await listener(name, outage)
        if not outage:
            await self._register(name)
            self._outages[name] = ""
        self._layout.outage(name).write_text(outage)
        self._store.queue.changed(("outage", name))

    async def _taint(self, node: Object) -> None:
        key, taints = _TAINTS.get(_readiness(node)), dig(node, "spec.taints", [])
        wanted = [taint for taint in taints if taint["key"] == key or taint["key"] not in _TAINTS.values()]
        for effect in ("NoSchedule", "NoExecute") if key else ():
            if not any((taint["key"], taint["effect"]) == (key, effect) for taint in wanted):
                wanted.append({"key": key, "effect": effect, "timeAdded": objects.timestamp()})
        if wanted != taints:
            await self._store.replace(NODE, node | {"spec": node["spec"] | {"taints": wanted}})
