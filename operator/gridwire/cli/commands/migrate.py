"""Move a running instance to another node."""

from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import application_argument, on_cluster
from gridwire.cli.output import progress
from gridwire.cli.requesting import wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} Its guest runs on, and keeps the connections on its wires.")
@application_argument
@click.argument("instance", shell_complete=completing.targets)
@click.option("--to", "node", metavar="NODE", help="The default is the scheduler's choice.")
@wait_options
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    instance: str,
    node: str | None,
    wait: bool,
    seconds: int,
) -> None:
    from gridwire.manage.applications import migrating

    migration = await migrating.request(kube, namespace, application, instance, node)
    click.echo(f"{application}/{migration.instance}: migration from {migration.source} requested")
    if wait:
        node = await migrating.until_moved(kube, migration, seconds, progress)
        click.echo(f"{application}/{migration.instance}: runs on {node}")
