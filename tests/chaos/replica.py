"""An operator process behind a proxy of its own, under the chart's RBAC."""

import contextlib
import json

from gridwire.sandbox import bootstrap
from gridwire.sandbox.layout import free_port
from tests.chaos.proxy import Proxy
from tests.controller import shop
from tests.support import sandboxes


@contextlib.contextmanager
def sandbox_without_operator(directory, **options):
    with sandboxes.running(directory, operator=False, **options) as cluster:
        bootstrap.install_operator_account(cluster.api, cluster)
        yield cluster


class Replica:
    def __init__(self, cluster, name, *flags):
        self.name = name
        self.port = free_port()
        self.proxy = Proxy(cluster)
        self.process = cluster.operator_replica(name, self.port, self.proxy.kubeconfig)
        self._flags = ("--identity", name, *flags)

    def start(self, wait=True):
        self.process.start(*self._flags, wait=wait)
        return self

    def close(self):
        self.process.kill()
        self.proxy.close()

    def metric(self, name, **labels):
        return shop.metric(self.port, name, **labels)

    @property
    def is_leader(self):
        return self.metric("gridwire_leader") == 1

    def log(self):
        return [json.loads(line) for line in self.process.log.read_text().splitlines()]

    def crashes(self):
        return [line for line in self.log() if line["message"] == "reconcile crashed"]
