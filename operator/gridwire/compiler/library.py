"""Classes and assemblies, by namespace and name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from gridwire.compiler import checks, names
from gridwire.model import kinds
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.faults import Fault, Faults, Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse

Spec = ApplianceClassSpec | AssemblySpec


def definition_name(obj: Object) -> str:
    return str(obj.get("spec", {}).get("name") or obj["metadata"]["name"])


def version_key(version: str) -> tuple[tuple[int, ...], bool, tuple[tuple[int, str], ...]]:
    """1.10.0 is above 1.9.0, and a pre-release is below its release."""
    release, _, label = version.partition("-")
    numbers = tuple(int(part) if part.isdecimal() else 0 for part in release.split("."))
    return (
        numbers,
        not label,
        tuple((len(part) if part.isdecimal() else 99, part) for part in label.split(".")),
    )


class Definition:
    """One ApplianceClass or Assembly. It is parsed and checked when first used."""

    def __init__(self, obj: Object, place: Place | None = None) -> None:
        self.obj = obj
        self.namespace: str = obj["metadata"]["namespace"]
        self.name = definition_name(obj)
        self.version = str(obj.get("spec", {}).get("version", "1.0.0"))
        self.place = place or Place(f"{obj['kind']}/{obj['metadata']['name']}", "spec")
        self._checked: tuple[Spec | None, Sequence[Fault]] | None = None
        self._digest = ""

    @property
    def spec(self) -> Spec | None:
        """None when it does not fit the schema."""
        return self._check()[0]

    @property
    def faults(self) -> Sequence[Fault]:
        return self._check()[1]

    @property
    def digest(self) -> str:
        self._digest = self._digest or names.digest(self.spec)
        return self._digest

    def _check(self) -> tuple[Spec | None, Sequence[Fault]]:
        # Not cached_property: its one lock would let a slow definition hold up every tenant's thread.
        self._checked = self._checked or self._parse()
        return self._checked

    def _parse(self) -> tuple[Spec | None, Sequence[Fault]]:
        spec: Spec | None = None
        faults = Faults()
        try:
            if self.obj["kind"] == kinds.ASSEMBLY.name:
                spec = parse(AssemblySpec, self.obj.get("spec"), self.place)
                checks.check_boundary(spec, self.place, faults)
            else:
                spec = parse(ApplianceClassSpec, self.obj.get("spec"), self.place)
                checks.check_class(spec, self.place, faults)
            faults.raise_any()
        except Invalid as invalid:
            return spec, invalid.faults
        return spec, ()


class Library:
    def __init__(self, objects: Iterable[Object] = ()) -> None:
        self._objects: dict[tuple[str, str, str], Definition] = {}
        self._by_name: dict[str, dict[str, tuple[Definition, ...]]] = defaultdict(dict)
        for obj in objects:
            self.put(obj)

    def put(self, obj: Object) -> None:
        key = (obj["kind"], obj["metadata"]["namespace"], obj["metadata"]["name"])
        self.discard(*key)
        added = self._objects[key] = Definition(obj)
        self._by_name[added.namespace][added.name] = (*self.find(added.namespace, added.name), added)

    def discard(self, kind_name: str, namespace: str, name: str) -> None:
        if gone := self._objects.pop((kind_name, namespace, name), None):
            if rest := tuple(each for each in self.find(namespace, gone.name) if each is not gone):
                self._by_name[namespace][gone.name] = rest
            else:
                del self._by_name[namespace][gone.name]

    def find(self, namespace: str, class_name: str) -> Sequence[Definition]:
        """Every version."""
        return self._by_name.get(namespace, {}).get(class_name, ())

    def names(self, namespace: str) -> list[str]:
        return sorted(self._by_name.get(namespace, ()))
