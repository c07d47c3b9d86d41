"""The manifests named on the command line: the only files that the page can read or write."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml

from gridwire.errors import GridwireError
from gridwire.model import limits
from gridwire.model.yaml_text import load_documents

_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Content:
    """A file as the editor wants it, and what it takes to write it back as it was."""

    text: str
    version: str
    encoding: str
    has_bom: bool

    @classmethod
    def of(cls, data: bytes, origin: str) -> "Content":
        """It need not be YAML: the page is a place to mend it."""
        if len(data) > limits.MANIFEST_BYTES:
            raise GridwireError(f"{origin} is larger than {limits.MANIFEST_BYTES:,} bytes")
        try:
            encoding = str(yaml.reader.Reader(data).encoding)
            text = data.decode(encoding)
        except (yaml.reader.ReaderError, UnicodeDecodeError) as error:
            raise GridwireError(f"{origin} is not UTF-8 text: {error.reason}") from None
        return cls(
            text=text.removeprefix(_BOM),
            version=_version(data),
            encoding=encoding,
            has_bom=text.startswith(_BOM),
        )


def encode(text: str, encoding: str, has_bom: bool) -> bytes:
    return (_BOM * has_bom + text).encode(encoding)


class Files:
    def __init__(self, paths: Iterable[Path]) -> None:
        self.paths = {str(path): path for path in paths}

    def read(self, name: str) -> Content:
        return Content.of(self._bytes(name), name)

    def write(self, name: str, text: str, version: str) -> str:
        """Replaces the given version of the file, and returns the new one."""
        before = self.read(name)
        if before.version != version:
            raise GridwireError(f"{name} has changed since it was opened, so it was not saved")
        load_documents(text, name)
        data = encode(text, before.encoding, before.has_bom)
        target = self.paths[name].resolve()
        try:
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".gridwire-") as folder:
                draft = Path(folder, target.name)
                with draft.open("wb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fsync(stream.fileno())
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
        except OSError as error:
            raise GridwireError(f"{name} cannot be written: {error.strerror}") from None
        return _version(data)

    def _bytes(self, name: str) -> bytes:
        if name not in self.paths:
            raise GridwireError(f"{name} was not named when `gridwire ui` was started")
        try:
            with self.paths[name].open("rb") as stream:
                return stream.read(limits.MANIFEST_BYTES + 1)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise GridwireError(f"{name} cannot be read: {error.strerror}") from None


def _version(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
