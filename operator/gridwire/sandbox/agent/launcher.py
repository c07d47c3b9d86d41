"""A VMI's run on one node: from power-on or its arrival, to power-off or its departure."""

import abc
import asyncio
import base64
import dataclasses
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

FINAL = ("Succeeded", "Failed")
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


@dataclasses.dataclass(frozen=True)
class Launch:
    vmi: Object
    node: str
    source: "Launcher | None" = None
    """In a migration's target, the launcher that has the guest."""


class Launcher(abc.ABC):
    def __init__(self, layout: Layout, store: Store, disks: NoDisks, launch: Launch) -> None:
        self.layout = layout
        self.store = store
        self._disks = disks
        self.vmi, self.node, self.source = launch.vmi, launch.node, launch.source
        self.namespace, self.name = objects.address(self.vmi)
        self.phase = "Scheduled"
        self.problem = ""
        self.ip = ""
        self.prepared = False
        """A migration's target is waiting for the guest."""
        self.killed = False
        self._departed = False
        self.ready = False
        self.agent_connected = False
        self.frozen = False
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

    @abc.abstractmethod
    async def transfer(self) -> None:
        """Fetches the guest from the source. If it fails or is cancelled, the guest runs on there."""

    @abc.abstractmethod
    def resume(self) -> None:
        """Runs the guest that has arrived."""

    def migration_blocker(self) -> str:
        """Why the sandbox cannot migrate a guest that KubeVirt could."""
        return ""

    async def take_over(self) -> None:
        await self.transfer()
        if source := self.source:
            self.agent_connected = source.agent_connected
            source._departed = True
            source.set_ready(False)
            source.task.cancel()
        self.set_running("migrate")
        self.resume()
        self.source = None

    def kill(self) -> None:
        """The node has lost power."""
        if self.task.cancel():
            self.killed, self.problem = True, "its node lost power"

    def stop(self, seconds: float) -> None:
        """Presses the power button, and pulls the plug after that long."""
        if self.task.done() or self._grace.expired() or self._departed or self.killed:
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

    def set_running(self, event: str = "boot") -> None:
        self.phase = "Running"
        self._record(event)
        self.changed()

    def set_ready(self, ready: bool) -> None:
        if (ready := ready and not self.stopping.is_set() and not self._departed) != self.ready:
            self.ready = ready
            if ready:
                self._record("ready")
            self.changed()

    def changed(self) -> None:
        self.store.queue.changed(self)

    async def _supervise(self) -> None:
        try:
            async with self._grace:
                if not self.source:
                    await hostdisks.prepare(self.store, self._disks, self.vmi)
                await self.run()
        except TimeoutError:
            self.problem = "the guest did not shut down within its grace period"
        except Exception as error:
            self.problem = str(error)
            _log.warning(
                "%s/%s: %s", self.namespace, self.name, error, exc_info=not isinstance(error, GridwireError)
            )
            if self.phase == "Scheduled" and not self.source:
                self._record("fail")
                await self.store.warn(self.vmi, "SyncFailed", self.problem)
                self.changed()
                await asyncio.sleep(self.start_seconds)

    def _finished(self, _: object) -> None:
        if self.phase == "Running" and not self._departed:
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
            "node": self.node,
            "time": time.time(),
            "rule": self.rule,
        }
        with self.layout.power_log.open("ab") as log:
            log.write(orjson.dumps(record) + b"\n")
