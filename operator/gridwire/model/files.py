"""Reads Kubernetes objects from manifests, as `kubectl apply -f` would."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from gridwire.model import kinds, labels, limits
from gridwire.model.faults import Faults, Invalid, Place, suggestion
from gridwire.model.fields import DnsLabel, ObjectName
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse
from gridwire.model.snapshot import ApplicationSnapshotSpec
from gridwire.model.yaml_text import load_documents

OWN_KINDS = (kinds.APPLIANCE_CLASS.name, kinds.ASSEMBLY.name, kinds.APPLICATION.name)
_SUFFIXES = (".yaml", ".yml", ".json")


class _Metadata(BaseModel):
    model_config = ConfigDict(defer_build=True)
    name: ObjectName
    namespace: DnsLabel | None = None


class _Envelope(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)
    apiVersion: str
    kind: str
    metadata: _Metadata
    spec: dict[str, Any]
    status: Any = None


class _Snapshot(_Envelope):
    """Checked, and then passed over: nothing is compiled from it."""

    spec: ApplicationSnapshotSpec  # type: ignore[assignment]


class _Secret(BaseModel):
    model_config = ConfigDict(defer_build=True)
    metadata: _Metadata
    data: dict[str, str] = {}
    stringData: dict[str, str] = {}


def read_manifests(paths: Iterable[str | Path], namespace: str = "default") -> list[Object]:
    """Gridwire's objects and Secrets in files, folders or `-` for standard input. Other kinds are passed over."""
    faults = Faults()
    objects: dict[tuple[str, str, str], Object] = {}
    for file in manifest_files(paths):
        try:
            _gather(objects, parse_manifests(_read(file), str(file), namespace), str(file))
        except Invalid as invalid:
            faults.extend(invalid.faults)
    faults.raise_any()
    return list(objects.values())


def distinct(objects: Iterable[Object], origin: str) -> list[Object]:
    """Each object once, as `read_manifests` gives them."""
    gathered: dict[tuple[str, str, str], Object] = {}
    _gather(gathered, objects, origin)
    return list(gathered.values())


def _gather(gathered: dict[tuple[str, str, str], Object], objects: Iterable[Object], origin: str) -> None:
    faults = Faults()
    for obj in objects:
        key = (obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"])
        if gathered.setdefault(key, obj) != obj:
            faults.add(Place(origin), f"{key[0]}/{key[2]} is defined twice, differently")
    faults.raise_any()


def parse_manifests(text: bytes | str, origin: str, namespace: str = "default") -> list[Object]:
    faults = Faults()
    objects = []
    for number, document in enumerate(_items(load_documents(text, origin)), 1):
        try:
            if _is_wanted(document, Place(f"{origin}, document {number}")):
                document["metadata"].setdefault("namespace", namespace)
                objects.append(document)
        except Invalid as invalid:
            faults.extend(invalid.faults)
    faults.raise_any()
    return objects


def manifest_files(paths: Iterable[str | Path]) -> Iterator[Path]:
    for path in map(Path, paths):
        if path.is_dir():
            yield from sorted(file for file in path.iterdir() if file.suffix in _SUFFIXES and file.is_file())
        else:
            yield path


def _read(file: Path) -> bytes:
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as stream:
            return stream.read(limits.MANIFEST_BYTES + 1)
    except OSError as error:
        raise Invalid.at(Place(str(file)), f"cannot be read: {error.strerror}") from None


def _items(documents: list[Any]) -> Iterator[Any]:
    for document in documents:
        if (
            isinstance(document, dict)
            and document.get("kind") == "List"
            and isinstance(document.get("items"), list)
        ):
            yield from document["items"]
        else:
            yield document


def _is_wanted(document: Any, place: Place) -> bool:
    if not isinstance(document, dict) or not all(
        isinstance(document.get(k), str) for k in ("apiVersion", "kind")
    ):
        raise Invalid.at(place, "is not a Kubernetes object: it needs apiVersion and kind")
    api_version, kind = document["apiVersion"], document["kind"]
    if (api_version, kind) == ("v1", "Secret"):
        parse(_Secret, document, place)
        return True
    # Argo CD has Applications too, so that kind alone does not make an object ours.
    if not api_version.lower().startswith("gridwire") and kind not in OWN_KINDS[:2]:
        return False
    if api_version != labels.API_VERSION:
        raise Invalid.at(place / "apiVersion", f"must be {labels.API_VERSION}")
    if kind == kinds.APPLICATION_SNAPSHOT.name:
        parse(_Snapshot, document, place)
        return False
    if kind not in OWN_KINDS:
        raise Invalid.at(place / "kind", f'unknown kind "{kind}"{suggestion(kind, OWN_KINDS)}')
    parse(_Envelope, document, place)
    return True
