"""Run a cluster on this machine."""

import os

import click

from gridwire.errors import GridwireError
from gridwire.model.settings import BACKENDS
from gridwire.sandbox import programs
from gridwire.sandbox.cluster import Sandbox
from gridwire.sandbox.layout import CUT_OFF, KILLED, Options

_directory = click.option(
    "--dir", "sandbox", type=Sandbox, required=True, metavar="DIR", help="Where the sandbox keeps its state."
)


@click.group()
def command() -> None:
    """Run a cluster on this machine: a real control plane, and QEMU in place of KubeVirt."""


@command.command()
@_directory
@click.option("--guests/--no-guests", default=True, help="Boot VMs in QEMU, or only report their states.")
@click.option("--operator/--no-operator", default=True, help="Run the operator.")
@click.option("--agent/--no-agent", default=True, help="Run the stand-in for KubeVirt and CDI.")
@click.option("--wires", type=click.Choice(BACKENDS), default=Options.wires, help="The wire backend.")
@click.option(
    "--nodes", type=click.IntRange(1, 1000), default=1, help="How many nodes; with guests, up to 16."
)
@click.option(
    "--zones", type=click.IntRange(0, 1000), default=0, help="Deal the nodes out to this many zones."
)
@click.option(
    "--upstream-crds",
    type=click.Path(exists=True, file_okay=False, resolve_path=True),
    help="A directory with the real CRDs of KubeVirt, CDI and Multus.",
)
def up(
    sandbox: Sandbox,
    guests: bool,
    operator: bool,
    agent: bool,
    wires: str,
    nodes: int,
    zones: int,
    upstream_crds: str | None,
) -> None:
    """Start the sandbox, and return once it is ready."""
    sandbox.up(Options(guests, operator, agent, wires, nodes, upstream_crds, zones))
    click.echo(f"The sandbox is ready. Its kubeconfig is {sandbox.kubeconfig}; kubectl is in {sandbox.bin}.")


@command.command()
@_directory
def down(sandbox: Sandbox) -> None:
    """Shut the guests down and stop the sandbox. Its data stays."""
    sandbox.down()


@command.command()
@_directory
@click.option("-n", "--namespace", default="default")
@click.option("--port", type=int, help="One of the Service's ports; by default, the first.")
@click.argument("service")
def url(sandbox: Sandbox, namespace: str, port: int | None, service: str) -> None:
    """Print the address on this machine that leads to a Service."""
    published = sandbox.published_ports(namespace, service)
    port = port or next(iter(published))
    if port not in published:
        raise GridwireError(f"--port: the TCP ports of Service {service} are {list(published)}")
    click.echo(f"http://127.0.0.1:{published[port]}")


@command.group()
def node() -> None:
    """Make a node fail, and bring it back."""


@node.command()
@_directory
@click.argument("name", metavar="NODE")
def kill(sandbox: Sandbox, name: str) -> None:
    """Take a node's power away. Its guests end at once."""
    sandbox.set_outage(name, KILLED)
    click.echo(f"{name} is off.")


@node.command()
@_directory
@click.argument("name", metavar="NODE")
def cut(sandbox: Sandbox, name: str) -> None:
    """Take a node off the network. Its guests run on, and can still write to their disks."""
    sandbox.set_outage(name, CUT_OFF)
    click.echo(f"{name} is cut off.")


@node.command()
@_directory
@click.argument("name", metavar="NODE")
def restore(sandbox: Sandbox, name: str) -> None:
    """Bring back a node that was killed or cut off."""
    sandbox.set_outage(name)
    click.echo(f"{name} is back.")


@command.command("exec", context_settings={"allow_interspersed_args": False})
@_directory
@click.option("--node", "name", default="node-1", show_default=True, help="The node to run it on.")
@click.option("--outside", is_flag=True, help="Run it on the host that plays the world outside the cluster.")
@click.argument("arguments", metavar="COMMAND...", nargs=-1, required=True)
def exec_(sandbox: Sandbox, name: str, outside: bool, arguments: tuple[str, ...]) -> None:
    """Run a command on a node, where pod and Service addresses are reachable."""
    line = sandbox.outside(*arguments) if outside else sandbox.in_node(*arguments, node=name)
    os.execvpe(line[0], line, os.environ | {"PATH": programs.search_path()})
