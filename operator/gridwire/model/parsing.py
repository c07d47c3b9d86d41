"""From JSON-like data to a model, with faults in the user's terms."""

import re
import types
import typing
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gridwire.model.faults import MAX_FAULTS, Fault, Invalid, Place, suggestion
from gridwire.model.fields import EXPECTED

M = TypeVar("M", bound=BaseModel)

_LITERAL = re.compile(r"true|false|-?[0-9.]+")
_MESSAGES = {
    "missing": "is required",
    "model_type": "must be a mapping",
    "dict_type": "must be a mapping",
    "list_type": "must be a list",
    "string_type": "must be a string",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "too_long": "must have at most {max_length} entries, not {actual_length}",
    "string_too_long": "must have at most {max_length} characters",
    "value_error": "{error}",
}


def parse(model: type[M], data: object, place: Place) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        details = error.errors()[:MAX_FAULTS]
        raise Invalid(_fault(model, detail, place) for detail in details) from None


def _fault(model: type[BaseModel], detail: ErrorDetails, place: Place) -> Fault:
    location = detail["loc"]
    if detail["type"] == "extra_forbidden":
        message = "unknown field" + suggestion(str(location[-1]), _fields(_type_at(model, location[:-1])))
    else:
        message = _message(detail)
    for key in location:
        if key == "[key]":
            message = f"the name {message}"
        else:
            place /= key
    return Fault(*place, message)


def _message(detail: ErrorDetails) -> str:
    kind, given, context = detail["type"], detail["input"], detail.get("ctx", {})
    if kind == "string_type" and isinstance(given, int | float):
        return "must be a string; put quotes around it"
    if (
        kind in ("int_type", "float_type", "bool_type")
        and isinstance(given, str)
        and _LITERAL.fullmatch(given)
    ):
        return f"{_MESSAGES[kind]}, without quotes"
    if kind == "string_pattern_mismatch":
        return f"must be {EXPECTED.get(context['pattern'], 'written as the reference shows')}"
    if kind == "literal_error":
        return "must be " + context["expected"].replace("''", '""').replace("'", "")  # type: ignore[no-any-return]
    if kind in ("too_short", "string_too_short") and context["min_length"] == 1:
        return "must not be empty"
    if kind in _MESSAGES:
        return _MESSAGES[kind].format_map(context)
    return detail["msg"].replace("Input should", "must")


def _fields(model: Any) -> dict[str, Any]:
    return {
        field.alias or name: field.annotation for name, field in getattr(model, "model_fields", {}).items()
    }


def _type_at(annotation: Any, location: tuple[int | str, ...]) -> Any:
    while typing.get_origin(annotation) in (typing.Annotated, typing.Union, types.UnionType):
        annotation = typing.get_args(annotation)[0]
    if not location:
        return annotation
    inner = _fields(annotation).get(str(location[0])) or typing.get_args(annotation)[-1]
    return _type_at(inner, location[1:])
