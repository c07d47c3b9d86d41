"""AppLogic's descriptor language as a tree of statements. adl.py gives them their meaning."""

import functools
import io
from dataclasses import dataclass, field

import lark

from gridwire.importers import limits
from gridwire.importers.drafts import Line

_GRAMMAR = r"""
body: _statement? (_NEWLINE _statement?)*
_statement: entity block? | block | settings | connection
entity: WORD WORD? (":" _attributes?)?
settings: setting _more*
connection: WORD "=>" WORD (":" _attributes)?
block: "{" body "}" | "[" body "]"
_attributes: (setting | flag) _more*
_more: "," _NEWLINE* (setting | flag)
setting: WORD "=" (QUOTED | BARE)?
flag: WORD

WORD: /[\w$.-]+/
QUOTED: /"(?:[^"\\\n]|\\.)*"/ | /'[^'\n]*'/
BARE: /[^\s,#"'{}][^\s,}]*/
_NEWLINE: "\n"
%ignore /[^\S\n]+/
%ignore /#[^\n]*/
"""


@dataclass(slots=True)
class Statement:
    """`KIND NAME: ATTRIBUTES {BODY}`. A connection has kind `=>`, and a line of settings kind `=`."""

    line: Line
    kind: str
    name: str = ""
    target: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    """A flag has the value 1. Readers pop what they carry over."""
    body: list["Statement"] = field(default_factory=list)

    def flag(self, name: str) -> bool:
        return self.attributes.pop(name, "0").lower() not in ("0", "no", "false", "off")

    def take(self, *kinds: str) -> list["Statement"]:
        """Removes the statements of these kinds from the body."""
        taken = [each for each in self.body if each.kind in kinds]
        self.body = [each for each in self.body if each.kind not in kinds]
        return taken

    def set(self, name: str, value: str, line: Line) -> None:
        if name in self.attributes:
            raise line.fault(f'"{name}" is set twice')
        self.attributes[name] = value


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="body", parser="lalr", propagate_positions=True)


def parse_adl(data: bytes, file: str) -> list[Statement]:
    if len(data) > limits.ADL_BYTES:
        raise Line(file).fault(f"is larger than {limits.ADL_BYTES:,} bytes")
    try:
        tree = _parser().parse(io.StringIO(data.decode("utf-8-sig"), newline=None).read())
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
        raise Line(file, number).fault("is not UTF-8 text; save it as UTF-8") from None
    except lark.UnexpectedCharacters as error:
        raise Line(file, error.line).fault(f"malformed ADL: unexpected {error.char!r}") from None
    except lark.UnexpectedToken as error:
        found = {"$END": "end of file; is a } or ] missing?", "_NEWLINE": "end of line"}.get(
            error.token.type, f'"{error.token[:60]}"; a value with spaces or commas needs quotes'
        )
        raise Line(file, error.line).fault(f"malformed ADL: unexpected {found}") from None
    return _body(tree, file, 0)


def _body(tree: lark.Tree[lark.Token], file: str, depth: int) -> list[Statement]:
    statements: list[Statement] = []
    for node in _branches(tree):
        line = Line(file, node.meta.line)
        if node.data != "block":
            statements.append(_statement(node, line))
        elif depth >= limits.DEPTH:
            raise line.fault(f"nests deeper than {limits.DEPTH}")
        elif not statements or statements[-1].body or statements[-1].kind in ("=", "=>"):
            raise line.fault("malformed ADL: this block has no heading")
        else:
            statements[-1].body = _body(_branches(node)[0], file, depth + 1)
    return statements


def _statement(node: lark.Tree[lark.Token], line: Line) -> Statement:
    words = [str(each) for each in node.children if isinstance(each, lark.Token)]
    kind, name, target, *_ = *{"settings": "=", "connection": ["=>"]}.get(node.data, ()), *words, "", ""
    statement = Statement(line, kind, name, target)
    for attribute in _branches(node):
        key, value, *_ = *map(str, attribute.children), "1" if attribute.data == "flag" else ""
        statement.set(key, _unquoted(value), line)
    return statement


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        # Other backslashes stay, as filters need them.
        return value[1:-1].replace('\\"', '"')
    return value[1:-1] if value.startswith("'") else value


def _branches(tree: lark.Tree[lark.Token]) -> list[lark.Tree[lark.Token]]:
    return [each for each in tree.children if isinstance(each, lark.Tree)]
