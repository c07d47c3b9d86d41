"""Takes an application back to a snapshot, or to where it was before the last restore, with the caller's own rights."""

import asyncio
import contextlib
import dataclasses
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from gridwire.compiler.names import Names
from gridwire.compiler.topology import Topology
from gridwire.errors import GridwireError
from gridwire.kube.children import read_children
from gridwire.kube.client import Client
from gridwire.kube.errors import NotFound
from gridwire.kube.published import read_settings
from gridwire.manage.applications import history
from gridwire.manage.applications.reading import maker_of
from gridwire.manage.snapshots import inputs, taking
from gridwire.manage.volumes import copies, inventory, moving
from gridwire.manage.waiting import Progress, despite_conflicts
from gridwire.manifests import records
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger, Rollout
from gridwire.model.objects import annotation, is_terminating
from gridwire.model.revision import SWITCHES
from gridwire.model.snapshot import SnapshotRecord
from gridwire.planner.conditions import some
from gridwire.planner.desired import Records, read_records
from gridwire.planner.observed import Observed
from gridwire.planner.snapshots import restoring
from gridwire.planner.snapshots.restoring import Successor
from gridwire.planner.snapshots.taking import active_topology, record_of


@dataclass(frozen=True, slots=True)
class Restore:
    names: Names
    title: str
    """What it goes back to."""
    tag: str
    record: SnapshotRecord
    is_whole: bool
    live: Object | None
    """None if the Application has been deleted."""
    before: SnapshotRecord | None
    """What an undo goes back to. None if there is nothing, or if a restore that was cut short has stored it."""
    topology: Topology
    digest: str
    objects: Sequence[Object]
    """Secrets and classes to write, and last the Application."""
    successors: Sequence[Successor]
    replaced: Collection[str]
    """The claims that exist, and will be retained."""
    changes: Sequence[str]
    notes: Sequence[str]
    is_undo: bool = False

    @property
    def instances(self) -> list[str]:
        claims = {each.claim.name for each in self.successors}
        every = self.topology.instances
        return [
            each.name
            for each in every
            if self.is_whole or any(disk.claim.name in claims for disk in each.disks)
        ]


async def prepare_restore(
    kube: Client, namespace: str, application: str, name: str, only: Collection[str]
) -> Restore:
    """Changes nothing. With `only`, those volumes go back and nothing else."""
    snapshot = await taking.read_usable(kube, namespace, application, name)
    volumes = restoring.selected(snapshot.status.volumes, only)
    title = f"the snapshot {name} of {snapshot.status.time}"
    draft, past = await _draft(kube, Names(namespace, application), title, snapshot.record, not only)
    chosen = restoring.successors(draft.topology, volumes, namespace, draft.tag)
    if not only and past.ledger:
        chosen += restoring.emptied(draft.topology, volumes, past.ledger, draft.tag)
    notes = list(snapshot.status.notes)
    if snapshot.status.consistency == "Crash":
        notes.append(f"it is crash-consistent, as after a power cut: {snapshot.status.consistency_cause}")
    return await _completed(kube, draft, chosen, notes)


async def prepare_undo(kube: Client, namespace: str, application: str) -> Restore:
    """Changes nothing."""
    names = Names(namespace, application)
    stored = await kube.find(kinds.SECRET, namespace, names.before_restore)
    if stored is None or maker_of(stored) != application:
        raise GridwireError(
            f"Application {application} has no restore to undo; `gridwire volume use` puts a volume on a retained claim"
        )
    record = records.read_snapshot(stored)
    draft, past = await _draft(
        kube, names, "how it was before the last restore", record, not record.is_partial
    )
    claims = {each.volume: each for each in draft.topology.claims if each.is_kept}
    chosen = []
    for volume, name in record.claims.items():
        live = await kube.find(kinds.CLAIM, namespace, name)
        if live is None or is_terminating(live):
            raise GridwireError(
                f'the claim {name} of volume "{volume}" has been deleted, so the restore cannot be undone'
            )
        if volume not in claims:
            raise GridwireError(f'the manifest has no kept volume "{volume}" any more')
        if claims[volume].name != name:
            chosen.append(
                Successor(
                    claims[volume], name, has_data=bool(past.ledger and name in past.ledger.initialised)
                )
            )
    if record.is_partial and not chosen:
        raise GridwireError("the volumes of the last restore are back on their earlier claims already")
    return dataclasses.replace(await _completed(kube, draft, chosen, []), is_undo=True)


