"""Programs that outlive the command that started them."""

import contextlib
import os
import select
import signal
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from gridwire.errors import GridwireError
from gridwire.sandbox import programs
from gridwire.sandbox.layout import Layout

START_SECONDS = 180


def _birth(pid: int) -> str | None:
    """What tells a live process from a later one with the same PID."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (FileNotFoundError, ProcessLookupError):
        return None
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None if state == "Z" else f"{boot}/{fields[18]}"


class Daemon:
    def __init__(
        self, layout: Layout, name: str, command: Callable[[], Sequence[object]], ready: Callable[[], bool]
    ) -> None:
        self.name = name
        self.log = layout.logs / f"{name}.log"
        self._pid_file = layout.run / f"{name}.pid"
        self._command = command
        self._ready = ready

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        if not self._pid_file.exists():
            return None
        pid, birth = self._pid_file.read_text().split()
        return int(pid) if _birth(int(pid)) == birth else None

    def start(self, *arguments: str, wait: bool = True) -> None:
        if self.pid is None:
            self._spawn([*map(str, self._command()), *arguments])
        if wait:
            self.wait_ready()

    def wait_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self._ready():
            if self.pid is None or time.monotonic() > deadline:
                problem = "exited" if self.pid is None else f"is not ready after {START_SECONDS} s"
                tail = self.log.read_text(errors="replace")[-2000:]
                raise GridwireError(f"{self.name} {problem}. The end of {self.log}:\n{tail}")
            time.sleep(0.05)

    def stop(self, patience: float = 10) -> None:
        self._end(signal.SIGTERM, patience)
        self.kill()

    def kill(self) -> None:
        self._end(signal.SIGKILL, START_SECONDS)

    def restart(self) -> None:
        self.kill()
        self.start()

    def send(self, number: signal.Signals) -> None:
        if (pid := self.pid) is None:
            raise GridwireError(f"{self.name} is not running")
        os.kill(pid, number)

    def _spawn(self, command: list[str]) -> None:
        # Nothing here may find an ambient cluster, or send loopback traffic to a proxy.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("KUBERNETES_", "ETCD_")) and not name.lower().endswith("_proxy")
        }
        pid = os.posix_spawnp(
            command[0],
            command,
            environment | {"KUBECONFIG": os.devnull, "PATH": programs.search_path()},
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_OPEN, 1, str(self.log), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
            setsid=True,
        )
        self._pid_file.write_text(f"{pid} {_birth(pid) or 'gone'}")

    def _end(self, number: signal.Signals, patience: float) -> None:
        if (pid := self.pid) is None:
            return
        with contextlib.suppress(ProcessLookupError, ChildProcessError), contextlib.ExitStack() as cleanup:
            handle = os.pidfd_open(pid)
            cleanup.callback(os.close, handle)
            signal.pidfd_send_signal(handle, number)
            exited = select.poll()
            exited.register(handle, select.POLLIN)
            exited.poll(patience * 1000)
            os.waitpid(pid, os.WNOHANG)
