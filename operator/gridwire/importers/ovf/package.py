"""The files beside a descriptor, in a folder or an OVA. An archive is read in place, never unpacked by name."""

import contextlib
import hashlib
import posixpath
import re
import tarfile
import urllib.parse
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Self

from gridwire.importers import limits
from gridwire.importers.drafts import Line

_CHECKSUM = re.compile(r"^(SHA1|SHA256|SHA512) ?\((.{1,1024})\) ?= ?([0-9a-f]+)\s*$", re.M | re.I)
READ_ERRORS = (OSError, EOFError, tarfile.TarError, zlib.error)


def _inside(name: str) -> str | None:
    """The name without its dots, unless it leads out of the package."""
    plain = posixpath.normpath(name)
    return None if plain.startswith("/") or plain.split("/")[0] == ".." else plain


class Package(ABC):
    descriptor: str
    """Its name in the package."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def _open(self, name: str) -> IO[bytes] | None: ...

    def read(self, name: str) -> bytes:
        """A small file, or nothing if it is absent."""
        with self._open(name) or contextlib.nullcontext() as stream:
            return stream.read(limits.XML_BYTES + 1) if stream else b""

    def locate(self, href: str) -> str | None:
        return _inside(posixpath.join(posixpath.dirname(self.descriptor), href))

    def open(self, href: str, line: Line) -> IO[bytes]:
        """Verifies the file first, if the package's manifest has its checksum."""
        for spelling in (href, urllib.parse.unquote(href)):
            name = self.locate(spelling)
            if name is None or "://" in href or "\0" in name:
                raise line.fault(f'"{href}" is outside the package')
            if stream := self._open(name):
                self._verify(spelling, stream, line)
                return stream
        raise line.fault(f'"{href}" is not in the package')

    def _verify(self, href: str, stream: IO[bytes], line: Line) -> None:
        manifest = self.read(f"{posixpath.splitext(self.descriptor)[0]}.mf").decode("utf-8-sig", "replace")
        for algorithm, listed, expected in _CHECKSUM.findall(manifest):
            if listed == href:
                digest = hashlib.new(algorithm.lower())
                while block := stream.read(2**20):
                    digest.update(block)
                if digest.hexdigest() != expected.lower():
                    stream.close()
                    raise line.fault(f'"{href}" is damaged: it does not match its {algorithm} checksum')
                stream.seek(0)


class Folder(Package):
    def __init__(self, descriptor: Path) -> None:
        super().__init__(descriptor)
        self.descriptor = descriptor.name

    def _open(self, name: str) -> IO[bytes] | None:
        folder = self.path.parent.resolve()
        file = folder / name
        if not file.is_file():
            return None
        if not file.resolve().is_relative_to(folder):
            raise Line(str(self.path)).fault(f'"{name}" is a link that leads out of the package')
        return file.open("rb")


class _Entry(tarfile.TarInfo):
    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        """tarfile reads long names and extended headers into memory, whatever size they claim."""
        entry = super().frombuf(buf, encoding, errors)
        if entry.size < 0 or (not entry.isreg() and entry.size > limits.ARCHIVE_HEADER_BYTES):
            raise tarfile.TarError(f"a header is larger than {limits.ARCHIVE_HEADER_BYTES:,} bytes")
        return entry


class Archive(Package):
    def __init__(self, path: Path, archive: tarfile.TarFile) -> None:
        super().__init__(path)
        self._archive = archive
        self.entries: dict[str, tarfile.TarInfo] = {}
        whole = Line(str(path))
        for count, entry in enumerate(archive, 1):
            name = _inside(entry.name)
            if count > limits.ARCHIVE_ENTRIES:
                raise whole.fault(f"has more than {limits.ARCHIVE_ENTRIES:,} entries")
            if name is None or not (entry.isreg() or entry.isdir()):
                raise whole.fault(
                    f'the entry "{entry.name}" is a link or a device, or leads out of the archive'
                )
            # macOS adds a ._ file beside each one.
            is_content = entry.isreg() and not posixpath.basename(name).startswith("._")
            if is_content and self.entries.setdefault(name, entry) is not entry:
                raise whole.fault(f'holds "{name}" twice')
        descriptors = [name for name in self.entries if name.lower().endswith(".ovf")]
        if len(descriptors) != 1:
            raise whole.fault(f"must hold one .ovf descriptor, and holds {len(descriptors)}")
        self.descriptor = descriptors[0]

    def _open(self, name: str) -> IO[bytes] | None:
        return self._archive.extractfile(self.entries[name]) if name in self.entries else None


@contextlib.contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with contextlib.ExitStack() as stack:
        try:
            archive = Archive(path, stack.enter_context(tarfile.open(path, tarinfo=_Entry, encoding="utf-8")))
        except (*READ_ERRORS, RecursionError, ValueError) as error:
            raise Line(str(path)).fault(f"is a damaged or incomplete archive: {error}") from None
        yield archive
