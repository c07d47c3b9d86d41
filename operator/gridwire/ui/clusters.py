"""The contexts of the user's kubeconfig, and a client for each that the page asks about."""

import asyncio
import time
from collections.abc import Mapping
from pathlib import Path

from gridwire.kube.client import Client
from gridwire.kube.credentials import Credentials, explained
from gridwire.kube.errors import Forbidden, KubeError
from gridwire.kube.kubeconfig import Context, Kubeconfig, default_paths
from gridwire.kube.sources import LiveSources

_FRESH_SECONDS = 5.0
"""Typing should not list a catalog at every key. A plan always reads anew."""


class EditorSources(LiveSources):
    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        """Someone who may not read Secrets may still draw."""
        try:
            return super().secret(namespace, name)
        except Forbidden:
            return None


class Clusters:
    def __init__(self, kubeconfig: Path | str | None, context: str | None) -> None:
        self._kubeconfig = str(kubeconfig or default_paths())
        self._preferred = context
        self._clients: dict[str, Client] = {}
        self._sources: dict[str, tuple[float, EditorSources]] = {}

    def contexts(self) -> list[Context]:
        """The current one comes first. Nothing is asked of any cluster."""
        with explained(f"the kubeconfig {self._kubeconfig}"):
            kubeconfig = Kubeconfig(self._kubeconfig)
            first = (
                kubeconfig.context(self._preferred).name if self._preferred else kubeconfig.current_context
            )
            return sorted(kubeconfig.contexts(), key=lambda each: (each.name != first, each.name))

    async def client(self, context: str) -> Client:
        if not context:
            raise KubeError("no cluster is chosen")
        if context not in self._clients:
            credentials = await asyncio.to_thread(Credentials.from_kubeconfig, self._kubeconfig, context)
            if context not in self._clients:
                self._clients[context] = Client(credentials)
        return self._clients[context]

    async def sources(self, context: str) -> EditorSources:
        since, sources = self._sources.get(context, (0.0, None))
        if sources is None or time.monotonic() - since > _FRESH_SECONDS:
            sources = EditorSources(await self.client(context))
            self._sources[context] = time.monotonic(), sources
        return sources

    def forget(self, context: str) -> None:
        self._sources.pop(context, None)

    async def close(self) -> None:
        await asyncio.gather(*(client.close() for client in self._clients.values()))
