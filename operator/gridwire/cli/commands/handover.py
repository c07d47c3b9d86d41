"""Move adopted VirtualMachines into their Application, or back."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, yes_option
from gridwire.cli.output import confirm, printable, progress
from gridwire.cli.requesting import wait_options

if TYPE_CHECKING:
    from gridwire.compiler.names import Names
    from gridwire.kube.client import Client

_HELP = f"""{__doc__}

One after another, each VirtualMachine is saved, shut down and deleted without its disks. The member that
adopts it then starts on them. Without VM, all that the Application adopts are meant.
"""


@click.command(help=_HELP)
@application_argument
@click.argument("machines", nargs=-1, metavar="[VM]...")
@click.option(
    "--undo", is_flag=True, help="Make the saved VirtualMachines again, on the disks as they are now."
)
@yes_option
@wait_options
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    machines: tuple[str, ...],
    undo: bool,
    yes: bool,
    wait: bool,
    seconds: int,
) -> None:
    from gridwire.compiler.names import Names
    from gridwire.manage.adoption import handover

    names = Names(namespace, application)
    if undo:
        return await _undo(kube, names, machines, yes, seconds)
    handovers = await handover.prepare(kube, namespace, application, machines, progress)
    if not handovers:
        click.echo(f"{application}: there is nothing left to hand over")
        return None
    for each in handovers:
        stop = "shuts down, " if each.is_running else ""
        click.echo(
            f"{each.name} {stop}is deleted without its disks, and becomes {application}/{each.instance}"
        )
        for note in each.notes:
            click.echo(f"note: {each.name}: {printable(note)}")
    confirm(f"Hand them over to {application} in {namespace}?", yes)
    for each in handovers:
        await handover.hand_over(kube, names, each, seconds, progress)
        click.echo(f"{each.name}: handed over")
    if wait:
        await handover.until_taken_over(kube, names, handovers, seconds, progress)
        progress("done")
    return None


async def _undo(kube: "Client", names: "Names", machines: tuple[str, ...], yes: bool, seconds: int) -> None:
    from gridwire.manage.adoption import handover
    from gridwire.manage.applications.reading import managed_by

    undo = await handover.prepare_undo(kube, names.namespace, names.application, machines)
    if undo.application:
        click.echo(f"The Application {names.application} shuts down and is deleted. Its disks stay.")
        if tool := managed_by(undo.application):
            click.echo(
                f"note: {tool} deploys the Application, and will make it again unless you remove it there"
            )
    for vm in undo.machines:
        click.echo(f"{vm['metadata']['name']} is made again as it was saved")
    confirm(f"Undo the handover in {names.namespace}?", yes)
    await handover.undo(kube, names, undo, seconds, progress)
    click.echo(f"{names.application}: the handover is undone")
