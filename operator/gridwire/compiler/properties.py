"""Gives each property its value: a literal, a redirection, a Secret's key, a generated one or the default."""

import secrets
import string
from collections.abc import Callable, Mapping
from typing import Any

from gridwire.compiler.sources import Sources
from gridwire.compiler.values import UNKNOWN, Value, conform
from gridwire.model.boundary import Property, SecretKeyRef, ValueSource
from gridwire.model.faults import Faults, Invalid, Place
from gridwire.model.parsing import parse

Enclosing = Mapping[str, Value | None]
"""The properties that `from` may name. None stands for one that has no value."""


def random_secret() -> str:
    """Letters and digits are safe in any file format. 24 of them hold 142 bits."""
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(24))


class Binder:
    def __init__(
        self,
        namespace: str,
        sources: Sources,
        faults: Faults,
        generated: Mapping[str, str],
        generate: Callable[[], str],
    ) -> None:
        self._namespace = namespace
        self._sources = sources
        self._faults = faults
        self._generate = generate
        self.generated = dict(generated)
        self.generated_in_use: set[str] = set()
        self.secrets_read: dict[str, str] = {}
        self.waiting: dict[str, None] = {}

    def bind(
        self,
        declared: Mapping[str, Property],
        given: Mapping[str, Any],
        enclosing: Enclosing,
        owner: str,
        place: Place,
        class_ref: str,
    ) -> dict[str, Value]:
        """The values of one member. `owner` is the path under which generated ones are kept."""
        for name in sorted(given.keys() - declared.keys()):
            self._faults.unknown(
                place / "properties" / name, "property", name, declared, f'class "{class_ref}"'
            )
        bound = {}
        for name, each in sorted(declared.items()):
            here = place / "properties" / name
            value = self.read(given[name], enclosing, f"{owner}.{name}", here) if name in given else None
            if value is None and each.default is not None:
                value = Value(each.default)
            elif value is None and each.generate:
                value = self.generated_value(f"{owner}.{name}")
            elif value is None:
                if each.mandatory is False:
                    continue
                self._faults.add(here, f'mandatory property "{name}" of class "{class_ref}" has no value')
                value = UNKNOWN
            try:
                bound[name] = conform(value, each)
            except ValueError as error:
                bound[name] = UNKNOWN
                if name in given or each.generate:  # A bad default is already its class's fault.
                    self._faults.add(here, str(error))
        return bound

    def read(self, given: Any, enclosing: Enclosing, key: str, place: Place) -> Value | None:
        if given is None or isinstance(given, Value):
            return given
        if not isinstance(given, dict):
            return Value(given)
        try:
            source = parse(ValueSource, given, place)
        except Invalid as invalid:
            self._faults.extend(invalid.faults)
            return UNKNOWN
        if len(given) != 1 or not (source.from_ or source.secret_key_ref or source.generate):
            self._faults.add(place, "set exactly one of from, secretKeyRef, generate: true")
            return UNKNOWN
        if source.secret_key_ref:
            return self._from_secret(source.secret_key_ref, place / "secretKeyRef")
        if not source.from_:
            return self.generated_value(key)
        if source.from_ not in enclosing:
            self._faults.unknown(place / "from", "property", source.from_, enclosing)
        return enclosing.get(source.from_, UNKNOWN)

    def generated_value(self, key: str) -> Value:
        self.generated_in_use.add(key)
        if key not in self.generated:
            self.generated[key] = self._generate()
        return Value(self.generated[key], secret=True)

    def _from_secret(self, ref: SecretKeyRef, place: Place) -> Value:
        data = self._sources.secret(self._namespace, ref.name)
        if data is None:
            self.waiting[f'Secret "{ref.name}" does not exist'] = None
        elif ref.key not in data:
            self._faults.unknown(place / "key", "key", ref.key, data, f'Secret "{ref.name}"')
        else:
            try:
                text = self.secrets_read[f"{ref.name}/{ref.key}"] = data[ref.key].decode()
                return Value(text, secret=True, untyped=True)
            except UnicodeDecodeError:
                self._faults.add(place, f'key "{ref.key}" of Secret "{ref.name}" is not UTF-8 text')
        return Value(f"<{ref.name}/{ref.key}>", secret=True, unknown=True)
