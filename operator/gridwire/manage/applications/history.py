"""Lists an Application's revisions, and goes back to one by writing it with the caller's own rights."""

import asyncio
import copy
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gridwire.compiler.library import Definition, definition_name
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.applications.preview import ApplicationPlan, plan_objects
from gridwire.manage.applications.reading import is_observed, managed_by, read_application, read_observed
from gridwire.manage.waiting import despite_conflicts
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.ledger import Rollout
from gridwire.model.objects import annotation
from gridwire.model.revision import SWITCHES, Revision
from gridwire.planner.conditions import some
from gridwire.planner.desired import Records, read_records
from gridwire.planner.inventory import Inventory

_DEEPEST_PATH = 4


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    digest: str
    created: str
    is_active: bool
    instances: int
    """How many are on it."""
    changes: list[str]
    """The paths that differ from the revision before. Never their values, which may be secret."""


@dataclass(frozen=True, slots=True)
class Rollback:
    number: int
    objects: list[Object]
    """The Application, last, and those of its own namespace's classes that have changed since."""
    plans: list[ApplicationPlan]
    notes: list[str]


async def history(kube: Client, namespace: str, name: str) -> list[Entry]:
    observed = await read_observed(kube, await read_application(kube, namespace, name))
    past = read_records(observed)
    rollout = (past.ledger and past.ledger.rollout) or Rollout()
    instances = (annotation(vm, labels.INSTANCE) for vm in Inventory(observed).all(kinds.VM))
    counts = Counter(rollout.behind.get(each, rollout.revision) for each in instances)
    entries, before = [], None
    for number, stored in past.revisions.items():
        revision = stored.read()
        changes = (
            list(changes_between(before, revision))
            if before and revision
            else []
            if revision
            else ["(damaged)"]
        )
        created = stored.body["metadata"]["creationTimestamp"]
        entries.append(
            Entry(number, stored.digest, created, number == max(past.revisions), counts[number], changes)
        )
        before = revision
    return entries


def changes_between(before: Revision, after: Revision) -> Iterator[str]:
    yield from _paths(before.spec, after.spec, ())
    classes = (
        {_label(each.model_dump()): each.spec for each in side.definitions} for side in (before, after)
    )
    was, now = classes
    yield from (f"class {name}" for name, spec in now.items() if was.get(name, spec) != spec)
    yield from (
        f"Secret {key}" for key, value in after.secrets.items() if before.secrets.get(key, value) != value
    )
    if before.spec == after.spec:
        yield from (f"class {name}" for name in now.keys() - was.keys())
        yield from (["a shared service"] if before.providers != after.providers else ())


def _label(definition: Object) -> str:
    return f"{definition['metadata']['namespace']}/{definition_name(definition)}"


def _paths(before: object, after: object, path: tuple[str, ...]) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict) and len(path) < _DEEPEST_PATH:
        for key in {**before, **after}:
            yield from _paths(before.get(key), after.get(key), (*path, key))
    elif before != after:
        yield ".".join(path)


async def prepare_rollback(kube: Client, namespace: str, name: str, number: int | None) -> Rollback:
    """Without a number: the active revision if the spec has not become one, and else the one before."""
    application = await read_application(kube, namespace, name)
    past = read_records(await read_observed(kube, application))
    number = number or _previous(application, past)
    if number not in past.revisions:
        kept = ", ".join(map(str, past.revisions)) or "none"
        raise GridwireError(f"Application {name} has no revision {number}; it keeps {kept}")
    if (revision := past.revisions[number].read()) is None:
        raise GridwireError(f"revision {number} of Application {name} is damaged, or from a later release")

    switches = {key: value for key, value in application["spec"].items() if key in SWITCHES}
    spec = _at_its_versions(revision, past.allocations.pins) | switches
    found = await asyncio.gather(
        *(as_it_was(kube, each.model_dump(), namespace) for each in revision.definitions)
    )
    objects = [*filter(None, found), application | {"spec": spec}]
    notes = notes_on(objects)
    notes += _inner_versions(revision, past.allocations.pins)
    if revision.secrets:
        secrets = sorted({key.partition("/")[0] for key in revision.secrets})
        notes.append(f"Secrets are read as they are now, and not as they were: {some(secrets)}")
    return Rollback(number, objects, await plan_objects(kube, objects, as_given=True), notes)


