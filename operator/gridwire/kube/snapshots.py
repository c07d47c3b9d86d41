"""What the cluster's storage offers for snapshots, and whether one that was taken is still whole."""

import asyncio
from collections.abc import Sequence

from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden, NotFound
from gridwire.model import kinds
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import condition, is_terminating

_HOPELESS = ("ErrClaimNotValid", "ErrExceededQuota", "CloneValidationFailed")


async def read_classes(kube: Client) -> Sequence[list[Object] | None]:
    """Storage, snapshot and group snapshot classes. None for those that the caller may not read."""

    async def read(kind: Kind) -> list[Object] | None:
        try:
            return await list_if_served(kube, kind, "")
        except Forbidden:
            return None

    of_kinds = (kinds.STORAGE_CLASS, kinds.VOLUME_SNAPSHOT_CLASS, kinds.GROUP_SNAPSHOT_CLASS)
    return await asyncio.gather(*map(read, of_kinds))


async def list_if_served(kube: Client, kind: Kind, namespace: str, selector: str = "") -> list[Object]:
    try:
        return await kube.list(kind, namespace, labels=selector)
    except NotFound:
        return []


async def lost_part(kube: Client, snapshot: Object, record: str) -> str:
    """The first that is gone or unusable, if any. `record` is the name of its Secret."""
    namespace, parts = snapshot["metadata"]["namespace"], [(kinds.SECRET, record)]
    for volume in snapshot["status"].get("volumes", ()):
        is_copy = "copyClaim" in volume
        parts.append(
            (kinds.CLAIM, volume["copyClaim"])
            if is_copy
            else (kinds.VOLUME_SNAPSHOT, volume["volumeSnapshot"])
        )
    for kind, name in parts:
        found = await kube.find(kind, namespace, name)
        if found is None or is_terminating(found):
            return f"{kind.name} {name} is gone"
        if kind is kinds.VOLUME_SNAPSHOT and not found.get("status", {}).get("readyToUse"):
            return f"{kind.name} {name} is not ready to use"
    return ""


def copy_failure(data_volume: Object) -> str:
    """Why CDI will never finish it, if that is so."""
    bound = condition(data_volume, "Bound")
    if bound.get("reason") not in _HOPELESS and data_volume.get("status", {}).get("phase") != "Failed":
        return ""
    cause = bound if bound.get("reason") in _HOPELESS else condition(data_volume, "Running")
    return f"CDI could not clone {data_volume['metadata']['name']}: {cause.get('message', '')}"
