"""A sandbox's directory and the settings that it was started with."""

import dataclasses
import ipaddress
import json
import random
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Self

from gridwire.errors import GridwireError
from gridwire.model.settings import Settings

OPERATOR_NAMESPACE = "gridwire-system"
OPERATOR_USER = f"system:serviceaccount:{OPERATOR_NAMESPACE}:gridwire"
AGENT_USER = "sandbox:agent"
NODE_ADDRESS = "10.244.0.1"
"""Each node's, as its own pods see it."""
OUTSIDE_ADDRESS = "203.0.113.10"
OUTSIDE_NAME = "outside.test"
NODE_NETWORK = ipaddress.IPv4Network("192.168.96.0/21")
OUTAGES = ("kube-system", "sandbox-outages")
"""The ConfigMap that says which nodes are KILLED or CUT_OFF."""
KILLED, CUT_OFF = "killed", "cut-off"
# Below the kernel's ephemeral range, so that no outgoing connection takes a port during a restart.
_PORTS = range(15000, 32000)


def node_address(number: int) -> str:
    """Number 0 is the host of the control plane."""
    return str(NODE_NETWORK[10 + number])


def free_port(preferred: int | None = None, new_socket: Callable[[], socket.socket] = socket.socket) -> int:
    candidates = random.SystemRandom().sample(_PORTS, 100)
    for port in [preferred, *candidates] if preferred else candidates:
        with new_socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    raise GridwireError("no free port on 127.0.0.1")


@dataclasses.dataclass(frozen=True)
class Options:
    guests: bool = True
    operator: bool = True
    agent: bool = True
    wires: str = Settings().wires
    nodes: int = 1
    upstream_crds: str | None = None
    zones: int = 0

    @property
    def node_names(self) -> list[str]:
        return [f"node-{number}" for number in range(1, self.nodes + 1)]

    @property
    def launcher_pods(self) -> bool:
        """One node without guests does without them, which makes it faster."""
        return self.guests or self.nodes > 1


@dataclasses.dataclass(frozen=True)
class Ports:
    etcd: int = 0
    etcd_peer: int = 0
    apiserver: int = 0
    agent: int = 0
    operator: int = 0

    def renewed(self) -> Self:
        """The same ports where they are still free."""
        return type(self)(*map(free_port, dataclasses.astuple(self)))


class Layout:
    def __init__(self, directory: Path | str) -> None:
        self.dir = Path(directory).absolute()
        self.settings = self.dir / "sandbox.json"
        self.kubeconfig = self.dir / "kubeconfig"
        self.bin = self.dir / "bin"
        self.logs = self.dir / "logs"
        self.pki = self.dir / "pki"
        self.run = self.dir / "run"
        self.volumes = self.dir / "volumes"
        self.operator_kubeconfig = self.pki / "operator.kubeconfig"
        self.agent_kubeconfig = self.pki / "agent.kubeconfig"
        self.audit_log = self.logs / "audit.jsonl"
        self.power_log = self.logs / "power.jsonl"
        self.node_kubeconfig = self.pki / "node.kubeconfig"
        self.node_container = self.run / "node-container.json"

    def netns(self, name: str) -> Path:
        """Of a node, the operator or the outside world."""
        return self.run / "netns" / name

    def outage(self, node: str) -> Path:
        """It holds the outage that is in effect."""
        return self.run / f"{node}.outage"

    def published(self, namespace: str, service: str) -> Path:
        return self.dir / "published" / namespace / f"{service}.json"

    def console_log(self, namespace: str, name: str) -> Path:
        return self.logs / "consoles" / namespace / f"{name}.log"

    @property
    def options(self) -> Options:
        return Options(**json.loads(self._read_settings())["options"])

    @property
    def ports(self) -> Ports:
        return Ports(**json.loads(self._read_settings())["ports"])

    def save(self, options: Options, ports: Ports) -> None:
        settings = {"options": dataclasses.asdict(options), "ports": dataclasses.asdict(ports)}
        self.settings.write_text(json.dumps(settings, indent=2))

    def _read_settings(self) -> str:
        if not self.settings.exists():
            raise GridwireError(f"{self.dir} holds no sandbox; start one with `gridwire sandbox up`")
        return self.settings.read_text()
