"""Go back to an earlier revision of an Application."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, yes_option
from gridwire.cli.output import confirm, printable, progress
from gridwire.cli.plan_view import echo_faults, plans_text
from gridwire.cli.requesting import wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(
    help=f"{__doc__} It shows its plan first. The data on volumes does not go back.",
    epilog="Without REVISION it undoes the last edit. `gridwire history` lists the revisions.",
)
@application_argument
@click.argument("revision", type=click.IntRange(min=1), required=False)
@click.option("--dry-run", is_flag=True, help="Only show the plan.")
@yes_option
@wait_options
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    revision: int | None,
    dry_run: bool,
    yes: bool,
    wait: bool,
    seconds: int,
) -> int:
    from gridwire.manage.applications import history, requests

    rollback = await history.prepare_rollback(kube, namespace, application, revision)
    click.echo(plans_text(rollback.plans))
    for note in rollback.notes:
        click.echo(f"note: {printable(note)}")
    if echo_faults(rollback.plans):
        return 1
    if dry_run:
        return 0
    confirm(f"Roll {application} back to revision {rollback.number}?", yes)
    await history.roll_back(kube, rollback.objects)
    click.echo(f"{application}: rolled back to revision {rollback.number}")
    if wait:
        await requests.until_rolled_out(kube, namespace, application, seconds, progress)
        progress("done")
    return 0
