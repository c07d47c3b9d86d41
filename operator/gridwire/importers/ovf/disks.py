"""Converts a package's disks to qcow2.

A disk image can name other files as its extents, backing file or data file, and qemu-img would copy them into
the result. So qemu-img never guesses a format, never follows a backing file, and never sees a header that
names anything else.
"""

import gzip
import json
import shutil
import subprocess
from pathlib import Path
from typing import IO

from gridwire.errors import GridwireError
from gridwire.importers import limits
from gridwire.importers.drafts import Line
from gridwire.importers.ovf.package import READ_ERRORS, Package
from gridwire.importers.ovf.volumes import Image, Layer
from gridwire.model.kinds import Object

_SLACK_BYTES = 2**26
_LAYERED = ("vmdk", "qcow2")
_QCOW2_DATA_FILE = 4
_VHD_DIFFERENCING = 4


def convert(image: Image, package: Package, folder: Path) -> tuple[Path, int]:
    """The qcow2 file, written in an empty folder, and its virtual size."""
    if not shutil.which("qemu-img"):
        raise GridwireError("Converting disks needs qemu-img: sudo apt-get install qemu-utils")
    chain: Object | None = None
    size = 0
    for number, layer in enumerate(reversed(image.layers)):
        line, href, file = layer.file.line, layer.file.get("href"), folder / f"layer{number}"
        try:
            _copy(layer, package, file, 2 * image.size + _SLACK_BYTES)
        except READ_ERRORS as error:
            raise line.fault(f'"{href}" cannot be copied: {error}') from None
        node: Object = {"driver": _driver(file, layer), "file": {"driver": "file", "filename": file.name}}
        facts = json.loads(_qemu_img(folder, line, "info", "--output=json", f"json:{json.dumps(node)}"))
        if facts.get("backing-filename") and chain is None:
            raise line.fault(f'"{href}" names a backing file, and the descriptor gives it no parent disk')
        if chain and node["driver"] not in _LAYERED:
            raise line.fault(f'"{href}" has a parent disk, which only VMDK and qcow2 files can have')
        if (size := facts["virtual-size"]) > limits.DISK_BYTES:
            raise line.fault(f'"{href}" is larger than {limits.DISK_BYTES:,} bytes')
        chain = node | ({"backing": chain} if node["driver"] in _LAYERED else {})
    line = image.layers[0].file.line
    _qemu_img(folder, line, "convert", "-O", "qcow2", f"json:{json.dumps(chain)}", "disk.qcow2")
    return folder / "disk.qcow2", size


def _copy(layer: Layer, package: Package, target: Path, most: int) -> None:
    node = layer.file
    href, chunk_size, compression = node.get("href"), node.number("chunkSize"), node.get("compression")
    if compression not in ("", "identity", "gzip"):
        raise node.line.fault(f'the compression "{compression}" is not gzip')
    chunks = range(-(-node.whole("size", node.need("size")) // chunk_size)) if chunk_size else ()
    with target.open("wb") as output:
        for name in (f"{href}.{number:09}" for number in chunks) if chunks else [href]:
            with package.open(name, node.line) as stream:
                _pour(stream, output, most, layer)
    with target.open("rb") as packed:
        # Some tools compress without saying so.
        if packed.read(3) == b"\x1f\x8b\x08":
            packed.seek(0)
            target.unlink()
            with gzip.open(packed) as unpacked, target.open("wb") as output:
                _pour(unpacked, output, most, layer)


def _pour(source: IO[bytes] | gzip.GzipFile, output: IO[bytes], most: int, layer: Layer) -> None:
    while block := source.read(2**20):
        if output.tell() + len(block) > most:
            raise layer.file.line.fault(
                f'"{layer.file.get("href")}" is far larger than the disk that it holds'
            )
        output.write(block)


def _driver(file: Path, layer: Layer) -> str:
    with file.open("rb") as stream:
        header = stream.read(512).ljust(512, b"\0")
    line, href = layer.file.line, layer.file.get("href")
    # A sparse VMDK with no capacity is read as a descriptor too.
    if header.startswith(b"KDMV") and any(header[12:20]):
        return "vmdk"
    if header.startswith(b"QFI\xfb") and not (header[7] >= 3 and header[79] & _QCOW2_DATA_FILE):
        return "qcow2"
    if header.startswith(b"conectix") and header[63] != _VHD_DIFFERENCING:
        return "vpc"
    if header.startswith((b"KDMV", b"COWD", b"QFI\xfb", b"conectix")) or b"# Disk Descriptor" in header:
        raise line.fault(f'"{href}" keeps its data in other files; export it as a stream-optimized VMDK')
    if header.startswith(b"vhdxfile"):
        return "vhdx"
    if header[64:68] == b"\x7f\x10\xda\xbe":
        return "vdi"
    has_partitions = header.endswith(b"\x55\xaa")
    if not has_partitions and any(name in layer.format.lower() for name in ("vmdk", "qcow")):
        raise line.fault(f'"{href}" is not in the format that the descriptor gives')
    return "raw"


def _qemu_img(folder: Path, line: Line, *arguments: str) -> bytes:
    result = subprocess.run(
        ["qemu-img", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().rpartition("}': ")[2]
        raise line.fault(f"the disk cannot be converted: {cause}")
    return result.stdout
