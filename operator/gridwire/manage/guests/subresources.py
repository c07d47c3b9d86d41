"""Reaches a guest through the API server: KubeVirt's console and portforward, and the launcher's log."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from http.client import responses
from typing import TypeVar

import aiohttp
from pydantic import BaseModel

from gridwire.compiler.sources import secret_data
from gridwire.errors import GridwireError
from gridwire.guest import protocol
from gridwire.kube.client import Client, path_of
from gridwire.kube.errors import ApiError, Forbidden, NotFound, Unauthorized
from gridwire.manage.applications import targets
from gridwire.manage.applications.reading import read_application, read_own
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation
from gridwire.model.report import MAX_REPORT_BYTES, GuestReport
from gridwire.planner.inventory import references

Socket = aiohttp.ClientWebSocketResponse
Answer = TypeVar("Answer", bound=BaseModel)

CHUNK_BYTES = 65_536
_PROTOCOL = "plain.kubevirt.io"
_LOG_CONTAINER = "guest-console-log"
_ANSWER_SECONDS = 30
_HEADER_BYTES = 4096


class NoAnswer(GridwireError):
    """KubeVirt could not connect to the guest."""


async def running_instances(
    kube: Client, namespace: str, application: str, target: str | None
) -> dict[str, Object]:
    """The VirtualMachineInstances of all that the target means, by instance. None of them may be off."""
    machines = await _machines(kube, namespace, application)
    return {name: _running(machines, application, name) for name in targets.select(machines, target)}


async def running_instance(kube: Client, namespace: str, application: str, target: str | None) -> Object:
    """The same for a target that must mean one instance."""
    machines = await _machines(kube, namespace, application)
    return _running(machines, application, targets.select_one(machines, target))


async def last_run(kube: Client, namespace: str, application: str, target: str | None) -> Object:
    """The same, even if it has crashed or is stopping: its log lasts as long as its launcher pod."""
    machines = await _machines(kube, namespace, application)
    instance = targets.select_one(machines, target)
    has_launcher = machines[instance]["kind"] == kinds.VMI.name and machines[instance].get("status", {}).get(
        "nodeName"
    )
    return machines[instance] if has_launcher else _running(machines, application, instance)


async def _machines(kube: Client, namespace: str, application: str) -> dict[str, Object]:
    await read_application(kube, namespace, application)
    vms, vmis = await read_own(kube, namespace, application, kinds.VM, kinds.VMI)
    return {annotation(each, labels.INSTANCE): each for each in (*vms, *vmis)}


def _running(machines: Mapping[str, Object], application: str, instance: str) -> Object:
    if machines[instance].get("status", {}).get("phase") != "Running":
        raise GridwireError(f"{instance} is not running; see `gridwire status {application}`")
    return machines[instance]


def console(kube: Client, vmi: Object) -> AbstractAsyncContextManager[Socket]:
    return _subresource(kube, vmi, "console", "its console")


def tunnel(kube: Client, vmi: Object, port: int) -> AbstractAsyncContextManager[Socket]:
    """A TCP connection to the management NIC."""
    return _subresource(kube, vmi, f"portforward/{port}/tcp", f"port {port}")


@contextlib.asynccontextmanager
async def _subresource(kube: Client, vmi: Object, suffix: str, what: str) -> AsyncIterator[Socket]:
    path = (
        f"{path_of(kinds.VMI_SUBRESOURCES, vmi['metadata']['namespace'], vmi['metadata']['name'])}/{suffix}"
    )
    async with contextlib.AsyncExitStack() as stack:
        try:
            socket = await stack.enter_async_context(kube.websocket(path, _PROTOCOL))
        except (Forbidden, Unauthorized) as error:
            right = f"{kinds.VMI_SUBRESOURCES.plural}/{suffix.partition('/')[0]}"
            raise GridwireError(f"you need the right to get {right} in subresources.kubevirt.io") from error
        except ApiError as error:
            instance = annotation(vmi, labels.INSTANCE)
            raise NoAnswer(f"{instance} does not answer on {what}: {error}") from error
        yield socket


async def received(socket: Socket) -> AsyncIterator[bytes]:
    async for message in socket:
        if message.type is aiohttp.WSMsgType.BINARY:
            yield message.data


async def relay(
    socket: Socket, read: Callable[[], Awaitable[bytes]], write: Callable[[bytes], Awaitable[object]]
) -> None:
    """Carries bytes both ways until either side ends: a websocket cannot be half closed."""

    async def inward() -> None:
        while data := await read():
            await socket.send_bytes(data)

    async def outward() -> None:
        async for data in received(socket):
            await write(data)

    tasks = [asyncio.create_task(inward()), asyncio.create_task(outward())]
    try:
        with contextlib.suppress(ConnectionError):
            await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def serial_log(
    kube: Client, vmi: Object, follow: bool = False, tail: int | None = None
) -> AsyncIterator[bytes]:
    """What the guest has written to its serial line since it was powered on."""
    namespace, instance = vmi["metadata"]["namespace"], annotation(vmi, labels.INSTANCE)
    pods = await kube.list(kinds.POD, namespace, labels=f"kubevirt.io/created-by={vmi['metadata']['uid']}")
    # A migration leaves the old launcher behind.
    here = [pod for pod in pods if pod["spec"].get("nodeName") == vmi["status"].get("nodeName")]
    if not here:
        raise GridwireError(f"{instance} has no launcher pod")
    pod = max(here, key=lambda each: each["metadata"]["creationTimestamp"])
    containers = (*pod["spec"]["containers"], *pod["spec"].get("initContainers", ()))
    if all(each["name"] != _LOG_CONTAINER for each in containers):
        raise GridwireError(f"KubeVirt keeps no serial log of {instance}: see its disableSerialConsoleLog")
    query = {"container": _LOG_CONTAINER, "follow": str(follow).lower()}
    if tail is not None:
        query["tailLines"] = str(tail)
    async for chunk in kube.stream(path_of(kinds.POD, namespace, pod["metadata"]["name"], "log"), query):
        yield chunk


async def read_report(kube: Client, vmi: Object) -> GuestReport:
    return _parse(GuestReport, await _ask(kube, vmi, "GET", "/status", MAX_REPORT_BYTES))


async def run_operation(
    kube: Client, vmi: Object, name: str, seconds: float | None = None
) -> protocol.OperationResult:
    """The guest enforces the operation's own timeout."""
    instance = annotation(vmi, labels.INSTANCE)
    unknown = GridwireError(f'{instance} has no operation "{name}"')
    token = await _token(kube, vmi)
    if not token or not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise unknown
    challenge = await _ask(kube, vmi, "GET", protocol.CHALLENGE_PATH, 1024)
    path, headers = protocol.operation_request(token, name, challenge)
    try:
        answer = await _ask(kube, vmi, "POST", path, protocol.MAX_RESULT_BYTES, headers, seconds)
    except _Refused as refusal:
        busy = GridwireError(f'operation "{name}" is already running on {instance}')
        stale = GridwireError(
            f'{instance} did not accept the request for "{name}": it was too busy to read it within a minute, '
            "or it has restarted or has another token. Nothing was run; try again."
        )
        raise {403: stale, 404: unknown, 409: busy}.get(refusal.code, refusal) from None
    return _parse(protocol.OperationResult, answer)


