"""Findings, for people."""

import click

from gridwire.cli.output import printable
from gridwire.manage.diagnosis.findings import Finding

_COLOURS = {"ok": "green", "warning": "yellow", "unknown": "cyan", "failed": "red"}


def echo_finding(finding: Finding) -> None:
    result = click.style(f"{finding.result:9}", fg=_COLOURS[finding.result])
    click.echo(f"{result}{finding.check:15}{printable(finding.detail)}")
    if finding.fix:
        click.echo(f"{'':24}{printable(finding.fix)}")
