"""Make an independent copy of an application, with its data."""

import contextlib
from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster
from gridwire.cli.output import printable, progress
from gridwire.cli.requesting import wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} The original keeps running.")
@application_argument
@click.argument("new")
@click.option(
    "--snapshot", metavar="NAME", help="Copy this snapshot. The default is the application as it is now."
)
@click.option("--to-namespace", metavar="NAMESPACE", help="The default is the original's.")
@click.option(
    "--connected", is_flag=True, help="Let the copy reach the original's shared and outside services."
)
@click.option(
    "--copy",
    is_flag=True,
    help="For storage with no snapshots: stop the original while its volumes are copied.",
)
@wait_options
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    new: str,
    snapshot: str | None,
    to_namespace: str | None,
    connected: bool,
    copy: bool,
    wait: bool,
    seconds: int,
) -> None:
    from gridwire.compiler.names import Names
    from gridwire.manage.guests.temporary import unique_name
    from gridwire.manage.snapshots import cloning, taking
    from gridwire.manage.volumes.moving import until_serving

    if snapshot and copy:
        raise click.UsageError("--copy is for an application that has no snapshot to clone")
    original, names = Names(namespace, application), Names(to_namespace or namespace, new)
    await cloning.ensure_unused(kube, names)
    async with contextlib.AsyncExitStack() as stack:
        if snapshot:
            source = await taking.read_usable(kube, namespace, application, snapshot)
        else:
            spec = {"application": application, "method": "Copy" if copy else "Snapshot"}
            taken = taking.temporary(kube, namespace, unique_name("clone"), spec, seconds, progress)
            source = await stack.enter_async_context(taken)
        notes = await cloning.clone(kube, original, source, names, connected, seconds, progress)
    click.echo(f"{new}: cloned from {application} as of {source.status.time}")
    click.echo(printable(f"consistency: {source.status.consistency} ({source.status.consistency_cause})"))
    for note in (*source.status.notes, *notes):
        click.echo(f"note: {printable(note)}")
    if wait:
        await until_serving(kube, names, seconds, progress)
        progress("done")
