"""List an Application's revisions."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster
from gridwire.cli.output import age, columns, echo_data, format_option, printable, progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} A revision is one accepted edit, with the classes and Secrets that it used.")
@application_argument
@format_option
@on_cluster
async def command(kube: "Client", namespace: str, application: str, output: str | None) -> None:
    from gridwire.manage.applications.history import history
    from gridwire.planner.conditions import some

    entries = await history(kube, namespace, application)
    if output:
        echo_data({"revisions": entries}, output)
    elif entries:
        rows = [
            [
                str(each.number),
                "active" if each.is_active else "superseded",
                str(each.instances),
                age(each.created),
                each.digest,
                printable(some(each.changes)),
            ]
            for each in entries
        ]
        click.echo(
            "\n".join(columns([["REVISION", "STATUS", "INSTANCES", "AGE", "DIGEST", "CHANGES"], *rows]))
        )
    else:
        progress(f"Application {application} has no revision yet; `gridwire status {application}` says why.")
