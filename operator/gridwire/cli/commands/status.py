"""List Applications, or show one as a tree."""

import contextlib
import sys
from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import all_namespaces_option, on_cluster
from gridwire.cli.output import echo_data, format_option, progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=__doc__)
@click.argument("application", metavar="[APP]", required=False, shell_complete=completing.applications)
@click.option("-w", "--watch", is_flag=True, help="Show it again whenever it changes.")
@all_namespaces_option
@format_option
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str | None,
    watch: bool,
    all_namespaces: bool,
    output: str | None,
) -> None:
    from gridwire.cli.status_view import application_table, application_tree
    from gridwire.manage.applications.following import application_states

    if application and all_namespaces:
        raise click.UsageError("an Application is named within one namespace: use -n, not -A")
    shown = None
    states = application_states(kube, "" if all_namespaces else namespace, application)
    async with contextlib.aclosing(states):
        async for found in states:
            if application and not found:
                progress(f"Application {application} has been deleted")
                return
            if output:
                click.echo("---\n" if watch and output == "yaml" else "", nl=False)
                echo_data(
                    found[0] if application else {"apiVersion": "v1", "kind": "List", "items": found}, output
                )
            elif not found and not watch:
                progress("No Applications" + ("." if all_namespaces else f" in the namespace {namespace}."))
            elif shown != (
                text := application_tree(found[0])
                if application
                else application_table(found, all_namespaces)
            ):
                if watch:
                    click.clear()
                click.echo(f"\n{text}" if shown and not sys.stdout.isatty() else text)
                shown = text
            if not watch:
                return
