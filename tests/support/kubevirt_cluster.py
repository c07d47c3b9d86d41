"""Any cluster that has KubeVirt and Gridwire, known by its kubeconfig alone."""

import contextlib
import fcntl
import re
import secrets

import pytest

from gridwire import paths
from gridwire.images.push import push_disk
from gridwire.sandbox import bootstrap
from gridwire.sandbox.api import Api
from tests.support import access
from tests.support.forwarding import Forwarder
from tests.support.namespace import Namespace
from tests.support.power import PowerLog

_PLACEHOLDER = "docker://registry.example/"
_LABEL = "gridwire.io/test"


class KubeVirtCluster:
    is_sandbox = False
    patience = 3
    """Imports, clones and pods take time that a sandbox does not, so every timeout is this much longer."""

    def __init__(self, kubeconfig, registry=None, pull_registry=None, insecure=False, block_class=None):
        self.kubeconfig = kubeconfig
        self.api = Api(kubeconfig)
        self.block_class = block_class
        self._registry, self._pull_registry, self._insecure = registry, pull_registry or registry, insecure
        self._namespaces = []
        self._pushed = set()

    def check(self):
        """Ends the run at once where every test would wait in vain."""
        classes = str(self.api.request("GET", self.api.resource("gwclass").path("system"))["items"])
        if "docker://" not in classes:
            pytest.exit("The namespace system has no catalog: see docs/install.md", returncode=2)
        if not self._registry and _PLACEHOLDER not in classes:
            pytest.exit("Say where to push the tests' disk images: REGISTRY=HOST/PATH", returncode=2)

    def namespace(self, prefix="test"):
        body = bootstrap.namespace(f"gridwire-{prefix}-{secrets.token_hex(4)}")
        body["metadata"]["labels"] = {_LABEL: "true"}
        # Not applied: a namespace that exists is somebody else's.
        self.api.request("POST", "/api/v1/namespaces", body)
        self._namespaces.append(KubeVirtNamespace(self, body["metadata"]["name"]))
        return self._namespaces[-1]

    def close(self):
        for namespace in self._namespaces:
            namespace.close()
        for namespace in self._namespaces:
            namespace.wait_gone("namespace", namespace.name)

    def with_images(self, value):
        """Pushes the built images that a manifest names, and returns it with their new URLs."""
        if isinstance(value, dict):
            return {key: self.with_images(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.with_images(each) for each in value]
        is_image = isinstance(value, str) and value.startswith(_PLACEHOLDER)
        return self._push(value) if is_image and self._registry else value

    def _push(self, url):
        disk = paths.stored_image(url).resolve(strict=True)
        # The tag is the disk's digest, so it replaces nothing and a later run finds it there.
        image = f"gridwire-test-{re.split('[/:]', url)[-2]}:{disk.stem[:16]}"
        if image not in self._pushed:
            with disk.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                target = f"docker://{self._registry}/{image}"
                push_disk(disk, target, existing="keep", insecure=self._insecure)
            self._pushed.add(image)
        return f"docker://{self._pull_registry}/{image}"


class KubeVirtNamespace(Namespace):
    def __init__(self, cluster, name):
        super().__init__(cluster, name)
        self._power = PowerLog(self)
        self._forwarders = {}

    def power_events(self, *events):
        return [record for record in self._power.records() if not events or record["event"] in events]

    def console(self, vm):
        """What a VM has written to its serial line since it was powered on."""
        (pod,) = self.list("pods", f"kubevirt.io/created-by={self.get('vmi', vm)['metadata']['uid']}")
        path = f"{self._path('pods', pod['metadata']['name'])}/log?container=guest-console-log"
        return access.stream(self.cluster.kubeconfig, path).read().decode(errors="replace")

    def url(self, service, port=None):
        ports = self.get("service", service)["spec"]["ports"]
        port = port or next(each["port"] for each in ports if each["protocol"] == "TCP")
        if (service, port) not in self._forwarders:
            self._forwarders[service, port] = Forwarder(self, service, port)
        return f"http://127.0.0.1:{self._forwarders[service, port].server_address[1]}"

    def describe(self):
        parts = [super().describe()]
        for name in (vmi["metadata"]["name"] for vmi in self.list("vmi")):
            # A guest that has not started has no log.
            with contextlib.suppress(AssertionError, TypeError, ValueError):
                parts += [f"--- {name}", *self.console(name).splitlines()[-15:]]
        return "\n".join(parts)

    def detach(self):
        """Stops watching and forwarding."""
        self._power.close()
        while self._forwarders:
            self._forwarders.popitem()[1].close()

    def close(self):
        self.detach()
        super().close()
