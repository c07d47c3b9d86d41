"""KubeVirt's subresource API and the kubelet's container logs, both reached through the API server."""

import asyncio
import contextlib

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from gridwire.errors import GridwireError
from gridwire.model import units
from gridwire.model.kinds import MIGRATION, SERVICE, VM, VMI, Kind, Object
from gridwire.sandbox.agent import machines, migrations, objects, pods, relay
from gridwire.sandbox.agent.freezing import Freezer
from gridwire.sandbox.agent.guests.guest import Guest
from gridwire.sandbox.agent.guests.node import Pod
from gridwire.sandbox.agent.instances import Instances
from gridwire.sandbox.agent.kubelet import Kubelet
from gridwire.sandbox.agent.store import Store

API_SERVICE = Kind("apiregistration.k8s.io/v1", "APIService", "apiservices")
_GROUP = "subresources.kubevirt.io"
_ROOT = f"/apis/{_GROUP}/v1"
_SERVED = (
    "virtualmachineinstances/console",
    "virtualmachineinstances/evacuate/cancel",
    "virtualmachineinstances/freeze",
    "virtualmachineinstances/portforward",
    "virtualmachineinstances/unfreeze",
    "virtualmachines/migrate",
    "virtualmachines/restart",
)


def registration(port: int, ca_bundle: str) -> tuple[Object, Object]:
    """A Service for the namespace kubevirt, and the APIService that leads to it."""
    service = objects.new(SERVICE, "virt-api", spec={"type": "ExternalName", "externalName": "localhost"})
    spec = {
        "group": _GROUP,
        "version": "v1",
        "groupPriorityMinimum": 1000,
        "versionPriority": 15,
        "caBundle": ca_bundle,
        "service": {"namespace": "kubevirt", "name": "virt-api", "port": port},
    }
    return service, objects.new(API_SERVICE, f"v1.{_GROUP}", spec=spec)


class _Refusal(Exception):
    def __init__(self, code: int, reason: str, message: str) -> None:
        self.status = {"kind": "Status", "apiVersion": "v1", "status": "Failure"}
        self.status |= {"reason": reason, "message": message}
        self.code = code


def _for_api_server(handler: Handler) -> Handler:
    """The API server has checked the user's rights. It alone holds a client certificate."""

    async def guarded(request: web.Request) -> web.StreamResponse:
        try:
            if not request.get_extra_info("peercert"):
                raise _Refusal(401, "Unauthorized", "ask through the API server")
            return await handler(request)
        except _Refusal as refusal:
            return web.json_response({**refusal.status, "code": refusal.code}, status=refusal.code)

    return guarded


