"""What a rollout needs of the API server and of KubeVirt. tests/planner has its decisions."""

from gridwire.planner.writes import covers
from tests.core.samples import appliance, boot


def test_the_next_replica_waits_until_the_last_is_ready(app):
    app.start()
    app.ns.rules({"instance": r"web\.\d", "bootSeconds": 0.5})
    app.members["web"]["properties"]["title"] = "New"
    app.change()
    story = [(each["event"], each["instance"]) for each in app.ns.power_events("shutdown", "ready")][4:]
    assert story == [("shutdown", "web.0"), ("ready", "web.0"), ("shutdown", "web.1"), ("ready", "web.1")]


def test_a_slow_stop_names_who_blocks_and_ends_at_the_timeout(app):
    app.ns.rules({"instance": r"lb\.\d", "shutdownSeconds": 600})
    app.members["lb"]["stopTimeout"] = "2s"
    app.start()
    app.spec["state"] = "Stopped"
    app.apply()
    app.until("Stopping", lambda status: "waits for lb.0 to stop" in str(status["instances"]))
    app.until("Stopped")
    assert [each["instance"][:2] for each in app.ns.power_events("shutdown")] == ["lb", "we", "we", "db"]


def test_with_no_capacity_it_is_pending_and_says_why(app):
    app.members["db"]["resources"] = {"memory": "900Ti"}
    app.change("Pending")
    assert app.message.startswith("db.0: no node can take it: ")
    assert "Insufficient memory" in app.message
    del app.members["db"]["resources"]
    app.change()


def test_what_kubevirt_pinned_at_creation_survives_a_change(app):
    app.start()
    pinned = {
        "metadata": {"annotations": {"kubevirt.io/pci-topology-version": "v3"}},
        "spec": {"domain": {"machine": {"type": "q35"}}},
    }
    app.ns.patch("vm", "app-db-0", {"spec": {"template": pinned}})
    app.members["db"]["resources"] = {"memory": "300Mi"}
    app.change()
    assert covers(app.ns.get("vm", "app-db-0")["spec"]["template"], pinned)


def test_the_launcher_s_words_outlast_it(app):
    app.ns.rules({"instance": r"db\.0", "crash": True, "message": "no room for disk.img", "bootSeconds": 0.1})
    app.change("InstanceFailed", lambda status: "no room for disk.img" in str(status["instances"]))
    assert app.message.startswith("db.0: CrashLoopBackOff: ")


def test_a_claim_that_cannot_be_made_is_explained_by_cdi_and_can_be_corrected(app):
    app.spec["volumes"]["rows"]["storageClass"] = "mistyped"
    app.change("Starting", lambda status: "DataVolume app-rows: " in str(status["instances"]))
    assert "accessMode" in app.message
    app.spec["volumes"]["rows"]["storageClass"] = "sandbox-block"
    app.change()
    claim = app.ns.get("pvc", "app-rows")["spec"]
    assert (claim["volumeMode"], claim["accessModes"]) == ("Block", ["ReadWriteMany"])


def test_status_says_whether_an_instance_can_migrate(app):
    app.add(appliance("local"), appliance("shared", {"boot": boot(storageClass="sandbox-block")}))
    app.members |= {"local": {"class": "local"}, "shared": {"class": "shared"}}
    app.spec["wires"] = "bridge"
    said = {
        each["name"]: each.get("notMigratable", each.get("migratable")) for each in app.change()["instances"]
    }
    assert (said["db.0"], said["shared.0"]) == ("bridge wires", True)
    assert "ReadWriteMany" in said["local.0"]
