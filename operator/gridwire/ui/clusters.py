"""The contexts of the user's kubeconfig, and a client for each that the page asks about."""

import asyncio
import os
import time
from collections.abc import Mapping
from pathlib import Path

import yaml
from kubernetes.config import ConfigException, kube_config

from gridwire.kube.client import Client
from gridwire.kube.credentials import Credentials
from gridwire.kube.errors import Forbidden, KubeError
from gridwire.kube.sources import LiveSources
from gridwire.model.kinds import Object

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
        self._kubeconfig = str(kubeconfig or os.environ.get("KUBECONFIG") or Path.home() / ".kube" / "config")
        self._preferred = context
        self._clients: dict[str, Client] = {}
        self._sources: dict[str, tuple[float, EditorSources]] = {}

    def contexts(self) -> list[Object]:
        """The current one comes first. Nothing is asked of any cluster."""
        try:
            merged = kube_config.KubeConfigMerger(self._kubeconfig)
            files = list(merged.config_files.values())
            current = self._preferred or next(
                filter(None, (file.get("current-context") for file in files)), None
            )
            namespaces: dict[str, str] = {}
            for each in (each for file in files for each in file.get("contexts") or ()):
                namespaces.setdefault(each["name"], each["context"].get("namespace") or "default")
        except (ConfigException, yaml.YAMLError, OSError, ValueError, LookupError, TypeError, AttributeError):
            # The library's message may quote a line that holds a token.
            raise KubeError(f"cannot use {self._kubeconfig}: it is not a valid kubeconfig") from None
        if self._preferred and self._preferred not in namespaces:
            raise KubeError(f'the kubeconfig {self._kubeconfig} has no context "{self._preferred}"')
        names = sorted(namespaces, key=lambda name: (name != current, name))
        return [{"name": name, "namespace": namespaces[name]} for name in names]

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
