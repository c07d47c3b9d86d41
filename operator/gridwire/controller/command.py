"""The operator's command line."""

import re
import secrets
import socket
from ipaddress import IPv4Network
from pathlib import Path

import click

from gridwire.controller.options import Options
from gridwire.errors import GridwireError
from gridwire.model.settings import BACKENDS, Backend, Settings

_DEFAULTS = Settings()


def _namespace(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", text):
        raise ValueError(f"{text!r} is not a namespace's name; repeat the option to give several")
    return text


def _address(text: str) -> tuple[str, int]:
    host, colon, port = text.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 65536):
        raise ValueError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:8080 or :8080")
    return host.strip("[]"), int(port)


@click.command(context_settings={"show_default": True})
@click.option(
    "--kubeconfig",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Credentials to use instead of the pod's service account. $KUBECONFIG is never read.",
)
@click.option(
    "--wires",
    type=click.Choice(BACKENDS),
    default=_DEFAULTS.wires,
    help="The wire backend of new Applications.",
)
@click.option(
    "--wire-range",
    type=IPv4Network,
    default=str(_DEFAULTS.wire_range),
    metavar="CIDR",
    help="Where wire addresses come from.",
)
@click.option(
    "--cluster-range",
    "cluster_ranges",
    type=IPv4Network,
    multiple=True,
    metavar="CIDR",
    help="A range of the cluster's pods, Services or nodes, which no outside host is in. Repeatable.",
)
@click.option(
    "--vxlan-mtu",
    type=click.IntRange(576, 65000),
    default=_DEFAULTS.vxlan_mtu,
    help="The MTU of vxlan wires: the nodes' own less 50, or less 70 over IPv6.",
)
@click.option(
    "--ovn-mtu",
    type=click.IntRange(576, 65535),
    default=_DEFAULTS.ovn_mtu,
    help="The MTU of OVN-Kubernetes' networks, for guests whose NICs cannot learn it.",
)
@click.option(
    "--catalog",
    "catalogs",
    type=_namespace,
    multiple=True,
    default=_DEFAULTS.catalogs,
    metavar="NS",
    help="A namespace whose classes everyone may use. Repeatable.",
)
@click.option("--no-catalogs", is_flag=True, help="Have no catalog at all.")
@click.option(
    "--namespace",
    "namespaces",
    type=_namespace,
    multiple=True,
    metavar="NS",
    help="Run applications only here, not in the whole cluster. Repeatable.",
)
@click.option(
    "--operator-namespace",
    type=_namespace,
    default=_DEFAULTS.operator_namespace,
    metavar="NS",
    help="Where the operator's pods, Lease and published settings are.",
)
@click.option(
    "--kubevirt-namespace",
    type=_namespace,
    default=_DEFAULTS.kubevirt_namespace,
    metavar="NS",
    help="Where KubeVirt's virt-api runs.",
)
@click.option("--listen", type=_address, metavar="HOST:PORT", help="Serve /healthz, /readyz and /metrics.")
@click.option("--leader-election/--no-leader-election", default=True, help="Write only with the Lease.")
@click.option("--identity", help="Name in the Lease, unique among running replicas.  [default: random]")
@click.option(
    "--lease-seconds",
    type=click.IntRange(1, 3600),
    default=15,
    help="How long a silent leader keeps the Lease.",
)
@click.option(
    "--watch-seconds",
    type=click.IntRange(1, 3600),
    default=60,
    help="How often each watch is renewed. One that is silent three times as long fails /healthz.",
)
@click.option("--log-level", type=click.Choice(["debug", "info", "warning", "error"]), default="info")
def command(
    kubeconfig: Path | None,
    wires: Backend,
    wire_range: IPv4Network,
    cluster_ranges: tuple[IPv4Network, ...],
    vxlan_mtu: int,
    ovn_mtu: int,
    catalogs: tuple[str, ...],
    no_catalogs: bool,
    namespaces: tuple[str, ...],
    operator_namespace: str,
    kubevirt_namespace: str,
    listen: tuple[str, int] | None,
    leader_election: bool,
    identity: str | None,
    lease_seconds: int,
    watch_seconds: int,
    log_level: str,
) -> None:
    """Run the operator."""
    from gridwire.controller import logs, process

    logs.configure(log_level)
    options = Options(
        settings=Settings(
            wires=wires,
            wire_range=wire_range,
            cluster_ranges=cluster_ranges,
            vxlan_mtu=vxlan_mtu,
            ovn_mtu=ovn_mtu,
            catalogs=() if no_catalogs else catalogs,
            operator_namespace=operator_namespace,
            kubevirt_namespace=kubevirt_namespace,
        ),
        kubeconfig=kubeconfig,
        namespaces=tuple(dict.fromkeys(namespaces)),
        listen=listen,
        identity=identity or f"{socket.gethostname()}_{secrets.token_hex(4)}",
        leader_election=leader_election,
        lease_seconds=lease_seconds,
        watch_seconds=watch_seconds,
    )
    try:
        process.run(options)
    except GridwireError as error:
        raise click.ClickException(str(error)) from error
