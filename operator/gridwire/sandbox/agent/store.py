"""A watched copy of the cluster, and a queue that runs a job again when anything that it read changes."""

import asyncio
import collections
import contextlib
import contextvars
import hashlib
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterable
from typing import TypeVar

from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict, KubeError, NotFound
from gridwire.model.kinds import EVENT, Kind, Object
from gridwire.sandbox.agent import objects

Reconciler = Callable[[str, str], Awaitable[None]]
Job = tuple[Reconciler, str, str]
Listener = Callable[[Object], None]

_Outcome = TypeVar("_Outcome")

_WORKERS = 16
_RETRY_SECONDS = 1
_log = logging.getLogger(__name__)
_job: contextvars.ContextVar[Job | None] = contextvars.ContextVar("job", default=None)


class Queue:
    def __init__(self) -> None:
        self._ready: asyncio.Queue[Job] = asyncio.Queue()
        self._wanted: set[Job] = set()
        self._active: set[Job] = set()
        self._readers: dict[Hashable, dict[Job, None]] = collections.defaultdict(dict)

    def add(self, job: Job) -> None:
        if job not in self._wanted and job not in self._active:
            self._ready.put_nowait(job)
        self._wanted.add(job)

    def again_in(self, seconds: float) -> None:
        if job := _job.get():
            asyncio.get_running_loop().call_later(seconds, self.add, job)

    def depend(self, topic: Hashable) -> None:
        """Runs the current job again at the topic's next change."""
        if job := _job.get():
            self._readers[topic][job] = None

    def changed(self, topic: Hashable) -> None:
        for job in self._readers.pop(topic, ()):
            self.add(job)

    async def until(self, check: Callable[[], _Outcome | None]) -> _Outcome:
        """The first true result of a check, which runs as a job. It is for detached tasks."""
        outcome: asyncio.Future[_Outcome] = asyncio.get_running_loop().create_future()

        async def job(_namespace: str, _name: str) -> None:
            if not outcome.done() and (result := check()):
                outcome.set_result(result)

        self.add((job, "", ""))
        return await outcome

    async def run(self) -> None:
        await asyncio.gather(*(self._work() for _ in range(_WORKERS)))

    async def _work(self) -> None:
        while True:
            reconcile, namespace, name = job = await self._ready.get()
            self._wanted.remove(job)
            self._active.add(job)
            _job.set(job)
            try:
                await reconcile(namespace, name)
            except (Conflict, NotFound):
                self.again_in(_RETRY_SECONDS)
            except Exception as error:
                _log.warning("%s/%s: %s", namespace, name, error, exc_info=not isinstance(error, KubeError))
                self.again_in(_RETRY_SECONDS)
            self._active.remove(job)
            if job in self._wanted:
                self._ready.put_nowait(job)


