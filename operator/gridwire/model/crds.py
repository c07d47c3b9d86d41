"""CustomResourceDefinitions from the models. `python -m gridwire.model.crds` writes them to crds/."""

import ast
import functools
import inspect
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from gridwire import paths
from gridwire.model import kinds, labels, wires
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.application import ApplicationSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.fields import EXPECTED
from gridwire.model.kinds import Kind, Object
from gridwire.model.snapshot import ApplicationSnapshotSpec, ApplicationSnapshotStatus
from gridwire.model.status import ApplicationStatus, DefinitionStatus
from gridwire.model.yaml_text import dump_documents

_HEADER = "# Generated from operator/gridwire/model by `make generate`.\n"
_RULE_COST, _KIND_COST = 7_000_000, 70_000_000
"""The API server allows 10 million for one rule, and 100 million for all of a kind."""
_IDENTIFIER = {"type": "string", "pattern": "^[1-9][0-9]{0,7}$"}
_READY = '.status.conditions[?(@.type=="Ready")]'
_DEFINITION_COLUMNS = {"Class": ".spec.name", "Version": ".spec.version", "Ready": f"{_READY}.status"}


@dataclass(frozen=True)
class Resource:
    kind: Kind
    short_name: str
    spec: type[BaseModel]
    status: type[BaseModel]
    columns: dict[str, str]


RESOURCES = (
    Resource(
        kinds.APPLIANCE_CLASS,
        "gwclass",
        ApplianceClassSpec,
        DefinitionStatus,
        _DEFINITION_COLUMNS | {"Guest": ".spec.guest"},
    ),
    Resource(kinds.ASSEMBLY, "gwasm", AssemblySpec, DefinitionStatus, _DEFINITION_COLUMNS),
    Resource(
        kinds.APPLICATION,
        "gwapp",
        ApplicationSpec,
        ApplicationStatus,
        {"Ready": f"{_READY}.status", "Instances": ".status.ready", "Phase": ".status.phase"},
    ),
    Resource(
        kinds.APPLICATION_SNAPSHOT,
        "gwsnap",
        ApplicationSnapshotSpec,
        ApplicationSnapshotStatus,
        {"Application": ".spec.application", "Phase": ".status.phase", "Consistency": ".status.consistency"},
    ),
)


class _Described(GenerateJsonSchema):
    """Reads the fields' docstrings only now. pydantic would read them at import, slowing every command."""

    def model_schema(self, schema: core_schema.ModelSchema) -> Object:
        described, model = super().model_schema(schema), schema["cls"]
        for ancestor in reversed([each for each in model.__mro__ if each.__module__.startswith("gridwire.")]):
            for name, text in _field_docstrings(ancestor):
                described["properties"][model.model_fields[name].alias or name]["description"] = text
        return described


@functools.cache
def _field_docstrings(model: type) -> list[tuple[str, str]]:
    (source,) = ast.parse(inspect.getsource(model)).body
    return [
        (ast.unparse(field.target), inspect.cleandoc(ast.literal_eval(following.value)))
        for field, following in itertools.pairwise(ast.iter_child_nodes(source))
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    ]


def structural_schema(model: type[BaseModel]) -> Object:
    """Kubernetes takes no references, unions or key patterns."""
    schema = model.model_json_schema(schema_generator=_Described)
    return _inline(schema, schema.get("$defs", {}))


def _inline(schema: Object, definitions: Object) -> Object:
    node = {key: value for key, value in schema.items() if key not in ("$defs", "title", "propertyNames")}
    if "anyOf" in node:
        (only,) = (each for each in node.pop("anyOf") if each != {"type": "null"})
        return _inline(only | node, definitions)
    if "$ref" in node:
        return _inline(definitions[node.pop("$ref").rpartition("/")[2]] | node, definitions)
    if "patternProperties" in node:
        (node["additionalProperties"],) = node.pop("patternProperties").values()
    if "const" in node:
        node["enum"] = [node.pop("const")]
    # Empty defaults would only lengthen every stored object.
    if node.get("default") in (None, "") or isinstance(node["default"], list | dict):
        node.pop("default", None)
    if "properties" in node:
        node["properties"] = {name: _inline(each, definitions) for name, each in node["properties"].items()}
        node.pop("additionalProperties", None)
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _inline(node[key], definitions)
    return node


