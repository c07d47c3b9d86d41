"""Run one of a class's operations on instances."""

from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import application_argument, on_cluster
from gridwire.cli.output import echo_data, format_option, printable, progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client

_TIMED_OUT = 124
"""As for timeout(1)."""


@click.command(help=f"{__doc__} Replicas go one by one, and the first failure gives the exit code.")
@application_argument
@click.argument("target", shell_complete=completing.targets)
@click.argument("operation")
@format_option
@on_cluster
async def command(
    kube: "Client", namespace: str, application: str, target: str, operation: str, output: str | None
) -> int:
    from gridwire.manage.guests import subresources

    results, code = [], 0
    try:
        for instance, vmi in (
            await subresources.running_instances(kube, namespace, application, target)
        ).items():
            progress(f"{instance}: running {operation}")
            result = await subresources.run_operation(kube, vmi, operation)
            results.append(
                {
                    "instance": instance,
                    "exitCode": result.exit_code,
                    "timedOut": result.timed_out,
                    "output": result.output,
                }
            )
            if result.output and not output:
                click.echo(printable(result.output).removesuffix("\n"))
            if code := _TIMED_OUT if result.timed_out else result.exit_code:
                progress(
                    f"{instance}: {operation} " + ("timed out" if result.timed_out else f"exited with {code}")
                )
                break
    finally:
        if output and results:
            echo_data({"results": results}, output)
    return code if 0 <= code < 256 else 1
