import pytest

from gridwire.model import labels
from tests.core.samples import Tiers
from tests.support.cluster import condition


class Deployed(Tiers):
    """The sample application in a sandbox without guests."""

    def __init__(self, namespace):
        super().__init__()
        self.ns = namespace
        self._boots_seen = 0

    def apply(self):
        self.ns.apply(*(obj | {"metadata": obj["metadata"] | {"namespace": self.ns.name}} for obj in self))

    def until(self, phase, holds=lambda status: True):
        def reached():
            body = self.ns.get("gwapp", "app")
            status = body["status"]
            return (
                status["observedGeneration"] == body["metadata"]["generation"]
                and status["phase"] == phase
                and holds(status)
                and status
            )

        self.status = self.ns.wait(reached, f"phase {phase}")
        self.message = condition({"status": self.status}, "Ready")["message"]
        return self.status

    def change(self, phase="Running", holds=lambda status: True):
        """Applies what has been edited, and waits until the operator has worked it through."""
        before = (self.ns.get("gwapp", "app") or {}).get("status", {}).get("revision")
        self.apply()
        return self.until(phase, lambda status: status["revision"] != before and holds(status))

    def start(self):
        self.change()
        self.new_boots()
        return self

    def new_boots(self):
        boots = [event["instance"] for event in self.ns.power_events("boot")]
        seen, self._boots_seen = self._boots_seen, len(boots)
        return boots[seen:]

    def ask(self, key, value):
        self.ns.patch("gwapp", "app", {"metadata": {"annotations": {key: value}}})

    def uids(self, kind):
        return {
            obj["metadata"]["name"]: obj["metadata"]["uid"] for obj in self.ns.list(kind, labels.APPLICATION)
        }


@pytest.fixture
def app(namespace):
    return Deployed(namespace)
