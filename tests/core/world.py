"""The planner on a fake clock, for what takes minutes or hours. tests/lifecycle has the real API server."""

import copy
import itertools
from collections import defaultdict
from datetime import UTC, datetime

from gridwire.compiler.sources import FileSources
from gridwire.model import kinds, labels
from gridwire.model.objects import annotation
from gridwire.model.report import GuestReport
from gridwire.model.settings import Settings
from gridwire.planner.desired import desire
from gridwire.planner.inventory import references
from gridwire.planner.observed import Observed
from gridwire.planner.plan import plan
from gridwire.planner.power import timestamp


class World:
    def __init__(self, objects):
        self.objects = list(objects)
        self.application = self.objects[-1]
        self.now = datetime(2027, 1, 1, tzinfo=UTC).timestamp()
        self.application["metadata"] |= {
            "uid": "app",
            "generation": 1,
            "creationTimestamp": timestamp(self.now),
        }
        self.children = defaultdict(dict)
        self.says = lambda instance: {}
        """What a kit reports besides being ready; None when it does not answer."""
        self.probe_fails = set()
        self.silences = {}
        self.boots, self.events, self.operations, self.writes = [], [], [], 0
        self._uids = itertools.count()
        self._desired = None
        self.settle()

    @property
    def running(self):
        return {annotation(vmi, labels.INSTANCE): vmi for vmi in self.children[kinds.VMI].values()}

    def edited(self):
        self._desired = None
        self.settle()

    def run(self, seconds, step=10):
        for _ in range(seconds // step):
            self.now += step
            self.settle()

    def settle(self):
        for _ in range(50):
            observed = Observed(self.application, self.children, self._reports(), silences=self.silences)
            if not (self._desired and self._desired.fits(observed)):
                self._desired = desire(observed, FileSources(self.objects), Settings())
            self.plan = plan(observed, self._desired, datetime.fromtimestamp(self.now, UTC))
            self.application["status"] = self.plan.status
            self.events += self.plan.events
            self.operations += self.plan.operations
            for action in self.plan.actions:
                self._carry_out(action)
            if not self._run_machines() and not self.plan.actions:
                return
        raise AssertionError(f"the planner does not come to rest: {self.plan.actions}")

    def _new(self, metadata):
        return metadata | {"uid": f"{next(self._uids):08}", "creationTimestamp": timestamp(self.now)}

    def _carry_out(self, action):
        self.writes += 1
        objects, body = self.children[action.kind], copy.deepcopy(action.body)
        if action.verb == "create":
            assert action.name not in objects
            status = {"status": {"phase": "Bound"}} if action.kind is kinds.CLAIM else {}
            objects[action.name] = body | {"metadata": self._new(body["metadata"])} | status
        elif action.verb == "replace":
            objects[action.name] = body
        else:
            assert objects.pop(action.name)["metadata"]["uid"] == action.uid

    def _run_machines(self):
        vmis = self.children[kinds.VMI]
        on = {
            name: vm for name, vm in self.children[kinds.VM].items() if vm["spec"]["runStrategy"] == "Always"
        }
        changes = on.keys() ^ vmis.keys()
        for name in sorted(changes):
            if not vmis.pop(name, None):
                template = copy.deepcopy(on[name]["spec"]["template"])
                metadata = self._new(template["metadata"] | {"name": name})
                vmis[name] = {"kind": kinds.VMI.name, "metadata": metadata, "spec": template["spec"]}
                self.boots.append((annotation(template, labels.INSTANCE), self.now))
        for instance, vmi in self.running.items():
            since = vmi["metadata"]["creationTimestamp"]
            ready = {
                "type": "Ready",
                "status": str(instance not in self.probe_fails),
                "lastTransitionTime": since,
            }
            changes |= {instance} if vmi.get("status", {}).get("conditions") != [ready] else set()
            interfaces = [{"name": "management", "ipAddress": "127.0.0.1"}]
            vmi["status"] = {"phase": "Running", "conditions": [ready], "interfaces": interfaces}
        return changes

    def _reports(self):
        reports = {}
        for instance, vmi in self.running.items():
            config = next(
                self.children[kind][name] for kind, name in references(vmi) if kind is kinds.CONFIG_MAP
            )
            if (said := self.says(instance)) is not None:
                usual = {"revision": annotation(config, labels.CONFIG_REVISION), "ready": True}
                reports[vmi["metadata"]["uid"]] = GuestReport(**usual | said)
        return reports
