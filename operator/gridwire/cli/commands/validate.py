"""Check manifests offline, and list every fault."""

import click

from gridwire.cli.offline import compile_all, offline_options, offline_settings
from gridwire.manage.applications.script_checks import check_scripts
from gridwire.model import kinds
from gridwire.model.faults import Invalid
from gridwire.model.files import OWN_KINDS, read_manifests
from gridwire.model.settings import Backend


@click.command(help=__doc__)
@offline_options
def command(
    paths: tuple[str, ...],
    more_paths: tuple[str, ...],
    namespace: str,
    wires: Backend,
    catalogs: tuple[str, ...],
) -> None:
    objects = read_manifests((*paths, *more_paths), namespace)
    in_scripts, warnings = check_scripts(objects)
    for warning in warnings:
        click.echo(str(warning), err=True)
    try:
        topologies = iter(compile_all(objects, offline_settings(wires, catalogs)))
    except Invalid as invalid:
        raise Invalid([*invalid.faults, *in_scripts]) from None
    if in_scripts:
        raise Invalid(in_scripts)
    for obj in (obj for obj in objects if obj["kind"] in OWN_KINDS):
        size = ""
        if obj["kind"] == kinds.APPLICATION.name:
            topology = next(topologies)
            size = f" (instances: {len(topology.instances)}, wires: {len(topology.wires)})"
        click.echo(f"{obj['kind']}/{obj['metadata']['name']} is valid{size}")
