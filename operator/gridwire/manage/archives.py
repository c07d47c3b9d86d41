"""Folders as tar streams. An archive from a volume is not trusted."""

import os
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

_BUFFER_BYTES = 1 << 16

Counter = Callable[[int], None]
"""Told how many more bytes have passed."""


def pack(source: Path, name: str, owner: tuple[int, int], stream: IO[bytes]) -> None:
    """Links inside a folder stay links."""

    def owned(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(
            uid=owner[0], gid=owner[1], uname="", gname="", mtime=int(member.mtime), deep=False
        )

    with tarfile.open(fileobj=stream, mode="w|", bufsize=_BUFFER_BYTES) as archive:
        archive.add(source.resolve(), name, filter=owned)


def unpack(stream: IO[bytes], folder: Path) -> list[str]:
    """Writes nothing outside the folder. Returns what it left out, and why. EOFError: the stream broke off."""
    left_out = []
    links = []

    def admit(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        try:
            if member.islnk():
                raise tarfile.SpecialFileError(member)
            return tarfile.data_filter(member, str(folder))
        except tarfile.FilterError as refusal:
            left_out.append(str(refusal))
            return None

    def files_and_folders(member: tarfile.TarInfo, _: str) -> tarfile.TarInfo | None:
        if member.issym():
            links.append(member.replace(linkname=os.path.normpath(member.linkname), deep=False))
            return None
        return admit(member)

    try:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=_BUFFER_BYTES) as archive:
            archive.extractall(folder, filter=files_and_folders)
    except tarfile.TarError as error:
        raise EOFError from error
    # Links come last, so that nothing is written through one: chains of them have fooled tarfile's filter.
    for link in filter(None, map(admit, links)):
        path = folder / link.name
        if any((folder / parent).is_symlink() for parent in Path(link.name).parents[:-1]):
            left_out.append(f"{link.name!r} lies behind a link")
            continue
        path.unlink(missing_ok=True)
        path.symlink_to(link.linkname)
    return left_out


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
