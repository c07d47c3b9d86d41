"""Keeps each launcher and its Pod in step, as a kubelet does for as long as it reaches the API server."""

import asyncio
import contextlib
import dataclasses
import time
from collections.abc import Callable

from gridwire.kube.client import path_of
from gridwire.kube.errors import Conflict, NotFound
from gridwire.model.kinds import POD, QUOTA, Kind, Object
from gridwire.sandbox.agent import objects, pods
from gridwire.sandbox.agent.launcher import FINAL, Launch, Launcher
from gridwire.sandbox.agent.nodes import Nodes
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.placement import Placement
from gridwire.sandbox.agent.scheduler import Scheduler, Unschedulable
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import KILLED

_BINDING = Kind("v1", "Binding", "bindings")
# How long Kubernetes waits for a silent node to unmount a deleted Pod's volumes.
_FORCE_DETACH_SECONDS = 360


@dataclasses.dataclass(eq=False)
class LauncherPod:
    vmi: Object
    manifest: Object
    placement: Placement
    launcher: Launcher | None = None
    created: bool = False
    uid: str = ""
    """Empty if it has no object in the API."""
    unschedulable: str = ""
    terminating: bool = False
    gone_at: float = 0
    """When its object went. On a node that is cut off, its guest runs on."""
    forgotten: bool = False

    @property
    def node(self) -> str:
        return self.placement.node

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def finished(self) -> bool:
        return self.launcher.phase in FINAL if self.launcher else self.terminating


