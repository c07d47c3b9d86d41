"""Lists volumes and purges those that nothing uses. It needs no Application: claims outlive theirs."""

import asyncio
import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gridwire.compiler.names import Names
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Conflict, NotFound
from gridwire.manage.applications.reading import list_applications, maker_of
from gridwire.manage.waiting import Progress, despite_conflicts, silently, until_gone
from gridwire.manifests import records
from gridwire.model import kinds, labels, units
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Kind, Object
from gridwire.model.ledger import Ledger
from gridwire.model.objects import annotation, is_terminating
from gridwire.planner import device_states
from gridwire.planner.inventory import claims_used, is_halted
from gridwire.planner.observe import volume_of

_DELETE_SECONDS = 120


class User(NamedTuple):
    name: str
    writes: bool
    is_active: bool
    """False for a VirtualMachine that is powered off."""


@dataclass(frozen=True, slots=True)
class Volume:
    namespace: str
    application: str
    name: str
    claim: str
    state: Literal["InUse", "Unused", "Outdated", "Retained", "Missing", "Deleting"]
    size: str = ""
    disposable: bool = False
    users: tuple[str, ...] = ()
    uids: dict[str, str] = dataclasses.field(default_factory=dict)
    """Of its DataVolume and its claim, by kind."""
    is_replaced: bool = False
    """A move or a restore has put the volume on another claim."""


@dataclass(frozen=True, slots=True)
class Purge:
    namespace: str
    application: str
    volumes: list[Volume]
    records: list[Object]
    """The ledger and the generated Secret, when nothing else is left of a deleted Application."""


async def claim_users(kube: Client, namespace: str) -> dict[tuple[str, str], list[User]]:
    """Whatever uses each claim, Gridwire's or not, by namespace and name."""
    of_kinds = (kinds.VM, kinds.VMI, kinds.POD, kinds.DATA_VOLUME)
    vms, vmis, pods, clones, states = await asyncio.gather(
        *(kube.list(kind, namespace) for kind in of_kinds),
        kube.list(kinds.CLAIM, namespace, labels=labels.STATE_OF_VM),
    )
    state_of = {
        (each["namespace"], each["labels"][labels.STATE_OF_VM]): each["name"]
        for each in (claim["metadata"] for claim in states)
    }
    users: dict[tuple[str, str], list[User]] = defaultdict(list)
    for obj in (*vms, *vmis, *filter(_is_other_live_pod, pods)):
        metadata, spec = obj["metadata"], obj["spec"]
        is_active = not is_halted(obj) and spec.get("running", True)
        is_own = maker_of(obj) and obj["kind"] != kinds.POD.name
        name = (
            f"{maker_of(obj)}/{annotation(obj, labels.INSTANCE)}"
            if is_own
            else f"{obj['kind']} {metadata['name']}"
        )
        for claim, writes in claims_used(obj):
            users[metadata["namespace"], claim].append(User(name, writes, is_active))
        if obj["kind"] != kinds.POD.name and (
            state := state_of.get((metadata["namespace"], metadata["name"]))
        ):
            users[metadata["namespace"], state].append(User(name, True, is_active))
    for clone in clones:
        source = clone["spec"].get("source", {}).get("pvc")
        if source and clone.get("status", {}).get("phase") != "Succeeded":
            user = User(f"DataVolume {clone['metadata']['name']}", False, True)
            users[source["namespace"], source["name"]].append(user)
    return users


def _is_other_live_pod(pod: Object) -> bool:
    is_launcher = pod["metadata"].get("labels", {}).get("kubevirt.io") == "virt-launcher"
    return not is_launcher and pod.get("status", {}).get("phase") not in ("Succeeded", "Failed")


