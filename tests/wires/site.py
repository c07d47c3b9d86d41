"""Nodes on a switch, each with the chart's agent under the chart's rights, and guests that are bare namespaces.

A guest is attached by the real CNI plugins, from the objects that the operator renders. It has no firewall,
and may send any frame.
"""

import asyncio
import contextlib
import ipaddress
import itertools
import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from gridwire.manifests.render import render
from gridwire.model import labels
from gridwire.sandbox import bootstrap, credentials, programs
from gridwire.sandbox.agent import relay
from tests.deploy.support import CHARTS, container_arguments, only, rendered
from tests.wires.namespaces import namespaces

PATIENCE_SECONDS = 120
API = f"/apis/{labels.API_VERSION}"


def until(holds, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := holds()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return found


@contextlib.contextmanager
def site(cluster, directory, count, network="192.0.2.0/24", interval=0.5):
    with namespaces() as new_namespace, contextlib.ExitStack() as cleanup:
        yield Site(cluster, directory, new_namespace, cleanup, count, network, interval)


class Site:
    def __init__(self, cluster, directory, new_namespace, cleanup, count, network, interval):
        self.cluster, self.api, self.directory = cluster, cluster.api, directory
        self.new_namespace, self.cleanup = new_namespace, cleanup
        self.network, self.interval = ipaddress.ip_network(network), interval
        self.loop = asyncio.new_event_loop()
        thread = threading.Thread(target=self.loop.run_forever)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(self.loop.call_soon_threadsafe, self.loop.stop)
        cleanup.callback(self._forget_tunnels)
        objects = rendered(CHARTS / "gridwire", "--show-only=templates/node-rules.yaml")
        self.daemon_set, account = only(objects, "DaemonSet"), only(objects, "ServiceAccount")["metadata"]
        bootstrap.apply_all(self.api, (each for each in objects if each is not self.daemon_set))
        self.kubeconfig = directory / "agent.kubeconfig"
        token = bootstrap.account_token(self.api, account["namespace"], account["name"])
        credentials.write_kubeconfig(cluster, self.kubeconfig, token)
        self.switch = new_namespace()
        self.switch.ip("link add switch mtu 9000 up type bridge")
        prefix = f"wires-{secrets.token_hex(2)}"
        self.nodes = [Node(self, f"{prefix}-{number}", number) for number in range(1, count + 1)]

    def start(self):
        for node in self.nodes:
            node.start(wait=False)
        for node in self.nodes:
            node.said("ready")
        return self.nodes

    def tunnels(self):
        return self.api.request("GET", f"{API}/wiretunnels")["items"]

    def _forget_tunnels(self):
        for plural in ("wiretunnels", "wirenodes"):
            for each in self.api.request("GET", f"{API}/{plural}")["items"]:
                self.remove(f"{API}/{plural}/{each['metadata']['name']}")

    def remove(self, path):
        with contextlib.suppress(bootstrap.ApiError):
            self.api.request("DELETE", path, {"gracePeriodSeconds": 0})


class Node:
    def __init__(self, site, name, number):
        self.site, self.name, self.net = site, name, site.new_namespace()
        self.address, self.uplink = str(site.network[number]), f"node{number}"
        self.log, self.process = site.directory / f"{name}.log", None
        site.switch.ip(f"link add {self.uplink} master switch up type veth peer eth0 netns {self.net.path}")
        flags = "nodad" if site.network.version == 6 else ""
        self.net.ip(
            "link set lo up",
            "link set eth0 up",
            f"address add {self.address}/{site.network.prefixlen} dev eth0 {flags}",
        )
        status = {"addresses": [{"type": "InternalIP", "address": self.address}]}
        body = {"metadata": {"name": name}, "spec": {"unschedulable": True}, "status": status}
        site.api.request("POST", "/api/v1/nodes", body)
        site.cleanup.callback(site.remove, f"/api/v1/nodes/{name}")
        port = site.cluster.ports.apiserver
        listener = relay.listen(self.net.socket(kind=socket.SOCK_STREAM), port)
        serving = relay.serve(listener, lambda: relay.connect(socket.socket(), "127.0.0.1", port))
        server = asyncio.run_coroutine_threadsafe(serving, site.loop).result()
        site.cleanup.callback(site.loop.call_soon_threadsafe, server.close)
        site.cleanup.callback(self.kill)

    def command(self):
        """The DaemonSet's, with no capability but those that it gets."""
        (container,) = self.site.daemon_set["spec"]["template"]["spec"]["containers"]
        granted = "".join(f",+{each.lower()}" for each in container["securityContext"]["capabilities"]["add"])
        return [
            *(*self.net.enter, "setpriv", "--no-new-privs", f"--bounding-set=-all{granted}"),
            *(
                "env",
                f"NODE_NAME={self.name}",
                f"PATH={Path(sys.executable).parent}{os.pathsep}{programs.search_path()}",
            ),
            *(*container["command"], *container_arguments(self.site.daemon_set, NODE_NAME=self.name)),
            *(f"--kubeconfig={self.site.kubeconfig}", f"--interval={self.site.interval}"),
        ]

    def start(self, wait=True):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command(), stderr=log)
        if wait:
            self.said("ready")

    def said(self, line):
        def has_said():
            assert self.process.poll() is None, self.log.read_text()
            return line in self.log.read_text().splitlines()

        until(has_said, f'{self.name} to say "{line}"')

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def findings(self):
        return self.site.api.request("GET", f"{API}/wirenodes/{self.name}")["spec"]

    def floods(self, guest):
        """The nodes to which it floods that guest's wire."""
        entries = json.loads(self.net.run("bridge", "-json", "fdb"))
        return {
            each["dst"]
            for each in entries
            if each["ifname"] == guest.tunnel and each["mac"] == "00:00:00:00:00:00"
        }


