"""Prints the JSON Schema of each call's answer, from which the page's types are generated."""

import inspect
import json
from typing import Any

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema

from gridwire.ui.editing import Editing
from gridwire.ui.running import Running
from gridwire.ui.server import calls


class _WithoutFieldTitles(GenerateJsonSchema):
    """Each title would become a type of its own."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


if __name__ == "__main__":
    fields: dict[str, Any] = {
        name: inspect.signature(method).return_annotation for name, method in calls(Editing, Running).items()
    }
    answers = create_model("Answers", **fields)
    print(json.dumps(answers.model_json_schema(mode="serialization", schema_generator=_WithoutFieldTitles)))
