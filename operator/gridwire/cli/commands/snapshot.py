"""Take, list and delete snapshots of whole applications."""

import sys
from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import all_namespaces_option, application_argument, on_cluster, yes_option
from gridwire.cli.output import age, columns, confirm, echo_data, format_option, printable, progress
from gridwire.cli.requesting import wait_options

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.group(help=__doc__)
def command() -> None:
    pass


@command.command()
@application_argument
@click.argument("name")
@click.option(
    "--copy",
    is_flag=True,
    help="For storage with no snapshots: stop the application, copy its volumes, and start it again.",
)
@click.option(
    "--minimum-consistency",
    type=click.Choice(["Application", "FileSystem", "Crash"]),
    help="Fail if it would be less consistent than this.",
)
@click.option(
    "--freeze-timeout", metavar="DURATION", help="How long the guests may be frozen. The default is 30s."
)
@click.option("--hook-timeout", metavar="DURATION", help="How long each hook may run. The default is 1m.")
@wait_options
@on_cluster
async def create(
    kube: "Client",
    namespace: str,
    application: str,
    name: str,
    copy: bool,
    minimum_consistency: str | None,
    freeze_timeout: str | None,
    hook_timeout: str | None,
    wait: bool,
    seconds: int,
) -> None:
    """Take one point in time of an application, while it runs."""
    from gridwire.manage.snapshots import taking

    given = {
        "application": application,
        "method": "Copy" if copy else None,
        "minimumConsistency": minimum_consistency,
        "freezeTimeout": freeze_timeout,
        "hookTimeout": hook_timeout,
    }
    spec = {key: value for key, value in given.items() if value}
    if not (wait or copy):
        await taking.create(kube, namespace, name, spec)
        click.echo(f"{application}: snapshot {name} requested")
        return
    status = (await taking.take(kube, namespace, name, spec, seconds, progress))["status"]
    count = len(status.get("volumes", ()))
    click.echo(f"{application}: snapshot {name} is Ready, with {count} volume{'s' * (count != 1)}")
    click.echo(printable(f"consistency: {status['consistency']} ({status['consistencyCause']})"))
    for note in status.get("notes", ()):
        click.echo(f"note: {printable(note)}")


@command.command("list")
@click.argument("application", metavar="[APP]", required=False, shell_complete=completing.applications)
@all_namespaces_option
@format_option
@on_cluster
async def list_(
    kube: "Client", namespace: str, application: str | None, all_namespaces: bool, output: str | None
) -> None:
    """List snapshots, oldest first, also those of deleted Applications."""
    from gridwire.manage.snapshots.taking import list_snapshots
    from gridwire.model.objects import condition

    found = await list_snapshots(kube, "" if all_namespaces else namespace, application)
    rows = [["NAMESPACE", "NAME", "APPLICATION", "PHASE", "CONSISTENCY", "VOLUMES", "AGE", "MESSAGE"]]
    entries = []
    for each in found:
        metadata, status = each["metadata"], each.get("status", {})
        phase, message = status.get("phase", "Pending"), condition(each, "Ready").get("message", "")
        known_as = {
            "namespace": metadata["namespace"],
            "name": metadata["name"],
            "application": each["spec"]["application"],
        }
        fields = {
            key: value for key, value in status.items() if key not in ("conditions", "observedGeneration")
        }
        entries.append(known_as | fields | {"phase": phase, "message": message})
        held = (
            [status.get("consistency", ""), str(len(status.get("volumes", ())))]
            if phase == "Ready"
            else ["", ""]
        )
        since = age(status.get("time") or metadata["creationTimestamp"])
        rows.append([*known_as.values(), phase, *held, since, "" if phase == "Ready" else message])
    if output:
        echo_data({"snapshots": entries}, output)
    elif found:
        click.echo(printable("\n".join(columns([row if all_namespaces else row[1:] for row in rows]))))
    else:
        progress("No snapshots.")


@command.command()
@click.argument(
    "words", metavar="[APP] NAME", nargs=-1, required=True, shell_complete=completing.applications
)
@yes_option
@on_cluster
async def delete(kube: "Client", namespace: str, words: tuple[str, ...], yes: bool) -> None:
    """Delete a snapshot with its data. Volumes that were restored or cloned from it stay."""
    from gridwire.manage.snapshots import taking

    if len(words) > 2:
        raise click.UsageError("name one snapshot, optionally after its Application")
    snapshot = await taking.read_snapshot(kube, namespace, words[0] if words[1:] else None, words[-1])
    application = snapshot["spec"]["application"]
    confirm(f"Delete the snapshot {words[-1]} of {application} for good?", yes or not sys.stdin.isatty())
    await taking.delete(kube, snapshot)
    click.echo(f"{application}: snapshot {words[-1]} deleted")
