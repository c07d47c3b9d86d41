"""Print a JSON Schema with which an editor completes and checks manifests."""

import click

from gridwire.cli.output import echo_data

_KINDS = ["Application", "Assembly", "ApplianceClass", "ApplicationSnapshot"]


@click.command(help=f"{__doc__} Without a kind, it covers them all.")
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False), required=False)
def command(kind: str | None) -> None:
    from gridwire.manage.applications.schemas import combined_schema, kind_schemas

    echo_data(kind_schemas()[kind] if kind else combined_schema(), "json")
