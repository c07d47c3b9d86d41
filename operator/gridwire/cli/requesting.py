"""What start, stop, restart, reset and approve share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from gridwire.cli.cluster import timeout_option
from gridwire.cli.output import progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client
    from gridwire.manage.requests import Request

TARGETS = (
    "TARGET is an instance (web.0), a member (web) or one copy of an assembly (seat.0). "
    "Without it, the whole Application is meant."
)


def wait_options(command: Callable[..., Any]) -> Callable[..., Any]:
    wait = click.option("--wait", is_flag=True, help="Return once it has happened.")
    return wait(timeout_option("30m")(command))


async def follow(
    kube: "Client", namespace: str, application: str, request: "Request", what: str, wait: bool, seconds: int
) -> None:
    from gridwire.manage.requests import until_met

    for instance in request.instances:
        click.echo(f"{application}/{instance}: {what}")
    for note in request.notes:
        progress(f"note: {note}")
    if wait:
        await until_met(kube, namespace, application, request, seconds, progress)
        progress("done")
