"""The last release's applications through an upgrade, an edit, a rollback and a second upgrade, in that order."""

import dataclasses
import json
import time
from pathlib import Path

import pytest

from gridwire.model import labels
from gridwire.sandbox import bootstrap
from gridwire.sandbox.agent.inventory import DEFAULT_CLASS
from tests.deploy.support import ROOT, helm
from tests.support import sandboxes
from tests.support.cluster import Namespace, condition
from tests.support.kubevirt import manifest
from tests.upgrade.releases import CURRENT, OPERATOR, Release

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]

PATIENCE = 240
ADMIN = manifest("v1", "Secret", "blog-admin", stringData={"password": "open sesame"})


@dataclasses.dataclass
class App:
    namespace: Namespace
    name: str

    def get(self):
        return self.namespace.get("gwapp", self.name)

    def edit(self, **spec):
        self.namespace.patch("gwapp", self.name, {"spec": spec})

    def ask(self, request, value):
        self.namespace.patch("gwapp", self.name, {"metadata": {"annotations": {request: value}}})

    def wait(self, check, what):
        return self.namespace.wait(check, f"{self.name}: {what}", PATIENCE)

    def wait_phase(self, phase):
        self.wait(lambda: self.is_observed() and self.get()["status"]["phase"] == phase, phase)

    def is_observed(self):
        body = self.get()
        return body["status"]["observedGeneration"] == body["metadata"]["generation"]

    def by_instance(self, kind):
        return {each["metadata"]["annotations"][labels.INSTANCE]: each for each in self.namespace.list(kind)}

    def serving(self):
        vmis = self.by_instance("vmi").items()
        return {name: vmi for name, vmi in vmis if condition(vmi, "Ready").get("status") == "True"}

    def refused(self):
        return {each["instance"] for each in self.namespace.power_events("fail")}

    def facts(self):
        """What no change of operator may change, for the instances that serve and the claims that they have had."""
        facts = {}
        for name, vm in self.by_instance("vm").items():
            domain = vm["spec"]["template"]["spec"]["domain"]
            facts["identity", name] = (
                domain["firmware"].get("uuid"),
                {nic["name"]: nic["macAddress"] for nic in domain["devices"].get("interfaces", [])},
            )
        for name, vmi in self.serving().items():
            facts["run", name] = _life(vmi)
        for claim in self.namespace.list("pvc"):
            facts["claim", claim["metadata"]["name"]] = _life(claim)
        for service in self.namespace.list("service"):
            facts["service", service["metadata"]["name"]] = service["spec"]["clusterIP"]
        ledger = json.loads(self.namespace.get("configmap", f"{self.name}-ledger")["data"]["ledger.json"])
        for wire, addresses in ledger.get("allocations", {}).get("wires", {}).items():
            facts["addresses", wire] = addresses
        if generated := self.namespace.get("secret", f"{self.name}-generated"):
            facts["passwords", self.name] = generated["data"]
        return facts

    def disks(self, instance):
        volumes = self.by_instance("vm")[instance]["spec"]["template"]["spec"]["volumes"]
        return {
            each.get("persistentVolumeClaim", {}).get("claimName") or each.get("dataVolume", {}).get("name")
            for each in volumes
        } - {None}


def _life(obj):
    return obj["metadata"]["uid"], obj["metadata"].get("deletionTimestamp")


