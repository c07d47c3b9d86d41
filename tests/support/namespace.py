"""A test's namespace, as far as the Kubernetes API alone shows it."""

import contextlib
import json
import time
import urllib.parse

import pytest
import urllib3

from gridwire.errors import GridwireError
from gridwire.sandbox import bootstrap
from gridwire.sandbox.api import ApiError
from tests.support import console


def condition(body, kind):
    """An object's condition of that type, or an empty dictionary."""
    conditions = (body or {}).get("status", {}).get("conditions") or []
    return next((entry for entry in conditions if entry["type"] == kind), {})


class Namespace:
    """Kinds are given as kubectl takes them: "vm", "gwapp", "ConfigMap", "datavolumes".

    Each kind of cluster adds power_events(), console() and url().
    """

    def __init__(self, cluster, name):
        self.cluster = cluster
        self.name = name

    def __str__(self):
        return self.name

    def apply(self, *manifests):
        """Server-side applies dictionaries, YAML text or files, and returns the last object."""
        applied = None
        for manifest in manifests:
            text = manifest.read_text() if hasattr(manifest, "read_text") else manifest
            for body in bootstrap.parse(text) if isinstance(text, str) else [text]:
                applied = self.cluster.api.apply(self.cluster.with_images(body), self.name, manager="test")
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
        timeout *= self.cluster.patience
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
            pause = min(pause * 1.3, 0.3 * self.cluster.patience)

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

    def shell(self, vm, command, check=True, timeout=240):
        """Runs one line in the root shell on a kit image's serial console. With check=False: (status, output)."""
        self.wait(lambda: self.get("vmi", vm)["status"]["phase"] == "Running", f"{vm} to run")
        with contextlib.closing(console.connect(self.cluster, self.name, vm, "console")) as line:
            status, output = console.run(line, command, timeout)
        assert status == 0 or not check, f"{vm}: `{command}` ended with {status}: {output}"
        return output if check else (status, output)

    def describe(self):
        lines = []
        with contextlib.suppress(GridwireError, urllib3.exceptions.HTTPError):
            for kind in ("vm", "vmi", "dv", "pvc"):
                for each in self.list(kind):
                    status = each.get("status", {})
                    state = status.get("printableStatus") or status.get("phase")
                    lines.append(f"{kind}/{each['metadata']['name']}: {state}")
            for event in self.list("events"):
                if event["type"] == "Warning":
                    lines.append(f"{event['involvedObject'].get('name')}: {event.get('message')}")
            for application in self.list("gwapp"):
                lines.append(f"{application['metadata']['name']}: {json.dumps(application.get('status'))}")
        return "\n".join(lines)

    def close(self):
        """Stops this namespace's guests now. Deleting the namespace alone would take several seconds to."""
        with contextlib.suppress(GridwireError, urllib3.exceptions.HTTPError):
            self.delete("namespace", self.name)
            self.delete("gwapp")
            self.delete("vm")

    def _path(self, kind, name=None):
        return self.cluster.api.resource(kind).path(self.name, name)