def _explain_patterns(schema: Object) -> None:
    """The API server shows a pattern that fails, and a rule's message. So patterns become rules, cheapest first."""
    spent = 0.0
    for cost, field in sorted(_patterns(schema, 1), key=lambda each: each[0]):
        spent += cost
        if cost > _RULE_COST or spent > _KIND_COST:
            break
        pattern = field.pop("pattern")
        rule = {"rule": f"self.matches(r'{pattern}')", "message": f"must be {EXPECTED[pattern]}"}
        field["x-kubernetes-validations"] = [rule]


def _patterns(schema: Object, occurrences: float) -> Iterator[tuple[float, Object]]:
    """Each with the API server's estimate of its cost, from the longest text, the pattern and how often it can occur."""
    if schema.get("type") == "string" and (pattern := schema.get("pattern", "")) in EXPECTED:
        once = math.ceil((4 * schema["maxLength"] + 1) / 10) * math.ceil(len(pattern) / 4) + 1
        yield once * occurrences, schema
    for field in schema.get("properties", {}).values():
        yield from _patterns(field, occurrences)
    for key, most in (("items", "maxItems"), ("additionalProperties", "maxProperties")):
        if key in schema:
            yield from _patterns(schema[key], occurrences * schema.get(most, math.inf))


def definition(resource: Resource) -> Object:
    kind, spec, status = resource.kind, structural_schema(resource.spec), structural_schema(resource.status)
    _explain_patterns(spec)
    status["properties"]["conditions"] |= {
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["type"],
    }
    # Without this, kstatus takes a new object that has no status yet for a finished one.
    status["default"] = {"observedGeneration": -1}
    root: Object = {
        "type": "object",
        "description": spec["description"],
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": spec,
            "status": status,
        },
    }
    if kind is kinds.APPLICATION:
        root["properties"]["metadata"]["properties"] = {"name": {"type": "string", "maxLength": 63}}
    columns: list[dict[str, Any]] = [
        *({"name": name, "type": "string", "jsonPath": path} for name, path in resource.columns.items()),
        {"name": "Message", "type": "string", "jsonPath": f"{_READY}.message", "priority": 1},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
    ]
    version = {
        "name": labels.VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": root},
    }
    names = {
        "kind": kind.name,
        "plural": kind.plural,
        "singular": kind.name.lower(),
        "shortNames": [resource.short_name],
        "categories": ["gridwire"],
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{labels.GROUP}"},
        "spec": {"group": labels.GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
    }


def _agents_definition(kind: Kind, model: type[BaseModel], columns: dict[str, str]) -> Object:
    """Cluster-scoped, so that no tenant can write one."""
    spec = structural_schema(model)
    root: Object = {
        "type": "object",
        "description": spec["description"],
        "required": ["spec"],
        "properties": {"spec": spec},
    }
    if kind is wires.TUNNEL:
        root["properties"]["metadata"] = {"type": "object", "properties": {"name": _IDENTIFIER}}
    version = {
        "name": labels.VERSION,
        "served": True,
        "storage": True,
        "additionalPrinterColumns": [
            {"name": name, "type": "string", "jsonPath": path} for name, path in columns.items()
        ],
        "schema": {"openAPIV3Schema": root},
    }
    names = {"kind": kind.name, "plural": kind.plural, "singular": kind.name.lower()}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.plural}.{labels.GROUP}"},
        "spec": {"group": labels.GROUP, "scope": "Cluster", "names": names, "versions": [version]},
    }


def crd_files() -> dict[str, str]:
    definitions = [
        *map(definition, RESOURCES),
        _agents_definition(wires.TUNNEL, wires.TunnelSpec, {"Bridge": ".spec.bridge"}),
        _agents_definition(
            wires.WIRE_NODE, wires.WireNodeSpec, {"Address": ".spec.address", "Unheard": ".spec.unheard"}
        ),
    ]
    return {f"{each['metadata']['name']}.yaml": _HEADER + dump_documents([each]) for each in definitions}


if __name__ == "__main__":
    for file_name, text in crd_files().items():
        (paths.CRDS / file_name).write_text(text, encoding="utf-8")
