"""Carries out a plan's writes, and shows the cache what they did."""

import asyncio
import base64
import re
import time
from collections import defaultdict
from collections.abc import Sequence

from gridwire.controller import metrics
from gridwire.controller.cache import Cache
from gridwire.controller.logs import log
from gridwire.controller.queue import Key
from gridwire.kube.client import Client, path_of
from gridwire.kube.errors import ApiError, Conflict, KubeError, NotFound
from gridwire.model import labels
from gridwire.model.kinds import DATA_VOLUME, EVENT, SECRET, VMI, VMI_SUBRESOURCES, Object
from gridwire.model.objects import is_terminating, timestamp
from gridwire.planner.actions import Action, Event, Name, in_waves

WRITES_PER_APPLICATION = 8
WRITES_IN_ALL = 24
REFUSALS_PER_KIND = 8
"""In one wave. A quota that has refused this many will refuse the next thousand."""
MESSAGE_CHARS = 1000

Failure = tuple[Action, KubeError]


class Writer:
    def __init__(self, kube: Client, cache: Cache) -> None:
        self._kube = kube
        self._cache = cache
        self._slots = asyncio.Semaphore(WRITES_IN_ALL)

    async def run(self, key: Key, actions: Sequence[Action]) -> tuple[list[Action], list[Failure]]:
        """What was done and what failed. An action that needs a failed one is in neither."""
        done: list[Action] = []
        failures: list[Failure] = []
        lost: set[Name] = set()
        for wave in in_waves(actions):
            possible = [action for action in wave if action.needs.isdisjoint(lost)]
            errors = await self._run_together(key, possible)
            # In the plan's order, so that one fault always gives one message.
            failures += ((action, errors[action.target]) for action in possible if action.target in errors)
            done += (action for action in possible if action.target not in errors)
            lost |= errors.keys() | (
                {action.target for action in wave} - {action.target for action in possible}
            )
        return done, failures

    async def _run_together(self, key: Key, actions: Sequence[Action]) -> dict[Name, KubeError]:
        waiting = iter(actions)
        errors: dict[Name, KubeError] = {}
        refusals: defaultdict[object, list[KubeError]] = defaultdict(list)

        async def work() -> None:
            for action in waiting:
                alike = refusals[action.kind, action.verb, action.effect]
                if len(alike) >= REFUSALS_PER_KIND:
                    errors[action.target] = alike[-1]
                    continue
                try:
                    async with self._slots:
                        await self._run(key, action)
                except KubeError as error:
                    errors[action.target] = error
                    alike += [] if isinstance(error, Conflict | NotFound) else [error]

        await asyncio.gather(*(work() for _ in range(min(len(actions), WRITES_PER_APPLICATION))))
        return errors

    async def _run(self, key: Key, action: Action) -> None:
        if action.body is None:
            await self._delete(key.namespace, action)
        elif action.kind is VMI:
            # Only a drain's mark is ever taken off one, and KubeVirt discards what others write to its status.
            path = f"{path_of(VMI_SUBRESOURCES, key.namespace, action.name)}/evacuate/cancel"
            await self._kube.request(
                "PUT", path, {}, {"evacuationNodeName": action.body["status"]["nodeName"]}
            )
        else:
            send = self._kube.create if action.verb == "create" else self._kube.replace
            written = await send(action.kind, key.namespace, action.body)
            self._cache.store(action.kind, key.namespace).add_answer(written)
        metrics.ACTIONS.labels(action.kind.name, action.effect).inc()
        details = {
            "child": f"{action.kind.name}/{action.name}",
            "effect": action.effect,
            "why": action.reason,
        }
        # The Events tell of the rest, and a line for each child would be most of the log.
        level = log.info if action.is_destructive or action.effect in ("start", "live") else log.debug
        level(action.verb, extra=key.log_fields | details)

    async def _delete(self, namespace: str, action: Action) -> None:
        store = self._cache.store(action.kind, namespace)
        try:
            answer = await self._kube.delete(
                action.kind,
                namespace,
                action.name,
                uid=action.uid,
                propagation="Orphan" if action.verb == "release" else "Background",
            )
        except NotFound:
            answer = {}
        if answer.get("metadata", {}).get("finalizers"):
            store.add_answer(answer)
        else:
            store.forget(namespace, action.name, action.uid)

    async def set_finalizer(self, key: Key, obj: Object, wanted: bool) -> Object:
        metadata = obj["metadata"]
        present = metadata.get("finalizers", [])
        # The API server accepts no new finalizer once deletion has begun.
        if (labels.FINALIZER in present) == wanted or (wanted and is_terminating(obj)):
            return obj
        finalizers = [name for name in present if name != labels.FINALIZER] + [labels.FINALIZER] * wanted
        changes = {"finalizers": finalizers, "resourceVersion": metadata["resourceVersion"]}
        written = await self._kube.patch(*key, {"metadata": changes})
        store = self._cache.store(key.kind, key.namespace)
        if is_terminating(obj) and not finalizers:
            store.forget(key.namespace, key.name, metadata["uid"])
            return {}
        store.add_answer(written)
        return written

    async def set_power_requests(self, key: Key, obj: Object, value: str) -> Object:
        changes = {
            "annotations": {labels.POWER: value or None},
            "resourceVersion": obj["metadata"]["resourceVersion"],
        }
        written = await self._kube.patch(*key, {"metadata": changes})
        self._cache.store(key.kind, key.namespace).add_answer(written)
        return written

    async def set_status(self, key: Key, obj: Object, status: Object) -> None:
        if obj.get("status") == status:
            return
        # The subresource ignores the spec, so it is not sent.
        metadata = {field: obj["metadata"][field] for field in ("name", "uid", "resourceVersion")}
        body = {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata, "status": status}
        written = await self._kube.replace(key.kind, key.namespace, body, subresource="status")
        self._cache.store(key.kind, key.namespace).add_answer(written)

    async def post_events(self, key: Key, uid: str, events: Sequence[Event]) -> None:
        now = timestamp(time.time())
        subject = {"apiVersion": key.kind.api_version, "kind": key.kind.name, "uid": uid}
        for event in events:
            message = event.message[:MESSAGE_CHARS]
            (log.warning if event.warning else log.info)(
                message, extra=key.log_fields | {"reason": event.reason}
            )
            body = {
                # These names list in order, and a retry cannot post one twice.
                "metadata": {"name": f"{key.name[:200]}.{time.time_ns():x}"},
                "involvedObject": {**subject, "namespace": key.namespace, "name": key.name},
                "type": "Warning" if event.warning else "Normal",
                "reason": event.reason,
                "message": message,
                "source": {"component": "gridwire"},
                "firstTimestamp": now,
                "lastTimestamp": now,
                "count": 1,
            }
            try:
                await self._kube.create(EVENT, key.namespace, body)
            except ApiError as error:
                # A namespace that is being deleted takes no new objects, and status says the same.
                log.debug("cannot post an Event", extra=key.log_fields | {"error": str(error)})


