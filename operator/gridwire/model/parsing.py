"""From JSON-like data to a model, with faults in the user's terms."""

import types
import typing
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gridwire.model.faults import MAX_FAULTS, Fault, Invalid, Place, suggestion

M = TypeVar("M", bound=BaseModel)

_MESSAGES = {
    "missing": "is required",
    "model_type": "must be a mapping",
    "dict_type": "must be a mapping",
    "list_type": "must be a list",
    "string_type": "must be a string; put quotes around it",
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
}


def parse(model: type[M], data: object, place: Place) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(_fault(model, detail, place) for detail in error.errors()[:MAX_FAULTS]) from None


def _fault(model: type[BaseModel], detail: ErrorDetails, place: Place) -> Fault:
    location = detail["loc"]
    message = _MESSAGES.get(detail["type"]) or (
        detail["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
    )
    if detail["type"] == "extra_forbidden":
        message = "unknown field" + suggestion(str(location[-1]), _fields(_type_at(model, location[:-1])))
    for key in location:
        if key == "[key]":
            message = f"the name {message}"
        else:
            place /= key
    return Fault(*place, message)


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
