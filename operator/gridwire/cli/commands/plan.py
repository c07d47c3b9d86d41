"""Show what applying manifests would create, restart, keep or delete."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import on_cluster
from gridwire.cli.offline import manifest_paths
from gridwire.cli.output import columns, echo_data, format_option, progress
from gridwire.model.faults import Invalid, Place
from gridwire.model.files import read_manifests

if TYPE_CHECKING:
    from gridwire.kube.client import Client
    from gridwire.manage.applications.preview import ApplicationPlan

_COLOURS = {
    "delete": "red",
    "missing": "red",
    "restart": "yellow",
    "stop": "yellow",
    "outdated": "yellow",
    "retain": "cyan",
    "live": "green",
    "update": "green",
    "start": "green",
    "create": "green",
}
"""The costliest effects come first."""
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
        click.echo("\n\n".join(map(_as_text, plans)))
    else:
        progress("No Application uses these objects.")
    for plan in plans:
        for fault in plan.faults:
            click.echo(
                fault if fault.startswith("Application/") else f"Application/{plan.name}: {fault}", err=True
            )
    if any(plan.faults for plan in plans):
        return 1
    acts = any(change.effect not in ("retain", "outdated") for plan in plans for change in plan.changes)
    return _CHANGES_EXIT_CODE if exit_code and acts else 0


def _as_data(plan: "ApplicationPlan") -> dict[str, object]:
    fields = ("namespace", "name", "changes", "notes", "faults")
    return {field: getattr(plan, field) for field in fields} | {"new": plan.is_new}


def _as_text(plan: "ApplicationPlan") -> str:
    changes = sorted(
        plan.changes, key=lambda each: (list(_COLOURS).index(each.effect), each.kind != "Instance")
    )
    counts = ", ".join(
        f"{count} {effect}" for effect, count in Counter(each.effect for each in changes).items()
    )
    verdict = "refused, so nothing would change" if plan.faults else counts or "no changes"
    rows = [
        [click.style(each.effect, fg=_COLOURS[each.effect]), each.kind, each.name, each.reason]
        for each in changes
    ]
    head = f"Application {plan.namespace}/{plan.name}{' (new)' if plan.is_new else ''}: {verdict}"
    details = (*columns(rows), *(f"note: {note}" for note in plan.notes))
    return "\n".join([click.style(head, bold=True), *(f"  {line}" for line in details)])
