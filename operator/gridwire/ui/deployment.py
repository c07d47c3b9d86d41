"""Writes the editor's objects to a cluster, but never over an edit that the editor has not seen."""

import asyncio
import base64
import contextlib
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass

from gridwire.compiler.sources import secret_data
from gridwire.errors import GridwireError
from gridwire.kube.client import NAMESPACE, Client
from gridwire.kube.errors import ApiError, Forbidden
from gridwire.manage.applications.preview import ApplicationPlan, plan_objects
from gridwire.manage.applications.reading import managed_by
from gridwire.manage.waiting import despite_conflicts
from gridwire.model import kinds
from gridwire.model.faults import Invalid
from gridwire.model.kinds import Object
from gridwire.ui.analysis import scope_id
from gridwire.ui.answers import Plan, PlannedWrite, Stale, Versions
from gridwire.ui.stored import as_written, version_of

_ORDER = [kind.name for kind in (kinds.SECRET, kinds.APPLIANCE_CLASS, kinds.ASSEMBLY, kinds.APPLICATION)]


@dataclass(frozen=True, slots=True)
class Write:
    given: Object
    live: Object | None

    @classmethod
    async def of(cls, kube: Client, given: Object) -> "Write":
        metadata = given["metadata"]
        return cls(
            given, await kube.find(kinds.BY_NAME[given["kind"]], metadata["namespace"], metadata["name"])
        )

    @property
    def title(self) -> str:
        return f"{self.given['kind']}/{self.given['metadata']['name']} in {self.namespace}"

    @property
    def namespace(self) -> str:
        return str(self.given["metadata"]["namespace"])

    @property
    def is_secret(self) -> bool:
        return bool(self.given["kind"] == kinds.SECRET.name)

    @property
    def body(self) -> Object:
        """The spec is replaced. What others have added to the metadata, or to a Secret, stays."""
        given, live = self.given, self.live or {}
        metadata = {key: given["metadata"][key] for key in ("name", "namespace")} | live.get("metadata", {})
        for key in ("labels", "annotations"):
            if added := given["metadata"].get(key):
                # What is no mapping goes as it is, for the API server to refuse.
                metadata[key] = metadata.get(key, {}) | added if isinstance(added, dict) else added
        body = {**live, **given, "metadata": metadata}
        body.pop("status", None)
        if self.is_secret:
            body.pop("stringData", None)
            data = {key: base64.b64encode(value).decode() for key, value in secret_data(given).items()}
            body["data"] = live.get("data", {}) | data
        return body

    @property
    def is_needed(self) -> bool:
        body, live = self.body, self.live
        if live is None or body["metadata"] != live["metadata"]:
            return True
        return (
            bool(body["data"] != live.get("data", {}))
            if self.is_secret
            else as_written(body) != as_written(live)
        )

    @property
    def manager(self) -> str | None:
        """An unchanged class may come from Git while the Application that uses it does not."""
        matters = self.given["kind"] == kinds.APPLICATION.name or self.is_needed
        return managed_by(self.live) if self.live and matters else None

    def is_stale(self, seen: Versions) -> bool:
        now = version_of(self.live)
        return seen.get(scope_id(self.given), now) != now


async def read_writes(kube: Client, objects: Sequence[Object]) -> list[Write]:
    if not objects:
        raise GridwireError("there is nothing to deploy")
    ordered = sorted(objects, key=lambda obj: _ORDER.index(obj["kind"]))
    return await asyncio.gather(*(Write.of(kube, obj) for obj in ordered))


