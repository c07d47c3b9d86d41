"""Links and policies: templates that change an interior before it is flattened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from gridwire.compiler import checks
from gridwire.compiler.context import Context, Scope
from gridwire.compiler.library import Definition
from gridwire.compiler.topology import Stage
from gridwire.compiler.values import Value
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.assembly import AssemblySpec
from gridwire.model.base import Model
from gridwire.model.faults import Invalid, Place
from gridwire.model.parsing import parse
from gridwire.model.plugin import CLASS_ADDITIONS, Augment, LinkChanges, PolicyChanges
from gridwire.model.structure import Connection, Interior, Member, PluginUse
from gridwire.model.yaml_text import load_rendered

Changes = TypeVar("Changes", bound=Model)


@dataclass(slots=True)
class Transformed:
    members: dict[str, Member]
    connections: list[tuple[Connection, Place]]
    added_by: dict[str, Place] = field(default_factory=dict)
    class_additions: dict[str, dict[str, Any]] = field(default_factory=dict)
    intercepts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Use:
    definition: Definition
    settings: Mapping[str, Value]
    place: Place


def transform(interior: Interior, scope: Scope, context: Context) -> Transformed:
    """Components stand as written; links change them first, and policies last."""
    connections = [
        (each, scope.place / "connections" / index) for index, each in enumerate(interior.connections)
    ]
    transformer = _Transformer(Transformed(dict(interior.members), connections), scope, context)
    for connection, place in list(connections):
        if connection.link:
            transformer.link(connection, connection.link, place / "link")
    for name, member in sorted(interior.members.items()):
        for index, policy in enumerate(member.policies):
            transformer.policy(name, policy, scope.place / "members" / name / "policies" / index)
    return transformer.result


def extend_class(
    spec: ApplianceClassSpec, additions: Mapping[str, Any], place: Place, context: Context
) -> ApplianceClassSpec:
    try:
        spec = parse(ApplianceClassSpec, _merge(spec.model_dump(exclude_unset=True), additions), place)
    except Invalid as invalid:
        context.faults.extend(invalid.faults)
    checks.check_class(spec, place, context.faults)
    return spec


def _merge(own: Mapping[str, Any], added: Mapping[str, Any], depth: int = 1) -> dict[str, Any]:
    merged = dict(own)
    for key, value in added.items():
        if depth and isinstance(value, dict) and isinstance(own.get(key), dict):
            merged[key] = _merge(own[key], value, depth - 1)
        elif depth and isinstance(value, list) and isinstance(own.get(key), list):
            merged[key] = own[key] + [item for item in value if item not in own[key]]
        else:
            merged.setdefault(key, value)
    return merged


class _Transformer:
    def __init__(self, result: Transformed, scope: Scope, context: Context) -> None:
        self.result = result
        self._scope = scope
        self._context = context
        self._faults = context.faults
        self._handed: dict[tuple[str, str], tuple[object, Place]] = {}

    def link(self, connection: Connection, link: PluginUse, place: Place) -> None:
        client, _, output = connection.from_.rpartition(".")
        server, _, input_ = (connection.to or "").rpartition(".")
        if not client or not server:
            self._faults.add(place, "a link joins two members: both from and to must be MEMBER.TERMINAL")
        if not {client, server} <= self.result.members.keys():
            return
        seen = {
            "client": self._view(client) | {"terminal": output},
            "server": self._view(server) | {"terminal": input_},
        }
        use = self._prepare(link, "link", client, output, place)
        if use and (changes := self._render(use, "link", seen, LinkChanges)):
            self._augment(client, changes.client, use)
            self._augment(server, changes.server, use)

    def policy(self, name: str, policy: PluginUse, place: Place) -> None:
        use = self._prepare(policy, "policy", name, policy.class_.partition("@")[0].rpartition("/")[2], place)
        if not use or not (
            changes := self._render(use, "policy", {"member": self._view(name)}, PolicyChanges)
        ):
            return
        self._augment(name, changes, use)
        redirects = {f"{name}.{terminal}": target for terminal, target in changes.intercept.items()}
        self.result.intercepts |= {
            old: redirects.get(new, new) for old, new in self.result.intercepts.items()
        }
        self.result.intercepts = redirects | self.result.intercepts
        if redirects:
            self._context.count(len(self.result.connections), place)
            self.result.connections = [
                (each.model_copy(update={"to": redirects[each.to]}) if each.to in redirects else each, where)
                for each, where in self.result.connections
            ]
        for added, data in changes.members.items():
            self._add_member(added, data, self.result.members[name], use)
        for index, data in enumerate(changes.connections):
            if connection := self._parse(Connection, data, place / "connections" / index):
                self.result.connections.append((connection, place))

    def _view(self, name: str) -> dict[str, Any]:
        member = self.result.members[name]
        return {
            "name": name,
            "path": self._scope.prefix + name,
            "class": member.class_,
            "replicas": member.replicas,
        }

    def _prepare(self, use: PluginUse, kind: str, member: str, role: str, place: Place) -> _Use | None:
        scope, context = self._scope, self._context
        context.count(100, place)
        definition = context.resolver.resolve(
            use.class_, scope.definition, scope.prefix + member, place / "class"
        )
        if definition is None or definition.faults:
            return None
        spec = definition.spec
        if not isinstance(spec, AssemblySpec) or spec.plugin is None or spec.plugin.type != kind:
            self._faults.add(place / "class", f'"{use.class_}" is not a {kind}')
            return None
        stored = context.storage_paths.find(scope, member, self.result.members[member].former_name, place)
        owner = f"{stored.path}.{role}"
        settings = context.binder.bind(
            spec.properties, use.properties, scope.values, owner, place, use.class_
        )
        return _Use(definition, settings, place)

    def _render(
        self, use: _Use, kind: str, seen: Mapping[str, object], shape: type[Changes]
    ) -> Changes | None:
        spec = use.definition.spec
        assert isinstance(spec, AssemblySpec) and spec.plugin
        # Secrets stay out of the text: {from: NAME} hands them on.
        settings = {name: None for name, each in spec.properties.items() if not each.secret}
        public = settings | {name: value.data for name, value in use.settings.items() if not value.secret}
        where = use.definition.place / "plugin" / "template"
        text = self._context.render(spec.plugin.template, {**seen, "properties": public}, where, weight=2)
        if text is None:
            return None
        try:
            data: object = next(iter(load_rendered(text, f"{where} yields bad YAML", max_nodes=5000)), {})
        except Invalid as invalid:
            self._faults.extend(invalid.faults)
            return None
        self._context.stages.append(Stage(kind, str(use.place), use.definition.name, data))
        return self._parse(shape, data, where)

    def _augment(self, name: str, augment: Augment, use: _Use) -> None:
        for section in augment.class_.keys() - CLASS_ADDITIONS:
            self._faults.unknown(use.place / "class", "addition", section, CLASS_ADDITIONS)
        if augment.class_:
            self.result.class_additions[name] = _merge(
                self.result.class_additions.get(name, {}), augment.class_
            )
        member = self.result.members[name]
        own = member.model_dump(exclude_defaults=True, exclude={"properties"}) | {
            "properties": member.properties
        }
        changes = self._with_settings(augment.member, use)
        properties = changes.get("properties")
        for key, value in properties.items() if isinstance(properties, dict) else ():
            earlier, place = self._handed.setdefault((name, key), (value, use.place))
            if earlier != value:
                self._faults.add(use.place, f'{place.path} gives property "{key}" of "{name}" another value')
        if merged := self._parse(Member, _merge(own, changes), use.place):
            self.result.members[name] = merged

    def _add_member(self, name: str, data: Mapping[str, Any], beside: Member, use: _Use) -> None:
        if name in self.result.members:
            self._faults.add(use.place, f'the policy adds a member "{name}", and that name is taken')
            return
        data = {"startOrder": beside.start_order, **self._with_settings(data, use)}
        if (
            "/" not in str(data.get("class", "/"))
            and use.definition.namespace != self._context.names.namespace
        ):
            data["class"] = f"{use.definition.namespace}/{data['class']}"
        if member := self._parse(Member, data, use.place / "members" / name):
            self.result.members[name] = member
            self.result.added_by[name] = use.place / "members" / name

    def _with_settings(self, member: Mapping[str, Any], use: _Use) -> dict[str, Any]:
        properties = member.get("properties")
        if not isinstance(properties, dict) or use.definition.spec is None:
            return dict(member)
        settings = {name: use.settings.get(name) for name in use.definition.spec.properties}
        handed = {
            name: self._context.binder.read(value, settings, "", use.place / "properties" / name)
            if isinstance(value, dict) and "from" in value
            else value
            for name, value in properties.items()
        }
        return {**member, "properties": handed}

    def _parse(self, model: type[Changes], data: object, place: Place) -> Changes | None:
        try:
            return parse(model, data, place)
        except Invalid as invalid:
            self._faults.extend(invalid.faults)
            return None
