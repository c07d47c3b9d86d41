"""What tests use to talk to a sandbox."""

import contextlib
import json
import re
import secrets
import subprocess
import sys

from gridwire.sandbox import bootstrap, credentials
from gridwire.sandbox.cluster import Sandbox
from gridwire.sandbox.layout import OPERATOR_USER, OUTSIDE_ADDRESS
from tests.support.namespace import Namespace as AnyNamespace
from tests.support.namespace import condition as condition

WRITES = ("create", "update", "patch", "delete", "deletecollection")
_new_rules = []


def take_idle_rules():
    """The rules that were set since the last call, and that no VM has run under."""
    rules, _new_rules[:] = _new_rules[:], []
    return [rule for where, rule in rules if rule not in [each["rule"] for each in where.power_events()]]


def _tail(path, lines):
    return f"--- {path}\n" + "\n".join(path.read_text(errors="replace").splitlines()[-lines:])


def _records(path, offset=0):
    if not path.exists():
        return []
    with path.open("rb") as file:
        file.seek(offset)
        return [json.loads(line) for line in file if line.endswith(b"\n")]


class Cluster(Sandbox):
    is_sandbox = True
    patience = 1
    block_class = "sandbox-block"

    def with_images(self, body):
        """A sandbox imports images from the cache that they were built in."""
        return body

    def kubectl(self, *arguments, input=None, check=True):
        """Returns standard output, or with check=False the whole CompletedProcess."""
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.run / 'kubectl'}"]
        command = [self.bin / "kubectl", *options, *map(str, arguments)]
        result = subprocess.run(command, input=input, capture_output=True, text=True, check=False)
        if not check:
            return result
        assert result.returncode == 0, f"kubectl {' '.join(map(str, arguments))}: {result.stderr}"
        return result.stdout

    def namespace(self, prefix="test"):
        name = f"{prefix}-{secrets.token_hex(3)}"
        self.api.apply(bootstrap.namespace(name))
        return Namespace(self, name)

    def audit_mark(self):
        return self.audit_log.stat().st_size if self.audit_log.exists() else 0

    def requests(self, since=0, user=OPERATOR_USER, verbs=None, namespace=None):
        """Audit events after an audit_mark(). The node agent and the control plane are not audited."""
        return [
            event
            for event in _records(self.audit_log, since)
            if event["stage"] == ("ResponseStarted" if event["verb"] == "watch" else "ResponseComplete")
            and user in (None, event["user"].get("username"))
            and (verbs is None or event["verb"] in verbs)
            and namespace in (None, event.get("objectRef", {}).get("namespace"))
        ]

    def writes(self, since=0, user=OPERATOR_USER, namespace=None):
        """Each write as "verb URI", but for renewals of the leader's Lease."""
        events = self.requests(since, user, WRITES, namespace)
        return [f"{e['verb']} {e['requestURI']}" for e in events if e["objectRef"]["resource"] != "leases"]

    def delete_in_etcd(self, kind, namespace, name):
        """Removes an object past the API server, its finalizers and its admission."""
        resource = self.api.resource(kind) if self.apiserver.pid else self.api._resources[kind.lower()]
        keys = self.etcdctl("get", "/registry/", "--prefix", "--keys-only").split()
        stored_as = {"services": "services/specs"}.get(resource.plural, resource.plural)
        (key,) = [key for key in keys if key.endswith(f"/{stored_as}/{namespace}/{name}")]
        self.etcdctl("del", key)

    def compact_etcd(self):
        """Drops history, so that a watch cannot resume and must list again."""
        revision = json.loads(self.etcdctl("get", "/", "-w", "json"))["header"]["revision"]
        self.etcdctl("compact", str(revision))

    @contextlib.contextmanager
    def outside_server(self, directory):
        """Serves a folder over HTTP from outside the cluster, and gives its URL. outside.test is the same host."""
        line = self.outside(
            sys.executable, "-u", "-m", "http.server", "0", "-b", OUTSIDE_ADDRESS, "-d", directory
        )
        with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                yield re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            finally:
                server.kill()

    def account_kubeconfig(self, namespace, name):
        """Creates a ServiceAccount with no rights, and returns the path of its kubeconfig."""
        self.api.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}, namespace)
        path = self.pki / f"{namespace}.{name}.kubeconfig"
        credentials.write_kubeconfig(self, path, bootstrap.account_token(self.api, namespace, name))
        return path


class Namespace(AnyNamespace):
    """It reads the sandbox's own logs and ports, which are exact and pass through the Services themselves."""

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace", self.name, *arguments, **options)

    def rules(self, *rules):
        """Replaces the rules that make VMs of this namespace slow or broken. See docs/sandbox.md."""
        _new_rules.extend((self, rule) for rule in rules)
        metadata, data = {"name": "sandbox-rules"}, {"rules": json.dumps(rules)}
        self.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})

    def power_events(self, *events):
        """In order, each boot, ready, shutdown, off and crash of this namespace's VMs."""
        return [
            record
            for record in _records(self.cluster.power_log)
            if record["namespace"] == self.name and (not events or record["event"] in events)
        ]

    def console(self, vm):
        """Everything that a VM has written to its serial line, over all its boots."""
        return self.cluster.console_log(self.name, vm).read_text(errors="replace")

    def url(self, service, port=None):
        published = self.cluster.published_ports(self.name, service)
        return f"http://127.0.0.1:{published[port or next(iter(published))]}"

    def describe(self):
        consoles = sorted(self.cluster.console_log(self.name, "x").parent.glob("*"))
        logs = [each.log for each in (self.cluster.agent, self.cluster.operator) if each.log.exists()]
        return "\n".join([super().describe(), *(_tail(path, 25) for path in (*consoles, *logs))])
