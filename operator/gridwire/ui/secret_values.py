"""Finds the secret values that are written in a manifest, so that the page can mask them. The text stays as it is."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from gridwire.compiler.sources import Sources
from gridwire.model import kinds, limits
from gridwire.model.faults import Invalid
from gridwire.model.yaml_text import load_documents

Span = tuple[int, int]

_BEFORE_VALUE = re.compile(r"(?:[&!]\S*\s+)*(?:[|>].*\s+)?")
"""An anchor, a tag, and the line that opens a block of text."""
_SOUNDS_SECRET = re.compile("pass|secret|token|key", re.IGNORECASE)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_MASK = "••••••••"


class _Scalar(str):
    """A value that knows where it is written."""

    span: Span


def find_secrets(text: str, sources: Sources, namespace: str) -> list[Span] | None:
    """In UTF-16 units, as the page counts. None unless the text is YAML, since nobody can tell then."""
    try:
        spans = _spans(text, sources, namespace)
    except Invalid:
        return None
    units, total, last = {}, 0, 0
    for offset in (offset for span in spans for offset in span):
        total += len(text[last:offset].encode("utf-16-le")) // 2
        units[last := offset] = total
    return [(units[start], units[end]) for start, end in spans]


def masked(text: str, sources: Sources, namespace: str) -> str:
    """For showing only. Every line stays a line."""
    for start, end in reversed(_spans(text, sources, namespace)):
        text = text[:start] + re.sub(r"\S[^\n]*", _MASK, text[start:end]) + text[end:]
    return text


def _spans(text: str, sources: Sources, namespace: str) -> list[Span]:
    load_documents(text, "")
    trees = [_tree(node) for node in yaml.compose_all(text, Loader=yaml.CSafeLoader)]
    objects = [obj for tree in trees for obj in _list(_map(tree).get("items")) or [tree]]
    found = _Finder([_map(obj) for obj in objects], sources, namespace).values()
    spans = []
    for start, end in sorted({each.span for each in found if isinstance(each, _Scalar) and each.strip()}):
        written = _BEFORE_VALUE.sub("", text[start:end], count=1)
        spans.append((end - len(written), end - len(written) + len(written.rstrip())))
    return spans


def _tree(node: yaml.Node) -> Any:
    """Aliases and merge keys are followed, so a value is found where it is written."""
    if isinstance(node, yaml.SequenceNode):
        return [_tree(item) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        own = {key.value: _tree(value) for key, value in node.value}
        merged = own.pop("<<", [])
        for defaults in _list(merged) or [merged]:
            own = _map(defaults) | own
        return own
    scalar = _Scalar("" if node.tag.endswith(":null") else node.value)
    scalar.span = (node.start_mark.index, node.end_mark.index)
    return scalar


def _map(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _uses(spec: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The class and the property values of each member, policy and link."""
    members = [_map(member) for member in _map(spec.get("members")).values()]
    policies = [policy for member in members for policy in _list(member.get("policies"))]
    links = [_map(connection).get("link") for connection in _list(spec.get("connections"))]
    for use in map(_map, (*members, *policies, *links)):
        yield str(use.get("class", "")), _map(use.get("properties"))


class _Finder:
    """Works on any YAML: a manifest that is being repaired has secrets too."""

    def __init__(self, objects: list[dict[str, Any]], sources: Sources, namespace: str) -> None:
        self._objects = objects
        self._sources = sources
        self._namespace = namespace
        self._own: dict[str, list[dict[str, Any]]] = {}
        self._verdicts: dict[tuple[str, str, str], bool] = {}
        for obj in objects:
            spec = _map(obj.get("spec"))
            if obj.get("kind") in (kinds.APPLIANCE_CLASS.name, kinds.ASSEMBLY.name):
                name = spec.get("name") or _map(obj.get("metadata")).get("name")
                self._own.setdefault(str(name), []).append(spec)
            for name, singleton in _map(spec.get("classes")).items():
                self._own.setdefault(name, []).append(_map(singleton))

    def values(self) -> Iterator[Any]:
        for obj in self._objects:
            metadata, spec = _map(obj.get("metadata")), _map(obj.get("spec"))
            yield _map(metadata.get("annotations")).get(_LAST_APPLIED)
            # A slip in its kind does not make a Secret any less secret.
            if "stringData" in obj or str(obj.get("kind")).lower().startswith("secret"):
                yield from (*_map(obj.get("data")).values(), *_map(obj.get("stringData")).values())
            for each in (spec, *map(_map, _map(spec.get("classes")).values())):
                yield from self._values_in(each, str(metadata.get("namespace") or self._namespace))

    def _values_in(self, spec: dict[str, Any], namespace: str) -> Iterator[Any]:
        for name, given in _map(spec.get("properties")).items():
            if self._guards(spec, name, namespace, 0):
                yield _map(given).get("default", given)
        for ref, values in _uses(spec):
            yield from (value for name, value in values.items() if self._is_secret(ref, name, namespace, 0))

    def _guards(self, spec: dict[str, Any], name: str, namespace: str, depth: int) -> bool:
        """Whether the property is declared secret, or is handed on to one that is."""
        declared = _map(_map(spec.get("properties")).get(name))
        return str(declared.get("secret")).lower() in ("true", "yes", "on") or any(
            _map(value).get("from") == name and self._is_secret(ref, inner, namespace, depth + 1)
            for ref, values in _uses(spec)
            for inner, value in values.items()
        )

    def _is_secret(self, ref: str, name: str, namespace: str, depth: int) -> bool:
        key = (namespace, ref, name)
        if key not in self._verdicts and depth <= limits.NESTING_DEPTH:
            catalog, _, class_name = ref.partition("@")[0].rpartition("/")
            home = catalog or namespace
            known = self._sources.definitions(home, class_name) if class_name else ()
            specs = [*self._own.get(class_name, ()), *(each.obj["spec"] for each in known)]
            self._verdicts[key] = (
                any(self._guards(spec, name, home, depth) for spec in specs)
                if any(name in _map(spec.get("properties")) for spec in specs)
                else bool(_SOUNDS_SECRET.search(name))
            )
        return self._verdicts.get(key, False)
