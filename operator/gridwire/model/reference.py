"""The field reference in docs/, from the models. `python -m gridwire.model.reference` brings it up to date."""

import json
from collections.abc import Iterator
from pathlib import Path

from gridwire import paths
from gridwire.model import kinds
from gridwire.model.crds import RESOURCES, structural_schema
from gridwire.model.kinds import Object

_MARKER = "<!-- `make generate` writes the rest of this page. -->\n"
# These are spelled out once, on the page of the kind that they are most at home on.
_ELSEWHERE = {
    kinds.APPLICATION: {"classes": "applianceclass.md"},
    kinds.ASSEMBLY: {
        **dict.fromkeys(("members", "connections", "networks"), "application.md"),
        **dict.fromkeys(("terminals", "properties"), "applianceclass.md"),
    },
}


def _type(schema: Object) -> str:
    if "enum" in schema:
        return ", ".join(f"`{each}`" for each in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if "additionalProperties" in schema:
        return f"map of {_type(schema['additionalProperties'])}"
    return str(schema.get("type", "string or integer" if "x-kubernetes-int-or-string" in schema else "any"))


def _rows(schema: Object, prefix: str, elsewhere: dict[str, str]) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        default = f"`{json.dumps(field['default']).strip(chr(34))}`" if "default" in field else ""
        need = "required" if name in schema.get("required", ()) else default
        more = f" See [its fields]({elsewhere[name]}#spec)." if name in elsewhere else ""
        meaning = " ".join(field.get("description", "").split())
        yield f"| `{prefix}{name}` | {_type(field)} | {need} | {meaning}{more} |\n"
        inner, step = field.get("items") or field.get("additionalProperties") or field, ""
        if inner is not field:
            step = "[]" if "items" in field else ".*"
        if name not in elsewhere:
            yield from _rows(inner, f"{prefix}{name}{step}.", {})


def _table(title: str, schema: Object, elsewhere: dict[str, str]) -> str:
    head = f"\n## {title}\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n"
    return head + "".join(_rows(schema, "", elsewhere))


def pages() -> dict[Path, str]:
    """Each kind's page: what is written by hand above the marker, then its fields."""
    found = {}
    for resource in RESOURCES:
        path = paths.CRDS.resolve().parent / "docs" / f"{resource.kind.name.lower()}.md"
        written = path.read_text(encoding="utf-8").partition(_MARKER)[0]
        spec = _table("Spec", structural_schema(resource.spec), _ELSEWHERE.get(resource.kind, {}))
        found[path] = written + _MARKER + spec + _table("Status", structural_schema(resource.status), {})
    return found


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
