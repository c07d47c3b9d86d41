"""The planner's inputs, read from the API server and not from a cache."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gridwire.kube.client import Client
from gridwire.kube.errors import NotFound
from gridwire.kube.published import read_settings
from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.settings import Settings

if TYPE_CHECKING:
    from gridwire.planner.desired import Desired
    from gridwire.planner.observed import Observed

__all__ = ["read_children", "read_desired", "read_observed", "read_settings"]

Children = dict[Kind, dict[str, Object]]


def needs_neighbours(application: Object) -> bool:
    return any(
        "existingClaim" in volume for volume in application.get("spec", {}).get("volumes", {}).values()
    )


async def read_children(
    kube: Client, namespace: str, application: str, of_kinds: Sequence[Kind] = kinds.CHILDREN
) -> Children:
    selector = f"{labels.APPLICATION}={application}"
    lists = await asyncio.gather(*(_list(kube, kind, namespace, selector) for kind in of_kinds))
    return {
        kind: {obj["metadata"]["name"]: obj for obj in objects}
        for kind, objects in zip(of_kinds, lists, strict=True)
    }


async def read_neighbours(kube: Client, application: Object) -> tuple[Object, ...]:
    if not needs_neighbours(application):
        return ()
    metadata = application["metadata"]
    selector = f"{labels.APPLICATION},{labels.APPLICATION}!={metadata['name']}"
    return tuple(await _list(kube, kinds.VMI, metadata["namespace"], selector))


async def read_observed(kube: Client, application: Object) -> "Observed":
    """It holds no guest reports: only the operator can reach the guests."""
    # Verbs that only list children should not pay for importing pydantic.
    from gridwire.planner.observed import Observed

    metadata = application["metadata"]
    children, neighbours = await asyncio.gather(
        read_children(kube, metadata["namespace"], metadata["name"]), read_neighbours(kube, application)
    )
    return Observed(application, children, neighbours=neighbours)


async def read_desired(
    kube: Client, observed: "Observed", settings: Settings, overlay: Iterable[Object] = ()
) -> "Desired":
    """What the operator would want once the objects in `overlay` were applied."""
    from gridwire.compiler.sources import FileSources
    from gridwire.kube.sources import LiveSources
    from gridwire.planner.desired import desire

    return await asyncio.to_thread(desire, observed, FileSources(overlay, LiveSources(kube)), settings)


async def _list(kube: Client, kind: Kind, namespace: str, selector: str) -> list[Object]:
    try:
        objects = await kube.list(kind, namespace, labels=selector)
    except NotFound:
        return []  # Its CRD is not installed.
    for obj in objects:
        obj["metadata"].pop("managedFields", None)
    return objects
