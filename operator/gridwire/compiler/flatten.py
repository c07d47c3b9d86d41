"""Expands assemblies until only groups of appliances are left."""

from collections.abc import Mapping
from typing import Any

from gridwire.compiler import members, ordering, plugins
from gridwire.compiler.connections import Connector, Ends, Part
from gridwire.compiler.context import Context, Scope
from gridwire.compiler.library import Definition, Spec
from gridwire.compiler.names import copy_path
from gridwire.compiler.topology import End, Group, Order
from gridwire.model import limits
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.faults import Invalid, Place
from gridwire.model.structure import Interior, Member

UNKNOWN_VOLUME = ""
_PARTS_IN_A_MEMBER = 10


def flatten(interior: Interior, scope: Scope, context: Context) -> Connector:
    """Adds the interior's groups and links to the context. The caller ends with the connector's `finish`."""
    context.count(
        _PARTS_IN_A_MEMBER * (1 + len(interior.members)) + 3 * len(interior.connections), scope.place
    )
    transformed = plugins.transform(interior, scope, context)
    orders = ordering.member_orders(transformed.members, scope, context)
    parts = {}
    for name, member in sorted(transformed.members.items()):
        place = transformed.added_by.get(name) or scope.place / "members" / name
        expansion = _Expansion(
            name, members.inherit(member, scope.outer), place, orders[name], scope, context
        )
        parts[name] = expansion.part(transformed.class_additions.get(name))
    interior = _with_stored_networks(interior, scope, context)
    connector = Connector(parts, interior, transformed.intercepts, scope, context)
    for connection, place in transformed.connections:
        connector.connect(connection, place)
    return connector


def _with_stored_networks(interior: Interior, scope: Scope, context: Context) -> Interior:
    """Each network's formerName becomes its whole storage path, under which the ledger keeps its addresses."""
    networks = {}
    for name, network in interior.networks.items():
        stored = context.storage_paths.find(scope, name, network.former_name, scope.place / "networks" / name)
        context.storage_paths.claim(scope.prefix + name, stored, "network")
        if stored.path != scope.prefix + name or network.former_name:
            networks[name] = network.model_copy(update={"former_name": stored.path})
    return interior.model_copy(update={"networks": interior.networks | networks}) if networks else interior


