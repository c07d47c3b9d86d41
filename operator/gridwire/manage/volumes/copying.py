"""Copies files and folders to and from an application volume, through a guest that mounts it."""

import contextlib
import posixpath
import tarfile
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from shlex import quote
from typing import IO, NamedTuple

from gridwire.compiler.names import Names, disk_name
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.guests import first_node, temporary
from gridwire.manage.guests.ssh import Shell
from gridwire.manage.guests.temporary import temporary_application
from gridwire.manage.volumes import archives, inventory, locks
from gridwire.manage.waiting import Progress
from gridwire.manifests import records
from gridwire.model import kinds
from gridwire.model.ledger import existing_claim_key

_MOUNT = "/mnt/volume"
_SLOT = "volume"
_REPORT_SECONDS = 2

# The kit's own find_volume and has_no_signature, so that both agree on what may be formatted.
_FIND_DISK = f"""
{files("gridwire.guest").joinpath("disks.sh").read_text(encoding="utf-8")}
recall() {{ read -r value <"$1"; }}
find_disk() {{ disk=$(grep -lx "$1" /sys/block/*/serial | cut -d/ -f4); }}
find_volume {disk_name(_SLOT)}
mkdir -p {_MOUNT}
"""


@dataclass(frozen=True, slots=True)
class Place:
    namespace: str
    application: str
    volume: str
    path: str


class Received(NamedTuple):
    total_bytes: int
    left_out: list[str]


@dataclass(frozen=True, slots=True)
class _Disk:
    claim: str
    is_retained: bool
    new_filesystem: str | None = None
    """What it may be formatted with, if it turns out to be blank."""


async def _find_disk(kube: Client, place: Place) -> _Disk:
    namespace, name = place.namespace, place.application
    application = await kube.find(kinds.APPLICATION, namespace, name)
    declared = application["spec"].get("volumes", {}) if application else {}
    stored = await kube.find(kinds.CONFIG_MAP, namespace, Names(namespace, name).ledger)
    ledger = records.read_ledger(stored) if stored else None
    replacements = ledger.allocations.replacements if ledger else {}
    if claim := declared.get(place.volume, {}).get("existingClaim"):
        return _Disk(replacements.get(existing_claim_key(place.volume, claim), claim), False)
    volumes = await inventory.list_volumes(kube, namespace, name)
    # A volume's name means its present claim, and not one that a move or a restore has retained.
    meant = [each for each in volumes if not each.is_replaced or each.claim == place.volume]
    volume = inventory.pick(meant, name, place.volume)
    if volume.state in ("Missing", "Deleting"):
        raise GridwireError(f'volume "{volume.name}" is {volume.state}')
    if "/" in volume.name or " " in volume.name:
        raise GridwireError(f'"{volume.name}" is a class volume; reach its files with `gridwire ssh`')
    spec = declared.get(volume.name.partition("@")[0])
    is_new = spec and ledger and (volume.disposable or volume.claim not in ledger.initialised)
    filesystem = spec.get("filesystem", "ext4") if spec and is_new and "source" not in spec else "none"
    return _Disk(volume.claim, not volume.disposable, None if filesystem == "none" else filesystem)


@contextlib.asynccontextmanager
async def _attached(
    kube: Client, place: Place, claim: str, to_write: bool, seconds: float, progress: Progress
) -> AsyncIterator[Shell]:
    namespace, name = place.namespace, temporary.unique_name("cp")
    placement = await first_node.helper_placement(kube, namespace, place.application, claim)
    await locks.ensure_free(kube, namespace, claim, name, to_write)
    bare = await temporary.bare_class(kube)
    slot = {_SLOT: {"type": "placeholder", "readOnly": not to_write}}
    spec = {
        "classes": {"copier": bare | {"volumes": bare["volumes"] | slot}},
        "volumes": {_SLOT: {"existingClaim": claim}},
        "members": {"copier": {"class": "copier", "volumes": {_SLOT: _SLOT}} | placement},
    }
    async with (
        locks.locked(kube, namespace, claim, name, progress),
        temporary_application(kube, namespace, name, spec, seconds, progress) as job,
    ):
        await job.until_running()
        # One may have been powered on just before the lock. Nothing is mounted yet.
        await locks.ensure_free(kube, namespace, claim, name, to_write)
        yield await job.shell()


def _inside(path: str) -> str:
    """Sets $path. A link on the volume must not lead to the guest's own disk, which is thrown away."""
    return f"""
path=$(realpath -m -- {quote(f"{_MOUNT}/{path}")})
case $path in {_MOUNT} | {_MOUNT}/*) ;; *) echo {quote(f"{path} leads out of the volume")} >&2; exit 1 ;; esac
"""


def _means_contents(path: str) -> bool:
    return posixpath.basename(path.rstrip("/")) in ("", ".", "..")


