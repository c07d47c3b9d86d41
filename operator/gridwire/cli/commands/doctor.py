"""Say what the cluster lacks, and how to fix it."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import on_cluster
from gridwire.cli.findings_view import echo_finding
from gridwire.cli.output import echo_data, format_option
from gridwire.model.settings import BACKENDS, Backend

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} It only reads, and exits with 1 if a check fails.")
@click.option(
    "--wires", type=click.Choice(BACKENDS), help="The backend to check; by default, the operator's."
)
@click.option(
    "--drain", "node", metavar="NODE", help="Say instead what a drain would do to every Application."
)
@format_option
@on_cluster
async def command(
    kube: "Client", namespace: str, wires: Backend | None, node: str | None, output: str | None
) -> int:
    from gridwire.manage.diagnosis.doctor import examine
    from gridwire.manage.diagnosis.drain import foresee

    findings = await (examine(kube, wires) if node is None else foresee(kube, node))
    if output:
        echo_data({"findings": findings}, output)
    else:
        for finding in findings:
            echo_finding(finding)
    return int(any(each.result == "failed" for each in findings))