async def _token(kube: Client, vmi: Object) -> str:
    """From the Secret that it booted with, which a pending change has not replaced."""
    for name in (name for kind, name in references(vmi) if kind is kinds.SECRET):
        with contextlib.suppress(NotFound):
            secret = await kube.get(kinds.SECRET, vmi["metadata"]["namespace"], name)
            if token := secret_data(secret).get(protocol.TOKEN_KEY):
                return token.decode().strip()
    return ""


class _Refused(GridwireError):
    def __init__(self, instance: str, code: int) -> None:
        super().__init__(f'the kit of {instance} answered "{responses.get(code, "Unknown Status")}"')
        self.code = code


async def _ask(
    kube: Client,
    vmi: Object,
    method: str,
    path: str,
    max_bytes: int,
    headers: Mapping[str, str] | None = None,
    seconds: float | None = _ANSWER_SECONDS,
) -> str:
    """The kit speaks HTTP/1.0, so its answer ends with the connection."""
    instance, answer = annotation(vmi, labels.INSTANCE), bytearray()
    lines = [f"{method} {path} HTTP/1.0", *(f"{key}: {value}" for key, value in (headers or {}).items())]
    try:
        async with asyncio.timeout(seconds), tunnel(kube, vmi, labels.KIT_PORT) as socket:
            await socket.send_bytes("\r\n".join([*lines, "", ""]).encode())
            async for data in received(socket):
                answer += data
                if len(answer) > max_bytes + _HEADER_BYTES:
                    raise GridwireError(f"the answer of {instance} is over {max_bytes} bytes")
    except (TimeoutError, ConnectionError):
        answer.clear()
    head, _, body = answer.decode(errors="replace").partition("\r\n\r\n")
    if not (status := re.match(r"HTTP/1\.\d (\d{3})", head)):
        raise GridwireError(f"the kit of {instance} did not answer")
    if status[1] != "200":
        raise _Refused(instance, int(status[1]))
    return body


def _parse(model: type[Answer], text: str) -> Answer:
    try:
        return model.model_validate_json(text)
    except ValueError:
        raise GridwireError("the guest's answer is malformed") from None
