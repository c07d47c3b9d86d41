"""Keeps secret values that are written in a manifest away from the page.

Each is replaced by `{hidden: KEY}`, and put back in whatever text the page returns. The stand-in is a
mapping so that a copy applied by hand is refused, and does not become somebody's password.
"""

import hmac
import re
import secrets
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from gridwire.compiler.sources import Sources
from gridwire.errors import GridwireError
from gridwire.model import kinds, limits
from gridwire.model.yaml_text import load_documents

_STAND_IN = re.compile(r'\{\s*"?hidden"?:\s*"?(s[0-9a-f]{12})"?\s*\}')
_ANCHOR = re.compile(r"(?:&\S+\s+)?")
_SAFE_ANYWHERE = re.compile(r"[\w.+-]+")
_SOUNDS_SECRET = re.compile("pass|secret|token|key", re.IGNORECASE)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class _Scalar(str):
    """A value that knows where it is written."""

    span: tuple[int, int]


class _Hidden(NamedTuple):
    line_start: str
    written: str
    value: str


class Vault:
    def __init__(self) -> None:
        self._salt = secrets.token_bytes()
        self._hidden: dict[str, _Hidden] = {}

    def hide(self, text: str, origin: str, sources: Sources, namespace: str) -> str:
        """Raises Invalid unless the text is YAML, since nobody can tell what in it is secret."""
        load_documents(text, origin)
        trees = [_tree(node) for node in yaml.compose_all(text, Loader=yaml.CSafeLoader)]
        objects = [obj for tree in trees for obj in _list(_map(tree).get("items")) or [tree]]
        found = _Finder([_map(obj) for obj in objects], sources, namespace).values()
        by_span = {each.span: str(each) for each in found if isinstance(each, _Scalar) and each}
        shown, line_start, position = [], "", 0
        for (start, end), value in sorted(by_span.items()):
            written = _ANCHOR.sub("", text[start:end], count=1)
            start, written = end - len(written), written.rstrip()
            line_start = (line_start + text[position:start]).rpartition("\n")[2]
            stand_in = self._keep(_Hidden(line_start, written, value))
            shown += [text[position:start], stand_in]
            line_start += stand_in
            position = start + len(written)
        return "".join(shown) + text[position:]

    def restore(self, text: str) -> str:
        def original(match: re.Match[str]) -> str:
            hidden = self._hidden.get(match[1])
            if hidden is None:
                raise GridwireError(f"{match[0]} stands for a value that this `gridwire ui` has not read")
            is_in_place = text.endswith(f"\n{hidden.line_start}", 0, match.start())
            if is_in_place or _SAFE_ANYWHERE.fullmatch(hidden.written):
                return hidden.written
            return yaml.safe_dump(
                hidden.value, default_style='"', allow_unicode=True, width=sys.maxsize
            ).strip()

        return _STAND_IN.sub(original, text)

    def _keep(self, hidden: _Hidden) -> str:
        key = "s" + hmac.digest(self._salt, repr(hidden).encode(), "sha256").hex()[:12]
        self._hidden[key] = hidden
        return f"{{hidden: {key}}}"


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
            if obj.get("kind") == kinds.SECRET.name:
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
