"""What start, stop, restart, reset and approve share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

import click

from gridwire.cli.cluster import application_argument, on_cluster, target_argument, timeout_option
from gridwire.cli.output import progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client
    from gridwire.manage.applications.requests import Request

TARGETS = (
    "TARGET is an instance (web.0), a member (web) or one copy of an assembly (seat.0). "
    "Without it, the whole Application is meant."
)


def wait_options(command: Callable[..., Any]) -> Callable[..., Any]:
    wait = click.option("--wait", is_flag=True, help="Return once it has happened.")
    return wait(timeout_option("30m")(command))


def power_command(verb: Literal["start", "stop", "restart"], summary: str | None) -> click.Command:
    @click.command(help=summary, epilog=TARGETS)
    @application_argument
    @target_argument
    @wait_options
    @on_cluster
    async def command(
        kube: "Client", namespace: str, application: str, target: str | None, wait: bool, seconds: int
    ) -> None:
        from gridwire.manage.applications import requests

        request = await getattr(requests, verb)(kube, namespace, application, target)
        await follow(kube, namespace, application, request, f"{verb} requested", wait, seconds)

    return command


async def follow(
    kube: "Client", namespace: str, application: str, request: "Request", what: str, wait: bool, seconds: int
) -> None:
    from gridwire.manage.applications.requests import until_met

    for instance in request.instances:
        click.echo(f"{application}/{instance}: {what}")
    for note in request.notes:
        progress(f"note: {note}")
    if wait:
        await until_met(kube, namespace, application, request, seconds, progress)
        progress("done")
