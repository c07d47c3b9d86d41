"""The files behind volumes: qcow2 overlays whose only backing file is an image that never changes."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import threading
import time
import urllib.parse
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

from gridwire import paths
from gridwire.errors import GridwireError
from gridwire.sandbox.agent import commands
from gridwire.sandbox.agent.objects import MIB

_stopped: Counter[int] = Counter()
"""How many cuts need each QEMU to stand still."""
_stopping = threading.Lock()


class NoDisks:
    """Without guests, a disk is an empty file."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._importing = asyncio.Lock()

    def path(self, volume: str) -> Path:
        return self._directory / f"{volume}.qcow2"

    def directory(self, volume: str) -> Path:
        """For a claim that holds files and no disk."""
        return self._directory / f"{volume}.files"

    async def blank(self, volume: str, size: int, zeroed: bool = True) -> None:
        self.path(volume).touch()

    async def load(self, volume: str, size: int, url: str) -> None:
        if (urllib.parse.urlsplit(url).hostname or "").endswith(".invalid"):
            raise GridwireError(f"Unable to connect to data source: {url}: no such host")
        self.path(volume).touch()

    async def clone(self, volume: str, size: int, source: str) -> None:
        if self.path(source).exists():
            await asyncio.to_thread(shutil.copyfile, self.path(source), self.path(volume))
            await self.grow(volume, size)

    async def grow(self, volume: str, size: int) -> None:
        pass

    async def cut(self, sources: Mapping[str, str]) -> None:
        """Copies each source to its key, all as of one moment."""
        files = {self.path(name): self.path(source) for name, source in sources.items()}
        await asyncio.to_thread(
            _copy_at_once, {to: source for to, source in files.items() if source.exists()}
        )

    def rename(self, volume: str, name: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            self.path(volume).rename(self.path(name))

    def remove(self, volume: str) -> None:
        self.path(volume).unlink(missing_ok=True)
        shutil.rmtree(self.directory(volume), ignore_errors=True)

    def remove_all(self, prefix: str) -> None:
        for file in self._directory.glob(f"{prefix}.*"):
            file.unlink()


class Disks(NoDisks):
    async def blank(self, volume: str, size: int, zeroed: bool = True) -> None:
        await commands.run("qemu-img", "create", "-f", "qcow2", self.path(volume), size)
        if not zeroed:
            writes = (f"--cmd=write -P 0xa5 {offset} {MIB}" for offset in (0, size - MIB))
            await commands.run("qemu-io", "-f", "qcow2", *writes, self.path(volume))

    async def load(self, volume: str, size: int, url: str) -> None:
        image = paths.stored_image(url).resolve()
        if not image.is_file():
            raise GridwireError(f"Unable to connect to data source: no image was built for {url}")
        if (needed := await virtual_size(image)) > size:
            raise GridwireError(
                f"Virtual image size {needed} is larger than the reported available storage {size}. "
                "A larger PVC is required"
            )
        kept = self._directory / f"image-{image.name}"
        async with self._importing:
            if not kept.exists():
                await asyncio.to_thread(_keep, image, kept)
        await commands.run(
            "qemu-img", "create", "-f", "qcow2", "-F", "qcow2", "-b", kept.name, self.path(volume), size
        )

    async def grow(self, volume: str, size: int) -> None:
        if await virtual_size(self.path(volume)) < size:
            await commands.run("qemu-img", "resize", "-f", "qcow2", self.path(volume), size)


async def virtual_size(path: Path) -> int:
    return int(
        json.loads(await commands.run("qemu-img", "info", "-U", "--output=json", path))["virtual-size"]
    )


def _keep(image: Path, kept: Path) -> None:
    """So that emptying the image cache damages no volume."""
    try:
        kept.hardlink_to(image)
    except OSError:
        shutil.copyfile(image, kept.with_suffix(".part")).rename(kept)


def _copy_at_once(files: Mapping[Path, Path]) -> None:
    """Copying a file takes time, so the QEMUs that have these open stand still. They flush nothing, as in a power cut."""
    users = list(_qemus_with({str(source.resolve()) for source in files.values()}))
    try:
        for pid in users:
            _hold(pid, 1)
        for to, source in files.items():
            shutil.copyfile(source, to)
    finally:
        for pid in users:
            _hold(pid, -1)


def _qemus_with(files: Set[str]) -> Iterator[int]:
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            is_qemu = (process / "comm").read_text().startswith("qemu-system")
            if is_qemu and any(os.path.realpath(each) in files for each in (process / "fd").iterdir()):
                yield int(process.name)


def _hold(pid: int, change: int) -> None:
    with _stopping, contextlib.suppress(ProcessLookupError, FileNotFoundError):
        _stopped[pid] += change
        os.kill(pid, signal.SIGSTOP if _stopped[pid] else signal.SIGCONT)
        threads = Path(f"/proc/{pid}/task")
        while change > 0 and any(
            each.read_text().rpartition(") ")[2][0] not in "TZX" for each in threads.glob("*/stat")
        ):
            time.sleep(0.001)
