"""What a restore and a clone share: the classes and Secrets that a recorded manifest needs, and a trial of it."""

import asyncio
import dataclasses
from collections.abc import Mapping, Sequence

from gridwire.compiler.names import Names
from gridwire.compiler.sources import FileSources, secret_data
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.published import read_settings
from gridwire.kube.sources import LiveSources
from gridwire.manage.applications.reading import maker_of
from gridwire.manage.waiting import despite_conflicts
from gridwire.manifests import records
from gridwire.manifests.configs import data_body
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger
from gridwire.model.revision import Revision
from gridwire.planner.desired import Compiled, desire
from gridwire.planner.inventory import names_of
from gridwire.planner.observed import Observed


async def missing_secrets(kube: Client, namespace: str, revision: Revision) -> tuple[list[Object], list[str]]:
    """Those to make again, and notes. One that exists is its owner's, and stays as it is."""
    by_secret: dict[str, dict[str, str]] = {}
    for path, value in revision.secrets.items():
        name, _, key = path.partition("/")
        by_secret.setdefault(name, {})[key] = value
    objects, notes = [], []
    for name, values in sorted(by_secret.items()):
        if (live := await kube.find(kinds.SECRET, namespace, name)) is None:
            metadata = {"name": name, "namespace": namespace}
            objects.append(
                {"apiVersion": "v1", "kind": "Secret", "metadata": metadata} | data_body(kinds.SECRET, values)
            )
            notes.append(f"Secret {name} is made, with the keys that the application used")
        elif changed := [
            key for key, value in values.items() if secret_data(live).get(key) != value.encode()
        ]:
            notes.append(
                f"Secret {name} stays as it is, and the data may expect its earlier {', '.join(changed)}"
            )
    return objects, notes


async def compiled_with(
    kube: Client, observed: Observed, objects: Sequence[Object], ledger: Ledger, generated: Mapping[str, str]
) -> Compiled:
    """As the operator would compile the observed Application, once all these were written."""
    names, children = names_of(observed.application), dict(observed.children)
    for obj in (records.ledger_object(ledger, names), records.generated_object(generated, names)):
        kind = kinds.BY_NAME[obj["kind"]]
        children[kind] = {**children.get(kind, {}), obj["metadata"]["name"]: obj}
    desired = await asyncio.to_thread(
        desire,
        dataclasses.replace(observed, children=children),
        FileSources(objects, LiveSources(kube)),
        await read_settings(kube),
    )
    if desired.newest is None:
        raise GridwireError(
            f"the snapshot's manifest is not valid here, so nothing was changed:\n{desired.invalid}"
        )
    if waiting := desired.newest.topology.waiting:
        raise GridwireError(f"nothing was changed: {'; '.join(waiting)}")
    return desired.newest


async def write_record(kube: Client, names: Names, wanted: Object, dry_run: bool = False) -> None:
    kind, name = kinds.BY_NAME[wanted["kind"]], wanted["metadata"]["name"]

    async def attempt() -> None:
        if (live := await kube.find(kind, names.namespace, name)) is None:
            await kube.create(kind, names.namespace, wanted, dry_run=dry_run)
        elif maker_of(live) != names.application:
            raise GridwireError(f"Gridwire did not create, and will not touch: {kind.name} {name}")
        else:
            await kube.replace(kind, names.namespace, live | {"data": wanted["data"]}, dry_run=dry_run)

    await despite_conflicts(attempt)