class Guest:
    """The first NIC of one instance of a compiled application."""

    _numbers = itertools.count(1)

    def __init__(self, node, topology, instance, annotations=True, start=True):
        objects = render(topology)
        vm = next(
            each
            for each in objects
            if each["kind"] == "VirtualMachine"
            and each["metadata"]["annotations"][labels.INSTANCE] == instance
        )
        template = vm["spec"]["template"]
        network = next(
            each["multus"]["networkName"] for each in template["spec"]["networks"] if "multus" in each
        )
        attachment = next(
            each
            for each in objects
            if each["kind"] == "NetworkAttachmentDefinition" and each["metadata"]["name"] == network
        )
        self._config = json.loads(attachment["spec"]["config"])
        (nic, *_) = next(each for each in topology.instances if each.name == instance).nics
        self.node, self.net, self.mac = node, node.site.new_namespace(), nic.mac
        self.address = next(address for (name, _), address in nic.wire.addresses.items() if name == instance)
        self.bridge = topology.names.network(nic.wire.name)
        self.tunnel = f"gx{self.bridge[2:]}"
        self._name = f"{vm['metadata']['name']}-{next(self._numbers)}"
        metadata = template["metadata"] | {"name": self._name} | ({} if annotations else {"annotations": {}})
        spec = {"nodeName": node.name, "containers": [{"name": "compute", "image": "none"}]}
        self._pods, self._pod = (
            f"/api/v1/namespaces/{topology.names.namespace}/pods",
            {"metadata": metadata, "spec": spec},
        )
        if start:
            self.announce()
            self.attach()

    def announce(self):
        self.node.site.api.request("POST", self._pods, self._pod)
        self.node.site.cleanup.callback(self.node.site.remove, f"{self._pods}/{self._name}")

    def attach(self, is_running=True):
        directory, result = programs.prefix() / "lib/cni", None
        for plugin in self._config.get("plugins", [self._config]):
            config = (
                plugin | {key: self._config[key] for key in ("name", "cniVersion")} | {"prevResult": result}
            )
            result = json.loads(
                self.node.net.run(
                    directory / plugin["type"],
                    stdin=json.dumps(config),
                    CNI_COMMAND="ADD",
                    CNI_PATH=str(directory),
                    CNI_CONTAINERID=self._name,
                    CNI_NETNS=self.net.path,
                    CNI_IFNAME="pod1",
                    CNI_ARGS=f"IgnoreUnknown=true;MAC={self.mac}",
                )
            )
        self.port, self.attached_at = result["interfaces"][1]["name"], time.perf_counter()
        # The names that KubeVirt leaves, with a bridge in the place of its dummy link. eth stands for the guest.
        self.net.ip(
            "link set pod1 down",
            f"link set pod1 name 1-nic address 02:{secrets.token_bytes(5).hex(':')} addrgenmode none",
            f"link add pod1 address {self.mac} type bridge",
            f"link add eth address {self.mac} type bridge mcast_snooping 0",
            "link set eth addrgenmode none",
            "link set eth up",
            "link set 1-nic up",
            f"address add {self.address}/22 dev eth",
            *(["link set 1-nic master eth"] if is_running else []),
        )

    def run(self):
        self.net.ip("link set 1-nic master eth")

    def stop(self):
        self.net.ip("link delete 1-nic")
        self.node.site.remove(f"{self._pods}/{self._name}")

    def reaches(self, other, size=8):
        """By UDP, never fragmented."""
        with self.net.socket() as sender, other.net.socket() as receiver:
            receiver.bind((other.address, 0))
            receiver.settimeout(0.02)
            sender.setsockopt(socket.IPPROTO_IP, 10, 2)
            sender.sendto(bytes(size), receiver.getsockname())
            try:
                return len(receiver.recv(size)) == size
            except TimeoutError:
                # The kernel would not ask again for a second.
                self.net.ip("neighbour flush dev eth nud all")
                return False

    def joins(self, other):
        until(lambda: self.reaches(other) and other.reaches(self), f"{self._name} to reach {other._name}")
