"""Everything outside an Application that the compiler may read."""

import base64
import binascii
import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from gridwire import paths
from gridwire.compiler.library import Definition, Library
from gridwire.model import kinds
from gridwire.model.faults import Invalid, Place
from gridwire.model.files import read_manifests
from gridwire.model.kinds import Object
from gridwire.model.revision import Revision

SYSTEM_CATALOG = "system"


class Sources(Protocol):
    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]: ...

    def class_names(self, namespace: str) -> Sequence[str]: ...

    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None: ...

    def application(self, namespace: str, name: str) -> Object | None: ...

    def attachment(self, namespace: str, name: str) -> Object | None: ...


def secret_data(secret: Object) -> dict[str, bytes]:
    try:
        data = {
            key: base64.b64decode("".join(value.split()), validate=True)
            for key, value in secret.get("data", {}).items()
        }
    except binascii.Error:
        raise Invalid.at(
            Place(f"Secret/{secret['metadata']['name']}", "data"), "is not base64; use stringData"
        ) from None
    return data | {key: value.encode() for key, value in secret.get("stringData", {}).items()}


def bundled_catalogs() -> tuple[str, ...]:
    return tuple(sorted(folder.name for folder in paths.CATALOGS.iterdir() if folder.is_dir()))


@functools.cache
def bundled_catalog(namespace: str) -> Library:
    is_bundled = namespace in bundled_catalogs()
    return Library(read_manifests([paths.CATALOGS / namespace], namespace) if is_bundled else ())


class _WithoutCluster:
    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        return None

    def application(self, namespace: str, name: str) -> Object | None:
        return None

    def attachment(self, namespace: str, name: str) -> Object | None:
        return None


class BundledCatalog(_WithoutCluster):
    """The catalogs that ship with Gridwire, and nothing else."""

    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]:
        return bundled_catalog(namespace).find(namespace, class_name)

    def class_names(self, namespace: str) -> Sequence[str]:
        return bundled_catalog(namespace).names(namespace)


class RevisionSources(_WithoutCluster):
    """What a revision was compiled from, as it was then."""

    def __init__(self, revision: Revision) -> None:
        self._library = Library(each.model_dump() for each in revision.definitions)
        self._secrets = revision.secrets

    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]:
        return self._library.find(namespace, class_name)

    def class_names(self, namespace: str) -> Sequence[str]:
        return self._library.names(namespace)

    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        return {
            path.partition("/")[2]: value.encode()
            for path, value in self._secrets.items()
            if path.startswith(f"{name}/")
        }


class FileSources:
    """Objects from manifests, laid over other sources as applying them would."""

    def __init__(self, objects: Iterable[Object], beneath: Sources | None = None) -> None:
        self._beneath = beneath or BundledCatalog()
        self._objects = {_key(obj): obj for obj in objects}
        defining = (kinds.APPLIANCE_CLASS.name, kinds.ASSEMBLY.name)
        self._library = Library(obj for obj in self._objects.values() if obj["kind"] in defining)

    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]:
        own = self._library.find(namespace, class_name)
        kept = self._beneath.definitions(namespace, class_name)
        return [*own, *(each for each in kept if _key(each.obj) not in self._objects)]

    def class_names(self, namespace: str) -> Sequence[str]:
        return sorted({*self._library.names(namespace), *self._beneath.class_names(namespace)})

    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        own = self._objects.get((kinds.SECRET.name, namespace, name))
        return secret_data(own) if own else self._beneath.secret(namespace, name)

    def application(self, namespace: str, name: str) -> Object | None:
        own = self._objects.get((kinds.APPLICATION.name, namespace, name))
        return own or self._beneath.application(namespace, name)

    def attachment(self, namespace: str, name: str) -> Object | None:
        return self._beneath.attachment(namespace, name)


def _key(obj: Object) -> tuple[str, str, str]:
    return obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"]
