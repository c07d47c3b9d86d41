"""List the classes that you can use, or show one's datasheet."""

import sys
from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import connection_options
from gridwire.cli.connecting import connected
from gridwire.cli.output import columns, echo_data, format_option, printable

if TYPE_CHECKING:
    from gridwire.manage.applications.catalogs import Entry

_offline_option = click.option("--offline", is_flag=True, help="Read the catalogs that ship with Gridwire.")


@click.group(help=__doc__)
def command() -> None:
    pass


def _entries(
    offline: bool, namespace: str | None, context: str | None, kubeconfig: str | None
) -> list["Entry"]:
    from gridwire.kube.errors import KubeError
    from gridwire.manage.applications.catalogs import bundled_entries, cluster_entries

    if offline:
        return bundled_entries()
    try:
        return connected(kubeconfig, context, lambda kube: cluster_entries(kube, namespace or kube.namespace))
    except KubeError as error:
        raise KubeError(f"{error}\nWith --offline, this needs no cluster.") from error


@command.command("list")
@_offline_option
@format_option
@connection_options
def list_(offline: bool, output: str | None, **connection: str | None) -> None:
    """List the namespace's own classes and assemblies, and those of the catalogs."""
    classes = [
        {
            "class": reference,
            "kind": versions[0].obj["kind"],
            "versions": [each.version for each in versions],
            "description": versions[0].obj["spec"].get("description", ""),
        }
        for reference, versions in _entries(offline, **connection)
    ]
    if output:
        echo_data({"classes": classes}, output)
        return
    rows = [
        [
            each["class"],
            each["kind"],
            ", ".join(each["versions"]),
            " ".join(each["description"].split()).partition(". ")[0],
        ]
        for each in classes
    ]
    click.echo(printable("\n".join(columns([["CLASS", "KIND", "VERSIONS", "DESCRIPTION"], *rows]))))


@command.command()
@click.argument("reference", metavar="CLASS[@VERSION]")
@_offline_option
@format_option
@connection_options
def show(reference: str, offline: bool, output: str | None, **connection: str | None) -> None:
    """Show a datasheet: terminals, properties, volumes and operations. With -o, the manifest."""
    from gridwire.images.datasheet import datasheet
    from gridwire.manage.applications.catalogs import look_up

    definition = look_up(_entries(offline, **connection), reference)
    if output:
        manifest = {key: definition.obj[key] for key in ("apiVersion", "kind", "metadata", "spec")}
        echo_data(manifest | {"metadata": {"name": definition.obj["metadata"]["name"]}}, output)
    elif sys.stdout.isatty():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(printable(datasheet(definition))))
    else:
        click.echo(printable(datasheet(definition)).rstrip())
