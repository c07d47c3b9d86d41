"""The classes and assemblies that an Application in a namespace may use."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from gridwire.compiler.library import Definition, version_key
from gridwire.compiler.sources import bundled_catalog, bundled_catalogs
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.published import read_settings
from gridwire.kube.sources import DEFINING
from gridwire.model.faults import suggestion


class Entry(NamedTuple):
    reference: str
    """What a member's `class` says."""
    versions: list[Definition]
    """The newest comes first."""


async def cluster_entries(kube: Client, namespace: str) -> list[Entry]:
    catalogs = (await read_settings(kube)).catalogs
    lists = await asyncio.gather(
        *(kube.list(kind, each) for each in {namespace, *catalogs} for kind in DEFINING)
    )
    return _entries([Definition(obj) for objects in lists for obj in objects], catalogs)


def bundled_entries() -> list[Entry]:
    libraries = {catalog: bundled_catalog(catalog) for catalog in bundled_catalogs()}
    definitions = [
        definition
        for catalog, library in libraries.items()
        for name in library.names(catalog)
        for definition in library.find(catalog, name)
    ]
    return _entries(definitions, list(libraries))


def _entries(definitions: Sequence[Definition], catalogs: Sequence[str]) -> list[Entry]:
    found: dict[str, list[Definition]] = {}
    for each in sorted(definitions, key=lambda each: version_key(each.version), reverse=True):
        found.setdefault(
            f"{each.namespace}/{each.name}" if each.namespace in catalogs else each.name, []
        ).append(each)
    return [
        Entry(reference, found[reference])
        for reference in sorted(found, key=lambda each: ("/" in each, each))
    ]


def look_up(entries: Sequence[Entry], reference: str) -> Definition:
    """The catalog may be left out where only one has the name."""
    name, _, version = reference.partition("@")
    exact = [each for each in entries if each.reference == name]
    found = exact or [each for each in entries if each.reference.endswith(f"/{name}")]
    if not found:
        raise GridwireError(f'unknown class "{name}"{suggestion(name, [each.reference for each in entries])}')
    if len(found) > 1:
        raise GridwireError(f"name one of {', '.join(each.reference for each in found)}")
    versions = found[0].versions
    for definition in (each for each in versions if version in ("", each.version)):
        return definition
    raise GridwireError(
        f"{name} has no version {version}, only {', '.join(each.version for each in versions)}"
    )
