"""Storage that binds on first use puts a volume on the node of whoever uses it first."""

import contextlib

from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden
from gridwire.manage.applications.reading import read_own
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.planner.inventory import claims_used
from gridwire.planner.observe import template_of


async def helper_placement(kube: Client, namespace: str, application: str, claim: str) -> Object:
    """The fields of a helper's member that keep it on a node where the claim's own users can run."""
    found = await kube.find(kinds.CLAIM, namespace, claim)
    if found and found["spec"].get("volumeName"):
        return {}
    vms, claims = await read_own(kube, namespace, application, kinds.VM, kinds.CLAIM)
    users = [vm for vm in vms if claim in dict(claims_used(vm))]
    if any(template_of(vm).is_pinned for vm in users):
        users += [vm for vm in vms if template_of(vm).is_pinned]
    selector: dict[str, str] = {}
    for vm in users:
        selector |= vm["spec"]["template"]["spec"].get("nodeSelector", {})
    used = {name for vm in users for name, _ in claims_used(vm)}
    with contextlib.suppress(Forbidden):
        for each in claims:
            if each["metadata"]["name"] in used and (name := each["spec"].get("volumeName")):
                selector |= _labels_for(await kube.find(kinds.PERSISTENT_VOLUME, "", name))
    return {"nodeSelector": selector} if selector else {}


def _labels_for(volume: Object | None) -> dict[str, str]:
    """Those of one place from which it can be reached."""
    affinity = volume["spec"].get("nodeAffinity", {}) if volume else {}
    terms = affinity.get("required", {}).get("nodeSelectorTerms") or [{}]
    needs = (each for each in terms[0].get("matchExpressions", ()) if each["operator"] == "In")
    return {each["key"]: each["values"][0] for each in needs}
