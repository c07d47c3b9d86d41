"""Objects as the cluster stores them: what their authors wrote, and which edit it is."""

from gridwire.model.crds import RESOURCES
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse

_SPECS = {resource.kind.name: resource.spec for resource in RESOURCES}


def as_written(obj: Object) -> Object:
    """Without status, bookkeeping, or the defaults that the API server has filled in."""
    try:
        spec = parse(_SPECS[obj["kind"]], obj["spec"], Place("")).model_dump(exclude_defaults=True)
    except Invalid:
        spec = obj["spec"]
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
