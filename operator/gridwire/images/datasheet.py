"""Datasheets in Markdown. `python -m gridwire.images.datasheet` brings docs/catalog/ up to date."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from gridwire import paths
from gridwire.compiler import protocols
from gridwire.compiler.library import Definition, version_key
from gridwire.compiler.sources import SYSTEM_CATALOG, bundled_catalog
from gridwire.compiler.values import as_text
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.boundary import Property, Terminal
from gridwire.model.faults import Invalid

_MARKER = "<!-- `make generate` writes the rest of this page. -->\n"


def datasheet(definition: Definition) -> str:
    spec = definition.spec
    if spec is None:
        raise Invalid(definition.faults)
    terminals = (_terminal(*each) for each in spec.terminals.items())
    properties = (_property(*each) for each in spec.properties.items())
    parts = [
        f"# {definition.namespace}/{definition.name} {definition.version}",
        spec.description,
        _section("Terminals", ("Name", "Direction", "Protocol", "Purpose"), terminals),
        _section("Properties", ("Name", "Type", "Default", "Meaning"), properties),
        *(_assembly(spec) if isinstance(spec, AssemblySpec) else _appliance(spec)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _terminal(name: str, terminal: Terminal) -> Sequence[str]:
    ports = ", ".join(
        f"{each.protocol} {each.first}" + (f"-{each.last}" if each.last > each.first else "")
        for each in protocols.ports_of(terminal)
    )
    return (
        _code(name),
        _flagged(terminal.direction, mandatory=terminal.mandatory, gateway=terminal.gateway),
        f"{terminal.protocol} ({ports})" if ports else terminal.protocol,
        terminal.description,
    )


def _property(name: str, field: Property) -> Sequence[str]:
    kind = ", ".join(_code(as_text(value)) for value in field.values) or field.type
    for word, bound in (("from", field.min), ("to" if field.min is not None else "up to", field.max)):
        kind += "" if bound is None else f" {word} {bound:.15g}"
    if field.default is not None:
        default = _code(as_text(field.default)) if field.default != "" else "empty"
    else:
        default = "generated" if field.generate else "none" if field.mandatory is False else "mandatory"
    return _code(name), _flagged(kind, secret=field.secret), default, field.description


def _appliance(spec: ApplianceClassSpec) -> Iterator[str]:
    yield _section(
        "Volumes",
        ("Name", "Type", "Mounted at", "Holds"),
        (
            (
                _code(name),
                _flagged(
                    each.type, mandatory=each.mandatory, read_only=each.read_only, disposable=each.disposable
                ),
                _code("/" if each.boot else each.mount or ""),
                each.description or ("The system." if each.boot else ""),
            )
            for name, each in spec.volumes.items()
        ),
    )
    ranges = ((name, (each.min, each.default, each.max)) for name, each in spec.resources)
    yield _section(
        "Resources",
        ("Resource", "Least", "Default", "Most"),
        ((name, *(str(bound or "") for bound in bounds)) for name, bounds in ranges if any(bounds)),
    )
    for title, scripts in (("Operations", spec.operations), ("Watches", spec.watches)):
        yield _section(
            title, ("Name", "Meaning"), ((_code(name), scripts[name].description) for name in scripts)
        )
    live = spec.delivery == "live"
    yield "## Changes"
    yield "New property values and peers " + ("arrive with no reboot." if live else "restart the instance.")


def _assembly(spec: AssemblySpec) -> Iterator[str]:
    volumes = (
        (_code(name), _flagged(slot.type, mandatory=slot.mandatory), slot.description)
        for name, slot in spec.volumes.items()
    )
    yield _section("Volumes", ("Name", "Type", "Holds"), volumes)
    yield _section(
        "Members", ("Name", "Class"), ((_code(n), _code(m.class_)) for n, m in spec.members.items())
    )
    wires = ((_code(each.from_), _code(each.to or each.network or "")) for each in spec.connections)
    yield _section("Connections", ("From", "To"), wires)


def _flagged(text: str, **flags: bool) -> str:
    return ", ".join([text, *(flag.replace("_", "-") for flag, is_set in flags.items() if is_set)])


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return text and (f"{fence} {text} {fence}" if "`" in text else f"`{text}`")


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |"
        for line in lines
    )


def _section(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    listed = list(rows)
    return f"## {title}\n\n{_table(head, listed)}" if listed else ""


def pages() -> dict[Path, str]:
    """A page for the newest version of each class, and the list that ends docs/catalog.md."""
    docs = paths.CATALOGS.resolve().parent / "docs"
    library = bundled_catalog(SYSTEM_CATALOG)
    newest = [
        max(library.find(SYSTEM_CATALOG, name), key=lambda each: version_key(each.version))
        for name in library.names(SYSTEM_CATALOG)
    ]
    rows = (
        (f"[{each.name}](catalog/{each.name}.md)", each.spec.description.partition(". ")[0].rstrip(".") + ".")
        for each in newest
        if each.spec
    )
    index = docs / "catalog.md"
    written = index.read_text(encoding="utf-8").partition(_MARKER)[0]
    return {
        index: f"{written}{_MARKER}\n{_section('Classes', ('Datasheet', 'What it is'), rows)}\n",
        **{docs / "catalog" / f"{each.name}.md": datasheet(each) for each in newest},
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
