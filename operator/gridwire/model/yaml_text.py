"""YAML as kubectl reads it, within limits, and as people like to read it."""

import math
import re
from collections.abc import Iterable
from typing import Any

import yaml

from gridwire.model import limits
from gridwire.model.faults import Invalid, Place
from gridwire.model.yaml_scalars import read_plain

_TAG = "tag:yaml.org,2002:"


_INDENT = "this does not line up with what begins on START; check the indentation and the quotes"
_OPEN_QUOTE = "the quote that opens on START is not closed"
_PROBLEMS = {
    "found character that cannot start any token": (
        "a tab, `, @ or % cannot stand here; indent with spaces, remove a Markdown fence, or quote the value"
    ),
    "found a tab character that violates indentation": "a tab cannot indent YAML; use spaces",
    "found a tab character where an indentation space is expected": "a tab cannot indent YAML; use spaces",
    "mapping values are not allowed in this context": (
        "a key cannot stand here; check the indentation, that the key above has an ordinary space after its colon, "
        'and that text with ": " in it has quotes'
    ),
    "could not find expected ':'": "the key on START needs a colon and an ordinary space after it",
    "did not find expected key": _INDENT,
    "did not find expected '-' indicator": _INDENT,
    "did not find expected ',' or '}'": "the { on START needs a comma or a } here; text with such signs needs quotes",
    "did not find expected ',' or ']'": "the [ on START needs a comma or a ] here; text with such signs needs quotes",
    "found unexpected end of stream": _OPEN_QUOTE,
    "found unexpected document indicator": _OPEN_QUOTE,
    "found unknown escape character": "a backslash in double quotes begins an escape; use single quotes",
    "found undefined alias": "no anchor above has this name; text that begins with * needs quotes",
}
_PLAIN = f"{_TAG}plain"
_TAGGED = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}


class _ManifestLoader(yaml.CSafeLoader):
    """Leaves the type of what has neither quotes nor a tag to `read_plain`."""

    yaml_implicit_resolvers = {"<": [(f"{_TAG}merge", re.compile("^<<$"))], None: [(_PLAIN, re.compile(""))]}


class _Loader(yaml.CSafeLoader):
    """For what a template yields. Names stand in it without quotes, so y and n are text, as dates and 12:30 are."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in resolvers if tag.removeprefix(_TAG) in ("bool", "null", "merge")]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


_INTEGER = re.compile(r"^[-+]?(?:0[0-7_]*|[1-9][0-9_]{0,18}|0x[0-9a-fA-F][0-9a-fA-F_]{0,14}|0o[0-7]{1,20})$")
_FLOAT = re.compile(r"^[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?$")
_Loader.add_implicit_resolver(f"{_TAG}int", _INTEGER, list("-+0123456789"))
_Loader.add_implicit_resolver(f"{_TAG}float", _FLOAT, list("-+0123456789."))


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    misread = not isinstance(read_plain(text), str)
    return dumper.represent_scalar(
        f"{_TAG}str", text, style="|" if "\n" in text else "'" if misread else None
    )


_Dumper.add_representer(str, _represent_text)


class _CompactDumper(_Dumper):
    """Short mappings and lists of scalars stay on one line."""

    def represent_data(self, data: object) -> yaml.Node:
        node = super().represent_data(data)
        if isinstance(node, yaml.CollectionNode) and isinstance(data, dict | list):
            items = data.values() if isinstance(data, dict) else data
            is_flat = not any(isinstance(each, dict | list) or "\n" in str(each) for each in items)
            node.flow_style = is_flat and len(str(data)) <= 80
        return node


def dump_documents(documents: Iterable[object], compact: bool = False) -> str:
    dumper = _CompactDumper if compact else _Dumper
    return yaml.dump_all(documents, Dumper=dumper, sort_keys=False, allow_unicode=True, width=1 << 20)


def load_documents(text: bytes | str, origin: str) -> list[Any]:
    """What kubectl would send for this text. Where that is surely not what was meant, the text is refused."""
    return _load(text, origin, _ManifestReader, limits.MANIFEST_NODES)


def load_rendered(text: str, origin: str, max_nodes: int) -> list[Any]:
    """The output of a template, which kubectl never sees."""
    return _load(text, origin, _Reader, max_nodes)


def _load(text: bytes | str, origin: str, reader_type: "type[_Reader]", max_nodes: int) -> list[Any]:
    if len(text) > limits.MANIFEST_BYTES:
        raise Invalid.at(Place(origin), f"is larger than {limits.MANIFEST_BYTES:,} bytes")
    try:
        _check_depth(text, origin)
        reader = reader_type(text, origin, max_nodes)
        documents = []
        while reader.loader.check_node():
            documents.append(reader.value(reader.loader.get_node(), 0))
    except yaml.MarkedYAMLError as error:
        # An open quote is noticed only where the document ends.
        is_open_quote = _PROBLEMS.get(error.problem or "") == _OPEN_QUOTE
        mark = error.context_mark if is_open_quote else error.problem_mark
        raise _invalid(origin, mark, _explain(error)) from None
    except yaml.reader.ReaderError as error:
        raise Invalid.at(
            Place(origin), f"is not UTF-8 text: {error.reason} at byte {error.position}"
        ) from None
    return [document for document in documents if document is not None]


def _explain(error: yaml.MarkedYAMLError) -> str:
    """The text itself is not shown, as it may be a Secret's."""
    if words := _PROBLEMS.get(error.problem or ""):
        return words.replace("START", f"line {error.context_mark.line + 1 if error.context_mark else 1}")
    return f"is not valid YAML: {error.problem}"


