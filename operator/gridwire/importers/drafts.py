"""What every importer needs to write manifests: names that fit, and a list of what is left behind."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gridwire.compiler.names import digest
from gridwire.errors import GridwireError
from gridwire.importers import limits
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import APPLICATION, Kind, Object

DEFAULT_REGISTRY = "registry.example/imported"
_NAME_CHARS = 56
"""Leaves room for a number among the 63."""
_DESCRIPTION_CHARS = 4096

Style = Literal["object", "member", "property"]
_UNFIT = {"object": r"[^a-z0-9]+", "member": r"[^A-Za-z0-9_-]+", "property": r"[^A-Za-z0-9_]+"}


@dataclass(frozen=True, slots=True, order=True)
class Line:
    file: str
    number: int = 0
    """0 stands for the whole file."""

    def fault(self, message: str) -> Invalid:
        return Invalid.at(Place(self.file, f"line {self.number}" if self.number else ""), _printable(message))


class Notes:
    """What was not carried over, or not as it stood. A note that recurs is listed once, with its lines."""

    def __init__(self) -> None:
        self._lines: dict[tuple[str, str], set[int]] = {}

    def add(self, line: Line, message: str) -> None:
        self._lines.setdefault((line.file, _printable(message)), set()).add(line.number)

    def listed(self) -> list[str]:
        ordered = sorted(self._lines.items(), key=lambda item: (item[0][0], min(item[1])))
        return [f"{Place(file, _lines(numbers))}: {message}" for (file, message), numbers in ordered]


def _lines(numbers: set[int]) -> str:
    known = sorted(numbers - {0})
    shown = ", ".join(map(str, known))
    return shown and f"line{'s' * (len(known) > 1)} {shown}"


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in " ".join(text.split()))


def fit(text: str, style: Style) -> str:
    """The nearest name that Gridwire allows."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    joint = "_" if style == "property" else "-"
    name = re.sub(_UNFIT[style], joint, unaccented.casefold() if style == "object" else unaccented)
    name = name.strip("-")[:_NAME_CHARS].rstrip("-")
    if not name.strip("_") or any(each.isalpha() and not each.isascii() for each in unaccented.casefold()):
        # Names in other scripts would otherwise all come out alike.
        name = f"{name.strip('_')[: _NAME_CHARS - 7]}{joint}{digest(text, length=6)}".lstrip(joint)
    return name if name[0].isalpha() or name[0] == joint else f"x{name}"


class Namer:
    """Hands out names that differ by more than case."""

    def __init__(self, style: Style) -> None:
        self._style = style
        self._uses: Counter[str] = Counter()

    def take(self, text: str) -> str:
        stem = name = fit(text, self._style)
        while self._uses[name.lower()]:
            self._uses[stem.lower()] += 1
            name = f"{stem}{'_' if self._style == 'property' else '-'}{self._uses[stem.lower()]}"
        self._uses[name.lower()] = 1
        return name


def compact(fields: Mapping[str, Any]) -> Object:
    """Without the fields that say nothing."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}


@dataclass(slots=True)
class Draft:
    """The result of an import, as it grows."""

    registry: str = DEFAULT_REGISTRY
    objects: list[Object] = field(default_factory=list)
    notes: Notes = field(default_factory=Notes)
    object_names: Namer = field(default_factory=lambda: Namer("object"))
    _definitions: int = 0
    _properties: int = 0

    def add(self, kind: Kind, name: str, spec: Mapping[str, Any]) -> Object:
        """Returns the spec as it is kept."""
        kept = compact(spec)
        self._properties += len(kept.get("properties", ()))
        self._definitions += kind is not APPLICATION
        if self._definitions > limits.DEFINITIONS or self._properties > limits.PROPERTIES:
            raise GridwireError(
                f"An import gives at most {limits.DEFINITIONS} classes and assemblies, "
                f"with {limits.PROPERTIES:,} properties in all. Split the descriptor."
            )
        self.objects.append(
            {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}, "spec": kept}
        )
        return kept

    def image_url(self, name: str, tag: str = "1") -> str:
        return f"docker://{self.registry}/{name}:{tag}"

    def description(self, line: Line, *parts: str) -> str:
        text = "; ".join(dict.fromkeys(" ".join(part.split()) for part in parts if part.strip()))
        if len(text) > _DESCRIPTION_CHARS:
            self.notes.add(line, f"the description is cut to {_DESCRIPTION_CHARS:,} characters")
        return text[:_DESCRIPTION_CHARS]
