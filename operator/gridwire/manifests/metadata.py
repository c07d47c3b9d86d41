"""The metadata that every child has, and the labels that select launcher pods."""

from collections.abc import Iterable, Mapping
from typing import Any

from gridwire.compiler.names import Names, digest
from gridwire.compiler.placement import role_of
from gridwire.compiler.topology import Group
from gridwire.model import labels
from gridwire.model.kinds import Kind, Object


def made_as(application: str, name: str) -> str:
    return f"{application}/{name}"


def child(
    kind: Kind,
    name: str,
    names: Names,
    body: Mapping[str, Any],
    *,
    instance: str | None = None,
    retain: bool = False,
    annotations: Mapping[str, str] | None = None,
) -> Object:
    notes = {labels.MADE_AS: made_as(names.application, name), **(annotations or {})}
    if instance:
        notes[labels.INSTANCE] = instance
    if retain:
        notes[labels.RETAIN] = "true"
    if "spec" in body:
        # Comparing with the live object cannot show that a field of ours should go.
        notes[labels.DIGEST] = digest(body["spec"].get("template") or body["spec"])
    metadata = {
        "name": name,
        "namespace": names.namespace,
        "labels": {labels.APPLICATION: names.application},
        "annotations": notes,
    }
    return {"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, **body}


def role_label(group: Group, names: Names) -> str:
    return names.of(role_of(group.path))


def select_members(groups: Iterable[Group], names: Names, operator: str = "In") -> Object:
    members = sorted({names.of(group.path) for group in groups})
    return {
        "matchLabels": {labels.LAUNCHER: names.application},
        "matchExpressions": [{"key": labels.LAUNCHER_MEMBER, "operator": operator, "values": members}],
    }
