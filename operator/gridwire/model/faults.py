"""Faults in users' input, each with the place where it stands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gridwire.errors import GridwireError

MAX_FAULTS = 100


class Place(NamedTuple):
    origin: str
    """An object, such as Application/shop, or a file."""
    path: str = ""

    def __truediv__(self, key: str | int) -> "Place":
        if isinstance(key, int) or "." in key or "/" in key:
            return Place(self.origin, f"{self.path}[{key}]")
        return Place(self.origin, f"{self.path}.{key}" if self.path else key)

    def __str__(self) -> str:
        return f"{self.origin}: {self.path}" if self.path else self.origin


@dataclass(frozen=True, slots=True)
class Fault:
    origin: str
    path: str
    message: str

    def __str__(self) -> str:
        return f"{Place(self.origin, self.path)}: {self.message}"


class Invalid(GridwireError):
    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(dict.fromkeys(faults))
        super().__init__("\n".join(map(str, self.faults)))

    @classmethod
    def at(cls, place: Place, message: str) -> "Invalid":
        return cls([Fault(*place, message)])


class TooLarge(Invalid):
    """An expansion has passed a limit, which took as long as anything may."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offers a name that is at most one slip of the fingers away for every three letters, and three in all."""
    # Only faulty input should pay for this import.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    candidates = sorted(known, reverse=True)
    # A class may be written without its catalog.
    spellings = {each.rpartition("/")[2].lower(): each for each in candidates}
    spellings |= {each.lower(): each for each in candidates}
    # What a path shares with its neighbours does not make it any closer to them.
    letters = len(re.split(r"[./]", name)[-1])
    slips = min(max((letters + 1) // 3, 1), 3, max(len(name) - 1, 0))
    close = process.extractOne(name.lower(), sorted(spellings), scorer=OSA.distance, score_cutoff=slips)
    return f'; did you mean "{spellings[close[0]]}"?' if close and spellings[close[0]] != name else ""


class Faults:
    """Collects faults, so that the user sees them all at once."""

    def __init__(self) -> None:
        self._found: dict[tuple[Place, str], Fault] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, place: Place, message: str, hint: str = "") -> None:
        self._found.setdefault((place, message), Fault(*place, message + hint))
        if len(self._found) > MAX_FAULTS:
            raise Invalid(
                [*self._found.values(), Fault(place.origin, "", "too many faults to list them all")]
            )

    def unknown(self, place: Place, what: str, name: str, known: Iterable[str], owner: str = "") -> None:
        message = f'unknown {what} "{name}"' + (f" of {owner}" if owner else "")
        if (place, message) not in self._found:
            self.add(place, message, suggestion(name, known))

    def extend(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self.add(Place(fault.origin, fault.path), fault.message)

    def raise_any(self) -> None:
        if self._found:
            raise Invalid(self._found.values())
