"""From an Application to its Topology."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Set

from gridwire.compiler import (
    addresses,
    exposure,
    members,
    ordering,
    placement,
    storage,
    user_metadata,
    wiring,
)
from gridwire.compiler.context import NO_PAST, Context, Past, Scope
from gridwire.compiler.flatten import UNKNOWN_VOLUME, flatten
from gridwire.compiler.instances import Assembler
from gridwire.compiler.library import Definition, definition_name
from gridwire.compiler.names import Names, digest
from gridwire.compiler.properties import random_secret
from gridwire.compiler.sources import RevisionSources, Sources
from gridwire.compiler.terminals import TerminalPlan
from gridwire.compiler.topology import Topology
from gridwire.compiler.values import UNKNOWN
from gridwire.model import kinds, limits
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.application import ApplicationSpec
from gridwire.model.faults import Invalid, Place
from gridwire.model.kinds import Object
from gridwire.model.ledger import Allocations
from gridwire.model.parsing import parse
from gridwire.model.revision import SWITCHES, Address, Revision, StoredDefinition
from gridwire.model.settings import Settings

SALT_KEY = "_salt"
_BYTES_PER_WIRE = 45
_BYTES_PER_ENTRY = 10


def placeholder() -> str:
    """Stands for a generated value where there is no cluster to keep one."""
    return "GeneratedByTheOperator00"


def compile_application(
    application: Object,
    sources: Sources,
    settings: Settings,
    allocations: Allocations | None = None,
    generated: Mapping[str, str] | None = None,
    generate: Callable[[], str] = placeholder,
    past: Past = NO_PAST,
) -> Topology:
    """Raises Invalid with every fault that can be found."""
    names = Names(application["metadata"]["namespace"], application["metadata"]["name"])
    place = Place(f"Application/{names.application}", "spec")
    before = allocations or Allocations()
    spec = parse(ApplicationSpec, application.get("spec"), place)
    settings = dataclasses.replace(settings, wires=spec.wires or past.first_backend or settings.wires)
    context = Context(names, sources, settings, before, generated or {}, generate, past)
    _check_application(spec, place, context)

    connector = flatten(spec, _top_scope(application, spec, place, context), context)
    endpoints = exposure.endpoints(spec.expose, connector, place / "expose", context)
    connector.finish()
    placement.check_whole(context)
    storage.check_application_volumes(spec.volumes, place / "volumes", context)
    waits = ordering.arrange(context)

    placed = wiring.lay_wires(context)
    wires = tuple(dict.fromkeys(placed.values()))
    wire_addresses = addresses.assign_addresses(placed, context)
    context.faults.raise_any()

    groups = sorted(context.groups, key=lambda group: group.level)
    claims = storage.Claims(spec.volumes, context)
    assembler = Assembler(spec, endpoints, TerminalPlan(placed, waits, context), claims, context)
    instances = tuple(instance for group in groups for instance in assembler.instances(group))
    claims.add_unused()
    context.faults.raise_any()

    binder = context.binder
    has_secrets = binder.secrets_read or any(instance.guest.has_secrets for instance in instances)
    salt = str(binder.generated_value(SALT_KEY).data) if has_secrets else ""
    allocations = Allocations(
        pins=context.resolver.pins,
        wires=wire_addresses,
        clones=claims.clones,
        resets=before.resets,
        away=before.away,
        replacements=before.replacements,
        replicas={
            group.path: group.replicas
            for group in groups
            if group.path in before.replicas and members.is_autoscaled(group.member)
        },
        generated=sorted({*before.generated, *binder.generated_in_use}),
    )
    hosts = addresses.entries_in_use(wires)
    inputs = _inputs(application, context, claims, hosts)
    _check_ledger_size(inputs, claims, hosts, context, place)
    if lost := sorted(binder.generated_in_use.intersection(before.generated).difference(generated or ())):
        message = f'Secret "{names.generated}" has lost {", ".join(lost)}; restore it, as new values would not fit the data'
        binder.waiting[message] = None
    written = spec.model_dump(exclude_defaults=True, exclude={"state", "suspend", "update_policy"})
    return Topology(
        names=names,
        spec=spec,
        settings=settings,
        groups=tuple(groups),
        instances=instances,
        links=context.links,
        wires=wires,
        claims=tuple(claims.by_name.values()),
        endpoints=tuple(endpoints),
        earlier_gates=context.earlier_gates,
        stages=tuple(context.stages),
        allocations=allocations,
        generated=binder.generated,
        salt=salt,
        revision=digest(written, [each.digest for each in context.resolver.used], binder.secrets_read, salt),
        inputs=inputs,
        notes=(*claims.notes, *context.resolver.notes),
        waiting=tuple(binder.waiting),
    )


def compile_revision(
    revision: Revision,
    names: Names,
    settings: Settings,
    allocations: Allocations,
    generated: Mapping[str, str],
    past: Past,
) -> Topology:
    """With the versions and disks that it had, and today's addresses, replica counts and resets."""
    application = {
        "metadata": {"namespace": names.namespace, "name": names.application},
        "spec": revision.spec,
    }
    # A member that has named a version since must not take it back in time.
    shared_pins = {key: version for key, version in allocations.pins.items() if "=" not in key}
    own = {"pins": shared_pins | revision.pins, "clones": allocations.clones | revision.clones}
    topology = compile_application(
        application,
        RevisionSources(revision),
        settings,
        allocations.model_copy(update=own),
        generated,
        random_secret,
        past._replace(providers=revision.providers),
    )
    pins = allocations.pins | topology.allocations.pins
    return dataclasses.replace(topology, allocations=topology.allocations.model_copy(update={"pins": pins}))


