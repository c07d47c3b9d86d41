"""Print what an instance has written to its serial line."""

import sys
from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, target_argument

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=__doc__)
@application_argument
@target_argument
@click.option("-f", "--follow", is_flag=True, help="Go on until the instance is powered off.")
@click.option("--tail", type=click.IntRange(0), metavar="LINES", help="Begin this far from the end.")
@on_cluster
async def command(
    kube: "Client", namespace: str, application: str, target: str | None, follow: bool, tail: int | None
) -> None:
    from gridwire.manage.guests import subresources

    vmi = await subresources.running_instance(kube, namespace, application, target)
    async for chunk in subresources.serial_log(kube, vmi, follow, tail):
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
