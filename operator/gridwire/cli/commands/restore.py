"""Take an application, or some of its volumes, back to a snapshot."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import application_argument, on_cluster, yes_option
from gridwire.cli.output import columns, confirm, printable, progress
from gridwire.cli.requesting import wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client
    from gridwire.manage.snapshots.restoring import Restore


@click.command(help=f"{__doc__} It shows its plan first, and retains the claims that it replaces.")
@application_argument
@click.argument("snapshot", required=False)
@click.option(
    "--volume",
    "volumes",
    multiple=True,
    metavar="NAME",
    shell_complete=completing.volumes,
    help="Only this volume's data goes back. Repeatable.",
)
@click.option("--undo", is_flag=True, help="Go back to how it was before the last restore.")
@click.option("--dry-run", is_flag=True, help="Only show the plan.")
@yes_option
@wait_options
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    snapshot: str | None,
    volumes: tuple[str, ...],
    undo: bool,
    dry_run: bool,
    yes: bool,
    wait: bool,
    seconds: int,
) -> None:
    from gridwire.manage.snapshots import restoring
    from gridwire.manage.volumes import moving

    if undo == bool(snapshot) or (undo and volumes):
        raise click.UsageError("name a snapshot, or pass --undo alone")
    if snapshot:
        agreed = await restoring.prepare_restore(kube, namespace, application, snapshot, volumes)
    else:
        agreed = await restoring.prepare_undo(kube, namespace, application)
    click.echo(click.style(f"Application {namespace}/{application} goes back to {agreed.title}", bold=True))
    for line in (*columns(list(_rows(agreed))), *(f"note: {each}" for each in agreed.notes)):
        click.echo(f"  {printable(line)}")
    if dry_run:
        return
    confirm(f"Restore {application}?", yes)
    await restoring.restore(kube, agreed, seconds, progress)
    click.echo(
        f"{application}: restored"
        + (f"; to undo: gridwire restore {application} --undo" if agreed.before else "")
    )
    if wait:
        await moving.until_switched(kube, agreed.names, seconds, progress)
        await moving.until_serving(kube, agreed.names, seconds, progress)
        progress("done")


def _rows(agreed: "Restore") -> Iterator[list[str]]:
    if agreed.live is None:
        yield ["create", "Application", agreed.names.application, ""]
    for change in agreed.changes:
        yield ["revert", "Manifest", change, ""]
    for each in agreed.successors:
        is_blank = not agreed.is_undo and not each.data_volume
        yield [
            "restore",
            "Volume",
            each.claim.volume,
            "it starts anew, as it had no content" if is_blank else f"on the claim {each.name}",
        ]
    for claim in agreed.replaced:
        yield ["retain", "Claim", claim, "it keeps the present data"]
    for instance in agreed.instances:
        yield ["restart" if agreed.live else "start", "Instance", instance, ""]
