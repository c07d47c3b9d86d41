"""One run of one VMI, from power-on to power-off."""

import abc
import asyncio
import base64
import logging
import time

import orjson

from gridwire.errors import GridwireError
from gridwire.model.kinds import CONFIG_MAP, SECRET, Kind, Object
from gridwire.model.labels import INSTANCE
from gridwire.sandbox.agent import hostdisks, objects
from gridwire.sandbox.agent.disks import NoDisks
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store, detached
from gridwire.sandbox.layout import Layout

_log = logging.getLogger(__name__)
_REFERENCES = {
    "configMap.name": CONFIG_MAP,
    "secret.secretName": SECRET,
    "sysprep.configMap.name": CONFIG_MAP,
    "sysprep.secret.name": SECRET,
    "cloudInitNoCloud.secretRef.name": SECRET,
    "cloudInitNoCloud.networkDataSecretRef.name": SECRET,
}


def references(*volumes: Object) -> list[tuple[Kind, str]]:
    """The ConfigMaps and Secrets that volumes are made from."""
    return [
        (kind, name) for each in volumes for path, kind in _REFERENCES.items() if (name := dig(each, path))
    ]


def files(store: Store, namespace: str, *volumes: Object) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    for kind, name in references(*volumes):
        body = store.get(kind, namespace, name)
        decode = base64.b64decode if kind is SECRET else str.encode
        found |= {key: decode(value) for key, value in dig(body, "data", {}).items()}
        found |= {key: base64.b64decode(value) for key, value in dig(body, "binaryData", {}).items()}
    return found


class Launcher(abc.ABC):
    def __init__(self, layout: Layout, store: Store, disks: NoDisks, vmi: Object) -> None:
        self.layout = layout
        self.store = store
        self._disks = disks
        self.vmi = vmi
        self.namespace, self.name = objects.address(vmi)
        self.phase = "Scheduled"
        self.problem = ""
        self.ready = False
        self.agent_connected = False
        self.interfaces: list[Object] = []
        self.rule: Object | None = None
        # KubeVirt goes on trying to start a guest for four minutes.
        self.start_seconds: float = 2
        self.stopping = asyncio.Event()
        self._grace = asyncio.timeout(None)
        self.task = detached(self._supervise)
        self.task.add_done_callback(self._finished)

    @abc.abstractmethod
    async def run(self) -> None:
        """Returns once the guest has powered off. Cancelling it pulls the plug."""

    def stop(self, seconds: float) -> None:
        """Presses the power button, and pulls the plug after that long."""
        if self.task.done() or self._grace.expired():
            return
        if self.phase == "Running":
            deadline = asyncio.get_running_loop().time() + seconds
            self._grace.reschedule(min(deadline, self._grace.when() or deadline))
            if not self.stopping.is_set():
                self._record("shutdown")
        elif not self.stopping.is_set():
            self.task.cancel()
        self.stopping.set()
        self.set_ready(False)

    def set_running(self) -> None:
        self.phase = "Running"
        self._record("boot")
        self.changed()

    def set_ready(self, ready: bool) -> None:
        if (ready := ready and not self.stopping.is_set()) != self.ready:
            self.ready = ready
            if ready:
                self._record("ready")
            self.changed()

    def changed(self) -> None:
        self.store.queue.changed(self)

    async def _supervise(self) -> None:
        try:
            async with self._grace:
                await hostdisks.prepare(self.store, self._disks, self.vmi)
                await self.run()
        except TimeoutError:
            self.problem = "the guest did not shut down within its grace period"
        except Exception as error:
            self.problem = str(error)
            _log.warning(
                "%s/%s: %s", self.namespace, self.name, error, exc_info=not isinstance(error, GridwireError)
            )
            if self.phase == "Scheduled":
                self._record("fail")
                await self.store.warn(self.vmi, "SyncFailed", self.problem)
                self.changed()
                await asyncio.sleep(self.start_seconds)

    def _finished(self, _: object) -> None:
        if self.phase == "Running":
            self._record("crash" if self.problem else "off")
        self.phase, self.ready = "Failed" if self.problem else "Succeeded", False
        self.changed()

    def _record(self, event: str) -> None:
        record = {
            "event": event,
            "namespace": self.namespace,
            "name": self.name,
            "instance": objects.annotations(self.vmi).get(INSTANCE),
            "uid": objects.uid(self.vmi),
            "time": time.time(),
            "rule": self.rule,
        }
        with self.layout.power_log.open("ab") as log:
            log.write(orjson.dumps(record) + b"\n")
