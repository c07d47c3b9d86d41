"""Snapshots, restores and clones against the API server. With no guests, a disk is a file that a test can write."""

import base64
import json

import pytest

from tests.cli.running import Gridwire, appliance, deploy, manifest, remove, replaced, uids
from tests.support import sandboxes
from tests.support.cluster import condition

FAULT = "sandbox.gridwire.io/snapshots"
SNAPSHOT_LABEL = "gridwire.io/snapshot"


def application(storage_class="sandbox", word=None, **spec):
    members = {
        "db": {"class": "plain", "volumes": {"data": "orders"}, "properties": {"word": {"from": "password"}}},
        "log": {"class": "plain", "volumes": {"data": "lines"}, "properties": {"word": word or "one"}},
    }
    volumes = {name: {"size": "1Gi", "storageClass": storage_class} for name in ("orders", "lines")}
    return manifest(
        "Application",
        "app",
        members=members,
        volumes=volumes,
        properties={"password": {"generate": True}},
        **spec,
    )


def disk(namespace, member, app="app"):
    """The file behind the data disk that the instance runs with."""
    volumes = namespace.get("vmi", f"{app}-{member}-0")["spec"]["volumes"]
    (claim,) = (each["persistentVolumeClaim"]["claimName"] for each in volumes if each["name"] == "v-data")
    (path,) = namespace.cluster.volumes.glob(f"{namespace.name}.{claim}.*")
    return path


def write(namespace, text):
    for member in ("db", "log"):
        disk(namespace, member).write_text(f"{member} {text}")


def read(namespace, app="app"):
    return [disk(namespace, member, app).read_text() for member in ("db", "log")]


def password(namespace, app="app"):
    values = json.loads(base64.b64decode(namespace.get("secret", f"{app}-generated")["data"]["values.json"]))
    return next(value for key, value in values.items() if key.endswith("password"))


def parts(namespace):
    snapshots = [
        each for kind in ("volumesnapshots", "volumegroupsnapshots") for each in namespace.list(kind)
    ]
    labelled = [each for kind in ("secret", "dv", "pvc") for each in namespace.list(kind, SNAPSHOT_LABEL)]
    marked = [
        each
        for each in namespace.list("pvc")
        if "snapshot.gridwire.io" in str(each["metadata"].get("labels"))
    ]
    return [each["metadata"]["name"] for each in (*snapshots, *labelled, *marked)]


def test_a_restore_brings_back_data_manifest_and_passwords_and_can_be_undone(gridwire, namespace):
    deploy(namespace, appliance("plain"), application(updatePolicy="Manual"))
    write(namespace, "monday")
    first, before = password(namespace), uids(namespace, "vmi")
    gridwire("snapshot", "create", "app", "monday", "--wait")
    assert len(namespace.list("volumegroupsnapshots")) == 1 and uids(namespace, "vmi") == before
    assert first not in json.dumps(namespace.get("gwsnap", "monday"))
    assert 'there is a snapshot "monday" already' in gridwire.refusal("snapshot", "create", "app", "monday")
    assert 'did you mean "monday"' in gridwire.refusal("restore", "app", "mondy")
    assert "has no restore to undo" in gridwire.refusal("restore", "app", "--undo")

    # Another life of the Application, with another manifest and another password.
    remove(namespace, "app")
    gridwire("volume", "purge", "app", "--all", "--yes")
    deploy(namespace, application(word="two", updatePolicy="Manual"))
    write(namespace, "tuesday")
    second, before = password(namespace), uids(namespace, "vmi")
    assert "Pass --yes" in gridwire.refusal("restore", "app", "monday")
    plan = gridwire("restore", "app", "monday", "--dry-run").stdout
    assert "members.log.properties.word" in plan and "app-orders" in plan and uids(namespace, "vmi") == before

    def state():
        live = namespace.wait_condition("gwapp", "app")
        return read(namespace), password(namespace), live["spec"]["members"]["log"]["properties"]["word"]

    gridwire("restore", "app", "monday", "--yes", "--wait")
    assert state() == (["db monday", "log monday"], first, "one") and first != second
    gridwire("restore", "app", "--undo", "--yes", "--wait")
    assert state() == (["db tuesday", "log tuesday"], second, "two")

    before = uids(namespace, "vmi")
    assert (
        "other passwords"
        in gridwire("restore", "app", "monday", "--volume", "lines", "--yes", "--wait").stdout
    )
    assert state() == (["db tuesday", "log monday"], second, "two")
    assert replaced(before, uids(namespace, "vmi")) == {"log.0"}

    gridwire("snapshot", "delete", "monday")
    namespace.wait(lambda: not parts(namespace), "its parts to go")
    assert read(namespace) == ["db tuesday", "log monday"]


def test_a_deleted_application_comes_back_with_its_class_its_secret_and_its_existing_claim(
    gridwire, namespace
):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "4Gi"}}}
    namespace.apply(
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "theirs"}, "spec": claim}
    )
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "key"},
        "stringData": {"word": "sesame"},
    }
    app = application("sandbox-block", word={"secretKeyRef": {"name": "key", "key": "word"}})
    app["spec"]["volumes"]["lines"] = {"existingClaim": "theirs"}
    deploy(namespace, secret, appliance("plain"), app)
    write(namespace, "monday")
    namespace.apply(manifest("ApplicationSnapshot", "monday", application="app"))
    namespace.wait_condition("gwsnap", "monday")
    assert len(namespace.list("volumesnapshots", SNAPSHOT_LABEL)) == 2
    write(namespace, "tuesday")
    theirs = disk(namespace, "log")
    remove(namespace, "app")
    namespace.delete("gwclass", "plain"), namespace.delete("secret", "key")

    gridwire("restore", "app", "monday", "--yes", "--wait")
    assert read(namespace) == ["db monday", "log monday"] and theirs.read_text() == "log tuesday"

    part = namespace.list("volumesnapshots")[0]["metadata"]["name"]
    namespace.delete("volumesnapshots", part)
    assert f"is Damaged, and cannot be used: VolumeSnapshot {part} is gone" in gridwire.refusal(
        "restore", "app", "monday", "-y"
    )


