"""The admission webhook: defaults and refusals for VMs, VMIs and DataVolumes."""

import base64
import copy
import uuid

import orjson
from aiohttp import web

from gridwire.kube.client import Client
from gridwire.model.kinds import CLAIM, DATA_VOLUME, MIGRATION, VM, VMI, Kind, Object
from gridwire.sandbox.agent import machines, migrations, objects, supported, validation
from gridwire.sandbox.agent.objects import DATA_SOURCE, dig
from gridwire.sandbox.layout import AGENT_USER

WEBHOOK = Kind(
    "admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"
)
_REVIEW = Kind("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews")
_SHAPES = {
    VM.name: supported.MACHINE,
    VMI.name: supported.INSTANCE,
    DATA_VOLUME.name: supported.DATA_VOLUME,
    MIGRATION.name: supported.MIGRATION,
}
_ADOPTION = {
    "cdi.kubevirt.io/allowClaimAdoption",
    "cdi.kubevirt.io/storage.populatedFor",
    "cdi.kubevirt.io/storage.prePopulated",
}


def webhook(name: str, url: str, ca_bundle: str, rule: Object) -> Object:
    return {
        "name": name,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
        "clientConfig": {"url": url, "caBundle": ca_bundle},
        "rules": [rule],
    }


def answer(response: Object) -> web.Response:
    return web.json_response(
        {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
    )


def configuration(url: str, ca_bundle: str) -> Object:
    rule = {
        "operations": ["CREATE", "UPDATE"],
        "apiGroups": ["kubevirt.io", "cdi.kubevirt.io"],
        "apiVersions": ["*"],
        "resources": [VM.plural, VMI.plural, DATA_VOLUME.plural, MIGRATION.plural],
    }
    conditions = [
        {"name": "not-the-agent", "expression": f"request.userInfo.username != '{AGENT_USER}'"},
        {"name": "new-spec", "expression": "oldObject == null || object.spec != oldObject.spec"},
    ]
    hook = webhook("admission.sandbox.gridwire.io", url, ca_bundle, rule) | {"matchConditions": conditions}
    return objects.new(WEBHOOK, "sandbox", webhooks=[hook])


class Admission:
    def __init__(self, kube: Client) -> None:
        self._kube = kube

    async def handle(self, http_request: web.Request) -> web.Response:
        request = orjson.loads(await http_request.read())["request"]
        response: Object = {"uid": request["uid"]}
        try:
            faults = await self._faults(request)
        except KeyError as error:
            faults = [f"the required field {error} is missing"]
        except ValueError as error:
            faults = [str(error)]
        response["allowed"] = not faults
        if faults:
            response["status"] = {"code": 422, "reason": "Invalid", "message": "; ".join(faults)}
        elif mutate := _MUTATORS.get(request["object"]["kind"]):
            patch = orjson.dumps(mutate(request["object"], request["oldObject"]))
            response |= {"patchType": "JSONPatch", "patch": base64.b64encode(patch).decode()}
        return answer(response)

    async def _faults(self, request: Object) -> list[str]:
        kind, spec = request["object"]["kind"], request["object"]["spec"]
        if faults := list(supported.departures(spec, _SHAPES[kind], "spec")):
            return faults
        if kind == VM.name:
            return list(validation.machine(spec)) or await self._template_faults(request["namespace"], spec)
        if request["oldObject"]:
            return [f"Cannot update {kind} Spec"]
        if kind == MIGRATION.name:
            return await migrations.faults(self._kube, request["namespace"], spec["vmiName"])
        if kind == VMI.name:
            return list(validation.instance(spec, "spec"))
        return (
            list(validation.data_volume(spec, "spec"))
            or await self._claim_faults(request["namespace"], request["object"])
            or await self._clone_faults(request["namespace"], spec, request["userInfo"])
        )

    async def _template_faults(self, namespace: str, spec: Object) -> list[str]:
        groups = ["system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"]
        account = {"username": f"system:serviceaccount:{namespace}:default", "groups": groups}
        return [
            fault
            for template in dig(spec, "dataVolumeTemplates", [])
            for fault in await self._clone_faults(namespace, template["spec"], account)
        ]

    async def _claim_faults(self, namespace: str, volume: Object) -> list[str]:
        name = volume["metadata"].get("name")
        claim = await self._kube.find(CLAIM, namespace, name) if name else None
        if not claim or _ADOPTION & (objects.annotations(claim) | objects.annotations(volume)).keys():
            return []
        if any(owner["kind"] == DATA_VOLUME.name for owner in dig(claim, "metadata.ownerReferences", [])):
            return []
        return [f"Destination PVC {namespace}/{name} already exists"]

    async def _clone_faults(self, namespace: str, spec: Object, user: Object) -> list[str]:
        source = dig(spec, "source.pvc") or dig(spec, "source.snapshot", {})
        if reference := spec.get("sourceRef"):
            found = await self._kube.find(
                DATA_SOURCE, reference.get("namespace", namespace), reference["name"]
            )
            if not found:
                return [f"spec.sourceRef: DataSource {reference['name']} not found"]
            source = {"namespace": found["metadata"]["namespace"]} | dig(found, "spec.source.pvc", {})
        if source.get("namespace", namespace) == namespace:
            return []
        for right in (
            {"group": "cdi.kubevirt.io", "resource": "datavolumes", "subresource": "source"},
            # For a snapshot CDI also asks for this resource, which does not exist, so only a wildcard grants it.
            {"resource": "pvcs" if dig(spec, "source.snapshot") else "pods"},
        ):
            attributes = right | source | {"verb": "create"}
            question = {"user": user["username"], "groups": user["groups"], "resourceAttributes": attributes}
            if (await self._kube.create(_REVIEW, "", {"spec": question}))["status"]["allowed"]:
                return []
        return [f"User {user['username']} has insufficient permissions in namespace {source['namespace']}"]


def _defaults(vm: Object, before: Object | None) -> list[Object]:
    spec = copy.deepcopy(vm["spec"]["template"]["spec"])
    spec.setdefault("architecture", "amd64")
    spec["domain"].setdefault("machine", {}).setdefault("type", "q35")
    patch = [{"op": "replace", "path": "/spec/template/spec", "value": spec}]
    if before is None:
        for field in ("uuid", "serial"):
            spec["domain"].setdefault("firmware", {}).setdefault(field, str(uuid.uuid4()))
        # KubeVirt's controller adds this a moment later; here it saves a write.
        finalizers = list(dict.fromkeys([*dig(vm, "metadata.finalizers", []), machines.FINALIZER]))
        patch.append({"op": "add", "path": "/metadata/finalizers", "value": finalizers})
    return patch


def _labelled(migration: Object, _before: Object | None) -> list[Object]:
    labels = objects.labels(migration) | {migrations.VMI_LABEL: migration["spec"]["vmiName"][:63]}
    return [{"op": "add", "path": "/metadata/labels", "value": labels}]


_MUTATORS = {VM.name: _defaults, MIGRATION.name: _labelled}
