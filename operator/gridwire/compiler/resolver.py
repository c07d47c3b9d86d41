"""Finds the definition that a class reference means, and keeps an Application on its catalog versions."""

from collections.abc import Mapping, Sequence

from gridwire.compiler.library import Definition, version_key
from gridwire.compiler.sources import Sources
from gridwire.model.faults import Faults, Place
from gridwire.model.settings import Settings


class Resolver:
    def __init__(
        self,
        namespace: str,
        sources: Sources,
        settings: Settings,
        faults: Faults,
        pins: Mapping[str, str],
    ) -> None:
        self._namespace = namespace
        self._sources = sources
        self._catalogs = settings.catalogs
        self._faults = faults
        self.pins = dict(pins)
        self.pins_in_use: dict[str, str] = {}
        self.singletons: dict[str, Definition] = {}
        self.used: dict[Definition, None] = {}
        self.notes: dict[str, None] = {}

    def resolve(self, ref: str, beside: Definition | None, user: str, place: Place) -> Definition | None:
        """`beside` is the assembly that holds the reference, or None for the Application. `user` is the member."""
        qualified, _, version = ref.partition("@")
        catalog, _, name = qualified.rpartition("/")
        if beside is None and ref in self.singletons:
            return self._use(self.singletons[ref])
        if catalog and catalog not in self._catalogs:
            self._faults.unknown(place, "catalog", catalog, self._catalogs)
            return None
        namespace = catalog or (beside.namespace if beside else self._namespace)
        versions = self._sources.definitions(namespace, name)
        if not versions:
            self._faults.unknown(
                place, "class", qualified, self._similar(namespace, name, bool(catalog), beside)
            )
            return None
        newest = max((each.version for each in versions), key=version_key)
        if namespace != self._namespace:
            version = self._pin(f"{namespace}/{name}", user, version, newest)
        return self._pick(versions, version or newest, qualified, place)

    def _pin(self, qualified: str, user: str, asked: str, newest: str) -> str:
        own_pin = f"{user}={qualified}"
        shared = self.pins.setdefault(qualified, asked or newest)
        if asked:
            # Taking the @VERSION off again must not move the member back.
            self.pins[own_pin] = asked
        version = self.pins.get(own_pin, shared)
        self.pins_in_use[own_pin if own_pin in self.pins else qualified] = version
        if version_key(version) < version_key(newest):
            self.notes[f"{qualified} is at {version}; write {qualified}@{newest} to move to the newest"] = (
                None
            )
        return version

    def _pick(
        self, versions: Sequence[Definition], version: str, name: str, place: Place
    ) -> Definition | None:
        matches = [each for each in versions if each.version == version]
        if len(matches) == 1:
            return self._use(matches[0])
        if matches:
            origins = " and ".join(sorted(each.place.origin for each in matches))
            self._faults.add(place, f'{origins} all define "{name}" at version {version}')
        else:
            known = ", ".join(sorted((each.version for each in versions), key=version_key))
            self._faults.add(
                place, f'class "{name}" has no version {version}; write {name}@VERSION with one of {known}'
            )
        return None

    def _use(self, definition: Definition) -> Definition:
        if definition not in self.used:
            self.used[definition] = None
            self._faults.extend(definition.faults)
        return definition

    def _similar(self, namespace: str, name: str, qualified: bool, beside: Definition | None) -> list[str]:
        if qualified:
            return [f"{namespace}/{each}" for each in self._sources.class_names(namespace)]
        elsewhere = [
            f"{catalog}/{name}" for catalog in self._catalogs if self._sources.definitions(catalog, name)
        ]
        return elsewhere or [*self._sources.class_names(namespace), *(() if beside else self.singletons)]