def test_a_clone_shares_nothing_and_a_declared_restore_happens_once(gridwire, namespace):
    terminals = {
        "in": {"direction": "input", "protocol": "http"},
        "out": {"direction": "output", "protocol": "http"},
    }
    outside = {"from": "log.out", "external": {"host": "203.0.113.10", "port": 80, "protocol": "http"}}
    app = application(
        expose={"web": {"to": "db.in", "type": "NodePort", "serviceName": "www"}}, connections=[outside]
    )
    deploy(namespace, appliance("plain", terminals=terminals), app)
    write(namespace, "monday")
    before = uids(namespace, "vmi")
    assert "there is an Application app already" in gridwire.refusal("clone", "app", "app")
    assert "log.out leads nowhere" in gridwire("clone", "app", "twin", "--wait").stdout
    assert read(namespace, "twin") == read(namespace) and disk(namespace, "db", "twin") != disk(
        namespace, "db"
    )
    assert password(namespace, "twin") == password(namespace) and not namespace.list("gwsnap")
    assert namespace.get("service", "twin-web")["spec"]["type"] == "ClusterIP"
    assert "203.0.113.10" not in json.dumps(namespace.list("networkpolicies", "gridwire.io/application=twin"))
    assert namespace.get("vmi", "app-db-0")["metadata"]["uid"] == before["db.0"]

    app["spec"]["restore"] = {"snapshot": "monday"}
    gridwire("snapshot", "create", "app", "monday", "--wait")
    write(namespace, "tuesday")
    deploy(namespace, app)
    assert read(namespace) == ["db monday", "log monday"]
    write(namespace, "wednesday")
    for restore in (None, {"snapshot": "monday"}):
        namespace.patch("gwapp", "app", {"spec": {"restore": restore}})
        namespace.wait_condition("gwapp", "app")
    assert read(namespace) == ["db wednesday", "log wednesday"]


def test_storage_without_snapshots_is_refused_and_can_be_copied_while_stopped(gridwire, namespace):
    deploy(namespace, appliance("plain"), application("sandbox-plain"))
    write(namespace, "monday")
    refusal = gridwire.refusal("snapshot", "create", "app", "monday")
    assert (
        "sandbox-plain, which has no snapshots" in refusal
        and "--copy" in refusal
        and not namespace.list("gwsnap")
    )
    namespace.apply(manifest("ApplicationSnapshot", "applied", application="app"))
    assert (
        "has no snapshots"
        in condition(namespace.wait_condition("gwsnap", "applied", "Stalled"), "Ready")["message"]
    )
    assert "is Failed, and cannot be used" in gridwire.refusal("restore", "app", "applied", "-y")
    assert not parts(namespace)

    assert "consistency: Application" in gridwire("snapshot", "create", "app", "monday", "--copy").stdout
    gridwire("start", "app", "--wait")
    write(namespace, "tuesday")
    gridwire("restore", "app", "monday", "--yes", "--wait")
    assert read(namespace) == ["db monday", "log monday"]


@pytest.mark.parametrize("storage_class", ["sandbox", "sandbox-block"])
def test_a_failed_snapshot_leaves_nothing(storage_class, gridwire, namespace):
    deploy(namespace, appliance("plain"), application(storage_class))
    assert "minimumConsistency" in gridwire.refusal(
        "snapshot", "create", "app", "a", "--minimum-consistency=FileSystem", "--wait"
    )
    for fault, timeout, words in (
        ("fail", "30s", "the storage refused"),
        ("hang", "1s", "freezeTimeout of 1 s"),
    ):
        namespace.patch("pvc", "app-lines", {"metadata": {"annotations": {FAULT: fault}}})
        assert words in gridwire.refusal(
            "snapshot", "create", "app", fault, "--freeze-timeout", timeout, "--wait"
        )
        namespace.wait(lambda: not parts(namespace), "its parts to go")
    assert {each["phase"] for each in gridwire.json("snapshot", "list", "app")["snapshots"]} == {"Failed"}


@pytest.mark.cluster
def test_the_operator_runs_applications_without_any_snapshot_crd(tmp_path):
    with sandboxes.running(tmp_path) as cluster:
        namespace = cluster.namespace()
        gridwire = Gridwire(namespace)

        def drop(ending):
            for name in [each["metadata"]["name"] for each in namespace.list("crd")]:
                if name.endswith(ending):
                    namespace.delete("crd", name)
                    namespace.wait_gone("crd", name)

        drop("snapshot.storage.k8s.io")
        deploy(namespace, appliance("plain"), application())
        namespace.apply(manifest("ApplicationSnapshot", "monday", application="app"))
        assert (
            "has no snapshots"
            in condition(namespace.wait_condition("gwsnap", "monday", "Stalled"), "Ready")["message"]
        )

        drop("applicationsnapshots.gridwire.io")
        cluster.operator.restart()
        deploy(namespace, application(word="two"))
        assert "upgrade Gridwire's chart" in gridwire.refusal("snapshot", "list")
