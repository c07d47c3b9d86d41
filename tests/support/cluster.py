"""What tests use to talk to a sandbox."""

import contextlib
import json
import re
import secrets
import subprocess
import sys
import time
import urllib.parse

import pytest
import urllib3

from gridwire.errors import GridwireError
from gridwire.sandbox import bootstrap, credentials
from gridwire.sandbox.api import ApiError
from gridwire.sandbox.cluster import Sandbox
from gridwire.sandbox.layout import OPERATOR_USER, OUTSIDE_ADDRESS
from tests.support import console

WRITES = ("create", "update", "patch", "delete", "deletecollection")


def condition(body, kind):
    """An object's condition of that type, or an empty dictionary."""
    conditions = (body or {}).get("status", {}).get("conditions") or []
    return next((entry for entry in conditions if entry["type"] == kind), {})


def _tail(path, lines):
    return f"--- {path}\n" + "\n".join(path.read_text(errors="replace").splitlines()[-lines:])


def _records(path, offset=0):
    if not path.exists():
        return []
    with path.open("rb") as file:
        file.seek(offset)
        return [json.loads(line) for line in file if line.endswith(b"\n")]


class Cluster(Sandbox):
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


class Namespace:
    """Kinds are given as kubectl takes them: "vm", "gwapp", "ConfigMap", "datavolumes"."""

    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name

    def __str__(self):
        return self.name

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace", self.name, *arguments, **options)

    def apply(self, *manifests):
        """Server-side applies dictionaries, YAML text or files, and returns the last object."""
        applied = None
        for manifest in manifests:
            text = manifest.read_text() if hasattr(manifest, "read_text") else manifest
            for body in bootstrap.parse(text) if isinstance(text, str) else [text]:
                applied = self.cluster.api.apply(body, self.name, manager="test")
        return applied

    def get(self, kind, name):
        """The object, or None."""
        try:
            return self.cluster.api.request("GET", self._path(kind, name))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind, selector=""):
        query = urllib.parse.urlencode({"labelSelector": selector})
        return self.cluster.api.request("GET", f"{self._path(kind)}?{query}")["items"]

    def patch(self, kind, name, patch):
        """A dictionary is a merge patch, a list a JSON patch."""
        headers = {"Content-Type": f"application/{'merge' if isinstance(patch, dict) else 'json'}-patch+json"}
        return self.cluster.api.request("PATCH", self._path(kind, name), patch, headers)

    def delete(self, kind, name=None, propagation="Background"):
        """Does not wait. With no name, deletes all of the kind."""
        self.cluster.api.request("DELETE", self._path(kind, name), {"propagationPolicy": propagation})

    def wait(self, check, what=None, timeout=90):
        """Returns the first true result of check(). Missing fields and refused connections mean "not yet"."""
        __tracebackhide__ = True
        deadline, pause = time.monotonic() + timeout, 0.02
        while True:
            try:
                if outcome := check():
                    return outcome
            except (LookupError, TypeError, OSError, AssertionError, urllib3.exceptions.HTTPError) as error:
                outcome = error
            if time.monotonic() > deadline:
                waited = f"Waited {timeout} s for {what or check}; last saw {outcome!r}"
                pytest.fail(f"{waited}\n{self.describe()}")
            time.sleep(pause)
            pause = min(pause * 1.3, 0.3)

    def wait_condition(self, kind, name, type="Ready", status="True", timeout=90):
        """Returns the object once the condition holds for its current generation."""
        __tracebackhide__ = True

        def holds():
            body = self.get(kind, name)
            found, generation = condition(body, type), body["metadata"].get("generation")
            return (
                found["status"] == status
                and found.get("observedGeneration", generation) == generation
                and body
            )

        return self.wait(holds, f"{kind}/{name} to have {type}={status}", timeout)

    def wait_gone(self, kind, name, timeout=90):
        __tracebackhide__ = True
        self.wait(lambda: self.get(kind, name) is None, f"{kind}/{name} to go", timeout)

    def rules(self, *rules):
        """Replaces the rules that make VMs of this namespace slow or broken. See docs/sandbox.md."""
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

    def shell(self, vm, command, check=True, timeout=240):
        """Runs one line in the root shell on a kit image's serial console. With check=False: (status, output)."""
        self.wait(lambda: self.get("vmi", vm)["status"]["phase"] == "Running", f"{vm} to run")
        with contextlib.closing(console.connect(self.cluster, self.name, vm, "console")) as line:
            status, output = console.run(line, command, timeout)
        assert status == 0 or not check, f"{vm}: `{command}` ended with {status}: {output}"
        return output if check else (status, output)

    def url(self, service, port=None):
        published = self.cluster.published_ports(self.name, service)
        return f"http://127.0.0.1:{published[port or next(iter(published))]}"

    def describe(self):
        parts = []
        with contextlib.suppress(GridwireError, urllib3.exceptions.HTTPError):
            parts.append(self.kubectl("get", "vm,vmi,dv,pvc,events", check=False).stdout)
            for application in self.list("gwapp"):
                parts.append(f"{application['metadata']['name']}: {json.dumps(application.get('status'))}")
        parts += [
            _tail(path, 25) for path in sorted(self.cluster.console_log(self.name, "x").parent.glob("*"))
        ]
        parts += [_tail(d.log, 30) for d in (self.cluster.agent, self.cluster.operator) if d.log.exists()]
        return "\n".join(parts)

    def close(self):
        """Stops this namespace's guests now. Deleting the namespace alone would take several seconds to."""
        with contextlib.suppress(GridwireError, urllib3.exceptions.HTTPError):
            self.delete("namespace", self.name)
            self.delete("gwapp")
            self.delete("vm")

    def _path(self, kind, name=None):
        return self.cluster.api.resource(kind).path(self.name, name)
