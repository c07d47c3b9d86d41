"""Turn an instance into a new class with its own image."""

from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import application_argument, on_cluster, timeout_option, yes_option
from gridwire.cli.output import confirm, echo_data, progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(
    help=f"{__doc__} It prints the class's manifest. A running instance is off while it is cloned."
)
@application_argument
@click.argument("target", shell_complete=completing.targets)
@click.argument("name", metavar="CLASS")
@click.option("--version", default="1.0.0", show_default=True, help="The new class's version.")
@click.option(
    "--create/--no-create", default=True, help="Create the class too, or leave that to your Git repository."
)
@click.option(
    "-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="The manifest's format."
)
@yes_option
@timeout_option("1h")
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    target: str,
    name: str,
    version: str,
    create: bool,
    output: str,
    yes: bool,
    seconds: int,
) -> None:
    from gridwire.manage.volumes.branching import make_branch, prepare_branch

    branch = await prepare_branch(kube, namespace, application, target, name, version, create)
    if branch.has_secrets:
        progress(f"note: the image will hold whatever secrets {branch.instance} has written to its disks")
    if branch.is_running:
        confirm(f"{branch.instance} is running. Stop it while its disks are cloned, and start it again?", yes)
    await make_branch(kube, branch, create, seconds, progress)
    echo_data(branch.manifest, output)
    progress(f"members in {namespace} can now have `class: {name}`" if create else "the images are ready")
