"""Completes names from the cluster, for the shells and for kubectl."""

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click
from click.shell_completion import ShellComplete

from gridwire.cli.arguments import verb_first
from gridwire.errors import GridwireError
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object

if TYPE_CHECKING:
    from gridwire.kube.client import Client

_PATIENCE_SECONDS = 3
# Cobra's ShellCompDirectiveDefault and ShellCompDirectiveNoFileComp.
_FILES, _NO_FILES = 0, 4

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _from_cluster(
    kind: Kind, words: Callable[[Object], Iterable[str]], of_application: bool = False
) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        import asyncio

        from gridwire.cli.cluster import connected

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


def for_kubectl() -> None:
    """kubectl runs `kubectl_complete-gridwire` with the words so far, and reads candidates and a directive."""
    from gridwire.cli.main import main

    *words, typed = sys.argv[1:] or [""]
    items = ShellComplete(main, {}, "gridwire", "").get_completions(verb_first(words), typed)
    for item in (item for item in items if item.type == "plain"):
        click.echo(f"{item.value}\t{item.help}" if item.help else item.value)
    click.echo(f":{_FILES if any(item.type != 'plain' for item in items) else _NO_FILES}")