async def list_volumes(kube: Client, namespace: str, application: str | None = None) -> list[Volume]:
    """An empty namespace means all of them."""
    selector = labels.APPLICATION + (f"={application}" if application else "")
    applications = {
        (each["metadata"]["namespace"], each["metadata"]["name"]): each
        for each in await list_applications(kube, namespace)
    }
    data_volumes, claims, ledgers, users = await asyncio.gather(
        kube.list(kinds.DATA_VOLUME, namespace, labels=selector),
        kube.list(kinds.CLAIM, namespace, labels=selector),
        _ledgers(kube, namespace, selector),
        claim_users(kube, namespace),
    )
    parts: dict[tuple[str, str], list[Object]] = defaultdict(list)
    for obj in (*data_volumes, *claims):
        parts[obj["metadata"]["namespace"], obj["metadata"]["name"]].append(obj)
    replacements = {
        (each["metadata"]["namespace"], maker_of(each)): records.read_ledger(each).allocations.replacements
        for each in ledgers
    }
    volumes = [
        _describe(
            objects,
            applications.get((key[0], maker)),
            users.get(key, ()),
            replacements.get((key[0], maker), {}),
        )
        for key, objects in parts.items()
        if (maker := maker_of(objects[0]))
    ]
    for ledger in ledgers:
        where, maker = ledger["metadata"]["namespace"], maker_of(ledger)
        names = {each["claim"]: each["name"] for each in _flagged(applications.get((where, maker)))}
        present = _state_keys([each for each in volumes if each.state != "Deleting"], Names(where, maker))
        for claim in (each for each in records.read_ledger(ledger).initialised if each not in present):
            # It may only have lost its label.
            if (where, claim) not in parts and not await kube.find(kinds.CLAIM, where, claim):
                volumes.append(Volume(where, maker, names.get(claim, claim), claim, "Missing"))
    return sorted(volumes, key=lambda each: (each.namespace, each.application, each.name, each.claim))


def _state_keys(volumes: Sequence[Volume], names: Names) -> set[str]:
    ours = (
        each for each in volumes if (each.namespace, each.application) == (names.namespace, names.application)
    )
    return {
        device_states.ledger_key(each.name, names)
        for each in ours
        if device_states.is_state(each.name) and each.uids
    }


async def _ledgers(kube: Client, namespace: str, selector: str) -> list[Object]:
    """By metadata first, since the instances' ConfigMaps are many and large."""
    found = [
        await kube.find(kinds.CONFIG_MAP, obj["metadata"]["namespace"], obj["metadata"]["name"])
        async for page in kube.pages(kinds.CONFIG_MAP, namespace, labels=selector, metadata_only=True)
        for obj in page["items"]
        if annotation(obj, labels.RETAIN) and obj["metadata"]["name"] == Names("", maker_of(obj)).ledger
    ]
    return [each for each in found if each]


def _flagged(application: Object | None) -> Sequence[Object]:
    return list(application.get("status", {}).get("volumes", ())) if application else []


def _describe(
    objects: Sequence[Object],
    application: Object | None,
    users: Collection[User],
    replacements: Mapping[str, str],
) -> Volume:
    """`objects` are a DataVolume, a claim, or both in that order."""
    first = objects[0]
    name, claim, disposable = (
        annotation(first, labels.VOLUME),
        first["metadata"]["name"],
        not annotation(first, labels.RETAIN),
    )
    key = annotation(first, labels.STANDS_FOR) or claim
    volume = Volume(
        first["metadata"]["namespace"],
        maker_of(first),
        name,
        claim,
        "InUse",
        _size(objects, application),
        disposable,
        tuple(dict.fromkeys(user.name for user in users)),
        {obj["kind"]: obj["metadata"]["uid"] for obj in objects},
        is_replaced=replacements.get(key, key) != claim,
    )
    if is_terminating(objects[-1]):
        return dataclasses.replace(volume, state="Deleting")
    if any((each["claim"], each["state"]) == (claim, "Outdated") for each in _flagged(application)):
        return dataclasses.replace(volume, state="Outdated")
    if users:
        return volume
    is_named = application and (disposable or name in application["spec"].get("volumes", {}))
    is_wanted = is_named and not volume.is_replaced
    return dataclasses.replace(volume, state="Unused" if is_wanted else "Retained")


def _size(objects: Sequence[Object], application: Object | None) -> str:
    """Of the disk that a guest has, which lags behind while it grows."""
    by_kind = {each["kind"]: each for each in objects}
    volume = volume_of(by_kind.get(kinds.CLAIM.name), by_kind.get(kinds.DATA_VOLUME.name))
    flagged = (each.get("size") for each in _flagged(application) if each["claim"] == volume.name)
    size = volume.size or volume.request
    return next(filter(None, flagged), units.rounded_bytes(size) if size else "")


def pick(volumes: Sequence[Volume], application: str, name: str) -> Volume:
    """By its name or its claim's."""
    found = [each for each in volumes if name == each.claim] or [
        each for each in volumes if name == each.name
    ]
    if not found:
        hint = suggestion(name, [each.name for each in volumes])
        raise GridwireError(f'Application {application} has no volume "{name}"{hint}')
    if len(found) > 1:
        raise GridwireError(
            f'several volumes are called "{name}"; name a claim: {", ".join(v.claim for v in found)}'
        )
    return found[0]


