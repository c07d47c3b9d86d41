"""Print a manifest that takes over existing VirtualMachines."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import on_cluster
from gridwire.cli.output import printable

if TYPE_CHECKING:
    from gridwire.kube.client import Client

_HELP = f"""{__doc__} It changes nothing.

The manifest goes to standard output, and whatever could not be carried over to standard error.
Apply it, and then run `gridwire handover`.
"""


@click.command(help=_HELP)
@click.argument("machines", nargs=-1, required=True, metavar="VM...")
@click.option("--name", required=True, metavar="APP", help="The Application's name.")
@on_cluster
async def command(kube: "Client", namespace: str, machines: tuple[str, ...], name: str) -> None:
    from gridwire.cli.offline import checked_manifests
    from gridwire.importers.drafts import Draft, Line
    from gridwire.importers.kubevirt.machines import Adoption
    from gridwire.manage.adoption.candidates import read_candidates
    from gridwire.model import kinds

    draft = Draft()
    adoption = Adoption(draft, namespace, await kube.list(kinds.SERVICE, namespace))
    for each in await read_candidates(kube, namespace, machines):
        for note in each.notes:
            draft.notes.add(Line(each.vm["metadata"]["name"]), note)
        adoption.add(each.vm, each.running)
    adoption.finish(name)
    click.echo(checked_manifests(draft.objects, ", ".join(machines)).encode(), nl=False)
    for note in draft.notes.listed():
        click.echo(printable(note), err=True)
