"""Finds the recipes of the images that manifests need."""

from collections.abc import Iterable, Iterator, Sequence

from gridwire import paths
from gridwire.compiler.compile import compile_application
from gridwire.compiler.library import Definition
from gridwire.compiler.resolver import Resolver
from gridwire.compiler.sources import SYSTEM_CATALOG, FileSources, bundled_catalogs
from gridwire.compiler.topology import Topology
from gridwire.model import kinds
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.faults import Faults, Invalid, Place
from gridwire.model.files import read_manifests
from gridwire.model.kinds import Object
from gridwire.model.recipe import Recipe
from gridwire.model.settings import Settings

_DEFINING = (kinds.APPLIANCE_CLASS.name, kinds.ASSEMBLY.name)


def catalog_recipes(*class_names: str) -> dict[str, Recipe]:
    """By URL, the images of these classes of the system catalog, or of all of them."""
    return recipes_for(read_manifests([paths.CATALOGS / SYSTEM_CATALOG], SYSTEM_CATALOG), class_names)


def recipes_for(objects: Sequence[Object], class_names: Sequence[str] = ()) -> dict[str, Recipe]:
    """By URL, the images of the classes that the objects define or use, or only of the named ones."""
    faults = Faults()
    sources = FileSources(objects)
    namespaces = {obj["metadata"]["namespace"] for obj in objects if obj["kind"] in _DEFINING}
    catalogs = (*bundled_catalogs(), *sorted(namespaces))
    definitions = [Definition(obj) for obj in objects if obj["kind"] in _DEFINING]
    for obj in objects:
        if obj["kind"] == kinds.APPLICATION.name:
            definitions += [group.definition for group in _compile(obj, sources, catalogs).groups]
    definitions = _with_members(definitions, sources, catalogs, faults)

    if class_names:
        known = {definition.name for definition in definitions}
        wanted = {name.rpartition("/")[2] for name in class_names}
        for name in sorted(wanted - known):
            faults.unknown(Place("input"), "class", name, known)
        named = [definition for definition in definitions if definition.name in wanted]
        definitions = _with_members(named, sources, catalogs, faults)

    recipes: dict[str, Recipe] = {}
    for url, recipe, place in _builds(definitions):
        if recipes.setdefault(url, recipe) != recipe:
            faults.add(place, f"another class builds {url} from a different recipe; give each its own URL")
    faults.raise_any()
    return recipes


def _compile(application: Object, sources: FileSources, catalogs: tuple[str, ...]) -> Topology:
    # Images are the same on either backend, and each refuses something that the other takes.
    try:
        return compile_application(application, sources, Settings(wires="ovn", catalogs=catalogs))
    except Invalid:
        return compile_application(application, sources, Settings(wires="bridge", catalogs=catalogs))


def _with_members(
    definitions: Iterable[Definition], sources: FileSources, catalogs: tuple[str, ...], faults: Faults
) -> list[Definition]:
    found = list(dict.fromkeys(definitions))
    for definition in found:
        faults.extend(definition.faults)
        if isinstance(definition.spec, AssemblySpec):
            resolver = Resolver(definition.namespace, sources, Settings(catalogs=catalogs), faults, {})
            for name, member in definition.spec.members.items():
                resolver.resolve(
                    member.class_, definition, name, definition.place / "members" / name / "class"
                )
            found += [used for used in resolver.used if used not in found]
    return found


def _builds(definitions: Iterable[Definition]) -> Iterator[tuple[str, Recipe, Place]]:
    for definition in definitions:
        if isinstance(definition.spec, ApplianceClassSpec):
            for name, volume in definition.spec.volumes.items():
                if volume.build and volume.source and (image := volume.source.registry or volume.source.http):
                    yield image.url, volume.build, definition.place / "volumes" / name / "build"