class Kubelet:
    def __init__(
        self,
        store: Store,
        scheduler: Scheduler,
        nodes: Nodes,
        launch: Callable[[Launch], Launcher],
        publish: bool,
    ) -> None:
        """Unless it is to `publish`, a launcher has a Pod in the API only where a quota must count it."""
        self._store = store
        self._scheduler = scheduler
        self.nodes = nodes
        self._launch = launch
        self._publish = publish
        self.pods: dict[tuple[str, str], LauncherPod] = {}
        store.reconcile(POD, self._reconcile)
        nodes.listeners.append(self._on_outage)

    def new(self, vmi: Object, migration: Object | None = None) -> LauncherPod:
        manifest = pods.manifest(vmi, migration)
        requests = pods.requests(vmi["spec"]) | {"pods": 1}
        pod = LauncherPod(vmi, manifest, Placement(manifest, requests, objects.claims(vmi["spec"])))
        self.pods[objects.address(manifest)] = pod
        return pod

    async def create(self, pod: LauncherPod) -> None:
        """Raises the API server's refusal."""
        namespace, name = objects.address(pod.manifest)
        if pod.created:
            return
        quotas = [each for each in self._store.all(QUOTA) if each["metadata"]["namespace"] == namespace]
        if self._publish or quotas:
            spec = pod.manifest["spec"] | {"containers": pods.containers(pod.vmi["spec"], quotas)}
            try:
                body = await self._store.create(POD, namespace, pod.manifest | {"spec": spec})
            except Conflict:
                # The answer to an earlier attempt was lost.
                if not (body := self._store.get(POD, namespace, name) or {}):
                    raise
            pod.uid = objects.uid(body)
        pod.created = True
        self._wake(pod)

    def schedule(self, pod: LauncherPod) -> bool:
        """Whether it has a node. If not, the current job runs again when it might get one."""
        before = pod.node, pod.unschedulable
        try:
            self._scheduler.place(pod.placement)
            pod.unschedulable = ""
        except Unschedulable as error:
            pod.unschedulable = str(error)
        if before != (pod.node, pod.unschedulable):
            self._wake(pod)
        return not pod.unschedulable

    def reachable(self, pod: LauncherPod) -> bool:
        """The current job runs again when that, the Pod or its launcher changes."""
        self._store.queue.depend(pod)
        if pod.launcher:
            self._store.queue.depend(pod.launcher)
        return not pod.node or self.nodes.reachable(pod.node)

    def can_start(self, pod: LauncherPod) -> bool:
        """Its kubelet knows of it. So does whatever else on that node watches Pods."""
        body = self._store.get(POD, *objects.address(pod.manifest))
        return self.reachable(pod) and not pod.terminating and bool(not pod.uid or dig(body, "spec.nodeName"))

    def start(self, pod: LauncherPod, source: Launcher | None = None) -> Launcher:
        pod.launcher = self._launch(Launch(pod.vmi, pod.node, source))
        self._wake(pod)
        return pod.launcher

    def delete(self, pod: LauncherPod) -> None:
        if not pod.terminating:
            pod.terminating = pod.placement.terminating = True
            self._wake(pod)

    async def shut_down(self, seconds: float) -> None:
        launchers = [pod.launcher for pod in self.pods.values() if pod.launcher]
        for launcher in launchers:
            launcher.stop(min(seconds, objects.grace_period(launcher.vmi)))
        await asyncio.gather(*(each.task for each in launchers), return_exceptions=True)

    def _wake(self, pod: LauncherPod) -> None:
        self._store.queue.changed(pod)
        self._store.queue.add((self._reconcile, *objects.address(pod.manifest)))

    async def _on_outage(self, node: str, outage: str) -> None:
        if outage == KILLED:
            launchers = [pod.launcher for pod in self.pods.values() if pod.launcher and pod.node == node]
            for launcher in launchers:
                launcher.kill()
            await asyncio.gather(*(each.task for each in launchers), return_exceptions=True)

    async def _reconcile(self, namespace: str, name: str) -> None:
        pod, body = self.pods.get((namespace, name)), self._store.get(POD, namespace, name)
        if pod is None:
            if body and pods.is_ours(body):
                await self._remove(body)  # Its guest ended with an earlier agent.
            return
        if pod.uid and not body:
            self._note_gone(pod)
        elif body and objects.deleting(body):
            self.delete(pod)
        if not self.reachable(pod):
            await self._without_kubelet(pod, body)
            return
        if pod.terminating and pod.launcher:
            pod.launcher.stop(0 if pod.gone_at else objects.grace_period(pod.vmi))
        if pod.finished:
            self._scheduler.release(pod.placement)
        if body and ((pod.finished and pod.terminating) or (pod.node and self.nodes.deleted(pod.node))):
            await self._remove(body)
            self._note_gone(pod)
        elif body:
            await self._report(pod, body, _status(pod, body))
        if pod.finished and pod.terminating and (pod.gone_at or not body):
            self._scheduler.release(pod.placement)
            del self.pods[namespace, name]
            pod.forgotten = True
            self._store.queue.changed(pod)

    async def _without_kubelet(self, pod: LauncherPod, body: Object | None) -> None:
        """What the control plane alone does about a Pod on a silent node."""
        fenced = self.nodes.fenced(pod.node)
        if body and fenced and (objects.deleting(body) or self.nodes.deleted(pod.node)):
            await self._remove(body)
        elif body:
            conditions = objects.conditions(body) | {"Ready": objects.condition(body, "Ready", False)}
            await self._report(pod, body, {"conditions": list(conditions.values())})
        elif fenced:
            self._note_gone(pod)
            self._scheduler.release(pod.placement)
        elif pod.gone_at:
            if (left := pod.gone_at + _FORCE_DETACH_SECONDS - time.monotonic()) > 0:
                self._store.queue.again_in(left)
            else:
                self._scheduler.release(pod.placement)

    def _note_gone(self, pod: LauncherPod) -> None:
        self.delete(pod)
        if not pod.gone_at:
            pod.gone_at = time.monotonic()
            self._wake(pod)

    async def _report(self, pod: LauncherPod, body: Object, status: Object) -> None:
        namespace, name = objects.address(body)
        if pod.node and "nodeName" not in body["spec"] and not objects.deleting(body):
            binding = objects.new(_BINDING, name, target={"name": pod.node})
            await self._store.kube.create(_BINDING, namespace, binding)
        elif pod.terminating and not objects.deleting(body):
            await self._store.delete(POD, body)
        else:
            await self._store.set_status(POD, body, body["status"] | status)

    async def _remove(self, body: Object) -> None:
        with contextlib.suppress(NotFound):
            path = path_of(POD, *objects.address(body))
            await self._store.kube.request("DELETE", path, {"gracePeriodSeconds": "0"})


def _status(pod: LauncherPod, body: Object) -> Object:
    if pod.unschedulable and not pod.node:
        waiting = objects.condition(body, "PodScheduled", False, "Unschedulable", pod.unschedulable)
        return {"conditions": [waiting]}
    if not (launcher := pod.launcher):
        return {}
    conditions = objects.conditions(body) | {"Ready": objects.condition(body, "Ready", launcher.ready)}
    address = dig(body, "status.podIP") or launcher.ip
    return {
        "phase": launcher.phase if launcher.phase in FINAL else "Running",
        "conditions": list(conditions.values()),
    } | ({"podIP": address} if address else {})
