"""List, fill, move and purge volumes."""

import re
from typing import TYPE_CHECKING

import click

from gridwire.cli import completing
from gridwire.cli.cluster import (
    all_namespaces_option,
    application_argument,
    on_cluster,
    timeout_option,
    yes_option,
)
from gridwire.cli.output import columns, confirm, echo_data, format_option, printable, progress
from gridwire.errors import GridwireError

if TYPE_CHECKING:
    from gridwire.kube.client import Client
    from gridwire.manage.volumes.moving import Move

_ON_VOLUME = re.compile(r"([a-z0-9][a-z0-9.-]*)/([A-Za-z][\w.@-]*):(.*)", re.DOTALL)
_FIELDS = ("namespace", "application", "name", "claim", "state", "size", "disposable", "users")


@click.group(help=__doc__)
def command() -> None:
    pass


@command.command("list")
@click.argument("application", metavar="[APP]", required=False, shell_complete=completing.applications)
@all_namespaces_option
@format_option
@on_cluster
async def list_(
    kube: "Client", namespace: str, application: str | None, all_namespaces: bool, output: str | None
) -> None:
    """List volumes, also those of deleted Applications."""
    from gridwire.manage.volumes.inventory import list_volumes

    volumes = await list_volumes(kube, "" if all_namespaces else namespace, application)
    if output:
        echo_data(
            {"volumes": [{field: getattr(each, field) for field in _FIELDS} for each in volumes]}, output
        )
    elif volumes:
        rows = [["NAMESPACE", "APPLICATION", "VOLUME", "STATE", "SIZE", "KEPT", "CLAIM", "USED BY"]]
        for each in volumes:
            users = ", ".join(user.removeprefix(f"{each.application}/") for user in each.users)
            kept = "no" if each.disposable else "yes"
            rows.append(
                [each.namespace, each.application, each.name, each.state, each.size, kept, each.claim, users]
            )
        click.echo(printable("\n".join(columns([row if all_namespaces else row[1:] for row in rows]))))
    else:
        progress("No volumes.")


@command.command()
@application_argument
@click.argument("names", metavar="[VOLUME]...", nargs=-1, shell_complete=completing.volumes)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Every Retained volume; of a deleted Application, all that is left.",
)
@yes_option
@on_cluster
async def purge(
    kube: "Client", namespace: str, application: str, names: tuple[str, ...], everything: bool, yes: bool
) -> None:
    """Delete unused volumes for good, or accept that a Missing one is lost."""
    from gridwire.manage.volumes import inventory

    if everything == bool(names):
        raise click.UsageError("name volumes, or pass --all")
    doomed = await inventory.prepare_purge(kube, namespace, application, names)
    lines = [f"volume {each.name} ({each.state}, claim {each.claim})" for each in doomed.volumes]
    lines += [f"{each['kind']} {each['metadata']['name']}" for each in doomed.records]
    if not lines:
        progress(f"Application {application} has no Retained volume.")
        return
    listing = "".join(f"  {printable(line)}\n" for line in lines)
    confirm(f"Of {namespace}/{application}:\n{listing}Delete these for good?", yes)
    await inventory.purge(kube, doomed, progress)
    for line in lines:
        click.echo(f"purged {printable(line)}")


def _numeric_owner(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,9})(?::(\d{1,9}))?", text)):
        raise click.BadParameter("must be numbers, such as 33 or 33:33")
    return int(match[1]), int(match[2] or match[1])


