"""The DaemonSet's command. It is no verb of `gridwire`, as it changes the network of the machine it runs on."""

import asyncio
import errno
import gc
import logging
import os
import signal
import socket
import time
from pathlib import Path

import click

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.credentials import Credentials
from gridwire.model.settings import Settings
from gridwire.model.wires import VXLAN_PORT
from gridwire.node import agent


@click.command(context_settings={"show_default": True})
@click.option("--node", envvar="NODE_NAME", required=True, help="The name of this node.")
@click.option(
    "--kubeconfig",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Credentials to use instead of the pod's service account. $KUBECONFIG is never read.",
)
@click.option("--port", type=click.IntRange(1024, 65535), default=VXLAN_PORT, help="The tunnels' UDP port.")
@click.option(
    "--mtu", type=click.IntRange(576, 65000), default=Settings().vxlan_mtu, help="The MTU to probe."
)
@click.option(
    "--interval", type=click.FloatRange(0, min_open=True), default=10, help="Seconds between sweeps."
)
def command(node: str, kubeconfig: Path | None, port: int, mtu: int, interval: float) -> None:
    """Join wires across nodes, keep their ports apart, and remove the bridges that nothing uses."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    # A container's first process ignores a signal that it has no handler for. There is nothing to undo.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))

    # The messages of pyroute2 are cycles. They are collected sooner once the imports no longer count as old objects.
    gc.freeze()

    async def run() -> None:
        credentials = Credentials.from_kubeconfig(kubeconfig) if kubeconfig else Credentials.in_cluster()
        async with Client(credentials) as kube:
            await agent.run(kube, agent.Options(node, port, mtu, interval))

    with _turn():
        try:
            asyncio.run(run())
        except GridwireError as error:
            raise click.ClickException(str(error)) from error


def _turn() -> socket.socket:
    """One agent serves every release. The name of an abstract socket belongs to one process in the node's network."""
    lock, has_waited = socket.socket(socket.AF_UNIX), False
    while True:
        try:
            lock.bind("\0gridwire-node")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        else:
            return lock
        if not has_waited:
            agent.log.info("standing by, as another agent serves this node")
        has_waited = True
        time.sleep(1)


command(prog_name="python -m gridwire.node")