def _inputs(application: Object, context: Context, claims: storage.Claims, wires: Iterable[str]) -> Revision:
    binder, resolver = context.binder, context.resolver
    singletons = set(resolver.singletons.values())
    return Revision(
        spec={key: value for key, value in application["spec"].items() if key not in SWITCHES},
        definitions=[
            StoredDefinition(
                kind=each.obj["kind"],
                metadata=Address(name=each.obj["metadata"]["name"], namespace=each.namespace),
                spec=each.obj["spec"],
            )
            for each in resolver.used
            if each not in singletons
        ],
        secrets=binder.secrets_read,
        generated={key: binder.generated[key] for key in sorted(binder.generated_in_use)},
        providers=context.providers,
        pins=resolver.pins_in_use,
        clones=claims.clones_in_use,
        members=sorted({path for group in context.groups for path in (group.path, group.storage_path)}),
        wires=sorted(wires),
        first_backend=context.past.first_backend or context.settings.wires,
    )


def _check_ledger_size(
    inputs: Revision, claims: storage.Claims, hosts: Mapping[str, Set[str]], context: Context, place: Place
) -> None:
    """Counts what this revision needs, in the middle of a rollout. Whatever else the ledger holds can go."""
    size = len(inputs.model_dump_json(include={"pins", "clones"}))
    size += sum(len(key) + 3 for key in inputs.generated)
    size += sum(len(name) + 3 for name, claim in claims.by_name.items() if claim.retain)
    size += sum(len(key) + _BYTES_PER_WIRE for key in inputs.wires)
    for group in context.groups:
        size += (1 + group.replicas) * (len(group.path) + _BYTES_PER_ENTRY)
    size += sum(len(key) + _BYTES_PER_ENTRY for keys in hosts.values() for key in keys)
    if size > limits.LEDGER_BYTES:
        raise Invalid.at(
            place, f"its ledger would pass {limits.LEDGER_BYTES:,} bytes; shorten the members' names"
        )


def check_definition(obj: Object, sources: Sources, settings: Settings) -> None:
    """Checks a class or an assembly on its own, whatever its users will give it. Raises Invalid."""
    known = sources.definitions(obj["metadata"]["namespace"], definition_name(obj))
    # The library's own copy is what a recursive assembly would meet again.
    definition = next(
        (each for each in known if each.obj.get("spec") == obj.get("spec")), None
    ) or Definition(obj)
    context = Context(Names(definition.namespace, "-"), sources, settings, Allocations(), {}, placeholder)
    context.faults.extend(definition.faults)
    spec = definition.spec
    if isinstance(spec, ApplianceClassSpec):
        for path, file in spec.files.items():
            if file.template:
                context.variables_of(file.template, definition.place / "files" / path / "template")
    elif spec and spec.plugin:
        context.variables_of(spec.plugin.template, definition.place / "plugin" / "template")
    elif spec:
        values, slots = dict.fromkeys(spec.properties, UNKNOWN), dict.fromkeys(spec.volumes, UNKNOWN_VOLUME)
        flatten(spec, Scope(definition.place, values, slots, stack=(definition,)), context).finish()
    context.faults.raise_any()


def _check_application(spec: ApplicationSpec, place: Place, context: Context) -> None:
    if len(context.names.application) > 63:
        context.faults.add(
            Place(place.origin, "metadata.name"), "must have at most 63 characters, to fit in a label"
        )
    if not spec.members:
        context.faults.add(place / "members", "an Application needs a member")
    user_metadata.check(spec, place, context.faults)
    for index, source in enumerate(spec.ssh.sources):
        exposure.check_source(source, place / "ssh" / "sources" / index, context)


def _top_scope(application: Object, spec: ApplicationSpec, place: Place, context: Context) -> Scope:
    for name, class_spec in application["spec"].get("classes", {}).items():
        metadata = {"name": name, "namespace": context.names.namespace}
        obj = {"kind": kinds.APPLIANCE_CLASS.name, "metadata": metadata, "spec": class_spec}
        context.resolver.singletons[name] = Definition(obj, place / "classes" / name)
        context.faults.extend(context.resolver.singletons[name].faults)
    values = {
        name: context.binder.read(given, {}, f"app-{name}", place / "properties" / name)
        for name, given in sorted(spec.properties.items())
    }
    return Scope(place, values, {name: name for name in spec.volumes})
