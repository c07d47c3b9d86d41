"""Tells the formats apart, by content, and hands each file to its importer."""

import codecs
import contextlib
import posixpath
import re
import tarfile
import urllib.parse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gridwire.importers import limits
from gridwire.importers.adl import import_adl
from gridwire.importers.adl_syntax import parse_adl
from gridwire.importers.drafts import Draft, Line
from gridwire.importers.ovf.envelope import Choices
from gridwire.importers.ovf.package import Archive, Folder, Package, open_archive
from gridwire.importers.ovf.systems import import_ovf
from gridwire.importers.ovf.volumes import Image
from gridwire.importers.sdf import import_sdf
from gridwire.importers.xml_tree import Node, parse_xml

_GZIP = b"\x1f\x8b"
_BEFORE_XML = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"
"""Byte order marks and white space."""
_KUBERNETES = re.compile(rb"""^[- \t{]*["']?apiVersion["']?\s*:\s*["']?([\w.]*)""", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Disks:
    package: Package
    images: Sequence[Image]


@contextlib.contextmanager
def imported(paths: Sequence[Path], draft: Draft, choices: Choices) -> Iterator[Disks | None]:
    """Fills the draft. An OVF package stays open, so that its disks can be read."""
    first, data = paths[0], _read(paths[0])
    if len(paths) > 1 or not (_is_archive(data) or _is_xml(data)):
        _import_adl(paths, data, draft, choices)
        yield None
    elif _is_archive(data):
        with open_archive(first) as archive:
            root = parse_xml(archive.read(archive.descriptor), f"{first}({archive.descriptor})")
            images = import_ovf(root, draft, choices)
            _note_other_entries(archive, root, draft)
            yield Disks(archive, images)
    elif (root := parse_xml(data, str(first))).tag == "system":
        _refuse_ovf_choices(first, choices)
        import_sdf(root, draft, choices.name)
        yield None
    else:
        yield Disks(Folder(first), import_ovf(root, draft, choices))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return stream.read(limits.XML_BYTES + 1)
    except OSError as error:
        raise Line(str(path)).fault(f"cannot be read: {error.strerror}") from None


def _is_archive(data: bytes) -> bool:
    return data[257:262] == tarfile.POSIX_MAGIC[:5] or data.startswith(_GZIP)


def _is_xml(data: bytes) -> bool:
    return data.lstrip(_BEFORE_XML).startswith(b"<")


def _import_adl(paths: Sequence[Path], first_data: bytes, draft: Draft, choices: Choices) -> None:
    _refuse_ovf_choices(paths[0], choices)
    statements = []
    for index, path in enumerate(paths):
        data = _read(path) if index else first_data
        if _is_archive(data) or _is_xml(data):
            raise Line(str(path)).fault("only ADL descriptors can be imported several at a time")
        if b"\0" in data:
            raise Line(str(path)).fault("is not an OVA (a tar archive), XML, or ADL in UTF-8")
        _refuse_kubernetes(path, data)
        statements += parse_adl(data, str(path))
    import_adl(statements, draft, choices.name)
    if not draft.objects:
        raise Line(str(paths[0])).fault("is not OVF, OVA or SDF, and holds no ADL component or assembly")


def _refuse_kubernetes(path: Path, data: bytes) -> None:
    groups = _KUBERNETES.findall(data.removeprefix(codecs.BOM_UTF8))
    if b"kubevirt.io" in groups:
        raise Line(str(path)).fault(
            "is a KubeVirt manifest, and import reads only OVF, OVA, ADL and SDF; to run that VM's disks, "
            "name their claims with existingClaim in an Application"
        )
    if groups:
        raise Line(str(path)).fault("is a Kubernetes manifest, and import reads only OVF, OVA, ADL and SDF")


def _refuse_ovf_choices(path: Path, choices: Choices) -> None:
    if choices.configuration or choices.networks:
        raise Line(str(path)).fault("--configuration and --network apply only to OVF and OVA")


def _note_other_entries(archive: Archive, root: Node, draft: Draft) -> None:
    hrefs = [each.get("href") for each in root.each("References", "File")]
    named = {archive.locate(spelling) for href in hrefs for spelling in (href, urllib.parse.unquote(href))}
    named |= {archive.descriptor, f"{posixpath.splitext(archive.descriptor)[0]}.mf"}
    for name in archive.entries:
        if name.endswith(".cert"):
            draft.notes.add(Line(str(archive.path)), f'the signature in "{name}" is not checked')
        elif not named & {name, name.rstrip("0123456789").removesuffix(".")}:
            draft.notes.add(
                Line(str(archive.path)), f'not carried over: "{name}", which the descriptor does not name'
            )