class _Expansion:
    """Of one member."""

    def __init__(
        self, name: str, member: Member, place: Place, order: Order, scope: Scope, context: Context
    ) -> None:
        self._member = member
        self._place = place
        self._order = order
        self._scope = scope
        self._context = context
        self._faults = context.faults
        self._path = scope.prefix + name
        self._stored = context.storage_paths.find(scope, name, member.former_name, place)

    def part(self, class_additions: Mapping[str, Any] | None) -> Part:
        member, place, storage_paths = self._member, self._place, self._context.storage_paths
        definition = self._context.resolver.resolve(
            member.class_, self._scope.definition, self._path, place / "class"
        )
        spec = definition.spec if definition else None
        if definition is None or spec is None or not self._may_enter(definition):
            storage_paths.claim(self._path, self._stored, "faulty")
            return Part(member, place, None, [])
        if isinstance(spec, AssemblySpec):
            members.check_assembly_member(member, place, self._faults)
            if class_additions:
                self._faults.add(place, f'a plug-in adds to its class, and "{member.class_}" is an assembly')
            count = members.replica_count(member)
            self._context.count(len(member.former_names), place)
            with storage_paths.inside(self._path, member.former_names, self._scope, place / "formerNames"):
                copies = [self._copy(definition, spec, copy, count) for copy in range(count or 1)]
            return Part(member, place, spec, copies)
        storage_paths.claim(self._path, self._stored, "appliance")
        if class_additions:
            self._context.count(200, place)
            spec = plugins.extend_class(spec, class_additions, place / "class", self._context)
        group = self._group(definition, spec)
        return Part(member, place, spec, [{name: (End(group, name),) for name in spec.terminals}])

    def _may_enter(self, definition: Definition) -> bool:
        stack, place = self._scope.stack, self._place / "class"
        if isinstance(definition.spec, AssemblySpec) and definition.spec.plugin:
            self._faults.add(place, f'"{definition.name}" is a {definition.spec.plugin.type}, not a class')
            return False
        if definition in stack:
            loop = " -> ".join(each.name for each in (*stack[stack.index(definition) :], definition))
            self._faults.add(place, f"recursive assembly: {loop}")
            return False
        if isinstance(definition.spec, AssemblySpec) and len(stack) >= limits.NESTING_DEPTH:
            raise Invalid.at(place, f"assemblies nest deeper than {limits.NESTING_DEPTH}")
        return True

    def _copy(self, definition: Definition, spec: AssemblySpec, copy: int, count: int) -> Ends:
        member = self._member
        storage_path = self._context.storage_paths.claim_copy(self._path, self._stored, copy)
        self._context.count(len(spec.properties) + len(spec.terminals) + len(spec.volumes), self._place)
        values = self._context.binder.bind(
            spec.properties, member.properties, self._scope.values, storage_path, self._place, member.class_
        )
        slots = self._fill(spec)
        inner = Scope(
            place=definition.place,
            values={name: values.get(name) for name in spec.properties},
            slots={name: slots.get(name) for name in spec.volumes},
            prefix=f"{copy_path(self._path, copy)}.",
            storage_prefix=f"{storage_path}.",
            stack=(*self._scope.stack, definition),
            outer=member,
            order=self._order,
            is_empty=self._scope.is_empty or not count,
        )
        return flatten(spec, inner, self._context).finish()

    def _group(self, definition: Definition, spec: ApplianceClassSpec) -> Group:
        member, place, context = self._member, self._place, self._context
        members.check_appliance_member(member, spec, place, self._faults)
        autoscaled = context.allocations.replicas.get(self._path) if members.is_autoscaled(member) else None
        replicas = 0 if self._scope.is_empty else members.replica_count(member, autoscaled)
        parts = len(spec.properties) + max(replicas, 1) * (
            len(spec.terminals) + len(spec.files) + len(spec.volumes)
        )
        context.count(parts, place, instances=replicas)
        for path, file in spec.files.items():
            if file.template:
                context.variables_of(file.template, definition.place / "files" / path / "template")
        group = Group(
            path=self._path,
            storage_path=self._stored.path,
            place=place,
            member=member,
            definition=definition,
            spec=spec,
            replicas=replicas,
            hardware=members.hardware(member, spec, place, self._faults),
            values=context.binder.bind(
                spec.properties,
                member.properties,
                self._scope.values,
                self._stored.path,
                place,
                member.class_,
            ),
            slots=self._fill(spec),
            order=self._order,
        )
        context.groups.append(group)
        return group

    def _fill(self, spec: Spec) -> dict[str, str]:
        """The application volume in each placeholder that gets one."""
        placeholders = {name: each for name, each in spec.volumes.items() if each.type == "placeholder"}
        owner, outer = f'class "{self._member.class_}"', self._scope.slots
        filled = {}
        for name, given in sorted(self._member.volumes.items()):
            if name not in placeholders:
                self._faults.unknown(
                    self._place / "volumes" / name, "placeholder volume", name, placeholders, owner
                )
            elif given not in outer:
                self._faults.unknown(self._place / "volumes" / name, "volume", given, outer)
                filled[name] = UNKNOWN_VOLUME
            elif (volume := outer[given]) is not None:
                filled[name] = volume
        for name, placeholder in sorted(placeholders.items()):
            if name not in filled and (placeholder.mandatory or getattr(placeholder, "boot", False)):
                self._faults.add(
                    self._place / "volumes" / name, f'mandatory volume "{name}" of {owner} is not filled'
                )
                filled[name] = UNKNOWN_VOLUME
        return filled
