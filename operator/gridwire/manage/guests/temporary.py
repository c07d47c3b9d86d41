"""Short-lived Applications that the command line makes for one job, and removes whatever happens."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass

from gridwire.compiler.library import Library, version_key
from gridwire.compiler.sources import SYSTEM_CATALOG
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import NotFound
from gridwire.manage.applications.reading import is_observed, read_application, read_own
from gridwire.manage.guests import ssh, subresources
from gridwire.manage.waiting import Progress, until_clear, until_gone
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import condition

TEMPORARY = f"{labels.GROUP}/errand"
"""The label of such an Application. Its value is the job."""
_BARE_CLASS = "linux"
_CLEANUP_SECONDS = 300


def unique_name(job: str) -> str:
    return f"gridwire-{job}-{secrets.token_hex(3)}"


async def bare_class(kube: Client) -> Object:
    """The catalog's bare Linux, with no terminals and a boot volume that goes with it."""
    versions = Library(await kube.list(kinds.APPLIANCE_CLASS, SYSTEM_CATALOG)).find(
        SYSTEM_CATALOG, _BARE_CLASS
    )
    if not versions:
        raise GridwireError(
            f"this needs the class {SYSTEM_CATALOG}/{_BARE_CLASS}; install the system catalog"
        )
    spec = max(versions, key=lambda each: version_key(each.version)).obj["spec"]
    boot = next(volume for volume in spec["volumes"].values() if volume.get("boot"))
    volumes = {"boot": boot | {"disposable": True}}
    # A guest that is still booting misses the power button, and the user is waiting.
    return {"resources": spec.get("resources", {}), "volumes": volumes, "stopTimeout": "30s"}


@dataclass(frozen=True, slots=True)
class TemporaryApplication:
    kube: Client
    namespace: str
    name: str
    key: ssh.Key
    seconds: float
    progress: Progress

    async def until_running(self) -> None:
        async def obstacle() -> str:
            application = await read_application(self.kube, self.namespace, self.name)
            ready = condition(application, "Ready")
            if not is_observed(application):
                return "waiting for the operator"
            if condition(application, "Stalled"):
                raise GridwireError(f"Application {self.name} did not start: {ready['message']}")
            return "" if ready["status"] == "True" else str(ready["message"])

        await until_clear(obstacle, self.seconds, self.progress)

    async def shell(self, target: str | None = None) -> ssh.Shell:
        """Once its SSH server answers, which may be a moment after the instance is ready."""
        vmi = await subresources.running_instance(self.kube, self.namespace, self.name, target)

        async def obstacle() -> str:
            try:
                async with subresources.tunnel(self.kube, vmi, ssh.PORT) as socket:
                    return (
                        ""
                        if await anext(subresources.received(socket), b"")
                        else "waiting for its SSH server"
                    )
            except subresources.NoAnswer as silence:
                return str(silence)

        await until_clear(obstacle, self.seconds, self.progress)
        return ssh.Shell(self.kube, vmi, self.key)


@contextlib.asynccontextmanager
async def temporary_application(
    kube: Client, namespace: str, name: str, spec: Object, seconds: float, progress: Progress
) -> AsyncIterator[TemporaryApplication]:
    ssh.program()
    with ssh.throwaway_key() as key:
        application = {
            "apiVersion": labels.API_VERSION,
            "kind": kinds.APPLICATION.name,
            "metadata": {"name": name, "labels": {TEMPORARY: name.split("-")[1]}},
            "spec": spec | {"ssh": {"authorizedKeys": [key.public]}},
        }
        try:
            await kube.create(kinds.APPLICATION, namespace, application)
            progress(f"created the Application {name} for the job")
            yield TemporaryApplication(kube, namespace, name, key, seconds, progress)
        finally:
            await remove_temporary(kube, namespace, name, progress)


async def remove_temporary(kube: Client, namespace: str, name: str, progress: Progress) -> None:
    """Returns once its guests are off. It leaves alone an Application that is not temporary."""
    application = await kube.find(kinds.APPLICATION, namespace, name)
    if application is None or TEMPORARY not in application["metadata"].get("labels", {}):
        return
    uid = application["metadata"]["uid"]
    with contextlib.suppress(NotFound):
        await kube.delete(kinds.APPLICATION, namespace, name, uid=uid)
    await until_gone(kube, kinds.APPLICATION, namespace, name, uid, _CLEANUP_SECONDS, progress)

    async def delete(obj: Object) -> None:
        metadata = obj["metadata"]
        with contextlib.suppress(NotFound):
            await kube.delete(kinds.BY_NAME[obj["kind"]], namespace, metadata["name"], uid=metadata["uid"])

    # Its ledger and records would outlive it.
    kept = await read_own(kube, namespace, name, kinds.CONFIG_MAP, kinds.SECRET)
    await asyncio.gather(*(delete(obj) for objects in kept for obj in objects))

    async def obstacle() -> str:
        (running,) = await read_own(kube, namespace, name, kinds.VMI)
        return f"waiting for the guests of {name} to stop" if running else ""

    await until_clear(obstacle, _CLEANUP_SECONDS, progress)
