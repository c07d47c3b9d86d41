"""What applying manifests would come to, by the operator's own planner."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import orjson

from gridwire.compiler.compile import check_definition
from gridwire.compiler.library import Definition, definition_name
from gridwire.compiler.sources import FileSources, Sources
from gridwire.errors import GridwireError
from gridwire.kube.children import answer
from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden, KubeError
from gridwire.kube.published import read_settings
from gridwire.kube.sources import DEFINING, LiveSources
from gridwire.manage.applications.reading import list_applications, maker_of, read_observed
from gridwire.model import kinds
from gridwire.model.faults import Faults, Invalid
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, is_terminating
from gridwire.model.settings import Settings
from gridwire.planner.desired import Desired, desire
from gridwire.planner.observed import Observed
from gridwire.planner.preview import Change, Preview, preview

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_DEFINING = [kind.name for kind in DEFINING]
_AT_ONCE = 8

_Subject = tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class ApplicationPlan:
    namespace: str
    name: str
    is_new: bool
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """Why the operator would change nothing."""


async def plan_objects(
    kube: Client, objects: Sequence[Object], *, as_given: bool = False
) -> list[ApplicationPlan]:
    """The Applications among the objects, and then the live ones that use a class or a Secret among them.

    `as_given`: each replaces the stored object, where `kubectl apply` would merge the two.
    """
    settings = await read_settings(kube)
    planner = _Planner(kube, settings, objects)
    await asyncio.to_thread(planner.check_definitions)
    given = {_address(obj): obj for obj in objects if obj["kind"] == kinds.APPLICATION.name}
    others = {_address(obj): obj for obj in await _possible_users(kube, objects, settings)}
    plans = await asyncio.gather(
        *(planner.of_given(obj, as_given) for obj in given.values()),
        *(planner.of_other(obj) for address, obj in others.items() if address not in given),
    )
    return [each for each in plans if each]


def _address(obj: Object) -> tuple[str, str]:
    return obj["metadata"]["namespace"], obj["metadata"]["name"]


async def _possible_users(kube: Client, objects: Sequence[Object], settings: Settings) -> list[Object]:
    namespaces = {obj["metadata"]["namespace"] for obj in objects if obj["kind"] != kinds.APPLICATION.name}
    if namespaces.intersection(settings.catalogs):
        try:
            return await list_applications(kube, "")
        except Forbidden as error:
            raise KubeError(f"a change to a catalog can reach every namespace, but {error}") from error
    return [obj for namespace in sorted(namespaces) for obj in await list_applications(kube, namespace)]


class _Planner:
    def __init__(self, kube: Client, settings: Settings, objects: Sequence[Object]) -> None:
        self._kube = kube
        self._settings = settings
        self._objects = objects
        self._sources = FileSources(objects, LiveSources(kube))
        self._subjects = {_subject(obj) for obj in objects}
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._compiling = asyncio.Lock()

    def check_definitions(self) -> None:
        faults = Faults()
        for obj in (obj for obj in self._objects if obj["kind"] in _DEFINING):
            try:
                check_definition(obj, self._sources, self._settings)
            except Invalid as invalid:
                faults.extend(invalid.faults)
        faults.raise_any()

    async def of_given(self, given: Object, as_given: bool) -> ApplicationPlan | None:
        async with self._slots:
            current = await self._kube.find(kinds.APPLICATION, *_address(given))
            if current and is_terminating(current):
                return ApplicationPlan(*_address(given), False, faults=["it is being deleted"])
            stored = _applied(given, current, as_given) if current else given
            observed = await read_observed(self._kube, stored)
            return await self._plan(observed, await self._desire(observed, self._sources), current is None)

    async def of_other(self, application: Object) -> ApplicationPlan | None:
        if is_terminating(application):
            return None
        async with self._slots:
            observed, tracer = await read_observed(self._kube, application), _Tracer(self._sources)
            desired = await self._desire(observed, tracer)
            return await self._plan(observed, desired, False) if tracer.read & self._subjects else None

    async def _desire(self, observed: Observed, sources: Sources) -> Desired:
        # One at a time, so that each catalog is fetched once.
        async with self._compiling:
            return await asyncio.to_thread(desire, observed, sources, self._settings)

    async def _plan(self, observed: Observed, desired: Desired, is_new: bool) -> ApplicationPlan:
        address, now = _address(observed.application), datetime.now(UTC)
        try:
            result = preview(observed, desired, now)
            taken = await self._taken(result, desired, *address)
            while taken != observed.strangers or result.questions - observed.answers.keys():
                answers = await answer(self._kube, address[0], result.questions - observed.answers.keys())
                observed = dataclasses.replace(
                    observed, strangers=taken, answers={**observed.answers, **answers}
                )
                result = preview(observed, desired, now)
        except KubeError:
            raise
        except GridwireError as error:
            return ApplicationPlan(*address, is_new, faults=str(error).splitlines())
        return ApplicationPlan(*address, is_new, result.changes, result.notes, result.faults)

    async def _taken(
        self, result: Preview, desired: Desired, namespace: str, application: str
    ) -> set[tuple[kinds.Kind, str]]:
        """Names that the operator would find taken only when it tried to create them."""
        machines = (
            {each.name: each.vm_name for each in desired.newest.topology.instances} if desired.newest else {}
        )
        wanted = {
            (kinds.VM, machines[each.name])
            if each.kind == "Instance"
            else (kinds.BY_NAME[each.kind], each.name)
            for each in result.changes
            if each.effect == "create"
        }
        lists = await asyncio.gather(
            *(self._not_ours(kind, namespace, application) for kind in {kind for kind, _ in wanted})
        )
        return wanted.intersection(name for names in lists for name in names)

    async def _not_ours(
        self, kind: kinds.Kind, namespace: str, application: str
    ) -> list[tuple[kinds.Kind, str]]:
        return [
            (kind, obj["metadata"]["name"])
            async for page in self._kube.pages(kind, namespace, metadata_only=True)
            for obj in page["items"]
            if maker_of(obj) != application
        ]


def _applied(given: Object, current: Object, as_given: bool) -> Object:
    """The Application as it would be stored. `kubectl apply` keeps what others have set, such as spec.state."""
    spec = given["spec"]
    if not as_given:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            spec = _keeping(spec, orjson.loads(annotation(current, _LAST_APPLIED))["spec"], current["spec"])
    annotations = current["metadata"].get("annotations", {}) | (given["metadata"].get("annotations") or {})
    return current | {"spec": spec, "metadata": current["metadata"] | {"annotations": annotations}}


def _keeping(new: object, last: object, current: object) -> object:
    if not (isinstance(new, dict) and isinstance(current, dict)):
        return new
    before = last if isinstance(last, dict) else {}
    kept = {key: value for key, value in current.items() if key not in before}
    return kept | {key: _keeping(value, before.get(key), current.get(key)) for key, value in new.items()}


def _subject(obj: Object) -> _Subject:
    namespace, name = _address(obj)
    return (
        ("class", namespace, definition_name(obj))
        if obj["kind"] in _DEFINING
        else (obj["kind"], namespace, name)
    )


class _Tracer:
    """Sources that remember what was asked of them."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self.read: set[_Subject] = set()

    def definitions(self, namespace: str, class_name: str) -> Sequence[Definition]:
        self.read.add(("class", namespace, class_name))
        return self._sources.definitions(namespace, class_name)

    def class_names(self, namespace: str) -> Sequence[str]:
        return self._sources.class_names(namespace)

    def secret(self, namespace: str, name: str) -> Mapping[str, bytes] | None:
        self.read.add((kinds.SECRET.name, namespace, name))
        return self._sources.secret(namespace, name)

    def application(self, namespace: str, name: str) -> Object | None:
        self.read.add((kinds.APPLICATION.name, namespace, name))
        return self._sources.application(namespace, name)

    def attachment(self, namespace: str, name: str) -> Object | None:
        return self._sources.attachment(namespace, name)
