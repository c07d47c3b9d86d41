"""Power off instances, keeping their disks."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, target_argument
from gridwire.cli.requesting import TARGETS, follow, wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=__doc__, epilog=TARGETS)
@application_argument
@target_argument
@wait_options
@on_cluster
async def command(
    kube: "Client", namespace: str, application: str, target: str | None, wait: bool, seconds: int
) -> None:
    from gridwire.manage.requests import stop

    request = await stop(kube, namespace, application, target)
    await follow(kube, namespace, application, request, "stop requested", wait, seconds)
