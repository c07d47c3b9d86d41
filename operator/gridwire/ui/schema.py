"""Prints the JSON Schema of each call's answer, from which the page's types are generated."""

import inspect
import json
from typing import Any

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema

from gridwire.ui.server import SERVICES, calls


class _ForTypeScript(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        """Each title would become a type of its own."""
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        """An answer holds every field, whether or not it has a default."""
        return True

    def tuple_schema(self, schema: Any) -> Any:
        """In the older words, which are all that the generator of types knows."""
        described = super().tuple_schema(schema)
        return {("items" if key == "prefixItems" else key): value for key, value in described.items()}


if __name__ == "__main__":
    fields: dict[str, Any] = {
        name: (inspect.signature(method).return_annotation, ...) for name, method in calls(*SERVICES).items()
    }
    answers = create_model("Answers", **fields)
    print(json.dumps(answers.model_json_schema(mode="serialization", schema_generator=_ForTypeScript)))
