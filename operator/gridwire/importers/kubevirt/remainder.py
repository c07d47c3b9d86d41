"""What is left of an object as its fields are taken, so that none is dropped in silence."""

import copy
from collections.abc import Iterator
from typing import Any

from gridwire.model.kinds import Object


class Remainder:
    def __init__(self, fields: Object, path: str) -> None:
        self._fields = copy.deepcopy(fields)
        self._path = path

    def take(self, path: str, default: Any = None) -> Any:
        """Removes the field, and the mappings around it that hold nothing else."""
        return _take(self._fields, path.split("."), default)

    def drop_if(self, path: str, *harmless: object) -> None:
        value = self.take(path)
        if value is not None and value not in harmless:
            self.put_back(path, value)

    def put_back(self, path: str, value: object) -> None:
        put(self._fields, path, value)

    def left(self) -> Iterator[str]:
        """Paths alone: a value may be a secret."""
        return _paths(self._fields, self._path)


def put(fields: Object, path: str, value: object) -> None:
    *outer, last = path.split(".")
    for key in outer:
        fields = fields.setdefault(key, {})
    fields[last] = value


def _take(fields: Object, keys: list[str], default: Any) -> Any:
    if len(keys) == 1:
        return fields.pop(keys[0], default)
    inner = fields.get(keys[0])
    if not isinstance(inner, dict):
        return default
    value = _take(inner, keys[1:], default)
    if not inner:
        del fields[keys[0]]
    return value


def _paths(fields: Object, prefix: str) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, dict) and value:
            yield from _paths(value, f"{prefix}.{key}")
        elif value not in (None, [], ""):
            yield f"{prefix}.{key}"