async def plan(
    kube: Client,
    writes: Sequence[Write],
    seen: Versions,
    stale: list[Stale],
    difference: list[str],
    passed_over: list[str],
) -> Plan:
    missing = await _missing_namespaces(kube, writes)
    needed = [write for write in writes if write.is_needed]
    versions = {scope_id(write.given): version_of(write.live) for write in writes}
    managed_by = next((write.manager for write in writes if write.manager), None)
    try:
        applications = await _plans(kube, writes)
        is_held = managed_by or any(each.faults for each in applications)
        refusals = [] if is_held else await _refusals(kube, needed, missing)
    except Invalid as invalid:
        applications, refusals = [], list(map(str, invalid.faults))
    return Plan(
        applications=applications,
        writes=[
            *(
                PlannedWrite(kind=NAMESPACE.name, namespace="", name=name, is_new=True, is_unseen=False)
                for name in missing
            ),
            *(
                PlannedWrite(
                    kind=write.given["kind"],
                    namespace=write.namespace,
                    name=write.given["metadata"]["name"],
                    is_new=write.live is None,
                    is_unseen=write.live is not None and scope_id(write.given) not in seen,
                )
                for write in needed
            ),
        ],
        passed_over=passed_over,
        refusals=refusals,
        stale=stale,
        managed_by=managed_by,
        versions=versions,
        difference=difference,
    )


async def deploy(
    kube: Client, objects: Sequence[Object], planned: Versions, new_namespaces: Sequence[str]
) -> list[Object]:
    """`planned` are the versions that the plan was made from. Returns the objects as they now stand."""
    writes = await read_writes(kube, objects)
    for write in writes:
        _check(write, planned)
    missing = await _missing_namespaces(kube, writes)
    for name in set(missing) - set(new_namespaces):
        raise GridwireError(f"the namespace {name} does not exist, and the plan did not create it")
    if faults := [fault for each in await _plans(kube, writes) for fault in each.faults]:
        raise GridwireError("\n".join(faults))
    if refusals := await _refusals(kube, [write for write in writes if write.is_needed], missing):
        raise GridwireError("\n".join(refusals))
    for name in missing:
        await kube.create(NAMESPACE, "", {"metadata": {"name": name}})
    stored: list[Object] = []
    try:
        for write in writes:
            stored.append(await _write(kube, write.given, planned))
    except GridwireError as error:
        done = [write.title for write in writes[: len(stored)] if write.is_needed]
        raise GridwireError(f"{error}\nAlready written: {', '.join(done)}" if done else str(error)) from None
    return stored


async def _missing_namespaces(kube: Client, writes: Sequence[Write]) -> list[str]:
    missing = []
    for name in sorted(
        {each.namespace for each in writes} - {each.namespace for each in writes if each.live}
    ):
        # Someone who may not look at a namespace learns from the dry run whether it is there.
        with contextlib.suppress(Forbidden):
            if await kube.find(NAMESPACE, "", name) is None:
                missing.append(name)
    return missing


async def _refusals(kube: Client, writes: Sequence[Write], missing: Sequence[str]) -> list[str]:
    """Rights, quotas and admission rules get their say before the first object changes."""
    planned = {scope_id(write.given): version_of(write.live) for write in writes}

    async def refusal(title: str, trial: Awaitable[object]) -> str:
        try:
            await trial
        except ApiError as error:
            return f"{title}: {error}"
        return ""

    trials = (
        *(
            refusal(
                f"Namespace {name}", kube.create(NAMESPACE, "", {"metadata": {"name": name}}, dry_run=True)
            )
            for name in missing
        ),
        *(
            refusal(each.title, _write(kube, each.given, planned, True))
            for each in writes
            if each.namespace not in missing
        ),
    )
    return list(filter(None, await asyncio.gather(*trials)))


async def _plans(kube: Client, writes: Sequence[Write]) -> list[ApplicationPlan]:
    return await plan_objects(kube, [write.body for write in writes], as_given=True)


def _check(write: Write, planned: Versions) -> None:
    if write.manager:
        raise GridwireError(
            f"{write.manager} manages {write.title}: change it in the repository that it comes from"
        )
    if scope_id(write.given) not in planned or write.is_stale(planned):
        raise GridwireError(f"{write.title} has changed in the cluster since this plan was made")


async def _write(kube: Client, given: Object, planned: Versions, dry_run: bool = False) -> Object:
    async def attempt() -> Object:
        write = await Write.of(kube, given)
        _check(write, planned)
        if write.live and not write.is_needed:
            return write.live
        # The body holds the resourceVersion that was just checked.
        send = kube.replace if write.live else kube.create
        return await send(kinds.BY_NAME[given["kind"]], write.namespace, write.body, dry_run=dry_run)

    return await despite_conflicts(attempt)
