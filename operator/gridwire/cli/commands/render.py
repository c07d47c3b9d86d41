"""Print the objects that Applications become, offline."""

import sys

import click
import orjson

from gridwire.cli.offline import compile_all, offline_options, offline_settings
from gridwire.compiler.describe import describe
from gridwire.manifests.render import render
from gridwire.model.files import read_manifests
from gridwire.model.settings import Backend
from gridwire.model.yaml_text import dump_documents


@click.command(help=__doc__)
@offline_options
@click.option(
    "-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", help="json gives a List."
)
@click.option(
    "--topology", "show_stages", is_flag=True, help="Show components, links, policies and what they come to."
)
def command(
    paths: tuple[str, ...],
    more_paths: tuple[str, ...],
    namespace: str,
    wires: Backend,
    catalogs: tuple[str, ...],
    output: str,
    show_stages: bool,
) -> None:
    topologies = compile_all(
        read_manifests((*paths, *more_paths), namespace), offline_settings(wires, catalogs)
    )
    items = [
        item
        for topology in topologies
        for item in ([describe(topology)] if show_stages else render(topology))
    ]
    if output == "json":
        listing = {"apiVersion": "v1", "kind": "List", "items": items}
        sys.stdout.buffer.write(orjson.dumps(listing, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))
    else:
        sys.stdout.buffer.write(dump_documents(items).encode())
