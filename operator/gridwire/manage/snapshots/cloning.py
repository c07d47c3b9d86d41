"""Makes an independent Application from a snapshot of another."""

import asyncio

from gridwire.compiler.compile import compile_revision
from gridwire.compiler.context import Past
from gridwire.compiler.library import Definition
from gridwire.compiler.names import Names
from gridwire.errors import GridwireError
from gridwire.kube.children import read_children
from gridwire.kube.client import Client
from gridwire.kube.published import read_settings
from gridwire.manage.applications import history
from gridwire.manage.snapshots import inputs
from gridwire.manage.snapshots.taking import Usable
from gridwire.manage.volumes import copies
from gridwire.manage.waiting import Progress
from gridwire.manifests import records
from gridwire.model import kinds, labels
from gridwire.model.base import Model
from gridwire.model.faults import Place
from gridwire.model.fields import DnsLabel
from gridwire.model.kinds import Object
from gridwire.model.ledger import Allocations, Ledger, Rollout
from gridwire.model.parsing import parse
from gridwire.model.revision import Revision
from gridwire.planner.observed import Observed
from gridwire.planner.snapshots import cloning, restoring


class _Naming(Model):
    name: DnsLabel


async def ensure_unused(kube: Client, new: Names) -> None:
    parse(_Naming, {"name": new.application}, Place("the clone"))
    if await kube.find(kinds.APPLICATION, new.namespace, new.application):
        raise GridwireError(f"there is an Application {new.application} already")
    left = await read_children(kube, new.namespace, new.application, (kinds.CLAIM, kinds.DATA_VOLUME))
    if any(left.values()) or await kube.find(kinds.CONFIG_MAP, new.namespace, new.ledger):
        raise GridwireError(
            f"an earlier Application {new.application} has left volumes or records; "
            f"choose another name, or run `gridwire volume purge {new.application} --all`"
        )


async def clone(
    kube: Client,
    original: Names,
    snapshot: Usable,
    new: Names,
    is_connected: bool,
    seconds: float,
    progress: Progress,
) -> list[str]:
    """Returns what the clone does not take."""
    record, volumes = snapshot.record, snapshot.status.volumes
    settings, past = await read_settings(kube), Past(has_storage_paths=True)
    was = await asyncio.to_thread(
        compile_revision, record.revision, original, settings, record.allocations, record.generated, past
    )
    spec, notes = cloning.clone_spec(was, volumes, is_connected)
    metadata = {"name": new.application, "namespace": new.namespace}
    application = {
        "apiVersion": labels.API_VERSION,
        "kind": kinds.APPLICATION.name,
        "metadata": metadata,
        "spec": spec,
    }
    objects, about_secrets = await inputs.missing_secrets(kube, new.namespace, record.revision)
    classes, about_classes = await _missing_classes(kube, record.revision, original.namespace, new.namespace)
    objects += classes

    generated = {
        key: value for key, value in record.revision.generated.items() if key not in restoring.NOT_ON_DISKS
    }
    then = record.allocations
    ledger = Ledger(
        allocations=Allocations(pins=then.pins, wires=then.wires, replicas=then.replicas), rollout=Rollout()
    )
    topology = (
        await inputs.compiled_with(kube, Observed(application, {}), objects, ledger, generated)
    ).topology
    if ties := list(cloning.remaining_ties(topology, is_connected)):
        raise GridwireError(f"the clone would not be independent, and was not made: {'; '.join(ties)}")
    chosen = restoring.successors(topology, volumes, original.namespace, tag="")
    initialised = sorted(each.name for each in chosen if each.has_data)
    ledger = Ledger(allocations=topology.allocations, initialised=initialised, rollout=Rollout())

    for obj in (*objects, application):
        await history.write(kube, obj, is_trial=True)
    await copies.make(
        kube, new.namespace, [each.data_volume for each in chosen if each.data_volume], seconds, progress
    )
    if topology.generated:
        await inputs.write_record(kube, new, records.generated_object(topology.generated, new))
    await inputs.write_record(kube, new, records.ledger_object(ledger, new))
    for obj in (*objects, application):
        await history.write(kube, obj)
    return [*notes, *about_secrets, *about_classes]


async def _missing_classes(
    kube: Client, revision: Revision, home: str, namespace: str
) -> tuple[list[Object], list[str]]:
    """One that exists stays as it is, since other Applications may use it."""
    objects, notes = [], []
    for stored in (each.model_dump() for each in revision.definitions if each.metadata.namespace == home):
        kind, name = kinds.BY_NAME[stored["kind"]], stored["metadata"]["name"]
        stored["metadata"]["namespace"] = namespace
        if (live := await kube.find(kind, namespace, name)) is None:
            objects.append({"apiVersion": kind.api_version, **stored})
            notes.append(f"{kind.name} {name} is made")
        elif Definition(live).digest != Definition(stored).digest:
            notes.append(f"{kind.name} {name} is used as it is now, which is not as it was")
    return objects, notes
