"""Log in to an instance, through the API server."""

from typing import TYPE_CHECKING

import click

from gridwire.cli.cluster import application_argument, on_cluster, target_argument
from gridwire.errors import GridwireError

if TYPE_CHECKING:
    from gridwire.kube.client import Client


@click.command(help=f"{__doc__} It admits the keys in the Application's spec.ssh.authorizedKeys.")
@application_argument
@target_argument
@click.argument("words", metavar="[-- COMMAND...]", nargs=-1)
@click.option("-i", "--identity", type=click.Path(exists=True, dir_okay=False), help="The private key.")
@click.option("-l", "--user", default="root", help="For a sealed guest, which has users of its own.")
@click.option("-t", "--tty", is_flag=True, help="Give the command a terminal.")
@click.option("--stdio", is_flag=True, help="Only carry the connection, as the ProxyCommand of scp or rsync.")
@on_cluster
async def command(
    kube: "Client",
    namespace: str,
    application: str,
    target: str | None,
    words: tuple[str, ...],
    identity: str | None,
    user: str,
    tty: bool,
    stdio: bool,
) -> int:
    import asyncio

    from gridwire.cli import terminal
    from gridwire.manage.applications.reading import read_application
    from gridwire.manage.guests import ssh, subresources

    access = (await read_application(kube, namespace, application))["spec"].get("ssh", {})
    if not (access.get("authorizedKeys") or access.get("sources")):
        raise GridwireError(
            f"Application {application} has no spec.ssh.authorizedKeys; add yours, or use `gridwire console`"
        )
    vmi = await subresources.running_instance(kube, namespace, application, target)
    if stdio:
        async with subresources.tunnel(kube, vmi, ssh.PORT) as socket:
            await terminal.attach(socket)
        return 0
    options = [*(["-i", identity] if identity else []), *(["-t"] if tty else [])]
    async with ssh.ssh_command(kube, vmi, *options, user=user) as line:
        return await (await asyncio.create_subprocess_exec(*line, *words)).wait()
