"""Completes names from the cluster, for the shells and for kubectl."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from gridwire.cli.connecting import connected
from gridwire.errors import GridwireError
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object

if TYPE_CHECKING:
    from gridwire.kube.client import Client

_PATIENCE_SECONDS = 3

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _from_cluster(
    kind: Kind, words: Callable[[Object], Iterable[str]], of_application: bool = False
) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        import asyncio

        given = context.params

        async def read(kube: "Client") -> list[Object]:
            namespace = "" if kind.name == "Namespace" else given.get("namespace") or kube.namespace
            selector = f"{labels.APPLICATION}={given.get('application')}" if of_application else ""
            async with asyncio.timeout(_PATIENCE_SECONDS):
                pages = kube.pages(kind, namespace, labels=selector, metadata_only=True)
                return [obj["metadata"] async for page in pages for obj in page["items"]]

        try:
            with context.scope(cleanup=False):
                found = connected(given.get("kubeconfig"), given.get("context"), read)
        except (GridwireError, TimeoutError):
            return []
        return sorted(
            {word for metadata in found for word in words(metadata) if word and word.startswith(typed)}
        )

    return complete


def _paths(metadata: Object) -> list[str]:
    steps = metadata.get("annotations", {}).get(labels.INSTANCE, "").split(".")
    return [".".join(steps[: end + 1]) for end in range(len(steps))]


namespaces = _from_cluster(Kind("v1", "Namespace", "namespaces"), lambda metadata: [metadata["name"]])
applications = _from_cluster(kinds.APPLICATION, lambda metadata: [metadata["name"]])
targets = _from_cluster(kinds.VM, _paths, of_application=True)
volumes = _from_cluster(
    kinds.CLAIM, lambda metadata: [metadata.get("annotations", {}).get(labels.VOLUME)], of_application=True
)
