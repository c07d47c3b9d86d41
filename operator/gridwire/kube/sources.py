"""Classes, assemblies, Secrets and providers, read from the API server as the compiler asks for them."""

import asyncio
from collections.abc import Mapping, Sequence

from gridwire.compiler.library import Definition, Library
from gridwire.compiler.sources import secret_data
from gridwire.kube.client import Client
from gridwire.model import kinds
from gridwire.model.kinds import Kind, Object

DEFINING = (kinds.APPLIANCE_CLASS, kinds.ASSEMBLY)


class LiveSources:
    """Make it in the event loop and use it from another thread: the compiler does not await."""

    def __init__(self, kube: Client) -> None:
        self._kube = kube
        self._loop = asyncio.get_running_loop()
        self._libraries: dict[str, Library] = {}
        self._objects: dict[tuple[Kind, str, str], Object | None] = {}

    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]:
        return self._library(namespace).find(namespace, class_name)

    def class_names(self, namespace: str) -> Sequence[str]:
        return self._library(namespace).names(namespace)

    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        secret = self._find(kinds.SECRET, namespace, name)
        return secret_data(secret) if secret else None

    def application(self, namespace: str, name: str) -> Object | None:
        return self._find(kinds.APPLICATION, namespace, name)

    def attachment(self, namespace: str, name: str) -> Object | None:
        return self._find(kinds.ATTACHMENT, namespace, name)

    def _library(self, namespace: str) -> Library:
        if namespace not in self._libraries:
            reads = [
                asyncio.run_coroutine_threadsafe(self._kube.list(kind, namespace), self._loop)
                for kind in DEFINING
            ]
            self._libraries[namespace] = Library(obj for read in reads for obj in read.result())
        return self._libraries[namespace]

    def _find(self, kind: Kind, namespace: str, name: str) -> Object | None:
        key = (kind, namespace, name)
        if key not in self._objects:
            self._objects[key] = asyncio.run_coroutine_threadsafe(self._kube.find(*key), self._loop).result()
        return self._objects[key]
