"""Let the changes that updatePolicy: Manual holds roll out."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster
from gridwire.cli.requesting import follow, wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=__doc__)
@application_argument
@click.option("--revision", help="Refuse unless this is still the revision that `gridwire status` shows.")
@wait_options
@on_cluster
async def command(
    kube: "Client", namespace: str, application: str, revision: str | None, wait: bool, seconds: int
) -> None:
    from gridwire.manage.applications.requests import approve

    request = await approve(kube, namespace, application, revision)
    await follow(kube, namespace, application, request, "change approved", wait, seconds)