def detached(work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
    """Starts a task whose reads do not count as the current job's."""

    async def run() -> None:
        await work()

    return asyncio.create_task(run(), context=contextvars.Context())


def _version(body: Object) -> int:
    return int(body["metadata"]["resourceVersion"])


class Store:
    def __init__(self, kube: Client, kinds: Iterable[Kind]) -> None:
        self.kube = kube
        self.queue = Queue()
        self._objects: dict[Kind, dict[tuple[str, str], Object]] = {kind: {} for kind in kinds}
        self._watched_to = dict.fromkeys(self._objects, 0)
        self._listeners: dict[Kind, list[Listener]] = collections.defaultdict(list)

    def get(self, kind: Kind, namespace: str, name: str) -> Object | None:
        self.queue.depend((kind, namespace, name))
        return self._objects[kind].get((namespace, name))

    def all(self, kind: Kind) -> list[Object]:
        self.queue.depend(kind)
        return list(self._objects[kind].values())

    def listen(self, kind: Kind, listener: Listener) -> None:
        """The listener gets each object that appears, changes or goes."""
        self._listeners[kind].append(listener)

    def reconcile(self, kind: Kind, reconciler: Reconciler) -> None:
        self.listen(kind, lambda body: self.queue.add((reconciler, *objects.address(body))))

    async def fill(self) -> None:
        await asyncio.gather(*map(self._list, self._objects))

    async def run(self) -> None:
        await asyncio.gather(self.queue.run(), *map(self._follow, self._objects))

    async def create(self, kind: Kind, namespace: str, body: Object) -> Object:
        return self._written(kind, await self.kube.create(kind, namespace, body))

    async def replace(self, kind: Kind, body: Object, subresource: str = "") -> Object:
        namespace, _ = objects.address(body)
        return self._written(kind, await self.kube.replace(kind, namespace, body, subresource=subresource))

    async def set_status(self, kind: Kind, body: Object, status: Object) -> Object:
        if status == body.get("status"):
            return body
        return await self.replace(kind, body | {"status": status}, "status")

    async def set_finalizer(self, kind: Kind, body: Object, finalizer: str, present: bool) -> Object:
        finalizers = objects.dig(body, "metadata.finalizers", [])
        if (finalizer in finalizers) == present:
            return body
        wanted = [*finalizers, finalizer] if present else [each for each in finalizers if each != finalizer]
        return await self.replace(kind, body | {"metadata": body["metadata"] | {"finalizers": wanted}})

    async def delete(self, kind: Kind, body: Object) -> None:
        if not objects.deleting(body):
            with contextlib.suppress(NotFound):
                await self.kube.delete(kind, *objects.address(body), uid=objects.uid(body))

    async def warn(self, body: Object, reason: str, message: str) -> None:
        """Records a Warning Event, once however often it is asked to."""
        namespace, name = objects.address(body)
        subject = {"namespace": namespace, "name": name, "uid": body["metadata"].get("uid")}
        digest = hashlib.sha256(f"{subject}{reason}{message}".encode()).hexdigest()[:16]
        event = objects.new(
            EVENT,
            f"{name[:200].rstrip('.-')}.{digest}",
            involvedObject=subject | {"apiVersion": body["apiVersion"], "kind": body["kind"]},
            type="Warning",
            reason=reason,
            message=message,
            count=1,
            firstTimestamp=objects.timestamp(),
            lastTimestamp=objects.timestamp(),
        )
        with contextlib.suppress(KubeError):
            await self.kube.create(EVENT, namespace, event)

    def _written(self, kind: Kind, body: Object) -> Object:
        # A reply that the watch has overtaken could bring a deleted object back.
        if _version(body) > self._watched_to[kind]:
            self._record(kind, body)
        return body

    def _record(self, kind: Kind, body: Object, gone: bool = False) -> None:
        key = objects.address(body)
        known = self._objects[kind].get(key)
        if known and _version(known) >= _version(body) + gone:
            return
        body["metadata"].pop("managedFields", None)
        body |= {"apiVersion": kind.api_version, "kind": kind.name}
        if gone:
            self._objects[kind].pop(key, None)
        else:
            self._objects[kind][key] = body
        self.queue.changed((kind, *key))
        self.queue.changed(kind)
        for listener in self._listeners[kind]:
            listener(body)

    async def _list(self, kind: Kind) -> None:
        vanished = dict(self._objects[kind])
        async for page in self.kube.pages(kind):
            for body in page["items"]:
                vanished.pop(objects.address(body), None)
                self._record(kind, body)
        for body in vanished.values():
            self._record(kind, body, gone=True)
        self._watched_to[kind] = _version(page)

    async def _follow(self, kind: Kind) -> None:
        stale = False
        while True:
            try:
                if stale:
                    await self._list(kind)
                    stale = False
                async for change, body in self.kube.watch(kind, since=str(self._watched_to[kind])):
                    self._watched_to[kind] = _version(body)
                    if change != "BOOKMARK":
                        self._record(kind, body, gone=change == "DELETED")
            except KubeError:
                stale = True
                await asyncio.sleep(0.3)
