"""What the verbs that read manifests share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from gridwire.compiler.sources import FileSources, bundled_catalogs
from gridwire.compiler.topology import Topology
from gridwire.errors import GridwireError
from gridwire.manage.applications.validation import verdicts
from gridwire.model.faults import Invalid
from gridwire.model.files import parse_manifests
from gridwire.model.kinds import Object
from gridwire.model.settings import BACKENDS, Backend, Settings
from gridwire.model.yaml_text import dump_documents

Command = TypeVar("Command", bound=Callable[..., Any])


def manifest_paths(command: Command) -> Command:
    """Both `-f a -f b` and `-f a b`, which is what `-f *.yaml` becomes. The command gets `paths` and `more_paths`."""
    path = click.Path(allow_dash=True)
    command = click.argument("more_paths", nargs=-1, type=path, metavar="[PATH]...")(command)
    text = "A file, a folder, or - for standard input."
    return click.option("-f", "--filename", "paths", multiple=True, required=True, type=path, help=text)(
        command
    )


def offline_options(command: Command) -> Command:
    for option in (
        click.option(
            "--catalog",
            "catalogs",
            multiple=True,
            metavar="NAMESPACE",
            help="A catalog besides the bundled ones.",
        ),
        click.option(
            "--wires",
            type=click.Choice(BACKENDS),
            default=Settings().wires,
            help="For Applications that name none.",
        ),
        click.option("-n", "--namespace", default="default", help="For objects that name none."),
        manifest_paths,
    ):
        command = option(command)
    return command


def offline_settings(wires: Backend, catalogs: Sequence[str]) -> Settings:
    return Settings(wires=wires, catalogs=(*bundled_catalogs(), *catalogs))


def checked_manifests(objects: Sequence[Object], origin: object) -> str:
    """What an importer has made, once it has passed what `gridwire validate` does."""
    manifests = dump_documents(objects, compact=True)
    try:
        compile_all(parse_manifests(manifests, "the result"), offline_settings(Settings().wires, ()))
    except Invalid as invalid:
        raise GridwireError(f"{origin}: describes something that Gridwire cannot run:\n{invalid}") from None
    return manifests


def compile_all(objects: Sequence[Object], settings: Settings) -> list[Topology]:
    """Compiles every Application and checks every definition. Raises Invalid with the faults of them all."""
    found = list(verdicts(objects, FileSources(objects), settings, {}))
    if faults := [fault for each in found for fault in each.faults]:
        raise Invalid(faults)
    topologies = [each.topology for each in found if each.topology]
    for topology in topologies:
        for message in topology.waiting:
            click.echo(
                f"Application/{topology.names.application}: not checked: {message} in these files", err=True
            )
    return topologies
