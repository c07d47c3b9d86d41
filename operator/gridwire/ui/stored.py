"""Objects as the cluster stores them: what their authors wrote, and which edit it is."""

import contextlib

import orjson

from gridwire.model.crds import RESOURCES
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse

_SPECS = {resource.kind.name: resource.spec for resource in RESOURCES}


def as_written(obj: Object) -> Object:
    """Without status, bookkeeping, or the defaults that the API server has filled in."""
    # In the API server's order, so that two of them can be compared line by line.
    spec = orjson.loads(orjson.dumps(obj["spec"], option=orjson.OPT_SORT_KEYS))
    with contextlib.suppress(Invalid):
        spec = parse(_SPECS[obj["kind"]], spec, Place("")).model_dump(exclude_defaults=True)

    return {
        "apiVersion": obj["apiVersion"],
        "kind": obj["kind"],
        "metadata": {"name": obj["metadata"]["name"]},
        "spec": spec,
    }


def version_of(obj: Object | None) -> str:
    """Unlike resourceVersion, it stands still while the operator writes status. A Secret has no generation."""
    if obj is None:
        return ""
    metadata = obj["metadata"]
    return f"{metadata['uid']}/{metadata.get('generation') or metadata['resourceVersion']}"
