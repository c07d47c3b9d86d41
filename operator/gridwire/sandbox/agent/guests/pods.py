"""The launcher's Pod object, through which clients find a guest's console log."""

import contextlib
from collections.abc import AsyncIterator

from gridwire.kube.client import Client, path_of
from gridwire.kube.errors import KubeError
from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import POD, dig

CONSOLE_CONTAINER = "guest-console-log"
_AT_ONCE = {"gracePeriodSeconds": "0"}


def name_of(vmi: Object) -> str:
    return f"virt-launcher-{vmi['metadata']['name']}-{objects.uid(vmi)[:5]}"


@contextlib.asynccontextmanager
async def announced(kube: Client, vmi: Object, ip: str) -> AsyncIterator[None]:
    namespace, name = vmi["metadata"]["namespace"], name_of(vmi)
    logged = dig(vmi, "spec.domain.devices.logSerialConsole", True)
    metadata = objects.child_metadata(vmi, vmi) | {"labels": objects.launcher_labels(vmi)}
    containers = [{"name": each, "image": "sandbox"} for each in ("compute", CONSOLE_CONTAINER)[: 1 + logged]]
    spec = {"nodeName": "node-1", "restartPolicy": "Never", "containers": containers}
    try:
        await kube.create(POD, namespace, objects.new(POD, name, metadata, spec=spec))
        await kube.patch(
            POD, namespace, name, {"status": {"phase": "Running", "podIP": ip}}, subresource="status"
        )
        yield
    finally:
        with contextlib.suppress(KubeError):
            await kube.request("DELETE", path_of(POD, namespace, name), _AT_ONCE)


async def forget_all(kube: Client) -> None:
    """Those of an agent that was killed."""
    for pod in await kube.list(POD, labels="kubevirt.io=virt-launcher"):
        await kube.request("DELETE", path_of(POD, *objects.address(pod)), _AT_ONCE)
