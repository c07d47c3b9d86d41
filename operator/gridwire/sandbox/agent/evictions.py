"""KubeVirt's webhook on the eviction of launcher Pods, and the evacuations that it asks for."""

import orjson
from aiohttp import web

from gridwire.model.kinds import MIGRATION, POD, VMI, Kind, Object
from gridwire.sandbox.agent import admission, migrations, objects, pods
from gridwire.sandbox.agent.instances import Instances
from gridwire.sandbox.agent.kubelet import Kubelet
from gridwire.sandbox.agent.launcher import FINAL
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store

WEBHOOK = Kind(
    admission.WEBHOOK.api_version, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"
)
_MIGRATING_STRATEGIES = ("LiveMigrate", "LiveMigrateIfPossible")


def configuration(url: str, ca_bundle: str) -> Object:
    rule = {
        "operations": ["CREATE"],
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "resources": ["pods/eviction"],
    }
    webhook = admission.webhook("virt-launcher-eviction-interceptor.kubevirt.io", url, ca_bundle, rule)
    return objects.new(WEBHOOK, "sandbox", webhooks=[webhook | {"sideEffects": "NoneOnDryRun"}])


def _is_migratable(vmi: Object) -> bool:
    return bool(dig(objects.conditions(vmi), "LiveMigratable.status") == "True")


class Evictions:
    def __init__(self, store: Store, instances: Instances, kubelet: Kubelet) -> None:
        self._store = store
        self._instances = instances
        self._kubelet = kubelet
        store.reconcile(VMI, self._evacuate)

    async def handle(self, http_request: web.Request) -> web.Response:
        request = orjson.loads(await http_request.read())["request"]
        dry_run = request.get("dryRun") or dig(request, "object.deleteOptions.dryRun")
        refusal = await self._refusal(request["namespace"], request["name"], bool(dry_run))
        # With this code, a drain keeps asking.
        status = {"status": {"code": 429, "message": refusal}} if refusal else {}
        return admission.answer({"uid": request["uid"], "allowed": not refusal} | status)

    async def _refusal(self, namespace: str, pod_name: str, dry_run: bool) -> str:
        kube = self._store.kube
        pod = await kube.find(POD, namespace, pod_name)
        if not pod or not pods.is_ours(pod) or dig(pod, "status.phase") in FINAL:
            return ""
        name = objects.annotations(pod)[pods.DOMAIN]
        if not (vmi := await kube.find(VMI, namespace, name)):
            return f'kubevirt failed getting the vmi: virtualmachineinstances.kubevirt.io "{name}" not found'
        strategy = dig(vmi, "spec.evictionStrategy", "None")
        if strategy == "LiveMigrate" and not _is_migratable(vmi):
            return f"VMI {name} is configured with an eviction strategy but is not live-migratable"
        if strategy == "None" or (strategy == "LiveMigrateIfPossible" and not _is_migratable(vmi)):
            return ""
        triggered = f'Eviction triggered evacuation of VMI "{namespace}/{name}"'
        if dig(vmi, "status.evacuationNodeName"):
            return f"Evacuation in progress: {triggered}"
        if (node := dig(vmi, "status.nodeName")) != dig(pod, "spec.nodeName"):
            return "Eviction request for target Pod"
        if not dry_run:
            await kube.patch(VMI, namespace, name, {"status": {"evacuationNodeName": node}})
        return triggered

    async def _evacuate(self, namespace: str, name: str) -> None:
        vmi = self._store.get(VMI, namespace, name)
        if not vmi or not (node := dig(vmi, "status.evacuationNodeName")) or objects.deleting(vmi):
            return
        wanted = dig(vmi, "spec.evictionStrategy") in _MIGRATING_STRATEGIES and _is_migratable(vmi)
        instance = self._instances.of(vmi)
        if not wanted or not instance or not instance.pod or instance.pod.node != node:
            return
        busy = any(map(migrations.unfinished, migrations.of(self._store, namespace, name)))
        if not busy and instance.has_one_pod(self._kubelet) and vmi["status"]["phase"] not in FINAL:
            migration = migrations.new(vmi, "kubevirt-evacuation-", {migrations.EVACUATION: node})
            await self._store.create(MIGRATION, namespace, migration)