def describe_refusal(action: Action, error: KubeError) -> str:
    cause = str(error)
    if isinstance(error, NotFound) and not error.reason:
        cause = f"the cluster does not serve {action.kind.name} in {action.kind.api_version}; install its CRD"
    elif action.kind is SECRET and action.body:
        cause = _without_values(cause, action.body)
    elif catalog := _clones_from(action):
        cause += f"; to clone from there the operator needs `create` on datavolumes/source in {catalog}"
    verb = {"replace": "update", "release": "delete"}.get(action.verb, action.verb)
    return f"cannot {verb} {action.kind.name} {action.name}: {cause}"[:MESSAGE_CHARS]


def _clones_from(action: Action) -> str | None:
    """The other namespace that a DataVolume's source is in. CDI's refusal does not name the right that it wants."""
    if action.kind is not DATA_VOLUME or action.body is None:
        return None
    namespace: str | None = action.body["spec"].get("source", {}).get("pvc", {}).get("namespace")
    return None if namespace == action.body["metadata"]["namespace"] else namespace


def _without_values(message: str, secret: Object) -> str:
    """An admission policy may quote any part of what it refuses, encoded or not."""
    encoded = list(secret.get("data", {}).values())
    decoded = [base64.b64decode(value).decode(errors="replace") for value in encoded]
    text = "\n".join([*encoded, *decoded, *secret.get("stringData", {}).values()])
    words = set(re.findall(r"\w+", text))

    def hide(match: re.Match[str]) -> str:
        word = match[0]
        return "***" if word in words or (len(word) >= 8 and word in text) else word

    return re.sub(r"\w+", hide, message[: MESSAGE_CHARS * 2])