def _is_cut_short(live: Object | None) -> bool:
    """Whoever has ended the suspension by hand has given that restore up."""
    return bool(live and live["spec"].get("suspend") and annotation(live, labels.RESTORING))


async def _draft(
    kube: Client, names: Names, title: str, record: SnapshotRecord, is_whole: bool
) -> tuple[Restore, Records]:
    namespace, name, tag = names.namespace, names.application, secrets.token_hex(4)
    live = await kube.find(kinds.APPLICATION, namespace, name)
    is_resumed = _is_cut_short(live)
    if live and (is_terminating(live) or (live["spec"].get("suspend") and not (is_resumed and is_whole))):
        raise GridwireError(f"Application {name} is suspended or being deleted")
    blank: Object = {
        "apiVersion": labels.API_VERSION,
        "kind": kinds.APPLICATION.name,
        "spec": record.switches,
    }
    now = live or blank | {"metadata": {"name": name, "namespace": namespace}}
    observed = Observed(now, await read_children(kube, namespace, name))
    past, active, before = read_records(observed), None, None
    with contextlib.suppress(GridwireError):
        active = (
            await asyncio.to_thread(active_topology, observed, await read_settings(kube)) if live else None
        )
    if active and not is_resumed:
        claims = {each.volume: each.name for each in active.claims if each.is_kept}
        before = record_of(now, past, active).model_copy(
            update={"claims": claims, "is_partial": not is_whole}
        )
    passwords = restoring.other_passwords(past.generated, record)
    if not is_whole:
        if active is None or past.ledger is None:
            raise GridwireError(f"Application {name} does not run, so only the whole of it can be restored")
        notes = [f"the data may expect other passwords than today's: {some(passwords)}"] if passwords else []
        return Restore(
            names, title, tag, record, False, live, before, active, "", (), (), (), (), notes
        ), past

    switches = {key: value for key, value in now["spec"].items() if key in SWITCHES and key != "suspend"}
    application = now | {"spec": record.revision.spec | switches}
    made, notes = await inputs.missing_secrets(kube, namespace, record.revision)
    classes = [
        await history.as_it_was(kube, each.model_dump(), namespace) for each in record.revision.definitions
    ]
    objects = [*made, *filter(None, classes)]
    compiled = await inputs.compiled_with(
        kube,
        dataclasses.replace(observed, application=application),
        objects,
        _merged(past.ledger, record),
        restoring.merged_generated(past.generated, record, tag),
    )
    notes += history.notes_on([*filter(None, classes), application])
    edited = history.changes_between(record.revision, compiled.topology.inputs)
    notes += (
        f"{each} has been edited since, and is used as it is now"
        for each in edited
        if each.startswith("class ")
    )
    changes = list(history.changes_between(active.inputs, compiled.topology.inputs)) if active else []
    changes += (f"the generated value {key}" for key in passwords)
    topology, objects = compiled.topology, [*objects, application]
    return Restore(
        names,
        title,
        tag,
        record,
        True,
        live,
        before,
        topology,
        compiled.digest,
        objects,
        (),
        (),
        changes,
        notes,
    ), past


def _merged(ledger: Ledger | None, record: SnapshotRecord) -> Ledger:
    allocations = restoring.merged_allocations(ledger.allocations if ledger else None, record)
    return (ledger or Ledger(rollout=Rollout())).model_copy(update={"allocations": allocations})


async def _completed(
    kube: Client, draft: Restore, chosen: Sequence[Successor], notes: Sequence[str]
) -> Restore:
    """Each write is tried, so that a missing right or a policy refuses before anything is made."""
    namespace = draft.names.namespace
    claims = {each["metadata"]["name"]: each for each in await kube.list(kinds.CLAIM, namespace)}
    replaced = [each.claim.name for each in chosen if each.claim.name in claims]
    for name in replaced:
        if holder := annotation(claims[name], labels.LOCKED_BY):
            raise GridwireError(
                f"the claim {name} is locked by {holder}; `gridwire volume release` ends that"
            )
    for data_volume in filter(None, (each.data_volume for each in chosen)):
        await kube.create(kinds.DATA_VOLUME, namespace, data_volume, dry_run=True)
    for obj in draft.objects:
        await history.write(kube, obj, is_trial=True)
    await inputs.write_record(kube, draft.names, records.ledger_object(Ledger(), draft.names), dry_run=True)
    borrowed = [each.claim for each in chosen if each.claim.role == "existing" and not each.claim.stands_for]
    notes = [
        *notes,
        *(f"the existingClaim {each.name} stays as it is, and is no longer used" for each in borrowed),
    ]
    before = draft.before
    if before:
        kept = {
            volume: name
            for volume, name in before.claims.items()
            if name in (claims if draft.is_whole else replaced)
        }
        before = before.model_copy(update={"claims": kept})
    return dataclasses.replace(
        draft, successors=chosen, replaced=replaced, before=before, notes=[*draft.notes, *notes]
    )


