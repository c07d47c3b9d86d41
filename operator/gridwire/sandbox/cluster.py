"""Starts, stops and disturbs a sandbox."""

import contextlib
import fcntl
import functools
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import urllib3

from gridwire.errors import GridwireError
from gridwire.sandbox import bootstrap, controlplane, credentials, node_agents, programs
from gridwire.sandbox.api import Api, ApiError
from gridwire.sandbox.layout import KILLED, OUTAGES, Layout, Options, Ports
from gridwire.sandbox.processes import Daemon

_SHUTDOWN_SECONDS = 40
_PUBLISH_SECONDS = 20
_OUTAGE_SECONDS = 120
_MOST_NODES_WITH_GUESTS = 16


class Sandbox(Layout):
    def __init__(self, directory: Path | str) -> None:
        super().__init__(directory)
        self.etcd = Daemon(self, "etcd", lambda: controlplane.etcd(self), lambda: True)
        self.apiserver = Daemon(
            self, "apiserver", lambda: controlplane.apiserver(self), lambda: self.api.answers("/readyz")
        )
        self.controller_manager = Daemon(
            self, "controller-manager", lambda: controlplane.controller_manager(self), lambda: True
        )
        self.agent = Daemon(self, "agent", self._agent_command, self._agent_ready)
        self.operator = self.operator_replica("operator")

    @functools.cached_property
    def api(self) -> Api:
        return Api(self.kubeconfig)

    def up(self, options: Options) -> None:
        """Returns once everything is ready. On a running sandbox, it starts whatever has stopped."""
        if options.guests and options.agent:
            programs.require_guest_programs()
        if options.guests and options.nodes > _MOST_NODES_WITH_GUESTS:
            raise GridwireError(f"--nodes: guests run on at most {_MOST_NODES_WITH_GUESTS}; add --no-guests")
        definitions = bootstrap.definitions(options.upstream_crds)
        self._claim_directory()
        with (self.dir / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            running = self.etcd.pid is not None
            if running and options != self.options:
                raise GridwireError(f"{self.dir} is running with other options; run `gridwire sandbox down`")
            try:
                if not running:
                    self.down()
                    self._prepare(options)
                self.etcd.start()
                self.apiserver.start()
                bootstrap.install_definitions(self.api, definitions)
                self._start_controllers(options)
            except BaseException:
                if not running:
                    self.down()
                raise

    def down(self, graceful: bool = True) -> None:
        """Keeps all data. Guests are asked to shut down, unless `graceful` is false."""
        for pid_file in self.run.glob("operator*.pid"):
            self.operator_replica(pid_file.stem).kill()
        if graceful:
            self.agent.stop(_SHUTDOWN_SECONDS)
        for daemon in (*self._node_agents(), self.agent, self.controller_manager, self.apiserver):
            daemon.kill()
        self.etcd.stop()

    def operator_replica(self, name: str, port: int | None = None, kubeconfig: Path | None = None) -> Daemon:
        """Another operator process; its name starts with `operator`. Only for sandboxes without guests."""

        def address() -> str:
            return f"127.0.0.1:{port or self.ports.operator}"

        def command() -> list[object]:
            in_pod = self.options.guests and self.options.agent
            return [
                *(self._entering("operator") if in_pod else []),
                *(sys.executable, "-m", "gridwire.controller"),
                *("--kubeconfig", kubeconfig or self.operator_kubeconfig),
                *("--wires", self.options.wires, "--listen", address(), "--identity", name),
                *(f"--catalog={catalog}" for catalog in bootstrap.catalogs()),
            ]

        return Daemon(self, name, command, lambda: _answers(f"http://{address()}/readyz"))

    def node_agent(self, node: str) -> Daemon:
        """Gridwire's own, which runs wherever there are guests and the wires are not OVN's."""
        return node_agents.daemon(self, node, lambda: self._entering(node))

    def in_node(self, *command: str, node: str = "node-1") -> list[str]:
        """The command line that runs a command in a node's namespaces."""
        self._check_node(node)
        return [*self._entering(node), *command]

    def outside(self, *command: str) -> list[str]:
        """The same in the sandbox's outside world: one host, which is not part of the cluster."""
        return [*self._entering("outside"), *command]

    def set_outage(self, node: str, outage: str = "") -> None:
        """Returns once the Node shows that it is KILLED or CUT_OFF or, with no outage, that it is back."""
        self._check_node(node)
        namespace, name = OUTAGES
        metadata = {"name": name, "namespace": namespace}
        record = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {node: outage}}
        self.api.apply(record, manager=node)
        deadline = time.monotonic() + _OUTAGE_SECONDS
        while self.outage(node).read_text() != outage or not self._shows_outage(node, outage):
            if time.monotonic() > deadline:
                raise GridwireError(f"{node} has not changed after {_OUTAGE_SECONDS} s; see {self.agent.log}")
            time.sleep(0.05)
        if outage == KILLED:
            self.node_agent(node).kill()
        elif not outage and self.node_container.exists():
            self.node_agent(node).start()

    def etcdctl(self, *arguments: str) -> str:
        command = [*controlplane.etcdctl(self), *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace", check=True).stdout

    def published_ports(self, namespace: str, service: str) -> dict[int, int]:
        """Each TCP port of a Service, and the port on the host's loopback that leads to it."""
        if self.apiserver.pid is None or not self.options.guests:
            raise GridwireError(f"{self.dir} has no running node with guests")
        spec = self.api.request("GET", f"/api/v1/namespaces/{namespace}/services/{service}")["spec"]
        ports = [port["port"] for port in spec.get("ports", []) if port["protocol"] == "TCP"]
        record, deadline = self.published(namespace, service), time.monotonic() + _PUBLISH_SECONDS
        while ports and "selector" in spec and spec["clusterIP"] != "None" and time.monotonic() < deadline:
            with contextlib.suppress(FileNotFoundError, KeyError):
                return {port: json.loads(record.read_text())[str(port)] for port in ports}
            time.sleep(0.05)
        raise GridwireError(
            f"Service {service} is not published: it needs a selector, an address and a TCP port"
        )

    def _entering(self, netns: str) -> list[str]:
        if not self.options.guests or self.agent.pid is None:
            raise GridwireError(f"{self.dir} has no running node with guests")
        user = ["--user", "--preserve-credentials"]
        return ["nsenter", f"--target={self.agent.pid}", *user, f"--net={self.netns(netns)}"]

    def _node_agents(self) -> list[Daemon]:
        return list(map(self.node_agent, self.options.node_names)) if self.node_container.exists() else []

    def _check_node(self, node: str) -> None:
        names = self.options.node_names
        if self.agent.pid is None:
            raise GridwireError(f"{self.dir} has no running nodes")
        if node not in names:
            raise GridwireError(
                f"there is no {node}; the sandbox has {' to '.join(dict.fromkeys([names[0], names[-1]]))}"
            )

    def _shows_outage(self, node: str, outage: str) -> bool:
        try:
            body = self.api.request("GET", f"/api/v1/nodes/{node}")
        except ApiError as error:
            if error.status != 404:
                raise
            return bool(outage)
        tainted = any(
            taint["key"] == "node.kubernetes.io/unreachable" for taint in body["spec"].get("taints", [])
        )
        return tainted == bool(outage)

    def _claim_directory(self) -> None:
        if self.dir.exists() and not self.dir.is_dir():
            raise GridwireError(f"--dir: {self.dir} is not a directory")
        self.dir.mkdir(parents=True, exist_ok=True)
        # Starting clears run/ and overwrites kubeconfig and bin/, which must not be somebody else's.
        taken = [path.name for path in (self.run, self.kubeconfig, self.bin, self.volumes) if path.exists()]
        if taken and not self.settings.exists():
            raise GridwireError(f"--dir: {self.dir} is no sandbox, but holds {taken[0]}; choose another")

    def _prepare(self, options: Options) -> None:
        self.save(options, (self.ports if self.settings.exists() else Ports()).renewed())
        shutil.rmtree(self.run, ignore_errors=True)
        for directory in (self.bin, self.logs, self.pki, self.run, self.volumes):
            directory.mkdir(mode=0o700, exist_ok=True)
        for name in ("kubectl", "helm"):
            (self.bin / name).unlink(missing_ok=True)
            (self.bin / name).symlink_to(programs.prefix() / "bin" / name)
        credentials.issue(self)
        self.__dict__.pop("api", None)

    def _start_controllers(self, options: Options) -> None:
        # Only now: the garbage collector looks for new kinds just twice a minute.
        self.controller_manager.start()
        if options.agent and options.guests and self.agent.pid is None:
            # Their network namespaces were the last agent's.
            for daemon in (self.operator, *self._node_agents()):
                daemon.kill()
        if options.agent:
            self.agent.start(wait=False)
        bootstrap.install_catalogs(self.api)
        if options.operator:
            bootstrap.install_operator_account(self.api, self)
        if options.agent and options.guests and options.wires != "ovn":
            node_agents.install(self.api, self)
        if options.agent:
            self.agent.wait_ready()
        agents = zip(options.node_names, self._node_agents(), strict=False)
        daemons = [agent for node, agent in agents if self.outage(node).read_text() != KILLED]
        daemons += [self.operator] if options.operator else []
        for daemon in daemons:
            daemon.start(wait=False)
        for daemon in daemons:
            daemon.wait_ready()

    def _agent_command(self) -> list[object]:
        return [sys.executable, "-m", "gridwire.sandbox.agent", self.dir]

    def _agent_ready(self) -> bool:
        ready = self.run / "agent.ready"
        return ready.exists() and ready.read_text() == str(self.agent.pid)


def _answers(url: str) -> bool:
    try:
        return urllib3.request("GET", url, retries=False, timeout=5).status == 200
    except urllib3.exceptions.HTTPError:
        return False