def _check_depth(text: bytes | str, origin: str) -> None:
    """libyaml's composer recurses in C, where deep nesting would end the process."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.MANIFEST_DEPTH:
            raise _invalid(origin, event.start_mark, f"nests deeper than {limits.MANIFEST_DEPTH}")


def _invalid(origin: str, mark: Any, message: str) -> Invalid:
    return Invalid.at(Place(origin, f"line {mark.line + 1}"), message)


class _Reader:
    """Expands aliases against a budget. Keys become text and null fields go, as in the API server."""

    loader_type: type[yaml.CSafeLoader] = _Loader

    def __init__(self, text: bytes | str, origin: str, max_nodes: int) -> None:
        self.loader = self.loader_type(text)
        self._origin = origin
        self._nodes_left = max_nodes

    def value(self, node: Any, depth: int, keep_nulls: bool = False) -> Any:
        is_scalar = isinstance(node, yaml.ScalarNode)
        self._nodes_left -= 1 + (len(node.value) // 64 if is_scalar else 0)
        if self._nodes_left < 0 or depth > limits.MANIFEST_DEPTH:
            raise _invalid(
                self._origin, node.start_mark, "is too large or too deep once its aliases are expanded"
            )
        if is_scalar:
            return self._scalar(node)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1, keep_nulls) for item in node.value]
        fields = self._mapping(node, depth + 1)
        return {key: value for key, value in fields.items() if keep_nulls or value is not None}

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        kind = node.tag.removeprefix(_TAG)
        if kind in ("str", "merge"):
            return node.value
        try:
            if kind in ("int", "float", "bool", "null"):
                return self.loader.construct_object(node)
        except (ValueError, LookupError):
            pass
        raise _invalid(self._origin, node.start_mark, f"cannot be read as {kind}; put quotes around it")

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value_node in node.value:
            is_merge = key.tag == f"{_TAG}merge"
            value = self.value(value_node, depth, keep_nulls=is_merge)
            if is_merge:
                taken: dict[str, Any] = {}
                for defaults in value if isinstance(value, list) else [value]:
                    if not isinstance(defaults, dict):
                        raise _invalid(self._origin, key.start_mark, "<< takes a mapping or a list of them")
                    taken = defaults | taken
                self._check_merge(key, value_node, merged | own, taken)
                merged = taken | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise _invalid(self._origin, key.start_mark, "a key must be text; put quotes around {{ or [")
            elif key.value in own:
                raise _invalid(self._origin, key.start_mark, f'the key "{key.value}" is repeated')
            else:
                self._check_key(key)
                own[key.value] = value
        return merged | own

    def _check_key(self, key: yaml.ScalarNode) -> None:
        """Any scalar will do."""

    def _check_merge(
        self, key: yaml.Node, source: yaml.Node, before: dict[str, Any], taken: dict[str, Any]
    ) -> None:
        """A mapping's own keys win, wherever they stand."""


class _ManifestReader(_Reader):
    loader_type = _ManifestLoader

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        kind = node.tag.removeprefix(_TAG)
        if kind in ("str", "merge"):
            return node.value
        value = read_plain(node.value)
        if node.tag != _PLAIN and type(value) not in _TAGGED.get(kind, ()):
            raise _invalid(self._origin, node.start_mark, f"cannot be read as {kind}; put quotes around it")
        if isinstance(value, float) and not math.isfinite(value):
            raise _invalid(
                self._origin, node.start_mark, f'kubectl cannot send {node.value}; write "{node.value}"'
            )
        return value

    def _check_key(self, key: yaml.ScalarNode) -> None:
        value = self._scalar(key)
        if value is None or isinstance(value, bool):
            what, as_sent = ("null", None) if value is None else ("a boolean", str(value).lower())
        else:
            what, as_sent = "a number", f"{value:g}" if isinstance(value, float) else str(value)
        if as_sent != key.value:
            raise _invalid(
                self._origin, key.start_mark, f'kubectl reads {key.value} as {what}; write "{key.value}"'
            )

    def _check_merge(
        self, key: yaml.Node, source: yaml.Node, before: dict[str, Any], taken: dict[str, Any]
    ) -> None:
        if isinstance(source, yaml.SequenceNode) and source.start_mark.index < key.start_mark.index:
            raise _invalid(
                self._origin, key.start_mark, "kubectl merges no alias of a list; write the list here"
            )
        for name in sorted(before.keys() & taken.keys()):
            if repr(before[name]) != repr(taken[name]):
                message = (
                    f'kubectl lets this << replace the "{name}" before it; put one << first in the mapping'
                )
                raise _invalid(self._origin, key.start_mark, message)
