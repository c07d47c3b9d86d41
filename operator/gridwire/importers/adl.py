"""AppLogic descriptors: a component becomes an ApplianceClass, and an assembly an Assembly."""

from collections.abc import Iterable
from dataclasses import dataclass

from gridwire.importers import adl_parts as parts
from gridwire.importers.adl_syntax import Statement
from gridwire.importers.drafts import Draft, compact, fit
from gridwire.model import kinds
from gridwire.model.kinds import Object

_BOUNDARY = "$."


@dataclass(slots=True)
class _Class:
    statement: Statement
    name: str
    spec: Object
    is_stand_in: bool = False
    """The files do not define it, so its boundary is whatever its users need."""
    is_used: bool = False


def import_adl(statements: Iterable[Statement], draft: Draft, name: str | None) -> None:
    catalog = _Catalog(draft)
    for statement in statements:
        if statement.kind in ("component", "assembly"):
            catalog.define(statement)
        else:
            title = f"{statement.kind} {statement.name} {' '.join(statement.attributes)}"
            draft.notes.add(statement.line, f"not carried over: {title}")
    assemblies = [each for each in catalog.classes.values() if each.statement.kind == "assembly"]
    for each in assemblies:
        catalog.fill(each)
    for each in sorted(catalog.classes.values(), key=lambda each: each.statement.kind == "assembly"):
        kind = kinds.ASSEMBLY if each.statement.kind == "assembly" else kinds.APPLIANCE_CLASS
        draft.add(kind, each.name, each.spec)
        parts.note_rest(each.statement, draft)
    outermost = [each for each in assemblies if not each.is_used]
    for each in outermost:
        _application(each, name if name and len(outermost) == 1 else each.name, draft)


def _needs_value(declared: Object) -> bool:
    return "default" not in declared and declared.get("mandatory", True)


def _application(assembly: _Class, name: str, draft: Draft) -> None:
    spec = assembly.spec
    needs = [
        *(key for key, each in spec["terminals"].items() if each.get("mandatory")),
        *(key for key, each in spec["properties"].items() if _needs_value(each)),
    ]
    if needs:
        message = f'"{assembly.name}" gets no Application, as its user must supply {", ".join(needs)}'
        draft.notes.add(assembly.statement.line, message)
    else:
        draft.add(kinds.APPLICATION, name, {"members": {"main": {"class": assembly.name}}})


class _Catalog:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.classes: dict[str, _Class] = {}

    def define(self, statement: Statement) -> _Class:
        draft, title = self._draft, statement.name
        if not title:
            raise statement.line.fault(f"this {statement.kind} has no name")
        if title in self.classes:
            first = self.classes[title].statement.line
            raise statement.line.fault(
                f'"{title}" is defined twice: line {first.number} of {first.file} has it too'
            )
        name = draft.object_names.take(title)
        description = parts.settle(statement).attributes.pop(".description", "")
        spec: Object = {
            "description": draft.description(statement.line, title if title != name else "", description),
            "terminals": parts.terminals(statement, draft),
            "properties": parts.properties(statement, draft),
        }
        if statement.kind == "component":
            spec["resources"] = parts.resources(statement, draft)
            spec |= parts.volumes(statement, name, draft)
            spec["files"] = parts.files(statement, draft)
            draft.notes.add(
                statement.line, "ADL has no hooks: add them, and put Gridwire's kit in the boot image"
            )
        self.classes[title] = _Class(statement, name, spec)
        return self.classes[title]

    def fill(self, assembly: _Class) -> None:
        members: Object = {}
        used: dict[str, _Class] = {}
        for name, each in parts.named(assembly.statement.take("subordinate"), self._draft):
            used[each.name] = self._class_of(each)
            members[name] = self._member(each, used[each.name], assembly)
        connections = []
        for table in assembly.statement.take("connections"):
            for row in table.take("=>"):
                source = self._end(row, row.name, "output", used, assembly)
                connections.append(
                    {"from": source, "to": self._end(row, row.target, "input", used, assembly)}
                )
                parts.note_rest(row, self._draft)
            parts.note_rest(table, self._draft)
        assembly.spec |= {"members": members, "connections": connections}
        self._drop_idle_inputs(assembly, {each["from"] for each in connections})

    def _drop_idle_inputs(self, assembly: _Class, wired: set[str]) -> None:
        terminals = assembly.spec["terminals"]
        for name in [
            key for key, each in terminals.items() if each["direction"] == "input" and key not in wired
        ]:
            del terminals[name]
            self._draft.notes.add(
                assembly.statement.line, f'not carried over: input "{name}", which leads nowhere'
            )

    def _class_of(self, subordinate: Statement) -> _Class:
        title = subordinate.attributes.pop(".class", "")
        if not title:
            raise subordinate.line.fault(f'subordinate "{subordinate.name}" has no .class')
        if title not in self.classes:
            stand_in = self.define(Statement(subordinate.line, "component", title))
            stand_in.is_stand_in = True
            message = (
                f'class "{title}" is not in these files: "{stand_in.name}" stands in for it, with the terminals '
                "and properties that are used. Import its descriptor too, or use a class of the system catalog"
            )
            self._draft.notes.add(subordinate.line, message)
        self.classes[title].is_used = True
        return self.classes[title]

    def _member(self, subordinate: Statement, used: _Class, assembly: _Class) -> Object:
        given = subordinate.attributes
        order, failover = given.pop(".start_order", None), given.pop(".failover", "")
        if failover:
            # Written as failoverGroup, it would make the result invalid on the default backend.
            message = (
                f"not carried over: .failover; with ovn wires, set failoverGroup: {fit(failover, 'member')}"
            )
            self._draft.notes.add(subordinate.line, message)
        member = {
            "class": used.name,
            "startOrder": order and parts.typed(order, "integer", ".start_order", subordinate),
            "standby": subordinate.flag(".standby") or None,
            "properties": self._values(subordinate, used, assembly),
        }
        return compact(member)

    def _values(self, subordinate: Statement, used: _Class, assembly: _Class) -> Object:
        declared, outer, given = used.spec["properties"], assembly.spec["properties"], subordinate.attributes
        found: Object = {}
        for key in [key for key in given if not key.startswith(".")]:
            name = fit(key, "property")
            source = fit(given[key][2:], "property") if given[key].startswith(_BOUNDARY) else None
            if source and source not in outer:
                raise subordinate.line.fault(
                    f"{key} is set to {given[key]}, which is no property of the assembly"
                )
            if used.is_stand_in:
                declared.setdefault(
                    name, {"type": outer[source]["type"] if source else "string", "mandatory": False}
                )
            if name not in declared:
                continue
            text, kind = given.pop(key), declared[name]["type"]
            if source:
                found[name] = {"from": source}
            elif text or kind == "string":
                found[name] = parts.typed(text, kind, key, subordinate)
        return found

    def _end(
        self, row: Statement, ref: str, direction: str, used: dict[str, _Class], assembly: _Class
    ) -> str:
        owner, _, terminal = ref.rpartition(".")
        if owner != "$" and owner not in used:
            raise row.line.fault(
                f'"{ref}" must be SUBORDINATE.TERMINAL or $.TERMINAL, with a known subordinate'
            )
        holder, name = used.get(owner, assembly), fit(terminal, "member")
        if holder.is_stand_in:
            holder.spec["terminals"].setdefault(name, {"direction": direction})
        if name not in holder.spec["terminals"]:
            raise row.line.fault(f'"{holder.statement.name}" has no terminal "{terminal}"')
        return name if owner == "$" else f"{fit(owner, 'member')}.{name}"
