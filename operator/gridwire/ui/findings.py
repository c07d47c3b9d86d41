"""The faults that `gridwire validate` finds in the editor's text, each with the line at which it is written."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml

from gridwire.compiler.sources import FileSources, Sources
from gridwire.manage.applications.script_checks import check_scripts
from gridwire.manage.applications.validation import Pins, verdicts
from gridwire.model import faults
from gridwire.model.faults import Invalid, Place
from gridwire.model.fields import DnsLabel
from gridwire.model.files import distinct, parse_manifests
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse
from gridwire.model.settings import Settings
from gridwire.model.yaml_text import load_documents
from gridwire.ui.analysis import describe, scope_id
from gridwire.ui.answers import Answer, Fault, Findings
from gridwire.ui.secret_values import find_secrets

ORIGIN = "source"
_NAMED_PATH = re.compile(r'"([\w-]+(?:\.[\w-]+)+)"')


class _Target(Answer):
    namespace: DnsLabel


class _Written(NamedTuple):
    origin: str
    id: str
    node: yaml.Node


class Source:
    """The text, read as far as it can be."""

    def __init__(self, text: str, namespace: str) -> None:
        parse(_Target, {"namespace": namespace}, Place("target"))
        self._text = text
        self._namespace = namespace
        self._unreadable: Sequence[faults.Fault] = ()
        self._written: list[_Written] = []
        self.objects: list[Object] = []
        try:
            load_documents(text, ORIGIN)
            self._written = [self._identify(node) for node in _documents(text)]
            self.objects = distinct(parse_manifests(text, ORIGIN, namespace), ORIGIN)
        except Invalid as invalid:
            self._unreadable = invalid.faults

    def deployable(self) -> list[Object]:
        if found := self._unreadable or check_scripts(self.objects)[0]:
            raise Invalid(found)
        return self.objects

    def passed_over(self) -> list[str]:
        read = set(map(scope_id, self.objects))
        return [each.origin for each in self._written if each.id not in read]

    def findings(self, beneath: Sources, settings: Settings, pins: Pins, check: bool) -> Findings:
        secrets = find_secrets(self._text, beneath, self._namespace)
        if self._unreadable:
            return Findings(
                faults=list(map(self._placed, self._unreadable)), notes=[], secrets=secrets, drawing=None
            )
        found, notes = self._check(FileSources(self.objects, beneath), settings, pins) if check else ([], [])
        drawing = describe(self.objects, beneath, settings, pins, self._namespace)
        return Findings(faults=found, notes=notes, secrets=secrets, drawing=drawing)

    def _check(self, sources: Sources, settings: Settings, pins: Pins) -> tuple[list[Fault], list[str]]:
        found: list[Fault] = []
        notes: list[str] = []
        try:
            for obj, invalid, topology in verdicts(self.objects, sources, settings, pins):
                in_scripts, warnings = check_scripts([obj])
                found += (self._placed(each, obj) for each in (*invalid, *in_scripts))
                notes += [*map(str, warnings), *((*topology.waiting, *topology.notes) if topology else ())]
        except Invalid as nothing:
            found += map(self._placed, nothing.faults)
        # What an assembly has by itself, each of its users has too.
        once: dict[tuple[str, ...], Fault] = {}
        for each in sorted(found, key=lambda each: bool(each.user)):
            once.setdefault((each.scope, each.origin, each.path, each.message), each)
        return sorted(once.values(), key=lambda each: each.line or 0), notes

    def _placed(self, fault: faults.Fault, user: Object | None = None) -> Fault:
        using = next((each for each in self._written if user and each.id == scope_id(user)), None)
        home = self._home(fault, using)
        named = _NAMED_PATH.search(fault.message)
        line = None
        if fault.origin == ORIGIN and fault.path.startswith("line "):
            line = int(fault.path.removeprefix("line "))
        elif home:
            line = _line(home.node, fault.path)
        elif using:
            line = _line(using.node, f"spec.members.{named[1]}" if named else "spec.members")
        return Fault(
            origin=fault.origin,
            path=fault.path,
            message=fault.message,
            line=line,
            scope=home.id if home else "",
            user=using.id if using and using is not home else "",
            about=named[1] if named else "",
        )

    def _home(self, fault: faults.Fault, using: _Written | None) -> _Written | None:
        """Of two objects with one name, it is the one in the namespace of its user."""
        if (number := fault.origin.removeprefix(f"{ORIGIN}, document ")) != fault.origin:
            return self._written[int(number) - 1]
        origin = fault.message.partition(" ")[0] if fault.origin == ORIGIN else fault.origin
        named = [each for each in reversed(self._written) if each.origin == origin]
        beside = f"{using.id.partition('/')[0]}/{origin}" if using else ""
        return next((each for each in named if each.id == beside), named[0] if named else None)

    def _identify(self, node: yaml.Node) -> _Written:
        metadata = _child(node, "metadata")
        origin = f"{_word(node, 'kind')}/{_word(metadata, 'name')}"
        return _Written(origin, f"{_word(metadata, 'namespace') or self._namespace}/{origin}", node)


def _documents(text: str) -> Iterator[yaml.Node]:
    """Counted as the reader of manifests counts them."""
    for node in yaml.compose_all(text, Loader=yaml.CSafeLoader):
        items = _child(node, "items")
        if _word(node, "kind") == "List" and isinstance(items, yaml.SequenceNode):
            yield from items.value
        elif not node.tag.endswith(":null"):
            yield node


def _entries(node: Any) -> Iterator[tuple[str | int, yaml.Node, yaml.Node]]:
    """Each key, the node that marks it, and its value. Those that a merge key brings come last."""
    if isinstance(node, yaml.SequenceNode):
        yield from ((index, each, each) for index, each in enumerate(node.value))
    elif isinstance(node, yaml.MappingNode):
        yield from ((key.value, key, value) for key, value in node.value)
        for lent in (value for key, value in node.value if key.value == "<<"):
            for lender in lent.value if isinstance(lent, yaml.SequenceNode) else [lent]:
                yield from _entries(lender)


def _child(node: Any, wanted: str) -> yaml.Node | None:
    return next((value for key, _, value in _entries(node) if key == wanted), None)


def _word(node: Any, key: str) -> str:
    child = _child(node, key)
    return str(child.value) if isinstance(child, yaml.ScalarNode) else ""


def _line(node: yaml.Node, path: str) -> int:
    """That of the deepest part of the path that is written."""
    place, marked = Place(""), node
    while step := next((each for each in _entries(node) if _leads_to(path, place / each[0])), None):
        key, marked, node = step
        place /= key
    return int(marked.start_mark.line) + 1


def _leads_to(path: str, place: Place) -> bool:
    return path == place.path or path.startswith((f"{place.path}.", f"{place.path}["))
