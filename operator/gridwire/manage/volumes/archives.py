"""Folders as tar streams, with their owners, modes, links and times. An archive from a volume is not trusted."""

import contextlib
import os
import re
import shutil
import stat
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO, cast

_BUFFER_BYTES = 1 << 16
_SET_ID = stat.S_ISUID | stat.S_ISGID
_ORIGINAL = "user.gridwire.original"
"""An extended attribute with the UID:GID:MODE that a file had on its volume, if its copy cannot show them."""

Counter = Callable[[int], None]
"""Told how many more bytes have passed."""
Owner = tuple[int, int]


def pack(source: Path, name: str, owner: Owner | None, stream: IO[bytes], *, with_top: bool = True) -> None:
    """Links inside a folder stay links. Without its top, a folder leaves the one that it goes into as it is."""
    source = source.resolve()

    def described(member: tarfile.TarInfo) -> tarfile.TarInfo:
        uid, gid, mode = _as_on_volume(source / os.path.relpath(member.name, name))
        uid, gid = owner or (uid, gid)
        return member.replace(uid=uid, gid=gid, mode=mode, uname="", gname="", deep=False)

    with tarfile.open(fileobj=stream, mode="w|", bufsize=_BUFFER_BYTES) as archive:
        for path in [source] if with_top else sorted(source.iterdir()):
            archive.add(path, name if with_top else f"{name}/{path.name}", filter=described)


def _as_on_volume(path: Path) -> tuple[int, int, int]:
    """The caller's own user stands for root, since its number means nothing in a guest."""
    status = path.lstat()
    mode = stat.S_IMODE(status.st_mode)
    with contextlib.suppress(
        OSError, AttributeError
    ):  # Only Linux has the call, and not on every file system.
        noted = os.getxattr(path, _ORIGINAL, follow_symlinks=False)
        if match := re.fullmatch(rb"(\d+):(\d+):([0-7]{1,4})", noted):
            return int(match[1]), int(match[2]), mode | int(match[3], 8) & _SET_ID
    if status.st_uid == os.geteuid() != 0:
        return 0, 0, mode
    return status.st_uid, status.st_gid, mode


class _Refused(Exception):
    pass


def unpack(stream: IO[bytes], folder: Path) -> list[str]:
    """Writes nothing outside the folder. Returns what it left out, and why. EOFError: the stream broke off.

    A folder that is there already keeps its own owner and mode.
    """
    left_out = []
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    folders: dict[Path, tarfile.TarInfo] = {}
    files: set[Path] = set()
    try:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=_BUFFER_BYTES) as archive:
            for member in archive:
                try:
                    path = _destination(folder, member.name)
                    if not member.isdir():
                        _extract(archive, member, path, folder, files)
                    elif is_new or path != folder:
                        _make_folder(path)
                        folders[path] = member
                except _Refused as refusal:
                    left_out.append(f"{member.name!r} {refusal}")
        # Last, and from the inside, since a folder's mode may forbid the rest and each new entry changes its time.
        for path in sorted(folders, reverse=True):
            _restore(path, folders[path])
    except (tarfile.TarError, OverflowError, ValueError) as error:
        raise EOFError from error
    return left_out


def _destination(folder: Path, name: str) -> Path:
    """A link may point anywhere, because nothing is ever written through one."""
    relative = PurePosixPath(name)
    if relative.is_absolute() or ".." in relative.parts:
        raise _Refused("lies outside the folder")
    if any((folder / parent).is_symlink() for parent in relative.parents[:-1]):
        raise _Refused("lies behind a link")
    return folder / relative


def _make_folder(path: Path) -> None:
    if path.is_symlink():
        raise _Refused("is a link at the destination")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def _extract(
    archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path, folder: Path, files: set[Path]
) -> None:
    """`files` holds the regular files of this archive, which are all that a hard link may lead to."""
    if path == folder or not (member.isreg() or member.issym() or member.islnk()):
        raise _Refused("is a special file")
    if member.islnk() and (folder / member.linkname not in files or folder / member.linkname == path):
        raise _Refused("is a hard link to a file that was not copied")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    files.discard(path)
    if member.islnk():
        path.hardlink_to(folder / member.linkname)
        return
    if member.issym():
        path.symlink_to(member.linkname)
    else:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as copy:
            shutil.copyfileobj(cast(IO[bytes], archive.extractfile(member)), copy)
        files.add(path)
    _restore(path, member)


def _restore(path: Path, member: tarfile.TarInfo) -> None:
    """A guest's program must not become set-user-ID here, and only root can give a file away."""
    with contextlib.suppress(OSError):
        os.chown(path, member.uid, member.gid, follow_symlinks=False)
    if not member.issym():
        original = stat.S_IMODE(member.mode)
        mode = original & ~(stat.S_ISUID if member.isdir() else _SET_ID)
        if mode != original or _as_on_volume(path)[:2] != (member.uid, member.gid):
            with contextlib.suppress(OSError, AttributeError):
                os.setxattr(path, _ORIGINAL, f"{member.uid}:{member.gid}:{original:o}".encode())
        path.chmod(mode)
    os.utime(path, (member.mtime, member.mtime), follow_symlinks=False)


class _Counted:
    def __init__(self, stream: IO[bytes], count: Counter) -> None:
        self._stream = stream
        self._count = count

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self._count(len(data))
        return data

    def write(self, data: bytes) -> int:
        self._count(len(data))
        return self._stream.write(data)


def counted(stream: IO[bytes], count: Counter) -> IO[bytes]:
    return cast(IO[bytes], _Counted(stream, count))