class Subresources:
    def __init__(
        self,
        store: Store,
        vms: machines.Machines,
        instances: Instances,
        kubelet: Kubelet,
        virt_api: Pod | None,
    ) -> None:
        self._store = store
        self._machines = vms
        self._instances = instances
        self._kubelet = kubelet
        self._virt_api = virt_api
        self._freezer = Freezer()
        self._consoles: dict[Guest, asyncio.StreamWriter] = {}

    def routes(self) -> list[web.RouteDef]:
        vm, vmi = (f"{_ROOT}/namespaces/{{namespace}}/{kind.plural}/{{name}}" for kind in (VM, VMI))
        handlers: list[tuple[str, str, Handler]] = [
            ("GET", _ROOT, self._discovery),
            ("PUT", f"{vm}/{{verb:start|restart}}", self._start),
            ("PUT", f"{vm}/migrate", self._migrate),
            ("PUT", f"{vmi}/{{verb:freeze|unfreeze}}", self._freeze),
            ("PUT", f"{vmi}/evacuate/cancel", self._cancel_evacuation),
            ("GET", f"{vmi}/console", self._console),
            ("GET", "/containerLogs/{namespace}/{pod}/{container}", self._log),
        ]
        for path in (vm, vmi):
            handlers += [
                ("GET", rf"{path}/portforward/{{port:\d+}}{end}", self._forward) for end in ("", "/tcp")
            ]
        return [web.route(method, path, _for_api_server(handler)) for method, path, handler in handlers]

    async def _discovery(self, _request: web.Request) -> web.Response:
        resources = [
            {"name": name, "singularName": "", "namespaced": True, "kind": "", "verbs": []}
            for name in _SERVED
        ]
        listing = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": f"{_GROUP}/v1"}
        return web.json_response({**listing, "resources": resources})

    async def _start(self, request: web.Request) -> web.Response:
        vm = self._find(VM, request)
        vmi, strategy = self._store.get(VMI, *objects.address(vm)), machines.run_strategy(vm)
        if request.match_info["verb"] == "start":
            if vmi or strategy != "Manual":
                raise _Refusal(
                    409, "Conflict", "the sandbox starts only a stopped VM with runStrategy Manual"
                )
        elif not vmi or strategy in ("Halted", "Once"):
            raise _Refusal(
                409, "Conflict", f"VM is not running, or {strategy} does not support restart requests"
            )
        await self._machines.restart(vm, vmi)
        return web.Response(status=202)

    async def _cancel_evacuation(self, request: web.Request) -> web.Response:
        vmi, options = self._find(VMI, request), await request.json()
        if objects.dig(vmi, "status.evacuationNodeName") not in (None, options.get("evacuationNodeName")):
            raise _Refusal(500, "InternalError", "Internal error occurred: it is evacuated from another node")
        await self._store.kube.patch(VMI, *objects.address(vmi), {"status": {"evacuationNodeName": None}})
        return web.Response()

    async def _migrate(self, request: web.Request) -> web.Response:
        self._find(VM, request)
        vmi, options = self._find(VMI, request), await request.json() if request.can_read_body else {}
        namespace, name = objects.address(vmi)
        if objects.dig(vmi, "status.phase") != "Running":
            raise _Refusal(409, "Conflict", "VM is not running")
        if faults := await migrations.faults(self._store.kube, namespace, name):
            raise _Refusal(500, "InternalError", f"Internal error occurred: {faults[0]}")
        spec = {field: options[field] for field in ("addedNodeSelector",) if options.get(field)}
        migration = migrations.new(vmi, "kubevirt-migrate-vm-", **spec)
        await self._store.kube.create(MIGRATION, namespace, migration, dry_run=bool(options.get("dryRun")))
        return web.Response(status=202)

    async def _freeze(self, request: web.Request) -> web.Response:
        launcher = self._instances.launchers.get(objects.address(self._find(VMI, request)))
        if not launcher or launcher.phase != "Running":
            raise _Refusal(409, "Conflict", "VM is not running")
        try:
            if request.match_info["verb"] == "freeze":
                await self._freezer.freeze(launcher, units.seconds((await request.json())["unfreezeTimeout"]))
            else:
                await self._freezer.thaw(launcher)
        except (GridwireError, KeyError, ValueError) as error:
            raise _Refusal(500, "InternalError", f"Internal error occurred: {error}") from error
        return web.Response()

    async def _console(self, request: web.Request) -> web.StreamResponse:
        guest = self._guest(request)
        if not objects.dig(guest.vmi, "spec.domain.devices.autoattachSerialConsole", True):
            raise _Refusal(400, "BadRequest", "No serial consoles are present.")
        # As in KubeVirt, a new client takes the console from the last.
        if earlier := self._consoles.get(guest):
            earlier.close()
        reader, writer = await guest.console()
        self._consoles[guest] = writer
        try:
            return await _tunnel(request, reader, writer)
        finally:
            if self._consoles.get(guest) is writer:
                del self._consoles[guest]

    async def _forward(self, request: web.Request) -> web.StreamResponse:
        address = next((nic.get("ipAddress") for nic in self._guest(request).interfaces), None)
        if not address or not self._virt_api:
            raise _Refusal(400, "BadRequest", "no network interfaces are present")
        try:
            streams = await self._virt_api.dial(address, int(request.match_info["port"]))
        except OSError as error:
            raise _Refusal(500, "InternalError", f"dialing VM: {error or 'timed out'}") from error
        return await _tunnel(request, *streams)

    async def _log(self, request: web.Request) -> web.StreamResponse:
        pod = self._kubelet.pods.get((request.match_info["namespace"], request.match_info["pod"]))
        guest = pod and pod.launcher
        if not isinstance(guest, Guest) or not guest.console_log.exists():
            raise _Refusal(400, "BadRequest", "the container is waiting to start")
        if request.match_info["container"] != pods.CONSOLE_CONTAINER:
            return web.Response()
        response = web.StreamResponse()
        await response.prepare(request)
        with guest.console_log.open("rb") as log, contextlib.suppress(ConnectionError):
            log.seek(guest.console_offset)
            lines = log.readlines()
            await response.write(
                b"".join(lines[max(0, len(lines) - int(request.query.get("tailLines", len(lines)))) :])
            )
            while request.query.get("follow") == "true" and not guest.task.done() and request.transport:
                await asyncio.sleep(0.2)
                await response.write(log.read())
        return response

    def _find(self, kind: Kind, request: web.Request) -> Object:
        name = request.match_info["name"]
        if not (body := self._store.get(kind, request.match_info["namespace"], name)):
            raise _Refusal(404, "NotFound", f'{kind.name.lower()}.kubevirt.io "{name}" not found')
        return body

    def _guest(self, request: web.Request) -> Guest:
        launcher = self._instances.launchers.get(objects.address(self._find(VMI, request)))
        if not launcher or launcher.phase != "Running":
            raise _Refusal(400, "BadRequest", "VMI is not running")
        if not self._kubelet.nodes.reachable(launcher.node):
            raise _Refusal(500, "InternalError", f"unable to connect to virt-handler on {launcher.node}")
        if not isinstance(launcher, Guest):
            raise _Refusal(400, "BadRequest", "this sandbox runs no guests")
        return launcher


async def _tunnel(
    request: web.Request, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> web.StreamResponse:
    websocket = web.WebSocketResponse(protocols=["plain.kubevirt.io"], compress=False)

    async def to_client() -> None:
        with contextlib.suppress(OSError):
            while chunk := await reader.read(relay.CHUNK):
                await websocket.send_bytes(chunk)
        await websocket.close()

    with contextlib.closing(writer), contextlib.suppress(OSError):
        await websocket.prepare(request)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(to_client())
            with contextlib.closing(writer), contextlib.suppress(OSError):
                async for message in websocket:
                    if message.type is WSMsgType.BINARY:
                        writer.write(message.data)
                        await writer.drain()
    return websocket
