"""Turn OVF, OVA, AppLogic ADL or SDF files into manifests."""

import ipaddress
import re
from pathlib import Path

import click

from gridwire.cli.offline import checked_manifests
from gridwire.errors import GridwireError
from gridwire.importers.drafts import DEFAULT_REGISTRY, Draft
from gridwire.importers.formats import imported
from gridwire.importers.ovf.envelope import Choices
from gridwire.model.yaml_text import dump_documents

_HELP = f"""{__doc__}

The manifests go to standard output, and whatever could not be carried over to standard error.
Several ADL files are imported together.
"""


def _networks(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    networks = {}
    for name, _, target in (each.rpartition("=") for each in given):
        if not name or not target:
            raise click.BadParameter("write NAME=pod, NAME=SUBNET or NAME=ATTACHMENT")
        try:
            networks[name] = str(ipaddress.IPv4Network(target)) if "/" in target else target
        except ValueError as error:
            raise click.BadParameter(f"{target} is not a subnet: {error}") from None
    return networks


def _registry(context: click.Context, option: click.Parameter, given: str) -> str:
    registry = given.removeprefix("docker://").rstrip("/")
    if not re.fullmatch(r"[\w.:-]+(/[a-z0-9._-]+)*", registry, re.ASCII):
        raise click.BadParameter(f"write HOST/PATH, such as {DEFAULT_REGISTRY}")
    return registry


@click.command(help=_HELP)
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@click.option("--name", help="The Application's name, in place of the descriptor's.")
@click.option("--configuration", metavar="ID", help="The OVF deployment option, in place of the default one.")
@click.option(
    "--network",
    "networks",
    multiple=True,
    metavar="NAME=TARGET",
    callback=_networks,
    help="Make an OVF network the pod network (pod), a subnet with DHCP, or an existing attachment.",
)
@click.option(
    "--registry",
    default=DEFAULT_REGISTRY,
    metavar="HOST/PATH",
    callback=_registry,
    help="Where images are named.",
)
@click.option(
    "--upload",
    is_flag=True,
    help="Convert the disks, keep them for the sandbox, and push them to --registry.",
)
@click.option("--insecure", is_flag=True, help="Push by plain HTTP, or without checking the certificate.")
def command(
    files: tuple[Path, ...],
    name: str | None,
    configuration: str | None,
    networks: dict[str, str],
    registry: str,
    upload: bool,
    insecure: bool,
) -> None:
    draft = Draft(registry)
    with imported(files, draft, Choices(name, configuration, networks)) as disks:
        manifests = checked_manifests(draft.objects, files[0])
        if upload and disks is None:
            raise GridwireError(f"{files[0]}: --upload applies only to OVF and OVA, which have disks")
        if upload and disks:
            from gridwire.importers.ovf.upload import upload_images

            upload_images(disks.images, disks.package, draft, insecure)
            manifests = dump_documents(draft.objects, compact=True)
        elif disks:
            for image in disks.images:
                file, url = image.layers[0].file, draft.image_url(image.name)
                draft.notes.add(file.line, f'publish "{file.get("href")}" as {url}, or import with --upload')
    click.echo(manifests.encode(), nl=False)
    for note in draft.notes.listed():
        click.echo(note, err=True)
