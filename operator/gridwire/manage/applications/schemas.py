"""JSON Schemas with which editors complete and check manifests."""

from gridwire.model import labels
from gridwire.model.crds import RESOURCES, structural_schema
from gridwire.model.kinds import Object

_DRAFT = "http://json-schema.org/draft-07/schema#"


def kind_schemas() -> dict[str, Object]:
    return {
        each.kind.name: {
            "$schema": _DRAFT,
            "title": each.kind.name,
            "type": "object",
            "required": ["apiVersion", "kind", "metadata", "spec"],
            "additionalProperties": False,
            "properties": {
                "apiVersion": {"const": labels.API_VERSION},
                "kind": {"const": each.kind.name},
                "metadata": {"type": "object", "required": ["name"]},
                "spec": _standard(structural_schema(each.spec)),
                "status": {"type": "object"},
            },
        }
        for each in RESOURCES
    }


def combined_schema() -> Object:
    """For files that hold several kinds. Objects that are not Gridwire's pass."""
    return {
        "$schema": _DRAFT,
        "title": "Gridwire manifests",
        "allOf": [
            {
                "if": {
                    "required": ["apiVersion", "kind"],
                    "properties": {key: schema["properties"][key] for key in ("apiVersion", "kind")},
                },
                "then": {key: value for key, value in schema.items() if key != "$schema"},
            }
            for schema in kind_schemas().values()
        ],
    }


def _standard(schema: Object) -> Object:
    """Says in JSON Schema what Kubernetes says by extension or takes for granted."""
    node = {key: value for key, value in schema.items() if not key.startswith("x-kubernetes-")}
    if schema.get("x-kubernetes-int-or-string"):
        node["type"] = ["integer", "string"]
    if "properties" in node:
        node["properties"] = {name: _standard(each) for name, each in node["properties"].items()}
        node["additionalProperties"] = False
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _standard(node[key])
    return node
