"""Draw an Application's wiring, as Mermaid or SVG."""

from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import connection_options
from gridwire.cli.connecting import connected
from gridwire.errors import GridwireError
from gridwire.model.settings import BACKENDS, Backend, Settings

if TYPE_CHECKING:
    from gridwire.compiler.topology import Topology


@click.command(help=f"{__doc__} With -f it works offline; otherwise it draws APP as the cluster has it.")
@click.argument("application", metavar="[APP]", required=False, shell_complete=completing.applications)
@click.option(
    "-f",
    "--filename",
    "paths",
    multiple=True,
    type=click.Path(allow_dash=True),
    help="A file, a folder, or -.",
)
@click.option(
    "--catalog", "catalogs", multiple=True, metavar="NAMESPACE", help="With -f: a catalog besides system."
)
@click.option(
    "--wires", type=click.Choice(BACKENDS), default=Settings().wires, help="With -f: the wire backend."
)
@click.option("-o", "--output", type=click.Choice(["mermaid", "svg"]), default="mermaid", show_default=True)
@connection_options
def command(
    application: str | None,
    paths: tuple[str, ...],
    catalogs: tuple[str, ...],
    wires: Backend,
    output: str,
    namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
) -> None:
    from gridwire.cli.offline import compile_all, offline_settings
    from gridwire.manage.applications import graph
    from gridwire.model.files import read_manifests

    if paths:
        objects = read_manifests(paths, namespace or "default")
        topology = _choose(compile_all(objects, offline_settings(wires, catalogs)), application)
    elif application:
        from gridwire.manage.applications.reading import read_topology

        topology = connected(
            kubeconfig, context, lambda kube: read_topology(kube, namespace or kube.namespace, application)
        )
    else:
        raise click.UsageError("name an Application, or pass -f")
    click.echo((graph.svg if output == "svg" else graph.mermaid)(graph.graph_of(topology)))


def _choose(topologies: list["Topology"], name: str | None) -> "Topology":
    found = [each for each in topologies if name in (None, each.names.application)]
    if len(found) == 1:
        return found[0]
    names = ", ".join(each.names.application for each in topologies)
    raise GridwireError(
        f"name one of the Applications in the files: {names}" if names else "the files hold no Application"
    )