async def copy_in(
    kube: Client, source: str, place: Place, owner: archives.Owner | None, seconds: float, progress: Progress
) -> int:
    """As `cp -a`, and missing folders are made. Returns the bytes sent."""
    local = Path(source)
    if not (local.is_dir() or local.is_file()):  # noqa: ASYNC240 (nothing else is waiting)
        raise GridwireError(f"{source}: no such file or folder")
    disk, meter = await _find_disk(kube, place), _Meter(progress)
    uid, gid = owner or (0, 0)
    formatting = (
        f'mkfs.{disk.new_filesystem} -q "$device"; new=yes' if disk.new_filesystem else _no_filesystem(place)
    )
    async with _attached(kube, place, disk.claim, True, seconds, progress) as shell:
        found = await shell.run(f"""{_FIND_DISK}
if has_no_signature; then {formatting}; fi
mount "$device" {_MOUNT}
resize2fs "$device" >/dev/null 2>&1 || true
[ -z "$new" ] || chown {uid}:{gid} {_MOUNT}
{_inside(place.path)}
[ ! -d "$path" ] || echo ${{new:+new}} folder""")
        if disk.is_retained:
            await inventory.mark_initialised(kube, place.namespace, place.application, {disk.claim}, True)
        if _means_contents(source):
            folder, name = place.path, "."
        elif "folder" in found or place.path.endswith("/"):
            folder, name = place.path, local.name
        else:
            folder, name = posixpath.split(place.path)
        script = f"""{_inside(folder)}
mkdir -p "$path"
tar --extract --directory "$path" --numeric-owner --same-permissions --warning=no-timestamp
umount {_MOUNT}"""
        # A folder that was there already keeps its owner and mode when only the contents of another go into it.
        with_top = name != "." or found != "folder"

        def send(stdin: IO[bytes], _: IO[bytes]) -> None:
            archives.pack(local, name, owner, archives.counted(stdin, meter.add), with_top=with_top)

        with _naming_files():
            await shell.converse(script, send)
    return meter.total


async def copy_out(
    kube: Client, place: Place, destination: str, seconds: float, progress: Progress
) -> Received:
    """As `cp -a`."""
    disk, meter, local = await _find_disk(kube, place), _Meter(progress), Path(destination)
    if (local.is_dir() or destination.endswith("/")) and not _means_contents(place.path):  # noqa: ASYNC240
        local /= posixpath.basename(place.path.rstrip("/"))
    async with _attached(kube, place, disk.claim, False, seconds, progress) as shell:
        # A journal cannot be replayed on a read-only disk.
        found = await shell.run(f"""{_FIND_DISK}
if has_no_signature; then {_no_filesystem(place)}; fi
mount -r "$device" {_MOUNT} 2>/dev/null || {{ mount -ro norecovery "$device" {_MOUNT}; echo unclean; }}
{_inside(place.path)}
if [ -d "$path" ]; then echo folder
elif [ ! -f "$path" ]; then echo {quote(f"{place.path}: no such file or folder on the volume")} >&2; exit 1
fi""")
        left_out = (
            ["the latest changes, as the volume was not shut down cleanly"] if "unclean" in found else []
        )
        with _naming_files():
            if "folder" in found:
                left_out += await _fetch(
                    shell, place.path, '--directory "$path" --exclude=./lost+found .', local, meter
                )
            else:
                await _fetch_file(shell, place.path, local, meter)
    return Received(meter.total, left_out)


async def _fetch(shell: Shell, path: str, selection: str, folder: Path, meter: "_Meter") -> list[str]:
    def receive(_: IO[bytes], stdout: IO[bytes]) -> list[str]:
        left_out = archives.unpack(archives.counted(stdout, meter.add), folder)
        stdout.read(tarfile.RECORDSIZE)  # tar fails unless its padding is read too.
        return left_out

    return await shell.converse(
        f"{_inside(path)}tar --create --format=posix --numeric-owner {selection}", receive
    )


async def _fetch_file(shell: Shell, path: str, file: Path, meter: "_Meter") -> None:
    """A copy that breaks off leaves the file as it was."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".gridwire-") as folder:
        await _fetch(
            shell, path, """--transform='s/.*/file/' --directory / "${path#/}" """, Path(folder), meter
        )
        Path(folder, "file").replace(file)  # noqa: ASYNC240


def _no_filesystem(place: Place) -> str:
    return f"echo {quote(f'volume {place.volume} holds no file system')} >&2; exit 1"


@contextlib.contextmanager
def _naming_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GridwireError(f"{error.filename or 'the copy'}: {error.strerror}") from error


class _Meter:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._reported = time.monotonic()
        self.total = 0

    def add(self, count: int) -> None:
        self.total += count
        if time.monotonic() > self._reported + _REPORT_SECONDS:
            self._reported = time.monotonic()
            self._progress(f"{self.total / 2**20:.1f} MiB so far")
