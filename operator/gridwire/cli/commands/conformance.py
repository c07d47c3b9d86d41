"""Prove wires, isolation, clones, properties and restart on a cluster."""

import contextlib
from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import on_cluster, timeout_option
from gridwire.cli.findings_view import echo_finding
from gridwire.cli.output import echo_data, format_option, progress

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} It runs three small guests in the namespace, and removes them again.")
@timeout_option("15m")
@format_option
@on_cluster
async def command(kube: "Client", namespace: str, seconds: int, output: str | None) -> int:
    from gridwire.manage.diagnosis.conformance import check_conformance

    findings = []
    async with contextlib.aclosing(check_conformance(kube, namespace, seconds, progress)) as checks:
        async for finding in checks:
            findings.append(finding)
            if not output:
                echo_finding(finding)
    if output:
        echo_data({"findings": findings}, output)
    return int(any(each.result == "failed" for each in findings))
