"""Property values: their types, constraints and text."""

import contextlib
import functools
import ipaddress
import json
import math
from dataclasses import dataclass
from typing import Any

from gridwire.model import limits
from gridwire.model.boundary import Property

Scalar = str | int | float | bool
_MAX_MATCHED_CHARS = 4096
_EXPECTED = {
    "string": "a string (put quotes around it)",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "ip": "an IP address",
}


@dataclass(frozen=True, slots=True)
class Value:
    data: Scalar
    secret: bool = False
    untyped: bool = False
    """Text from a Secret, which becomes whatever type its property has."""
    unknown: bool = False
    """A stand-in for what is faulty or not there yet. It passes every check."""


UNKNOWN = Value("", unknown=True)


def as_text(data: Scalar | None) -> str:
    if isinstance(data, bool):
        return "true" if data else "false"
    if isinstance(data, float) and data.is_integer():
        return str(int(data))
    return "" if data is None else str(data)


def conform(value: Value, declared: Property) -> Value:
    """The value as this property holds it. A ValueError names the cause, and never shows a secret."""
    secret = value.secret or declared.secret
    if value.unknown:
        return Value(value.data if declared.type in ("string", "ip") else 1, secret, unknown=True)
    data = value.data
    if value.untyped and declared.type not in ("string", "ip"):
        with contextlib.suppress(ValueError, RecursionError):
            data = json.loads(str(data))
    if isinstance(data, float) and data.is_integer() and abs(data) < 2**53:
        data = int(data)
    if problem := _problem(data, declared):
        raise ValueError(problem if secret else f"{problem}, not {json.dumps(data, ensure_ascii=False)[:60]}")
    return Value(data, secret)


def _problem(data: Scalar, declared: Property) -> str | None:
    if not _has_type(data, declared.type):
        return f"must be {_EXPECTED[declared.type]}"
    if isinstance(data, str):
        longest = _MAX_MATCHED_CHARS if declared.pattern else limits.TEXT_CHARS
        if len(data) > longest or "\0" in data:
            return f"must have at most {longest:,} characters and no NUL"
    elif declared.min is not None and data < declared.min:
        return f"must be at least {as_text(declared.min)}"
    elif declared.max is not None and data > declared.max:
        return f"must be at most {as_text(declared.max)}"
    if declared.values and data not in declared.values:
        return f"must be one of {', '.join(map(as_text, declared.values))}"
    if declared.pattern and not _matches(declared.pattern, as_text(data)):
        if declared.pattern_description:
            return f"must be {declared.pattern_description}"
        return "must match the pattern that is declared for this property"
    return None


def _has_type(data: object, kind: str) -> bool:
    if kind == "ip":
        try:
            return isinstance(data, str) and "%" not in data and ipaddress.ip_address(data) is not None
        except ValueError:
            return False
    if kind in ("integer", "number") and type(data) is int:
        return abs(data) < 2**63
    if kind == "number":
        return type(data) is float and math.isfinite(data)
    return (kind, type(data)) in (("string", str), ("boolean", bool))


@functools.lru_cache(maxsize=4096)
def _matches(pattern: str, text: str) -> bool:
    return compile_pattern(pattern).fullmatch(text) is not None


@functools.lru_cache(maxsize=128)
def compile_pattern(pattern: str) -> Any:
    """RE2 matches in linear time, so no tenant's pattern can stall the operator."""
    import re2

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = 1 << 18
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise ValueError(f"is not an RE2 expression: {error.args[0].decode()}") from None
