"""Attach to an instance's serial console."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, target_argument
from gridwire.cli.output import progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} Ctrl-] detaches.")
@application_argument
@target_argument
@on_cluster
async def command(kube: "Client", namespace: str, application: str, target: str | None) -> None:
    from gridwire.cli import terminal
    from gridwire.manage.guests import subresources

    async with subresources.console(
        kube, await subresources.running_instance(kube, namespace, application, target)
    ) as socket:
        progress("Attached. Press Enter for a prompt, and Ctrl-] to detach.")
        with terminal.raw_mode():
            await terminal.attach(socket, terminal.ESCAPE)
    progress("\nDetached.")
