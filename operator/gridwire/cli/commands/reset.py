"""Clone instances' class volumes anew."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, target_argument, yes_option
from gridwire.cli.output import confirm
from gridwire.cli.requesting import TARGETS, follow, wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} Application volumes are never touched.", epilog=TARGETS)
@application_argument
@target_argument
@click.option("--volume", "names", multiple=True, metavar="NAME", help="Only this volume of the class.")
@yes_option
@wait_options
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    target: str | None,
    names: tuple[str, ...],
    yes: bool,
    wait: bool,
    seconds: int,
) -> None:
    from gridwire.manage.applications.requests import reset, resettable

    volumes = await resettable(kube, namespace, application, target, names)
    if precious := [f"  {each.instance}/{each.name}\n" for each in volumes if not each.disposable]:
        confirm(f"These volumes are not disposable:\n{''.join(precious)}Discard all that they hold?", yes)
    request = await reset(kube, namespace, application, volumes)
    await follow(kube, namespace, application, request, "reset requested", wait, seconds)
