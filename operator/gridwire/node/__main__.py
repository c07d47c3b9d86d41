"""The DaemonSet's command. It is no verb of `gridwire`, as it changes the network of the machine it runs on."""

import contextlib
import logging
import signal
import subprocess
import sys
import time

import click
from pyroute2 import IPRoute, NetlinkDumpInterrupted

from gridwire.node import bridges


@click.command()
@click.option("--rules", envvar="RULES", required=True, help="The text of the nftables ruleset.")
@click.option(
    "--interval", type=click.FloatRange(0, min_open=True), default=10, help="Seconds between sweeps."
)
def command(rules: str, interval: float) -> None:
    """Keep the node's ruleset loaded, and remove the bridges of wires that have no ports."""
    logging.basicConfig(format="%(message)s")
    bridges.log.setLevel(logging.INFO)
    # A container's first process ignores a signal that it has no handler for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    before: set[bridges.Bridge] = set()
    while True:
        # Loading is atomic. It repeats because a reload of the node's own firewall may flush every table.
        subprocess.run(["nft", "--file", "-"], input=rules, text=True, check=True)
        # The kernel spoils a listing of links when a pod comes or goes during it. The next sweep starts afresh.
        with contextlib.suppress(NetlinkDumpInterrupted), IPRoute(groups=0) as netlink:
            now = bridges.wire_bridges(netlink)
            bridges.sweep(netlink, now, before)
            before = now
        time.sleep(interval)


command(prog_name="python -m gridwire.node")
