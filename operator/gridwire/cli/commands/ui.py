"""Serve the canvas: draw, deploy and watch applications in a browser."""

import asyncio
import signal
from pathlib import Path

import click

from gridwire.model.files import manifest_files


@click.command(help=__doc__)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="On 127.0.0.1. The default is a free one."
)
@click.option("--kubeconfig", type=click.Path(exists=True, dir_okay=False), help="In place of $KUBECONFIG.")
@click.option("--context", help="The context to show first.")
@click.option("-f", "--filename", "paths", multiple=True, type=click.Path(), help="A file or folder to edit.")
@click.argument("more_paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
def command(
    port: int,
    kubeconfig: str | None,
    context: str | None,
    paths: tuple[str, ...],
    more_paths: tuple[str, ...],
) -> None:
    asyncio.run(_serve(port, kubeconfig, context, list(manifest_files((*paths, *more_paths)))))


async def _serve(port: int, kubeconfig: str | None, context: str | None, paths: list[Path]) -> None:
    from gridwire.ui.server import serving

    stopped = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with serving(port, kubeconfig, context, paths) as address:
        click.echo(address)
        click.echo("Whoever has this address acts with your rights. Press Ctrl+C to stop.", err=True)
        await stopped.wait()
