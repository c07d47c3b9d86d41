"""Learns of boots and shutdowns by watching VirtualMachineInstances."""

import json
import threading
import time

import urllib3

from gridwire.model import labels
from tests.support import access
from tests.support.namespace import condition

_WATCH_SECONDS = 10


def _events(vmi):
    """All that has happened to it, in order, as far as its present state tells."""
    status = vmi.get("status", {})
    if "Running" not in [each["phase"] for each in status.get("phaseTransitionTimestamps", [])]:
        return []
    happened = {
        "boot": True,
        "ready": condition(vmi, "Ready").get("status") == "True",
        "shutdown": "deletionTimestamp" in vmi["metadata"],
        "off": status["phase"] == "Succeeded",
        "crash": status["phase"] == "Failed",
    }
    return [event for event, holds in happened.items() if holds]


class PowerLog:
    """Its records are those of a sandbox's power.jsonl."""

    def __init__(self, namespace):
        self._namespace = namespace
        self._path = namespace.cluster.api.resource("vmi").path(namespace.name)
        self._records = {}
        self._changed = threading.Condition()
        self._closed = threading.Event()
        listed = namespace.cluster.api.request("GET", self._path)
        for vmi in listed["items"]:
            self._note(vmi)
        version = listed["metadata"]["resourceVersion"]
        threading.Thread(target=self._watch, args=[version], daemon=True).start()

    def close(self):
        self._closed.set()

    def records(self):
        """Includes all that the API server knows now, even if the watch lags."""
        known = {
            (vmi["metadata"]["uid"], event) for vmi in self._namespace.list("vmi") for event in _events(vmi)
        }
        with self._changed:
            if not self._changed.wait_for(lambda: known <= self._records.keys(), timeout=60):
                raise RuntimeError(f"the watch has missed {known - self._records.keys()}")
            return list(self._records.values())

    def _watch(self, version):
        query = f"watch=true&allowWatchBookmarks=true&timeoutSeconds={_WATCH_SECONDS}"
        while not self._closed.is_set():
            path = f"{self._path}?{query}&resourceVersion={version}"
            try:
                for change in map(json.loads, access.stream(self._namespace.cluster.kubeconfig, path)):
                    assert change["type"] != "ERROR", change
                    version = change["object"]["metadata"]["resourceVersion"]
                    self._note(change["object"])
            except urllib3.exceptions.HTTPError:
                # A watch resumes where it broke, so nothing is lost.
                self._closed.wait(1)

    def _note(self, vmi):
        metadata = vmi["metadata"]
        with self._changed:
            for event in _events(vmi):
                record = {
                    "event": event,
                    "name": metadata["name"],
                    "instance": metadata.get("annotations", {}).get(labels.INSTANCE),
                    "uid": metadata["uid"],
                    "time": time.time(),
                }
                self._records.setdefault((metadata["uid"], event), record)
            self._changed.notify_all()
