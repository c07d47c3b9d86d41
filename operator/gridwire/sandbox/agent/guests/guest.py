"""One run of a VMI in QEMU."""

import asyncio
import contextlib
import dataclasses
import os
import shutil
import signal
import socket
from collections.abc import AsyncIterator, Coroutine
from pathlib import Path
from typing import Any

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.sandbox.agent import claims, device_state, objects, relay
from gridwire.sandbox.agent.disks import Disks
from gridwire.sandbox.agent.guests import monitor, probes, qemu
from gridwire.sandbox.agent.guests.bindings import Bindings, Nic
from gridwire.sandbox.agent.guests.media import Drive, Media
from gridwire.sandbox.agent.guests.network import PodNetwork
from gridwire.sandbox.agent.guests.node import Pod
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
        self._directory = layout.run / "guests" / f"{objects.uid(self.vmi)}.{self.node}"
        self._media = Media(store, disks, self.vmi, self._directory)
        self._cleanup = contextlib.AsyncExitStack()
        self._watching = False
        self._sharers: list[asyncio.subprocess.Process] = []
        self._drives: list[Drive] = []
        self._nics: list[Nic] = []
        self._monitor: monitor.Monitor | None = None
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

    def migration_blocker(self) -> str:
        return "the sandbox's QEMU cannot migrate virtiofs" if self._media.shares else ""

    async def transfer(self) -> None:
        if not isinstance(self.source, Guest) or not self.source._monitor or not self._monitor:
            raise GridwireError("Live migration failed: QEMU is not running")
        uri = f"unix:../{self._directory.name}/{qemu.MIGRATION_SOCKET}"
        await monitor.migrate(self.source._monitor, self._monitor, uri)

    def resume(self) -> None:
        if self._monitor:
            self._monitor.send("cont")
        self.set_ready("readinessProbe" not in self.vmi["spec"])

    async def connect(self, name: str) -> relay.Streams:
        """To one of QEMU's sockets."""
        directory = os.open(self._directory, os.O_PATH)
        try:
            return await asyncio.open_unix_connection(f"/proc/self/fd/{directory}/{name}")
        finally:
            os.close(directory)

    async def console(self) -> relay.Streams:
        return await self.connect(qemu.CONSOLE_SOCKET)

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
        labels, source = objects.launcher_labels(self.vmi), self.source
        self.pod = pod = await enter(self._network.pod(self.node, self.namespace, labels))
        self.ip = pod.ip
        if isinstance(source, Guest):
            self._drives, self._nics = list(map(self._linked, source._drives)), source._nics
        else:
            self._drives = await self._media.drives()
        macs = {nic.name: nic.mac for nic in self._nics}
        self._nics = await Bindings(self.store, pod, self.vmi, self._cleanup).connect(macs)
        await self._network.enforce()
        self._media.update_shares()
        for share in self._media.shares.values():
            await self._share(share)
        if device_state.is_needed(self.vmi):
            await self._attach_state()
        ours, theirs = socket.socketpair()
        self._cleanup.callback(ours.close)
        with theirs:
            line = qemu.command(
                self.vmi,
                self._nics,
                self._drives,
                list(self._media.shares),
                self.console_log,
                theirs.fileno(),
            )
            line += qemu.INCOMING if source else ()
            process = await enter(self._child([*pod.netns.enter, *line], theirs))
        self._monitor = monitor.Monitor(await asyncio.open_unix_connection(sock=ours), self._hear)
        self._cleanup.callback(self._monitor.listening.cancel)
        if "return" in await asyncio.shield(self._monitor.send("qmp_capabilities")):
            self._started(pod, self._monitor)
        await self._monitor.listening
        if await process.wait():
            errors = (self._directory / "errors").read_text(errors="replace").strip()[-500:]
            raise GridwireError(f"QEMU ended with status {process.returncode}: {errors}")

    def _linked(self, drive: Drive) -> Drive:
        """KubeVirt copies a migrating guest's scratch and configuration disks. Here a link will do."""
        if drive.file.parent.parent != self._directory.parent:
            return drive
        (link := self._directory / drive.file.name).hardlink_to(drive.file)
        return dataclasses.replace(drive, file=link)

    def _hear(self, message: Object) -> None:
        if message.get("event") == "VSERPORT_CHANGE":
            self.agent_connected = message["data"]["open"]
            self.changed()

    def _started(self, pod: Pod, qmp: monitor.Monitor) -> None:
        self.interfaces = [nic.status() for nic in self._nics]
        if self.source:
            self.prepared = True
            self.changed()
        else:
            self.set_running()
        self._watching = True
        self.store.queue.add((self._watch, self.namespace, self.name))
        self._meanwhile(self._press_power_button(qmp))
        self._meanwhile(self._probe(pod))

    def _meanwhile(self, work: Coroutine[Any, Any, None]) -> None:
        self._cleanup.callback(asyncio.create_task(work).cancel)

    async def _watch(self, _namespace: str, _name: str) -> None:
        if self._watching:
            self._media.update_shares()

    async def _press_power_button(self, qmp: monitor.Monitor) -> None:
        await self.stopping.wait()
        # The kubelet ends the pod's virtiofs containers at once, while the guest has its grace period.
        for sharer in self._sharers:
            with contextlib.suppress(ProcessLookupError):
                sharer.terminate()
        while True:
            qmp.send("system_powerdown")
            await asyncio.sleep(_PRESS_SECONDS)

    async def _probe(self, pod: Pod) -> None:
        """A migration's target is a new Pod, whose probe begins anew with its initial delay."""
        if not (probe := dig(self.vmi, "spec.readinessProbe")):
            self.set_ready(not self.source)
            return
        async for ready in probes.verdicts(probe, pod.node, pod.ip, lambda: self.agent_connected):
            self.set_ready(ready)

    async def _attach_state(self) -> None:
        if not (claim := device_state.find(self.store, self.vmi)):
            raise GridwireError("the claim with its TPM has gone")
        state, domain = self._disks.directory(claims.disk_name(claim)), self.vmi["spec"]["domain"]
        state.mkdir(exist_ok=True)
        (self._directory / qemu.STATE).symlink_to(state)
        if (efi := dig(domain, "firmware.bootloader.efi")) and efi.get("persistent"):
            variables = qemu.efi_images(efi)[1]
            if not (state / variables.name).exists():
                shutil.copyfile(variables, state / variables.name)
        if "tpm" in domain["devices"]:
            if not shutil.which("swtpm"):
                raise GridwireError("a TPM needs the package swtpm")
            with self._listener(qemu.TPM_SOCKET) as listener:
                control = f"type=unixio,fd={listener.fileno()}"
                line = ["swtpm", "socket", "--tpm2", "--tpmstate", f"dir={qemu.STATE}", "--ctrl", control]
                await self._cleanup.enter_async_context(self._child(line, listener))

    def _listener(self, name: str) -> socket.socket:
        directory = os.open(self._directory, os.O_PATH)
        self._cleanup.callback(os.close, directory)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(f"/proc/self/fd/{directory}/{name}")
        listener.listen()
        return listener

    async def _share(self, share: Path) -> None:
        program = next(filter(Path.exists, _VIRTIOFSD), None)
        if not program:
            raise GridwireError("virtiofs needs virtiofsd, from the package qemu-system-common or virtiofsd")
        with self._listener(f"{share.name}.sock") as listener:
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
                process.send_signal(signal.SIGKILL if self.killed else signal.SIGTERM)
            await process.wait()