class Site:
    def __init__(self, cluster, last):
        self.cluster, self.last = cluster, last
        self.apps = {}

    def deploy(self, key, *objects):
        (name,) = [each["metadata"]["name"] for each in objects if each["kind"] == "Application"]
        self.apps[key] = App(self.cluster.namespace(), name)
        self.apps[key].namespace.apply(*objects)

    def facts(self):
        return {(key, *fact): value for key, app in self.apps.items() for fact, value in app.facts().items()}

    def swap(self, release, change_charts):
        """Returns what was so before, once the new operator has worked through every application."""
        self.cluster.operator.stop()
        before = self.facts()
        change_charts()
        for app in self.apps.values():
            # No edit, yet a sign of when the operator has seen it.
            path = f"{self.cluster.api.resource('gwapp').path(app.namespace.name, app.name)}/status"
            headers = {"Content-Type": "application/merge-patch+json"}
            self.cluster.api.request("PATCH", path, {"status": {"observedGeneration": 0}}, headers)
        release.start_operator(self.cluster)
        for app in self.apps.values():
            app.wait(app.is_observed, "the operator")
        self.wait_for_rest()
        return before

    def upgrade(self):
        return self.swap(CURRENT, lambda: CURRENT.install(self.cluster))

    def roll_back(self):
        return self.swap(self.last, lambda: helm("rollback", *OPERATOR, 1, cluster=self.cluster))

    def wait_for_rest(self):
        """Instances that fail again and again keep their own applications busy."""

        def is_quiet():
            mark = self.cluster.audit_mark()
            time.sleep(3)
            calm = [app for app in self.apps.values() if app.refused() <= app.serving().keys()]
            return not any(self.cluster.writes(mark, namespace=app.namespace.name) for app in calm)

        self.apps["volumes"].wait(is_quiet, "the operator to stop writing")

    def changed(self, before):
        now = self.facts()
        return {fact: (value, now.get(fact)) for fact, value in before.items() if now.get(fact) != value}

    def assert_unchanged(self, before, but=()):
        changes = [
            f"{fact}: {old} -> {new}" for fact, (old, new) in self.changed(before).items() if fact not in but
        ]
        assert not changes, "\n".join(changes)


def examples(cluster, folder):
    for file in sorted([*folder.glob("*.yaml"), *folder.glob("estates/*.yaml")]):
        yield file.stem, bootstrap.parse(file.read_text())
    for overlay in sorted(folder.glob("kustomize/*")):
        yield overlay.name, bootstrap.parse(cluster.kubectl("kustomize", overlay))


def add_lenient_storage(cluster):
    """On ext4 the last release starts neither small nor read-only volumes, so the default becomes a class where it can."""
    strict = Namespace(cluster, None).patch(
        "storageclass", "sandbox", {"metadata": {"annotations": {DEFAULT_CLASS: None}}}
    )
    fields = {key: strict[key] for key in ("provisioner", "volumeBindingMode")}
    default = {"annotations": {DEFAULT_CLASS: "true"}}
    cluster.api.apply(manifest(strict["apiVersion"], "StorageClass", "lenient", default, **fields))


def live_a_little(apps):
    """Leaves a reset volume, a stopped instance, a retained volume and changes that await approval."""
    volumes, manual = apps["volumes"], apps["manual"]
    volumes.wait_phase("Running")
    first = volumes.disks("writer.0")
    (boot,) = [name for name in first if "boot" in name]
    volumes.ask(labels.RECLONE, volumes.namespace.get("dv", boot)["metadata"]["uid"])
    volumes.ask(labels.POWER, json.dumps({"sleeper.0": "Stopped"}))
    volumes.edit(members={"leaver": None})
    volumes.wait(
        lambda: volumes.disks("writer.0") != first and not volumes.namespace.get("pvc", boot), "the reset"
    )
    volumes.wait(
        lambda: (
            volumes.serving().keys() == {"writer.0", "sower.0", "twins.0", "twins.1", "reader.0", "reader.1"}
        ),
        "the rest",
    )
    manual.wait_phase("Running")
    manual.edit(members={"changed": {"properties": {"word": "unapproved"}}, "removed": None})
    manual.wait_phase("ChangesPending")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    last = Release.from_history(tmp_path_factory.mktemp("release"))
    with sandboxes.running(tmp_path_factory.mktemp("upgrade"), operator=False) as cluster:
        cluster.kubectl("delete", "--filename", ROOT / "crds")
        add_lenient_storage(cluster)
        last.install(cluster)
        last.start_operator(cluster)
        site = Site(cluster, last)
        for key, objects in examples(cluster, last.root / "examples"):
            site.deploy(key, ADMIN, *objects)
        store, reader, *others = bootstrap.parse(Path(__file__).with_name("applications.yaml").read_text())
        for application in others:
            site.deploy(application["metadata"]["name"], store, reader, application)
        for app in site.apps.values():
            app.wait(
                lambda app=app: (
                    len(app.serving().keys() | app.refused()) == len(app.get()["status"]["instances"]) > 0
                ),
                "each instance to serve or be refused",
            )
        live_a_little(site.apps)
        site.wait_for_rest()
        yield site


