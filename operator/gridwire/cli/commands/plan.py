"""Show what applying manifests would create, restart, keep or delete."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import on_cluster
from gridwire.cli.offline import manifest_paths
from gridwire.cli.output import echo_data, format_option, progress
from gridwire.cli.plan_view import echo_faults, plans_text
from gridwire.model.faults import Invalid, Place
from gridwire.model.files import read_manifests

if TYPE_CHECKING:
    from gridwire.kube.client import Client
    from gridwire.manage.applications.preview import ApplicationPlan

_CHANGES_EXIT_CODE = 3


@click.command(help=f"{__doc__} It changes nothing.")
@manifest_paths
@click.option("--exit-code", is_flag=True, help=f"Exit with {_CHANGES_EXIT_CODE} if anything would change.")
@format_option
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    paths: tuple[str, ...],
    more_paths: tuple[str, ...],
    exit_code: bool,
    output: str | None,
) -> int:
    from gridwire.manage.applications.preview import plan_objects

    if not (objects := read_manifests((*paths, *more_paths), namespace)):
        raise Invalid.at(Place("input"), "holds no Application, Assembly, ApplianceClass or Secret")
    plans = await plan_objects(kube, objects)
    if output:
        echo_data({"applications": [_as_data(each) for each in plans]}, output)
    elif plans:
        click.echo(plans_text(plans))
    else:
        progress("No Application uses these objects.")
    if echo_faults(plans):
        return 1
    acts = any(change.effect not in ("retain", "outdated") for plan in plans for change in plan.changes)
    return _CHANGES_EXIT_CODE if exit_code and acts else 0


def _as_data(plan: "ApplicationPlan") -> dict[str, object]:
    fields = ("namespace", "name", "changes", "notes", "faults")
    return {field: getattr(plan, field) for field in fields} | {"new": plan.is_new}
