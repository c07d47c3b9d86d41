"""What the compiler makes of the text in the editor: the class behind each box, and which wires fit."""

import contextlib
from collections.abc import Sequence

from gridwire.compiler import protocols
from gridwire.compiler.library import Definition, version_key
from gridwire.compiler.resolver import Resolver
from gridwire.compiler.sources import FileSources, Sources
from gridwire.manage.applications.validation import Pins
from gridwire.model import kinds, limits
from gridwire.model.assembly import AssemblySpec
from gridwire.model.faults import Faults, Invalid, Place
from gridwire.model.files import OWN_KINDS
from gridwire.model.kinds import Object
from gridwire.model.settings import Settings
from gridwire.ui.answers import ClassInfo, Drawing, PaletteEntry

_SHOWN = {"description", "terminals", "properties", "volumes", "resources", "watches", "operations"}
_INTERIOR = {"members", "connections", "networks"}


def describe(
    objects: Sequence[Object], beneath: Sources, settings: Settings, pins: Pins, palette_of: str | None = None
) -> Drawing:
    """Nothing is compiled. `palette_of` is the namespace whose usable classes are wanted too."""
    classes = Classes(FileSources(objects, beneath), settings)
    for obj in objects:
        if obj["kind"] == kinds.APPLICATION.name:
            classes.add_application(
                obj, pins.get((obj["metadata"]["namespace"], obj["metadata"]["name"]), {})
            )
        elif obj["kind"] in OWN_KINDS:
            classes.add(Definition(obj))
    palette = classes.palette(palette_of) if palette_of else []
    spoken = sorted(
        {terminal.protocol for each in classes.by_id.values() for terminal in each.terminals.values()}
    )
    return Drawing(
        classes=classes.by_id,
        members=classes.of_members,
        palette=palette,
        fits={one: [other for other in spoken if protocols.compatible(one, other)] for one in spoken},
    )


def scope_id(obj: Object) -> str:
    return f"{obj['metadata']['namespace']}/{obj['kind']}/{obj['metadata']['name']}"


class Classes:
    """Resolves as the compiler does, but goes on where the Application has faults."""

    def __init__(self, sources: Sources, settings: Settings) -> None:
        self._sources = sources
        self._settings = settings
        self.by_id: dict[str, ClassInfo] = {}
        self.of_members: dict[str, dict[str, str]] = {}
        """For each Application and assembly, the class of each member."""

    def add_application(self, obj: Object, pins: dict[str, str]) -> None:
        namespace, name = obj["metadata"]["namespace"], obj["metadata"]["name"]
        resolver = Resolver(namespace, self._sources, self._settings, Faults(), pins)
        for class_name, spec in _entries(obj["spec"].get("classes")).items():
            metadata = {"name": f"{name}/{class_name}", "namespace": namespace}
            singleton = {"kind": kinds.APPLIANCE_CLASS.name, "metadata": metadata, "spec": spec}
            place = Place(f"Application/{name}", "spec") / "classes" / class_name
            resolver.singletons[class_name] = Definition(singleton, place)
        self._add_members(obj, None, resolver, ())

    def add(self, definition: Definition, resolver: Resolver | None = None, path: Sequence[str] = ()) -> str:
        key = scope_id(definition.obj)
        if definition.spec and key not in self.by_id:
            self.by_id[key] = _describe(definition)
            if isinstance(definition.spec, AssemblySpec) and len(path) <= limits.NESTING_DEPTH:
                resolver = resolver or Resolver(
                    definition.namespace, self._sources, self._settings, Faults(), {}
                )
                self._add_members(definition.obj, definition, resolver, path)
        return key

    def palette(self, namespace: str) -> list[PaletteEntry]:
        """The newest version of every class that a member could use."""
        entries = []
        for home in dict.fromkeys((namespace, *self._settings.catalogs)):
            for name in self._sources.class_names(home):
                versions = self._sources.definitions(home, name)
                newest = max(versions, key=lambda each: version_key(each.version), default=None)
                if newest and newest.spec and not getattr(newest.spec, "plugin", None):
                    entries.append(
                        PaletteEntry(ref=name if home == namespace else f"{home}/{name}", id=self.add(newest))
                    )
        return entries

    def _add_members(
        self, obj: Object, beside: Definition | None, resolver: Resolver, path: Sequence[str]
    ) -> None:
        found = self.of_members[scope_id(obj)] = {}
        for name, member in _entries(obj["spec"].get("members")).items():
            user = (*path, name)
            # The compiler reports the same faults, in their places.
            with contextlib.suppress(Invalid):
                if definition := resolver.resolve(
                    str(member.get("class")), beside, ".".join(user), Place("")
                ):
                    found[name] = self.add(definition, resolver, user)


def _entries(given: object) -> dict[str, Object]:
    return (
        {name: each for name, each in given.items() if isinstance(each, dict)}
        if isinstance(given, dict)
        else {}
    )


def _describe(definition: Definition) -> ClassInfo:
    assert definition.spec
    shown = definition.spec.model_dump(include=_SHOWN)
    for declared in shown["properties"].values():
        if declared["secret"]:
            if declared["default"] is not None:
                declared["mandatory"] = False
            declared |= {"values": [], "default": None}
    shown["volumes"] = {
        name: each for name, each in shown["volumes"].items() if each["type"] == "placeholder"
    }
    shown |= {
        "id": scope_id(definition.obj),
        "kind": definition.obj["kind"],
        "origin": definition.place.origin,
        "name": definition.name,
        "version": definition.version,
    }
    if isinstance(definition.spec, AssemblySpec):
        # Enough to draw it. Property values stay behind, as some may be secret.
        unsaid = {"properties", "policies", "post_start", "link"}
        exclude = {"members": {"__all__": unsaid}, "connections": {"__all__": unsaid}}
        shown["interior"] = definition.spec.model_dump(
            include=_INTERIOR, exclude=exclude, exclude_defaults=True
        )
    return ClassInfo.model_validate(shown)