def notes_on(objects: Sequence[Object]) -> list[str]:
    """The Application is the last of those that are about to be written."""
    notes = [
        f"{tool} manages {obj['kind']} {obj['metadata']['name']}, and will undo this; revert it where it is kept"
        for obj in objects
        if (tool := managed_by(obj))
    ]
    return notes + [f"{obj['kind']} {obj['metadata']['name']} goes back too" for obj in objects[:-1]]


def _previous(application: Object, past: Records) -> int:
    numbers, status = list(past.revisions), application.get("status", {})
    newest = past.revisions[numbers[-1]] if numbers else None
    if newest and (revision := newest.read()):
        spec = {key: value for key, value in application["spec"].items() if key not in SWITCHES}
        # Only the operator knows whether a class or a Secret has changed since.
        is_held = status.get("revision") != newest.digest or status.get("phase") in ("Invalid", "Waiting")
        if not is_held and (
            spec == revision.spec or (is_observed(application) and status["phase"] != "Suspended")
        ):
            numbers.pop()
    if not numbers:
        raise GridwireError(f"Application {application['metadata']['name']} has no earlier revision")
    return numbers[-1]


def _at_its_versions(revision: Revision, pins: Mapping[str, str]) -> Object:
    """Taking @VERSION off a member does not move it back, so going back must name the version."""
    spec = copy.deepcopy(revision.spec)
    for name, member in spec.get("members", {}).items():
        shared, own = member["class"], f"{name}={member['class']}"
        was = revision.pins.get(own) or revision.pins.get(shared)
        if was and was != (pins.get(own) or pins.get(shared, was)):
            member["class"] = f"{shared}@{was}"
    return spec


def _inner_versions(revision: Revision, pins: Mapping[str, str]) -> Iterator[str]:
    """The spec cannot name a version for a member inside an assembly."""
    for key, version in pins.items():
        member, _, name = key.partition("=")
        was = revision.pins.get(key) or revision.pins.get(name, version)
        if "." in member and was != version:
            yield f"{member} stays on {name}@{version}; write {name}@{was} in its assembly to move it"


async def as_it_was(kube: Client, stored: Object, namespace: str) -> Object | None:
    """A catalog's classes are not the Application's to change."""
    if stored["metadata"]["namespace"] != namespace:
        return None
    kind = kinds.BY_NAME[stored["kind"]]
    live = await kube.find(kind, namespace, stored["metadata"]["name"])
    if live and Definition(live).digest == Definition(stored).digest:
        return None
    return (live or {"apiVersion": kind.api_version, **stored}) | {"spec": stored["spec"]}


async def roll_back(kube: Client, objects: Sequence[Object]) -> None:
    """Refuses if the spec of any has been edited since it was planned. Each is tried before any is written."""
    *definitions, application = objects
    for obj in objects:
        await write(kube, obj, is_trial=True)
    if not definitions or application["spec"].get("suspend"):
        for obj in objects:
            await write(kube, obj)
        return
    # Otherwise the old classes with the new spec would roll out, as a revision that never was.
    await write(kube, application | {"spec": application["spec"] | {"suspend": True}})
    try:
        for obj in definitions:
            await write(kube, obj)
    finally:
        address = application["metadata"]["namespace"], application["metadata"]["name"]
        await kube.patch(
            kinds.APPLICATION, *address, {"spec": {"suspend": application["spec"].get("suspend")}}
        )


async def write(kube: Client, obj: Object, is_trial: bool = False) -> None:
    kind, metadata = kinds.BY_NAME[obj["kind"]], obj["metadata"]

    async def replace() -> None:
        live = await kube.get(kind, metadata["namespace"], metadata["name"])
        if any(live["metadata"][key] != metadata[key] for key in ("uid", "generation")):
            raise GridwireError(
                f"{kind.name} {metadata['name']} has been edited since the plan was made; try again"
            )
        await kube.replace(kind, metadata["namespace"], live | {"spec": obj["spec"]}, dry_run=is_trial)

    if "uid" in metadata:
        await despite_conflicts(replace)
    else:
        await kube.create(kind, metadata["namespace"], obj, dry_run=is_trial)
