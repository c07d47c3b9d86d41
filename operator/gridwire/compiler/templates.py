"""Jinja with hard bounds. Its own sandbox limits neither time nor memory, and templates are tenants' input.

Every expression is charged by the size of its value, and every turn of a loop by the size of its body.
The few operations whose result can dwarf their operands are charged beforehand.
"""

import base64
import functools
import json
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.visitor import NodeTransformer

from gridwire.compiler.values import as_text
from gridwire.model import limits
from gridwire.model.faults import suggestion

_CHARS_PER_STEP = 4
_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign, nodes.With)
_METHODS = {
    "endswith",
    "get",
    "items",
    "keys",
    "lower",
    "split",
    "splitlines",
    "startswith",
    "upper",
    "values",
}
_STOCK_FILTERS = (
    "abs capitalize d default dictsort e escape first float int items last length list lower map max min "
    "reject rejectattr reverse select selectattr sort title unique upper urlencode"
)


class TemplateFault(Exception):
    """The message may hold values that the template saw."""


class LimitPassed(TemplateFault):
    """The message holds no value."""


class Budget:
    """What all the templates of one application may spend."""

    def __init__(self) -> None:
        self._steps = limits.TEMPLATE_STEPS
        self._tokens = limits.TEMPLATE_TOKENS
        self._admitted: set[str] = set()

    @property
    def is_spent(self) -> bool:
        return self._steps < 0 or self._tokens < 0

    def spend(self, steps: int) -> None:
        self._steps -= max(steps, 0)
        if self._steps < 0:
            raise LimitPassed(f"the application's templates take more than {limits.TEMPLATE_STEPS:,} steps")

    def admit(self, source: str) -> "Template":
        """Compiles a template. The charge is the same whether or not it was cached."""
        if source not in self._admitted:
            self.spend(len(source) // 16)
            self._tokens -= _count_tokens(source)
            if self._tokens < 0:
                raise LimitPassed(
                    f"the application's templates have more than {limits.TEMPLATE_TOKENS:,} tokens"
                )
            self._admitted.add(source)
        return _compile(source)


_budget: ContextVar[Budget] = ContextVar("budget")


@dataclass(frozen=True, slots=True)
class Template:
    compiled: jinja2.Template
    variables: frozenset[str]

    def render(self, context: Mapping[str, object], budget: Budget) -> str:
        _budget.set(budget)
        pieces, size = [], 0
        try:
            for piece in self.compiled.generate(context):
                size += len(piece)
                if size > limits.GUEST_CONFIG_BYTES:
                    budget.spend(size // _CHARS_PER_STEP)
                    raise LimitPassed(f"yields more than {limits.GUEST_CONFIG_BYTES:,} characters")
                pieces.append(piece)
            text = "".join(pieces)
            text.encode()
        except TemplateFault:
            raise
        except Exception as error:  # A template can provoke nearly any built-in error.
            raise TemplateFault(str(error)[:200]) from None
        return text


def _weigh(value: Any, budget: Budget) -> None:
    if isinstance(value, str):
        budget.spend(2 + len(value) // _CHARS_PER_STEP)
    elif isinstance(value, int):
        if value.bit_length() > 64:
            raise LimitPassed("computes a number of more than 64 bits")
        budget.spend(2)
    elif isinstance(value, range):
        budget.spend(len(value))
    elif isinstance(value, list | tuple | Mapping):
        budget.spend(4)
        for item in (*value, *value.values()) if isinstance(value, Mapping) else value:
            _weigh(item, budget)
    else:
        budget.spend(2)


# Taking the context keeps Jinja from evaluating the operand while it compiles.
@jinja2.pass_context
def _charge(_context: Any, value: Any, steps_each: int = 0) -> Any:
    budget = _budget.get()
    if isinstance(value, Iterator) and not isinstance(value, jinja2.runtime.LoopContext):
        value = list(value)
    _weigh(value, budget)
    if steps_each:
        budget.spend(steps_each * len(value))
    return value


def _prepaid(characters: int) -> None:
    _budget.get().spend(characters // _CHARS_PER_STEP)


def _replace(text: Any, old: str, new: str) -> str:
    _prepaid((as_text(text).count(old) + 1) * len(new))
    return as_text(text).replace(old, new)


def _join(items: Any, separator: str = "", attribute: str | None = None) -> str:
    _prepaid(len(items) * len(separator))
    return separator.join(as_text(item[attribute] if attribute else item) for item in items)


def _indent(text: Any, width: int = 4) -> str:
    _prepaid(int(width))
    return _replace(text, "\n", "\n" + " " * width)


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "%", "**"})

    def call_binop(self, context: jinja2.runtime.Context, operator: str, left: Any, right: Any) -> Any:
        if not isinstance(left, int | float) or not isinstance(right, int | float):
            raise LimitPassed(f"{operator} works only on numbers")
        if operator == "**" and abs(right) > 64:
            raise LimitPassed("computes a number of more than 64 bits")
        return super().call_binop(context, operator, left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, jinja2.runtime.LoopContext | jinja2.Undefined):
            return super().getattr(obj, attribute)
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        if attribute in _METHODS and hasattr(obj, attribute):
            method = getattr(obj, attribute)
            return (lambda: list(method())) if attribute in ("items", "keys", "values") else method
        hint = suggestion(attribute[:64], obj) if isinstance(obj, Mapping) else ""
        _budget.get().spend(50 * len(obj) if isinstance(obj, Mapping) else 0)
        return self.undefined(hint=f'"{attribute}" is not defined{hint}')

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(argument, str) and not (isinstance(obj, Mapping) and argument in obj):
            return self.getattr(obj, argument)
        return super().getitem(obj, argument)


def _environment() -> _Environment:
    environment = _Environment(
        undefined=jinja2.StrictUndefined,
        finalize=jinja2.pass_context(lambda _context, value: as_text(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )
    own: dict[str, Callable[..., Any]] = {
        "b64encode": lambda value: base64.b64encode(as_text(value).encode()).decode(),
        "indent": _indent,
        "join": _join,
        "quote": lambda value: shlex.quote(as_text(value)),
        "replace": _replace,
        "string": as_text,
        "tojson": lambda value: json.dumps(value, ensure_ascii=False, default=dict),
        "trim": lambda value: as_text(value).strip(),
        "_charge": _charge,
    }
    environment.filters = {name: environment.filters[name] for name in _STOCK_FILTERS.split()} | own
    environment.globals = {"range": safe_range}
    return environment


_ENVIRONMENT = _environment()


class _Meter(NodeTransformer):
    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        if isinstance(node, nodes.Stmt) and (
            not isinstance(node, _STATEMENTS) or getattr(node, "recursive", False)
        ):
            raise TemplateFault(f"line {node.lineno}: only if, for, set and with are allowed")
        if isinstance(node, nodes.Filter) and node.name not in _ENVIRONMENT.filters:
            hint = suggestion(node.name[:64], _ENVIRONMENT.filters)
            raise TemplateFault(f'line {node.lineno}: unknown filter "{node.name}"{hint}')
        if isinstance(node, nodes.For):
            steps_each = 1 + sum(1 for _ in node.find_all(nodes.Node)) // 8
            self.generic_visit(node)
            node.iter.args = [nodes.Const(steps_each)]  # type: ignore[attr-defined]
            return node
        self.generic_visit(node)
        if isinstance(node, nodes.Getattr | nodes.Getitem) and not isinstance(
            getattr(node, "arg", None), nodes.Slice
        ):
            # Picking one item does not cost the whole container.
            node.node = node.node.node  # type: ignore[attr-defined]
        if not isinstance(node, nodes.Expr) or isinstance(node, nodes.TemplateData | nodes.Slice):
            return node
        if getattr(node, "ctx", "load") != "load":
            return node
        return nodes.Filter(node, "_charge", [], [], None, None, lineno=node.lineno)


@functools.lru_cache(maxsize=1024)
def _count_tokens(source: str) -> int:
    count = 0
    try:
        for _line, kind, _token in _ENVIRONMENT.lex(source):
            count += kind != "whitespace"
            if count > limits.TEMPLATE_TOKENS:
                break
    except jinja2.TemplateSyntaxError as error:
        raise TemplateFault(f"line {error.lineno}: {error.message}") from None
    return count


@functools.lru_cache(maxsize=512)
def _compile(source: str) -> Template:
    try:
        tree = _ENVIRONMENT.parse(source)
        variables = frozenset(name.name for name in tree.find_all(nodes.Name))
        tree = _Meter().visit(tree).set_environment(_ENVIRONMENT)
        return Template(_ENVIRONMENT.from_string(tree), variables)
    except jinja2.TemplateSyntaxError as error:
        raise TemplateFault(f"line {error.lineno}: {error.message}") from None
    except (RecursionError, SyntaxError, ValueError):
        raise TemplateFault("nests too deeply or has too long a number") from None
