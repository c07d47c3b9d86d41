"""Run the demo application in a sandbox on this machine."""

import subprocess
import sys
from pathlib import Path

import click

from gridwire import paths
from gridwire.errors import GridwireError
from gridwire.images import progress
from gridwire.images.build import build_images
from gridwire.images.selection import recipes_for
from gridwire.model.files import read_manifests
from gridwire.sandbox.cluster import Sandbox
from gridwire.sandbox.layout import Options
from gridwire.sandbox.processes import Daemon

_MANIFEST = paths.EXAMPLES.resolve() / "demo.yaml"
_directory = click.option(
    "--dir", "sandbox", type=Sandbox, default=".demo", metavar="DIR", help="Where it keeps its state (.demo)."
)


@click.group(help=__doc__)
def command() -> None:
    pass


@command.command()
@_directory
def up(sandbox: Sandbox) -> None:
    """Build the images, start a sandbox, apply the demo and print its URL."""
    with progress.shown() as show:
        build_images(recipes_for(read_manifests([_MANIFEST])), progress=show)
    click.echo("Starting the sandbox")
    sandbox.up(Options(guests=True))
    _kubectl(sandbox, "apply", "-f", str(_MANIFEST))
    _kubectl(sandbox, "wait", "--for=condition=Ready", "gwapp/demo", "--timeout=10m")
    click.echo(f"\nThe demo is at http://127.0.0.1:{sandbox.published_ports('default', 'demo-www')[80]}/")
    _show_canvas(sandbox)
    click.echo(f'To look around:\n  export KUBECONFIG={sandbox.kubeconfig} PATH="{sandbox.bin}:$PATH"')


@command.command()
@_directory
def down(sandbox: Sandbox) -> None:
    """Stop the demo. Its disks stay in DIR."""
    _canvas(sandbox).stop()
    sandbox.down()


def _canvas(sandbox: Sandbox) -> Daemon:
    def serve() -> list[object]:
        return [sys.executable, "-m", "gridwire", "ui", "--kubeconfig", sandbox.kubeconfig]

    daemon: Daemon = Daemon(sandbox, "canvas", serve, lambda: _address_in(daemon.log) is not None)
    return daemon


def _address_in(log: Path) -> str | None:
    return next((line for line in log.read_text().splitlines() if line.startswith("http://")), None)


def _show_canvas(sandbox: Sandbox) -> None:
    canvas = _canvas(sandbox)
    canvas.stop()
    canvas.log.unlink(missing_ok=True)
    try:
        canvas.start()
    except GridwireError:
        click.echo(f"The canvas did not start: {canvas.log.read_text().strip()}")
    else:
        click.echo(f"The canvas is at {_address_in(canvas.log)}")


def _kubectl(sandbox: Sandbox, *arguments: str) -> None:
    click.echo(f"$ kubectl {' '.join(arguments)}")
    options = [f"--kubeconfig={sandbox.kubeconfig}", f"--cache-dir={sandbox.run / 'kubectl'}"]
    if subprocess.run([sandbox.bin / "kubectl", *options, *arguments], check=False).returncode:
        raise GridwireError(f"kubectl failed; the sandbox's logs are in {sandbox.logs}")
