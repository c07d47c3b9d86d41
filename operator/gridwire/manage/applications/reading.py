"""Finds an Application and its own objects."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gridwire.errors import GridwireError
from gridwire.kube.children import read_children
from gridwire.kube.client import Client
from gridwire.kube.errors import NotFound
from gridwire.model import kinds, labels
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation

if TYPE_CHECKING:
    from gridwire.compiler.topology import Topology
    from gridwire.planner.observed import Observed

_TOOLS = {
    "Argo CD": ("argocd.argoproj.io/tracking-id", "argocd.argoproj.io/instance", "argocd-controller"),
    "Flux": ("kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/name"),
    "Helm": ("meta.helm.sh/release-name",),
}


async def list_applications(kube: Client, namespace: str) -> list[Object]:
    try:
        return await kube.list(kinds.APPLICATION, namespace)
    except NotFound:
        raise GridwireError("Gridwire is not installed in this cluster; see `gridwire doctor`") from None


async def read_application(kube: Client, namespace: str, name: str) -> Object:
    if application := await kube.find(kinds.APPLICATION, namespace, name):
        return application
    others = [each["metadata"]["name"] for each in await list_applications(kube, namespace)]
    raise GridwireError(f'no Application "{name}" in the namespace {namespace}{suggestion(name, others)}')


async def read_observed(kube: Client, application: Object) -> "Observed":
    """It holds no guest reports: only the operator can reach the guests."""
    # Verbs that only list children should not pay for importing pydantic.
    from gridwire.planner.observed import Observed

    metadata = application["metadata"]
    return Observed(application, await read_children(kube, metadata["namespace"], metadata["name"]))


async def read_topology(kube: Client, namespace: str, name: str) -> "Topology":
    """That of the active revision, or of the spec while there is none."""
    from gridwire.kube.published import read_settings
    from gridwire.kube.sources import LiveSources
    from gridwire.planner.desired import desire, read_records

    observed = await read_observed(kube, await read_application(kube, namespace, name))
    desired = await asyncio.to_thread(desire, observed, LiveSources(kube), await read_settings(kube))
    stored = list(read_records(observed).revisions.values())
    compiled = (desired.compiled(stored[-1].digest) if stored else None) or desired.newest
    if compiled is None:
        raise desired.invalid or GridwireError(f"Application {name} is invalid")
    return compiled.topology


async def read_own(kube: Client, namespace: str, application: str, *of_kinds: Kind) -> Sequence[list[Object]]:
    """A list for each kind, without the strangers that merely carry the label."""
    children = await read_children(kube, namespace, application, of_kinds)
    return [[obj for obj in children[kind].values() if maker_of(obj) == application] for kind in of_kinds]


def maker_of(obj: Object) -> str:
    """The Application for which Gridwire made the object, if it did."""
    application, _, name = annotation(obj, labels.MADE_AS).partition("/")
    return application if name == obj["metadata"]["name"] else ""


def is_observed(application: Object) -> bool:
    """Whether the status describes the present spec."""
    seen: int = application.get("status", {}).get("observedGeneration", -1)
    return bool(seen == application["metadata"]["generation"])


def managed_by(obj: Object) -> str | None:
    """The deployment tool that would undo an edit of the object."""
    metadata = obj["metadata"]
    marks = {*metadata.get("labels", ()), *metadata.get("annotations", ())}
    marks.update(each.get("manager") for each in metadata.get("managedFields", ()))
    return next((tool for tool, signs in _TOOLS.items() if marks.intersection(signs)), None)
