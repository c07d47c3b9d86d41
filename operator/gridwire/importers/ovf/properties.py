"""Product properties, as Gridwire's properties and as keys of the OVF environment."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from gridwire.compiler import values
from gridwire.importers.drafts import Namer, compact
from gridwire.importers.ovf.envelope import Envelope
from gridwire.importers.xml_tree import Node
from gridwire.model.boundary import Property
from gridwire.model.kinds import Object
from gridwire.model.limits import PROPERTIES

REFERENCE = re.compile(r"\$\{([^${}]+)\}")
_QUALIFIER = re.compile(r"""\b(\w+)\s*(?:\(([^()]*)\)|\{((?:"(?:[^"\\]|\\.)*"|[^"{}])*)\})?""")
_CHOICE = re.compile(r'"((?:[^"\\]|\\.)*)"|([^\s,"]+)')
_QUALIFIER_CHARS = 16_384


@dataclass(frozen=True, slots=True)
class Setting:
    node: Node
    key: str
    """In the OVF environment."""
    name: str
    declared: Object
    """Its type and constraints."""
    value: values.Scalar | None = None
    source: str | None = None
    """The name of the enclosing collection's property that gives the value."""


Settings = Mapping[str, Setting]
"""By key."""


def read_settings(entity: Node, outer: Settings, envelope: Envelope) -> dict[str, Setting]:
    nodes: dict[str, Node] = {}
    for section in entity.all("ProductSection"):
        prefix, suffix = section.get("class"), section.get("instance")
        for node in envelope.applicable(section.all("Property")):
            key = ".".join(filter(None, (prefix, node.need("key"), suffix)))
            if nodes.setdefault(key, node) is not node:
                node.dismiss()
                envelope.draft.notes.add(node.line, f'not carried over: a second property "{key}"')
    if len(nodes) > PROPERTIES:
        raise entity.line.fault(
            f"{entity.label()} has {len(nodes)} properties, and the limit is {PROPERTIES}"
        )
    namer = Namer("property")
    for key in outer.keys() - nodes.keys():
        namer.take(outer[key].name)
    return {
        key: _setting(node, key, namer.take(node.get("key")), outer, envelope) for key, node in nodes.items()
    }


def _setting(node: Node, key: str, name: str, outer: Settings, envelope: Envelope) -> Setting:
    notes, text = envelope.draft.notes, node.get("value") or node.get("defaultValue")
    for alternative in envelope.applicable(node.all("Value")):
        text = alternative.get("value")
    description = envelope.draft.description(node.line, node.text("Label"), node.text("Description"))
    if not node.flag("userConfigurable"):
        notes.add(node.line, "this property was not userConfigurable, and can be set like any other now")
    written_type = node.get("type").lower()
    is_secret = node.flag("password") or node.flag("isPassword") or written_type == "password"
    about = compact({"secret": is_secret or None, "description": description})
    if (reference := REFERENCE.fullmatch(text)) and (source := outer.get(reference[1])):
        return Setting(node, key, name, source.declared | about, source=source.name)
    if REFERENCE.search(text):
        notes.add(node.line, f'"{key}" holds a ${{...}} reference that stays as text: give it a value')
    declared = {"type": _type(written_type)}
    value = _typed(text, declared["type"]) if text else None
    if text and values.as_text(value) != text:
        # The guest gets the spelling that it expects, such as VMware's True.
        spellings = ["True", "False"] if declared["type"] == "boolean" and text in ("True", "False") else []
        declared, value = compact({"type": "string", "values": spellings}), text
    declared |= _constraints(node, key, declared["type"], value, envelope)
    if value is None and ("values" in declared or "pattern" in declared) and not _allows("", declared):
        notes.add(node.line, "this property has no value yet, and the appliance may need one")
    return Setting(node, key, name, declared | about, value)


def _type(written: str) -> str:
    if re.fullmatch(r"[us]?int[0-9]*", written):
        return "integer"
    return "number" if written.startswith("real") else "boolean" if written == "boolean" else "string"


def _typed(text: str, kind: str) -> values.Scalar | None:
    """None when the text is not of that type."""
    with contextlib.suppress(ValueError, RecursionError):
        data: values.Scalar = text if kind == "string" else json.loads(text)
        if _allows(data, {"type": kind}):
            return data
    return None


def _allows(value: values.Scalar | None, declared: Object) -> bool:
    try:
        model = Property.model_validate(declared)
        if model.pattern:
            values.compile_pattern(model.pattern)
        if value is not None:
            values.conform(values.Value(value), model)
    except ValueError:
        return False
    return model.min is None or model.max is None or model.min <= model.max


def _constraints(node: Node, key: str, kind: str, value: values.Scalar | None, envelope: Envelope) -> Object:
    written = " ".join(node.values("qualifiers"))
    if len(written) > _QUALIFIER_CHARS:
        raise node.line.fault(f"the qualifiers are longer than {_QUALIFIER_CHARS:,} characters")
    given = {name: argument or choices for name, argument, choices in _QUALIFIER.findall(written)}
    candidates: list[tuple[tuple[str, ...], Object]] = []
    for qualifier, field in (("MinValue", "min"), ("MaxValue", "max")):
        if (
            kind in ("integer", "number")
            and (bound := _typed(given.get(qualifier, ""), "number")) is not None
        ):
            candidates.append(((qualifier,), {field: bound}))
    if kind == "string" and {"MinLen", "MaxLen"} & given.keys():
        least, most = given.get("MinLen", "0").strip(), given.get("MaxLen", "").strip()
        if re.fullmatch("[0-9]+,[0-9]*", f"{least},{most}"):
            candidates.append((("MinLen", "MaxLen"), {"pattern": f"(?s).{{{least},{most}}}"}))
    texts = (
        re.sub(r"\\(.)", r"\1", quoted) or bare for quoted, bare in _CHOICE.findall(given.get("ValueMap", ""))
    )
    if (choices := [_typed(text, kind) for text in texts]) and None not in choices:
        candidates.append((("ValueMap",), {"values": choices}))
    kept: Object = {}
    for qualifiers, constraint in candidates:
        if _allows(value, {"type": kind, **kept, **constraint}):
            kept |= constraint
            given = {name: text for name, text in given.items() if name not in qualifiers}
    if given:
        envelope.draft.notes.add(node.line, f'not carried over from property "{key}": {", ".join(given)}')
    return kept


def or_empty(setting: Setting, envelope: Envelope) -> Setting:
    """An Application's property always has a value, so one that has none yet is empty text."""
    if setting.value is not None:
        return setting
    declared = dict(setting.declared)
    if declared["type"] != "string":
        message = f'"{setting.name}" has no value, so it is text and not a checked {declared["type"]}'
        envelope.draft.notes.add(setting.node.line, message)
        declared = {"type": "string"} | {
            key: declared[key] for key in ("secret", "description") if key in declared
        }
    if "values" in declared and "" not in declared["values"]:
        declared["values"] = ["", *declared["values"]]
    if "pattern" in declared:
        declared["pattern"] += "|"
    return Setting(setting.node, setting.key, setting.name, declared, "")
