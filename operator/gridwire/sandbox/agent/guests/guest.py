"""One run of a VMI in QEMU."""

import asyncio
import contextlib
import json
import os
import shutil
import socket
from collections.abc import AsyncIterator, Coroutine
from pathlib import Path
from typing import Any

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects, relay
from gridwire.sandbox.agent.disks import Disks
from gridwire.sandbox.agent.guests import probes, qemu
from gridwire.sandbox.agent.guests.bindings import Bindings
from gridwire.sandbox.agent.guests.media import Media
from gridwire.sandbox.agent.guests.network import Pod, PodNetwork
from gridwire.sandbox.agent.launcher import Launch, Launcher
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store
from gridwire.sandbox.layout import Layout

_VIRTIOFSD = (Path("/usr/libexec/virtiofsd"), Path("/usr/lib/qemu/virtiofsd"))
# A guest that is still booting misses the power button, so KubeVirt keeps pressing it.
_PRESS_SECONDS = 5


class Guest(Launcher):
    def __init__(
        self, layout: Layout, store: Store, network: PodNetwork, disks: Disks, launch: Launch
    ) -> None:
        super().__init__(layout, store, disks, launch)
        self._network = network
        self._directory = layout.run / "guests" / objects.uid(self.vmi)
        self._media = Media(store, disks, self.vmi, self._directory)
        self._cleanup = contextlib.AsyncExitStack()
        self._watching = False
        self._sharers: list[asyncio.subprocess.Process] = []
        self.pod: Pod | None = None
        self.console_log = layout.console_log(self.namespace, self.name)
        self.console_offset = self.console_log.stat().st_size if self.console_log.exists() else 0

    async def run(self) -> None:
        try:
            await self._boot_and_wait()
        finally:
            self._watching = False
            # The grace period may end meanwhile, and must not leave a wire half removed.
            closing = asyncio.create_task(self._cleanup.aclose())
            while not closing.done():
                with contextlib.suppress(asyncio.CancelledError):
                    await asyncio.shield(closing)

    async def transfer(self) -> None:
        raise GridwireError("guests run on one node")

    def resume(self) -> None:
        pass

    async def console(self) -> relay.Streams:
        directory = os.open(self._directory, os.O_PATH)
        try:
            return await asyncio.open_unix_connection(f"/proc/self/fd/{directory}/{qemu.CONSOLE_SOCKET}")
        finally:
            os.close(directory)

    def changed(self) -> None:
        super().changed()
        if self.pod and self.pod.ready != self.ready:
            self.pod.ready = self.ready
            self._network.changed()

    async def _boot_and_wait(self) -> None:
        enter = self._cleanup.enter_async_context
        self._directory.mkdir(parents=True)
        self._cleanup.callback(shutil.rmtree, self._directory)
        self.console_log.parent.mkdir(parents=True, exist_ok=True)
        self.pod = pod = await enter(self._network.pod(self.namespace, objects.launcher_labels(self.vmi)))
        self.ip = pod.ip
        drives = await self._media.drives()
        nics = await Bindings(self.store, self._network, pod, self.vmi, self._cleanup).connect()
        await self._network.enforce()
        self._media.update_shares()
        for share in self._media.shares.values():
            await self._share(share)
        ours, theirs = socket.socketpair()
        self._cleanup.callback(ours.close)
        with theirs:
            line = qemu.command(
                self.vmi, nics, drives, list(self._media.shares), self.console_log, theirs.fileno()
            )
            process = await enter(self._child([*pod.netns.enter, *line], theirs))
        events, monitor = await asyncio.open_unix_connection(sock=ours)
        self._cleanup.callback(monitor.close)
        with contextlib.suppress(ConnectionError):
            monitor.write(b'{"execute": "qmp_capabilities"}\n')
            async for message in events:
                self._hear(json.loads(message))
                if self.phase != "Running" and b'"return"' in message:
                    self.interfaces = [nic.status() for nic in nics]
                    self._powered_on(pod, monitor)
        if await process.wait():
            errors = (self._directory / "errors").read_text(errors="replace").strip()[-500:]
            raise GridwireError(f"QEMU ended with status {process.returncode}: {errors}")

    def _hear(self, message: Object) -> None:
        if message.get("event") == "VSERPORT_CHANGE":
            self.agent_connected = message["data"]["open"]
            self.changed()

    def _powered_on(self, pod: Pod, monitor: asyncio.StreamWriter) -> None:
        self.set_running()
        self._watching = True
        self.store.queue.add((self._watch, self.namespace, self.name))
        self._meanwhile(self._press_power_button(monitor))
        self._meanwhile(self._probe(pod))

    def _meanwhile(self, work: Coroutine[Any, Any, None]) -> None:
        self._cleanup.callback(asyncio.create_task(work).cancel)

    async def _watch(self, _namespace: str, _name: str) -> None:
        if self._watching:
            self._media.update_shares()

    async def _press_power_button(self, monitor: asyncio.StreamWriter) -> None:
        await self.stopping.wait()
        # The kubelet ends the pod's virtiofs containers at once, while the guest has its grace period.
        for sharer in self._sharers:
            with contextlib.suppress(ProcessLookupError):
                sharer.terminate()
        while not monitor.is_closing():
            monitor.write(b'{"execute": "system_powerdown"}\n')
            await asyncio.sleep(_PRESS_SECONDS)

    async def _probe(self, pod: Pod) -> None:
        if not (probe := dig(self.vmi, "spec.readinessProbe")):
            self.set_ready(True)
            return
        async for ready in probes.verdicts(probe, self._network.node, pod.ip, lambda: self.agent_connected):
            self.set_ready(ready)

    async def _share(self, share: Path) -> None:
        program = next(filter(Path.exists, _VIRTIOFSD), None)
        if not program:
            raise GridwireError("virtiofs needs virtiofsd, from the package qemu-system-common or virtiofsd")
        directory = os.open(self._directory, os.O_PATH)
        self._cleanup.callback(os.close, directory)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"/proc/self/fd/{directory}/{share.name}.sock")
            listener.listen()
            escaped = str(share).replace("\\", "\\\\").replace(",", "\\,")
            options = ["-o", f"source={escaped}", "-o", "sandbox=chroot", "-o", "cache=auto"]
            line = [str(program), f"--fd={listener.fileno()}", *options]
            self._sharers.append(await self._cleanup.enter_async_context(self._child(line, listener)))

    @contextlib.asynccontextmanager
    async def _child(
        self, line: list[str], passed: socket.socket
    ) -> AsyncIterator[asyncio.subprocess.Process]:
        """A process that ends with this run, and with the agent however that ends."""
        with (self._directory / "errors").open("ab") as errors:
            process = await asyncio.create_subprocess_exec(
                *("setpriv", "--pdeathsig", "KILL", *line),
                cwd=self._directory,
                pass_fds=[passed.fileno()],
                stderr=errors,
                # Linux shares CPU between sessions, and a guest deserves a share of its own.
                start_new_session=True,
            )
        try:
            yield process
        finally:
            # QEMU flushes its disks on SIGTERM.
            with contextlib.suppress(ProcessLookupError):
                process.terminate()
            await process.wait()
