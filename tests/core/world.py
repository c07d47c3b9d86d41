"""The planner on a fake clock and a cluster in memory. tests/lifecycle has the real API server."""

from dataclasses import replace
from datetime import UTC, datetime

from gridwire.compiler.sources import FileSources
from gridwire.model import kinds, labels
from gridwire.model.objects import annotation, condition, is_terminating, timestamp
from gridwire.model.questions import Answer, DryRun, Neighbours
from gridwire.model.report import GuestReport
from gridwire.model.settings import Settings
from gridwire.planner.actions import Refusal, in_waves
from gridwire.planner.conditions import events_of, with_history
from gridwire.planner.desired import desire
from gridwire.planner.inventory import Inventory
from gridwire.planner.observed import Observed
from gridwire.planner.plan import plan
from gridwire.planner.preview import preview
from tests.core.memory_cluster import Conflict, MemoryCluster, Refused, configs_of, copied, is_running


class World:
    """The last of the objects is the Application. Edit them in place, and then call `edited`."""

    def __init__(self, objects, settle=True):
        self.objects = list(objects)
        self.application = self.objects[-1]
        self.cluster = MemoryCluster(datetime(2027, 1, 1, tzinfo=UTC).timestamp())
        self.children = self.cluster.objects
        self.says = lambda instance: {}
        """What a kit reports besides being ready; None when it does not answer."""
        self.probe_fails = set()
        self.silences = {}
        self.boots, self.events, self.operations, self.writes = [], [], [], 0
        self.before_write = self.after_write = lambda action: None
        self.cluster.on_boot = lambda vmi: self.boots.append((annotation(vmi, labels.INSTANCE), self.now))
        self.cluster.is_healthy = lambda vmi: annotation(vmi, labels.INSTANCE) not in self.probe_fails
        self._lives = 0
        self.create()
        if settle:
            self.settle()

    @property
    def now(self):
        return self.cluster.now

    @now.setter
    def now(self, seconds):
        self.cluster.now = seconds

    @property
    def running(self):
        return {name: vmi for name, vmi in self.cluster.instances(kinds.VMI).items() if is_running(vmi)}

    @property
    def status(self):
        return self.application["status"]

    @property
    def phase(self):
        return self.status["phase"]

    @property
    def message(self):
        return condition(self.application, "Ready")["message"]

    def instance(self, name):
        return next(each for each in self.status["instances"] if each["name"] == name)

    def new_boots(self):
        boots, self.boots = self.boots, []
        return [name for name, _ in boots]

    def create(self):
        """Also again, after a deletion."""
        self._lives += 1
        address = {key: self.application["metadata"][key] for key in ("name", "namespace")}
        born = {"uid": f"app-{self._lives}", "generation": 1, "creationTimestamp": timestamp(self.now)}
        self.application["metadata"] = address | born | {"annotations": {}}
        self.application["status"] = {}
        self.cluster.application_uid = born["uid"]
        self.restart_operator()

    def delete(self):
        self.application["metadata"]["deletionTimestamp"] = timestamp(self.now)
        self.settle()

    def restart_operator(self):
        self._desired, self._is_stale, self._remembered = None, True, {}

    def edited(self, settle=True):
        self.application["metadata"]["generation"] += 1
        self._is_stale = True
        if settle:
            self.settle()

    def ask(self, key, value):
        self.application["metadata"]["annotations"][key] = value
        self.settle()

    def approve(self):
        self.ask(labels.APPROVED, self.status["revision"])

    def run(self, seconds, step=10):
        for _ in range(seconds // step):
            self.now += step
            self.settle()

    def settle(self):
        for _ in range(300):
            if not self.step():
                return
        raise AssertionError(f"the planner does not come to rest: {self.plan.actions}")

    def step(self):
        """One pass of the operator and one of the cluster. Returns whether either did anything."""
        return any([self.cluster.application_uid and self.reconcile(), self.cluster.step()])

    def reconcile(self):
        refusals, events, has_written = {}, [], False
        while True:
            self.plan = self._answered(plan, replace(self._observe(), refusals=refusals), self._desire)
            if self.plan.power_requests is not None:
                self.application["metadata"]["annotations"][labels.POWER] = self.plan.power_requests
            before = len(refusals)
            done = self._carry_out(self.plan.actions, refusals)
            has_written = has_written or bool(done)
            if any(action.name.endswith("-ledger") for action in done):
                events += self.plan.events
                self.operations += self.plan.operations
            events += events_of(done)
            if len(refusals) == before:
                break
        events += filter(None, [self.plan.news])
        self.events += events
        self.application["status"] = with_history(self.plan.status, events, self.now)
        self.application["metadata"]["finalizers"] = [labels.FINALIZER] * self.plan.finalizer
        if is_terminating(self.application) and not self.plan.finalizer:
            self.cluster.application_uid = None
        return has_written

    def preview(self):
        """What `gridwire plan` says of the objects as they are now."""
        return self._answered(
            preview, self._observe(), lambda observed: desire(observed, self._sources(), Settings())
        )

    def _sources(self):
        return FileSources(copied(self.objects))

    def _observe(self):
        children = self.cluster.children(self.application["metadata"]["name"])
        application = self.application | {"spec": copied(self.application["spec"])}
        observed = Observed(application, children, self._reports(), self.silences)
        self._remembered |= Inventory(observed).records()
        return replace(observed, remembered=self._remembered)

    def _desire(self, observed):
        if self._is_stale or not self._desired.fits(observed):
            self._desired, self._is_stale = (
                desire(observed, self._sources(), Settings(), self._desired),
                False,
            )
        return self._desired

    def _answered(self, planner, observed, desired_for):
        desired = desired_for(observed)
        while True:
            result = planner(observed, desired, datetime.fromtimestamp(self.now, UTC))
            if not (questions := result.questions - observed.answers.keys()):
                return result
            observed = replace(
                observed, answers=observed.answers | {each: self._answer(each) for each in questions}
            )

    def _answer(self, question):
        if isinstance(question, Neighbours):
            return Answer(())
        if isinstance(question, DryRun):
            send = (
                self.cluster.replace
                if "resourceVersion" in question.body["metadata"]
                else self.cluster.create
            )
            try:
                send(question.kind, question.body, dry_run=True)
            except Refused as refused:
                return Answer(error=str(refused))
            return Answer(())
        found = (obj for name, obj in self.children[question.kind].items() if question.name in ("", name))
        if question.labels.startswith(f"{labels.STATE_OF_VM}="):
            return Answer(tuple(self.cluster.state_claims(question.labels.partition("=")[2])))
        is_for_strangers = f"!{labels.APPLICATION}" in question.labels
        return Answer(tuple(obj for obj in found if not (is_for_strangers and obj["metadata"].get("labels"))))

    def _carry_out(self, actions, refusals):
        done, lost = [], set()
        for action in (action for wave in in_waves(actions) for action in wave):
            try:
                if action.needs & lost:
                    raise Conflict
                self._write(action)
                done.append(action)
            except Refused as refused:
                refusals[action.target] = Refusal(action.signature, f"cannot write {action.name}: {refused}")
                lost.add(action.target)
            except Conflict:
                assert action.needs & lost, f"{action} rests on something that is not so"
                lost.add(action.target)
        return done

    def _write(self, action):
        self.before_write(action)
        if action.body:
            getattr(self.cluster, action.verb)(action.kind, action.body)
        else:
            self.cluster.delete(action.kind, action.name, action.uid, orphan=action.verb == "release")
        self.writes += 1
        self.after_write(action)

    def _reports(self):
        reports = {}
        for instance, vmi in self.running.items():
            if not self.cluster.nodes.is_silent(vmi) and (said := self.says(instance)) is not None:
                kind, name = next(configs_of(vmi))
                usual = {
                    "revision": annotation(self.children[kind].get(name), labels.CONFIG_REVISION),
                    "ready": True,
                }
                reports[vmi["metadata"]["uid"]] = GuestReport(**usual | said)
        return reports
