"""Objects as the cluster stores them: what their authors wrote, and which edit it is."""

import contextlib
import difflib
from collections.abc import Sequence

import orjson

from gridwire.compiler.sources import FileSources, Sources
from gridwire.model.crds import RESOURCES
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse
from gridwire.model.yaml_text import dump_documents
from gridwire.ui.secret_values import masked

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


def text_of(objects: Sequence[Object]) -> str:
    return dump_documents(map(as_written, objects))


def difference(
    before: Sequence[Object], after: Sequence[Object], sources: Sources, namespace: str
) -> list[str]:
    """As a unified diff. A secret value that has changed shows as a changed mask."""
    texts = [text_of(before), text_of(after)]
    old, new = (
        masked(text, FileSources(objects, sources), namespace).split("\n")
        for text, objects in zip(texts, (before, after), strict=True)
    )
    lines = []
    for group in difflib.SequenceMatcher(
        None, texts[0].split("\n"), texts[1].split("\n")
    ).get_grouped_opcodes():
        lines.append("@@")
        for tag, old_from, old_to, new_from, new_to in group:
            if tag == "equal":
                lines += (f" {line}" for line in new[new_from:new_to])
            else:
                lines += (f"-{line}" for line in old[old_from:old_to])
                lines += (f"+{line}" for line in new[new_from:new_to])
    return lines