@command.command()
@click.argument("source", type=click.Path())
@click.argument("destination", type=click.Path())
@click.option(
    "--owner",
    metavar="UID[:GID]",
    callback=_numeric_owner,
    help="Who owns what is copied in. By default owners are kept, and your own files become root's.",
)
@timeout_option("15m")
@on_cluster
async def cp(
    kube: "Client", namespace: str, source: str, destination: str, owner: tuple[int, int] | None, seconds: int
) -> None:
    """Copy a file or a folder to or from an application volume.

    One of the two is APP/VOLUME:PATH. FOLDER/. means what is in the folder.

    \b
      gridwire volume cp site/. shop/content:/
      gridwire volume cp shop/orders:/dump.sql .
    """
    from gridwire.manage.volumes import copying

    origin, goal = _ON_VOLUME.fullmatch(source), _ON_VOLUME.fullmatch(destination)
    if not (remote := origin or goal) or (origin and goal) or not (source and destination):
        raise click.UsageError("one side must be APP/VOLUME:PATH, and the other a local path")
    place, left_out = copying.Place(namespace, remote[1], remote[2], remote[3] or "/"), list[str]()
    if origin:
        count, left_out = await copying.copy_out(kube, place, destination, seconds, progress)
    else:
        count = await copying.copy_in(kube, source, place, owner, seconds, progress)
    progress(f"copied {count / 2**20:.1f} MiB")
    if left_out:
        raise GridwireError("\n".join(f"left out: {printable(each)}" for each in left_out))


_volume_argument = click.argument("volume", shell_complete=completing.volumes)
_wait_option = click.option("--wait", is_flag=True, help="Return only once the instances serve again.")


@command.command()
@application_argument
@_volume_argument
@click.option("--storage-class", metavar="NAME", help="The default is the one that it has.")
@click.option(
    "--access-mode",
    "modes",
    multiple=True,
    type=click.Choice(["ReadWriteOnce", "ReadWriteOncePod", "ReadWriteMany"]),
    help="The default is that of the storage class's StorageProfile.",
)
@yes_option
@_wait_option
@timeout_option("2h")
@on_cluster
async def move(
    kube: "Client",
    namespace: str,
    application: str,
    volume: str,
    storage_class: str | None,
    modes: tuple[str, ...],
    yes: bool,
    wait: bool,
    seconds: int,
) -> None:
    """Copy a kept volume to another storage class or access mode, and retain its old claim.

    With neither option, it goes where the manifest says. Its instances are off during the copy.
    """
    from gridwire.manage.volumes import moving

    agreed = await moving.prepare_move(kube, namespace, application, volume, storage_class, modes)
    await _switch(kube, agreed, "is copied to the new claim", yes, wait, seconds)


@command.command()
@application_argument
@_volume_argument
@click.argument("claim")
@yes_option
@_wait_option
@timeout_option("30m")
@on_cluster
async def use(
    kube: "Client",
    namespace: str,
    application: str,
    volume: str,
    claim: str,
    yes: bool,
    wait: bool,
    seconds: int,
) -> None:
    """Put a volume back on a claim that a move or a restore has retained. Nothing is copied."""
    from gridwire.manage.volumes import moving

    agreed = await moving.prepare_use(kube, namespace, application, volume, claim)
    await _switch(kube, agreed, "goes back to the data on the claim", yes, wait, seconds)


async def _switch(kube: "Client", agreed: "Move", how: str, yes: bool, wait: bool, seconds: int) -> None:
    from gridwire.manage.volumes import moving

    application, volume, old = agreed.names.application, agreed.claim.volume, agreed.claim.name
    stops = f"\nOff meanwhile: {', '.join(agreed.instances)}." if agreed.instances else ""
    confirm(f"Volume {volume} {how} {agreed.target}, and {old} is retained.{stops}\nGo on?", yes)
    await moving.move(kube, agreed, seconds, progress)
    click.echo(f"{application}: volume {volume} is on the claim {agreed.target}")
    click.echo(f"the claim {old} is retained; to go back: gridwire volume use {application} {volume} {old}")
    if wait:
        await moving.until_serving(kube, agreed.names, seconds, progress)
        progress("done")


@command.command()
@application_argument
@on_cluster
async def release(kube: "Client", namespace: str, application: str) -> None:
    """Unlock the volumes that a killed command left locked, and delete its unfinished copies."""
    from gridwire.manage.volumes.copies import discard_unfinished
    from gridwire.manage.volumes.locks import release_all

    for claim in await discard_unfinished(kube, namespace, application):
        click.echo(f"deleted the unfinished copy {claim}")
    claims = await release_all(kube, namespace, application, progress)
    for claim in claims:
        click.echo(f"released the claim {claim}")
    if not claims:
        progress(f"No volume of {application} is locked.")