def assert_nothing_is_approved(site):
    manual = site.apps["manual"]
    assert manual.get()["status"]["phase"] == "ChangesPending"
    assert manual.serving().keys() == {"changed.0", "removed.0", "bystander.0"}
    assert "unapproved" not in json.dumps(manual.namespace.list("configmap", labels.APPLICATION))


def test_the_upgrade_restarts_nothing_and_keeps_every_volume_address_and_password(site):
    before = site.upgrade()
    assert {fact[1] for fact in before} == {"identity", "run", "claim", "service", "addresses", "passwords"}
    site.assert_unchanged(before)
    assert "sleeper.0" not in site.apps["volumes"].by_instance("vmi")
    assert_nothing_is_approved(site)


def test_applications_stay_on_bridge_wires_under_the_new_default(site):
    settings = Namespace(site.cluster, "gridwire-system").get("configmap", "gridwire-settings")
    assert json.loads(settings["data"]["settings.json"])["wires"] == "vxlan"
    assert {each["enforced"].partition(":")[0] for each in site.apps["demo"].get()["status"]["wires"]} == {
        "bridge"
    }


def test_what_the_last_release_could_not_start_comes_up(site):
    ext4 = site.apps["ext4"]
    assert ext4.refused() == {"reader.0", "reader.1", "small.0"}
    # The changelog's step: only the user can know that the last release's bare claim is empty.
    ext4.namespace.delete("pvc", "ext4-small")
    for key, app in site.apps.items():
        app.wait_phase("ChangesPending" if key == "manual" else "Running")


def test_an_edit_restarts_only_what_it_reaches(site):
    volumes, before = site.apps["volumes"], site.facts()
    disks = volumes.disks("writer.0")
    volumes.edit(members={"writer": {"properties": {"word": "two"}}})
    restarted = ("volumes", "run", "writer.0")
    volumes.wait(lambda: _life(volumes.serving()["writer.0"]) != before[restarted], "the restart")
    volumes.wait_phase("Running")
    site.wait_for_rest()
    assert site.changed(before).keys() == {restarted}
    assert volumes.disks("writer.0") == disks


def test_a_rollback_restarts_nothing_that_the_last_release_could_start_and_loses_nothing(site):
    unstartable = {(key, "run", name) for key, app in site.apps.items() for name in app.refused()}
    before = site.roll_back()
    site.assert_unchanged(before, but=unstartable)
    assert site.apps["volumes"].get()["status"]["phase"] == "Running"
    assert_nothing_is_approved(site)


def test_a_second_upgrade_is_as_quiet_as_the_first(site):
    site.assert_unchanged(site.upgrade())
    assert_nothing_is_approved(site)
    for key, app in site.apps.items():
        app.wait_phase("ChangesPending" if key == "manual" else "Running")


def test_the_change_that_waited_through_all_that_can_be_approved(site):
    manual, before = site.apps["manual"], site.facts()
    manual.ask(labels.APPROVED, manual.get()["status"]["revision"])
    manual.wait_phase("Running")
    manual.wait(lambda: "removed.0" not in manual.by_instance("vm"), "the removal")
    restarted = {fact[2] for fact in site.changed(before) if fact[1] == "run"}
    assert restarted == {"changed.0", "removed.0"}
