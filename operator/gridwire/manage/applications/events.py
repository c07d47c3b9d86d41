"""The Events of an Application."""

import contextlib
import time
from dataclasses import dataclass

from gridwire.guest.protocol import OperationResult
from gridwire.kube.client import Client
from gridwire.kube.errors import KubeError
from gridwire.model import kinds
from gridwire.model.objects import timestamp


@dataclass(frozen=True, slots=True)
class Event:
    time: str
    type: str
    reason: str
    message: str
    count: int


async def read_events(kube: Client, namespace: str, name: str) -> list[Event]:
    """The newest comes first."""
    about = f"involvedObject.kind={kinds.APPLICATION.name},involvedObject.name={name}"
    found = [
        Event(
            each.get("lastTimestamp") or each["metadata"]["creationTimestamp"],
            type=each.get("type", ""),
            reason=each.get("reason", ""),
            message=each.get("message", ""),
            count=each.get("count", 1),
        )
        for each in await kube.list(kinds.EVENT, namespace, fields=about)
    ]
    return sorted(found, key=lambda event: event.time)[::-1]


async def record_operation(
    kube: Client, namespace: str, name: str, instance: str, operation: str, result: OperationResult
) -> None:
    """Without the output, which may be secret. Whoever may run an operation need not be allowed to post Events."""
    has_failed = result.timed_out or result.exit_code != 0
    outcome = "timed out" if result.timed_out else f"exited with {result.exit_code}"
    now = timestamp(time.time())
    with contextlib.suppress(KubeError):
        uid = (await kube.get(kinds.APPLICATION, namespace, name))["metadata"]["uid"]
        subject = {"apiVersion": kinds.APPLICATION.api_version, "kind": kinds.APPLICATION.name, "uid": uid}
        body = {
            "metadata": {"name": f"{name[:200]}.{time.time_ns():x}"},
            "involvedObject": subject | {"namespace": namespace, "name": name},
            "type": "Warning" if has_failed else "Normal",
            "reason": "OperationFailed" if has_failed else "OperationSucceeded",
            "message": f"operation {operation} on {instance} {outcome}",
            "source": {"component": "gridwire-ui"},
            "lastTimestamp": now,
        }
        await kube.create(kinds.EVENT, namespace, body)
