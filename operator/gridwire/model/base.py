"""What every model shares."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """Fields are camelCase in manifests, and their docstrings are what `kubectl explain` shows."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        frozen=True,
        strict=True,
        serialize_by_alias=True,
        hide_input_in_errors=True,
        defer_build=True,
    )


def cel(*rules: tuple[str, str]) -> ConfigDict:
    """Rules (expression, message) with which the API server refuses early what the compiler would refuse."""
    return ConfigDict(
        json_schema_extra={
            "x-kubernetes-validations": [{"rule": rule, "message": text} for rule, text in rules]
        }
    )


def exactly_one(*fields: str) -> tuple[str, str]:
    count = " + ".join(f"(has(self.{field}) ? 1 : 0)" for field in fields)
    return f"{count} == 1", f"set exactly one of {', '.join(fields)}"
