"""Storage paths: the paths after which volumes, generated values, MACs and addresses are named.

A member's storage path is its path, until formerName or formerNames says what it was first called.
Both are read from the interior that they are written in, so an assembly stays fit for any number of users.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, NamedTuple, Protocol

from gridwire.compiler.names import copy_path
from gridwire.model.faults import Faults, Place

Kind = Literal["appliance", "assembly", "network", "faulty"]
_COPY_NUMBER = re.compile(r"\.[0-9]+")


class Prefixes(Protocol):
    """What the paths and the storage paths in one interior begin with."""

    @property
    def prefix(self) -> str: ...
    @property
    def storage_prefix(self) -> str: ...


class Stored(NamedTuple):
    path: str
    said_at: Place | None = None
    """The field that gave it, if one did."""


class StoragePaths:
    """Hands out the storage paths of one compilation, and refuses to hand one out twice."""

    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._given: dict[str, Stored] = {}
        self._said_at: dict[str, Place] = {}
        """For each path that does not go by its own name, the nearest field that says so."""
        self._holders: dict[tuple[bool, str], list[str]] = {}
        self._kinds: dict[str, Kind] = {}
        """By path without copy numbers."""

    def find(self, scope: Prefixes, name: str, former_name: str | None, place: Place) -> Stored:
        if given := self._given.get(scope.prefix + name):
            return given
        if former_name:
            return Stored(scope.storage_prefix + former_name, place / "formerName")
        return Stored(scope.storage_prefix + name, self._said_at.get(scope.prefix[:-1]))

    def claim_copy(self, path: str, stored: Stored, copy: int) -> str:
        """The storage path of one copy of an assembly."""
        path = copy_path(path, copy)
        stored = self._given.get(path) or Stored(copy_path(stored.path, copy), stored.said_at)
        self.claim(path, stored, "assembly")
        return stored.path

    def claim(self, path: str, stored: Stored, kind: Kind) -> None:
        self._kinds[_COPY_NUMBER.sub("", path)] = kind
        if stored.said_at:
            self._said_at[path] = stored.said_at
            if kind == "appliance" and stored.path.rpartition(".")[2].isdecimal():
                self._faults.add(stored.said_at, "must name a member, not one of its replicas")
        holders = self._holders.setdefault((kind == "network", stored.path), [])
        # An assembly may take the place of a member that moves into it. Its generated values are then the member's.
        holder = next((each for each in holders if not _encloses(each, path)), None)
        holders.append(path)
        if holder is None:
            return
        place, other = (stored.said_at, holder) if stored.said_at else (self._said_at.get(holder), path)
        if place and kind == "network":
            self._faults.add(place, f'network "{other}" uses the addresses of that name')
        elif place:
            self._faults.add(place, f'member "{other}" uses the volumes of that name')

    @contextmanager
    def inside(
        self, path: str, former_names: Mapping[str, str], scope: Prefixes, place: Place
    ) -> Iterator[None]:
        """Surrounds the expansion of an assembly. What is said further out wins."""
        for inner, former in former_names.items():
            self._given.setdefault(f"{path}.{inner}", Stored(scope.storage_prefix + former, place / inner))
        yield
        for inner in former_names:
            self._check_exists(_COPY_NUMBER.sub("", path), inner, place / inner)

    def _check_exists(self, path: str, inner: str, place: Place) -> None:
        """A copy need not exist, so that the number of copies can be lowered and raised again."""
        after_number = False
        for step in inner.split("."):
            if self._kinds[path] == "faulty":
                return
            if step.isdecimal():
                if after_number or self._kinds[path] != "assembly":
                    self._faults.add(
                        place, f"{step} must follow the name of an assembly, as the number of a copy"
                    )
                    return
            elif f"{path}.{step}" in self._kinds:
                path = f"{path}.{step}"
            else:
                beside = (
                    name for each in self._kinds for outer, _, name in [each.rpartition(".")] if outer == path
                )
                self._faults.unknown(place, "member", step, beside, f'"{path}"')
                return
            after_number = step.isdecimal()


def _encloses(outer: str, inner: str) -> bool:
    """The first copy of an assembly has no number, and does not enclose the others."""
    return inner.startswith(f"{outer}.") and not inner[len(outer) + 1].isdecimal()
