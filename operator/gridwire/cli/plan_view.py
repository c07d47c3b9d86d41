"""A plan, for people."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from gridwire.cli.output import columns

if TYPE_CHECKING:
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


def plans_text(plans: Sequence["ApplicationPlan"]) -> str:
    return "\n\n".join(map(_as_text, plans))


def echo_faults(plans: Sequence["ApplicationPlan"]) -> bool:
    """Returns whether there are any."""
    for plan in plans:
        for fault in plan.faults:
            click.echo(
                fault if fault.startswith("Application/") else f"Application/{plan.name}: {fault}", err=True
            )
    return any(plan.faults for plan in plans)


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
