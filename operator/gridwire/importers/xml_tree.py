"""XML as a tree that remembers what has been read, so that the rest can be listed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from gridwire.importers import limits
from gridwire.importers.drafts import Line, Notes

# expat reads UTF-8 and UTF-16 by itself, and no other encoding of several bytes a character.
_OTHER_ENCODING = re.compile(rb"""<\?xml[^>]{1,80}encoding\s*=\s*["'](?!utf-(?:8|16))([\w.-]+)""", re.I)
_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"


@dataclass(slots=True, eq=False)
class Node:
    """An element. Names are local: tools disagree about the namespaces of the same thing."""

    tag: str
    namespace: str
    line: Line
    attributes: list[tuple[str, str]]
    schema_type: str = ""
    content: str = ""
    children: list["Node"] = field(default_factory=list)
    is_read: bool = False
    _is_text_read: bool = False
    _asked: frozenset[str] = frozenset()

    def all(self, *tags: str) -> list["Node"]:
        found = [child for child in self.children if child.tag in tags]
        for child in found:
            child.is_read = True
        return found

    def first(self, *tags: str) -> "Node | None":
        found = next((child for child in self.children if child.tag in tags), None)
        if found:
            found.is_read = True
        return found

    def each(self, *path: str) -> list["Node"]:
        """The elements at the end of a path of tags."""
        found = [self]
        for tag in path:
            found = [child for node in found for child in node.all(tag)]
        return found

    def text(self, *tags: str) -> str:
        """Of the first child with one of these tags, or else of this element."""
        node = self.first(*tags) if tags else self
        if node is None:
            return ""
        node._is_text_read = True
        return node.content.strip()

    def values(self, name: str) -> list[str]:
        """Of the attributes with this name, in any namespace."""
        if name not in self._asked:
            self._asked |= {name}
        return [value for key, value in self.attributes if key == name]

    def get(self, name: str) -> str:
        return next(iter(self.values(name)), "")

    def need(self, name: str) -> str:
        if not (value := self.get(name)):
            raise self.line.fault(f"<{self.tag}> has no {name}")
        return value

    def flag(self, name: str) -> bool:
        return self.get(name).strip().lower() in ("true", "1")

    def whole(self, what: str, text: str) -> int:
        if not re.fullmatch(r"\+?[0-9]{1,19}", text.strip()):
            raise self.line.fault(f'{what} must be a whole number, not "{text[:60]}"')
        return int(text)

    def number(self, name: str) -> int | None:
        return self.whole(name, text) if (text := self.get(name)) else None

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def dismiss(self) -> None:
        """For an element that is not listed part by part, as it does not apply or has a note of its own."""
        for node in self.walk():
            node.is_read = node._is_text_read = True
            node._asked = frozenset(key for key, _ in node.attributes)

    def label(self) -> str:
        named = dict(self.attributes) | {each.tag: each.content.strip() for each in self.children}
        name = next(filter(None, map(named.get, ("key", "ElementName", "Caption", "id", "name"))), "")
        return f'{self.tag} "{name[:80]}"' if name else self.tag

    def note_unread(self, notes: Notes, meaningless: frozenset[str] = frozenset()) -> None:
        """Names, and never values, as those may be passwords."""
        left = [key for key, _ in self.attributes if key not in self._asked and key not in meaningless]
        if self.content.strip() and not self._is_text_read:
            left.append("its text")
        for child in self.children:
            if child.is_read:
                child.note_unread(notes, meaningless)
            elif child.tag not in meaningless and child.children:
                notes.add(child.line, f"not carried over: {child.label()}")
            elif child.tag not in meaningless:
                left.append(child.label())
        if left:
            notes.add(self.line, f"not carried over from {self.label()}: {', '.join(dict.fromkeys(left))}")


class _Builder:
    def __init__(self, file: str) -> None:
        self.parser = DefusedXMLParser(target=self, forbid_dtd=True)
        self._expat = self.parser.parser
        self._file = file
        self._count = 0
        self._open: list[tuple[Node, list[str]]] = [(Node("", "", Line(file), []), [])]

    def here(self) -> Line:
        return Line(self._file, self._expat.CurrentLineNumber)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._count += 1
        if self._count > limits.XML_ELEMENTS:
            raise self.here().fault(f"has more than {limits.XML_ELEMENTS:,} elements")
        if len(self._open) > limits.DEPTH:
            raise self.here().fault(f"nests deeper than {limits.DEPTH}")
        namespace, _, name = tag.removeprefix("{").rpartition("}")
        own = [
            (key.rpartition("}")[2], value)
            for key, value in attributes.items()
            if not key.startswith(_SCHEMA_INSTANCE)
        ]
        node = Node(name, namespace, self.here(), own, attributes.get(f"{_SCHEMA_INSTANCE}type", ""))
        self._open[-1][0].children.append(node)
        self._open.append((node, []))

    def data(self, text: str) -> None:
        self._open[-1][1].append(text)

    def end(self, tag: str) -> None:
        node, pieces = self._open.pop()
        node.content = "".join(pieces)

    def close(self) -> Node:
        return self._open[0][0].children[0]


def parse_xml(data: bytes, file: str) -> Node:
    if len(data) > limits.XML_BYTES:
        raise Line(file).fault(f"is larger than {limits.XML_BYTES:,} bytes")
    builder, declared = _Builder(file), _OTHER_ENCODING.match(data)
    try:
        builder.parser.feed(data.decode(declared[1].decode()) if declared else data)
        builder.parser.close()
    except ParseError as error:
        number, column = error.position
        cause = f"malformed XML: {expat.ErrorString(error.code)} at column {column + 1}"
        raise Line(file, number).fault(cause) from None
    except DefusedXmlException:
        raise builder.here().fault(
            "a DOCTYPE is not allowed, as its entities could name other files"
        ) from None
    except (LookupError, ValueError) as error:
        raise Line(file, 1).fault(f"cannot be read in the encoding that it declares: {error}") from None
    return builder.close()