async def prepare_purge(kube: Client, namespace: str, application: str, names: Collection[str] = ()) -> Purge:
    """Without names: all that is left of a deleted Application, or the Retained volumes of a live one."""
    volumes = await list_volumes(kube, namespace, application)
    is_gone = await kube.find(kinds.APPLICATION, namespace, application) is None
    if names:
        chosen = list(
            {each.claim: each for name in names for each in [pick(volumes, application, name)]}.values()
        )
    else:
        chosen = [each for each in volumes if is_gone or each.state == "Retained"]
    for volume in chosen:
        _refuse_if_used(volume, volume.users)
    left_over = []
    if is_gone and len(chosen) == len(volumes):
        own = Names(namespace, application)
        for kind, name in (
            (kinds.SECRET, own.before_restore),
            (kinds.SECRET, own.generated),
            (kinds.CONFIG_MAP, own.ledger),
        ):
            if (obj := await kube.find(kind, namespace, name)) and maker_of(obj) == application:
                left_over.append({"kind": kind.name, "metadata": obj["metadata"]})
        if not volumes and not left_over:
            raise GridwireError(
                f'nothing is left of an Application "{application}" in the namespace {namespace}'
            )
    return Purge(namespace, application, chosen, left_over)


def _refuse_if_used(volume: Volume, users: Collection[str]) -> None:
    if users and volume.state != "Missing":
        raise GridwireError(
            f'volume "{volume.name}" is in use by {", ".join(dict.fromkeys(users))}; nothing was purged. '
            "Take it out of the Application first, or use `gridwire reset` for a class volume."
        )


async def purge(kube: Client, agreed: Purge, progress: Progress = silently) -> None:
    """Looks again first, since the user may have taken long to agree."""
    namespace, application = agreed.namespace, agreed.application
    users = await claim_users(kube, namespace)
    for volume in agreed.volumes:
        _refuse_if_used(volume, [user.name for user in users.get((namespace, volume.claim), ())])
        if volume.state == "Missing" and await kube.find(kinds.CLAIM, namespace, volume.claim):
            raise GridwireError(f"the claim {volume.claim} is back; nothing was purged")
    if agreed.records and await kube.find(kinds.APPLICATION, namespace, application):
        raise GridwireError(f"Application {application} has been created again; nothing was purged")
    doomed = [
        (kinds.BY_NAME[kind], namespace, volume.claim, uid)
        for volume in agreed.volumes
        for kind, uid in volume.uids.items()
    ]
    for each in doomed:
        await _delete(kube, *each)
    for each in doomed:
        await until_gone(kube, *each, _DELETE_SECONDS, progress)
    # Last, so that no claim that still has data may be formatted.
    await mark_initialised(
        kube,
        namespace,
        application,
        {each.claim for each in agreed.volumes} | _state_keys(agreed.volumes, Names(namespace, application)),
        False,
    )
    for record in agreed.records:
        metadata = record["metadata"]
        await _delete(kube, kinds.BY_NAME[record["kind"]], namespace, metadata["name"], metadata["uid"])


async def _delete(kube: Client, kind: Kind, namespace: str, name: str, uid: str) -> None:
    try:
        with contextlib.suppress(NotFound):
            await kube.delete(kind, namespace, name, uid=uid)
    except Conflict:
        raise GridwireError(f"{kind.name} {name} has been replaced since it was listed, and stays") from None


async def mark_initialised(
    kube: Client, namespace: str, application: str, claims: set[str], may_hold_data: bool
) -> None:
    def change(ledger: Ledger) -> Ledger:
        before = set(ledger.initialised)
        return ledger.model_copy(
            update={"initialised": sorted(before | claims if may_hold_data else before - claims)}
        )

    await change_ledger(kube, Names(namespace, application), change)


async def change_ledger(kube: Client, names: Names, change: Callable[[Ledger], Ledger]) -> bool:
    """Returns whether there is one."""

    async def attempt() -> bool:
        stored = await kube.find(kinds.CONFIG_MAP, names.namespace, names.ledger)
        if stored is None or maker_of(stored) != names.application:
            return False
        before = records.read_ledger(stored)
        if (after := change(before)) != before:
            data = records.ledger_object(after, names)["data"]
            await kube.replace(kinds.CONFIG_MAP, names.namespace, stored | {"data": data})
        return True

    return await despite_conflicts(attempt)
