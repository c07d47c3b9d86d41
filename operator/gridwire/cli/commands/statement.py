"""Show what applications have used, and what that costs."""

import csv
import dataclasses
import math
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import all_namespaces_option, on_cluster
from gridwire.cli.output import columns, echo_data, printable
from gridwire.errors import GridwireError
from gridwire.manage.applications.statement import PRICED, Grouping, Line, read_usage, statement

if TYPE_CHECKING:
    from gridwire.kube.client import Client

_HEADINGS = (
    "NAMESPACE",
    "APPLICATION",
    "INSTANCE",
    "MINUTES",
    "CORE-HOURS",
    "MEMORY GiB-H",
    "STORAGE GiB-H",
    "NETWORK GiB",
    "COST",
)


def _moment(context: click.Context, parameter: click.Parameter, text: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text) if text else None
    except ValueError:
        raise click.BadParameter("write it as 2027-01-31 or 2027-01-31T08:00+01:00") from None
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC)


def _prices(context: click.Context, parameter: click.Parameter, given: Sequence[str]) -> dict[str, float]:
    prices: dict[str, float] = {}
    for resource, _, text in (each.partition("=") for each in given):
        if resource not in PRICED:
            raise click.BadParameter(f'"{resource}" is not one of {", ".join(PRICED)}')
        prices[resource] = float(click.FloatRange(0, 1e12)(text, parameter, context))
        if math.isnan(prices[resource]):
            raise click.BadParameter(f"{text} is not a price")
    return prices


@click.command(help=__doc__)
@click.argument("application", metavar="[APP]", required=False, shell_complete=completing.applications)
@all_namespaces_option
@click.option(
    "--from", "start", callback=_moment, metavar="TIME", help="The period's start; UTC unless it has a zone."
)
@click.option("--to", "end", callback=_moment, metavar="TIME", help="Its end, which is not included.")
@click.option("--by", type=click.Choice(["instance", "application", "namespace"]), default="instance")
@click.option(
    "--price",
    "prices",
    multiple=True,
    callback=_prices,
    metavar="RESOURCE=PRICE",
    help=f"Of {', '.join(f'{resource} (a {unit})' for resource, unit in PRICED.items())}.",
)
@click.option("-o", "--output", type=click.Choice(["table", "csv", "json"]), default="table")
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str | None,
    all_namespaces: bool,
    start: datetime | None,
    end: datetime | None,
    by: Grouping,
    prices: dict[str, float],
    output: str,
) -> None:
    if start and end and start >= end:
        raise click.UsageError("--from must be before --to")
    usage = await read_usage(kube, "" if all_namespaces else namespace, application)
    if application and not usage:
        raise GridwireError(f'No usage is recorded for "{application}" in namespace {namespace}.')
    lines = statement(usage, datetime.now(UTC), start, end, by, prices)
    if output == "json":
        echo_data(lines, output)
    elif output == "csv":
        writer = csv.writer(sys.stdout)
        writer.writerow(field.name for field in dataclasses.fields(Line))
        writer.writerows([_as_text(cell) for cell in dataclasses.astuple(line)] for line in lines)
    else:
        click.echo("\n".join(_table(lines)) if lines else "Nothing was used in that period.")


def _as_text(cell: object) -> object:
    """A spreadsheet must not take a name for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _table(lines: Sequence[Line]) -> list[str]:
    rows = [dataclasses.astuple(line) for line in lines]
    totals = (None if None in column else sum(column) for column in list(zip(*rows, strict=True))[3:])
    shown = [index for index, cell in enumerate(rows[0]) if cell not in ("", None)]
    cells = (
        [printable(cell) if isinstance(cell := row[index], str) else f"{cell:.3f}" for index in shown]
        for row in (_HEADINGS, *rows, ("total", "", "", *totals))
    )
    return columns(list(cells))