async def restore(kube: Client, agreed: Restore, seconds: float, progress: Progress) -> None:
    """The application serves until every new claim is whole. The operator then stops it, and starts it on those."""
    names = agreed.names
    wanted = [each.data_volume for each in agreed.successors if each.data_volume]
    await copies.make(kube, names.namespace, wanted, seconds, progress)
    await _refuse_if_changed(kube, agreed)
    before = records.before_restore_object(agreed.before, names) if agreed.before else None
    if before and not agreed.is_undo:
        await inputs.write_record(kube, names, before)
    elif not before and not _is_cut_short(agreed.live):
        with contextlib.suppress(NotFound):
            await kube.delete(kinds.SECRET, names.namespace, names.before_restore)
    if agreed.is_whole:
        await _restore_whole(kube, agreed)
    else:
        await moving.change_ledger(kube, names, lambda ledger: _switched(ledger, agreed))
    if before and agreed.is_undo:
        # Last, so that an undo which is cut short still has its goal.
        await inputs.write_record(kube, names, before)


async def _refuse_if_changed(kube: Client, agreed: Restore) -> None:
    """The user may have taken long to agree, and the storage to copy."""
    now = await kube.find(kinds.APPLICATION, agreed.names.namespace, agreed.names.application)
    editions = [
        each and [each["metadata"][key] for key in ("uid", "generation")] for each in (now, agreed.live)
    ]
    if editions[0] != editions[1]:
        raise GridwireError(
            f"Application {agreed.names.application} has changed since the plan was made, and was not restored. "
            "The new claims are retained; purge them, and try again"
        )


def _switched(ledger: Ledger, agreed: Restore) -> Ledger:
    return restoring.restored(ledger, agreed.successors, f"to go back to {agreed.title}", agreed.is_whole)


async def _restore_whole(kube: Client, agreed: Restore) -> None:
    """Under `suspend`, since no guest may boot with the manifest of one day and the data of another."""
    names, (*others, application) = agreed.names, agreed.objects
    address = kinds.APPLICATION, names.namespace, names.application
    if agreed.live:
        mark = {"annotations": {labels.RESTORING: "true"}}
        await kube.patch(*address, {"metadata": mark, "spec": {"suspend": True}})
    try:
        for obj in others:
            await history.write(kube, obj)
        stored = await kube.find(kinds.SECRET, names.namespace, names.generated)
        now = records.read_generated(stored) if stored else {}
        if generated := restoring.merged_generated(now, agreed.record, agreed.tag):
            await inputs.write_record(kube, names, records.generated_object(generated, names))

        def change(ledger: Ledger | None) -> Ledger:
            return restoring.with_done(
                _switched(_merged(ledger, agreed.record), agreed), agreed.topology.spec.restore
            )

        if not await inventory.change_ledger(kube, names, change):
            await inputs.write_record(kube, names, records.ledger_object(change(None), names))
        await (
            despite_conflicts(lambda: _resume(kube, agreed))
            if agreed.live
            else history.write(kube, application)
        )
    except GridwireError as error:
        state = "stays suspended" if agreed.live else "has not been created"
        raise GridwireError(f"{error}\nThe Application {state}. Run the restore again") from error


async def _resume(kube: Client, agreed: Restore) -> None:
    live = await kube.get(kinds.APPLICATION, agreed.names.namespace, agreed.names.application)
    spec, notes = agreed.objects[-1]["spec"], live["metadata"].get("annotations", {})
    notes.pop(labels.RESTORING, None)
    if spec.get("updatePolicy") == "Manual":
        # Whoever agreed to the plan has approved it.
        notes[labels.APPROVED] = agreed.digest
    metadata = live["metadata"] | {"annotations": notes}
    await kube.replace(kinds.APPLICATION, agreed.names.namespace, live | {"metadata": metadata, "spec": spec})
