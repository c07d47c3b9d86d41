"""A change restarts only what it reaches, a replica at a time."""

import json

from gridwire.model import labels
from gridwire.planner.writes import covers
from tests.core.samples import PASSWORD, appliance, wire


def test_each_kind_of_change_reaches_only_its_instances(app):
    app.add(appliance("logs", terminals={"in": {"direction": "input", "protocol": "syslog"}}))
    app.start()

    app.members["web"]["properties"]["title"] = "New"
    app.change()
    assert app.new_boots() == ["web.0", "web.1"]

    app.secret["password"] = "rotated"
    app.change()
    assert app.new_boots() == ["db.0", "web.0", "web.1"]

    app.members["db"]["resources"] = {"memory": "300Mi"}
    app.change()
    assert app.new_boots() == ["db.0"]

    app.members["logs"] = {"class": "logs"}
    app.spec["connections"].append(wire("web.log", "logs.in"))
    app.change()
    assert sorted(app.new_boots()) == ["logs.0", "web.0", "web.1"]

    app.lb["files"]["/etc/more"] = {"content": "live"}
    app.change()
    app.members["web"]["replicas"] = 3
    app.change()
    assert app.new_boots() == ["web.2"]
    assert "web.1 (properties, files changed)" in [entry["message"] for entry in app.status["history"]] + [
        event["message"] for event in app.ns.list("events")
    ]
    assert PASSWORD not in json.dumps([app.ns.list(kind) for kind in ("gwapp", "events", "cm", "vm")])


def test_the_next_replica_waits_until_the_last_is_ready(app):
    app.start()
    app.ns.rules({"instance": r"web\.\d", "bootSeconds": 0.5})
    app.members["web"]["properties"]["title"] = "New"
    app.change()
    story = [(each["event"], each["instance"]) for each in app.ns.power_events("shutdown", "ready")][4:]
    assert story == [("shutdown", "web.0"), ("ready", "web.0"), ("shutdown", "web.1"), ("ready", "web.1")]


def test_a_failure_halts_the_rollout_and_reverting_recovers(app):
    app.members["web"]["startTimeout"] = "1h"
    app.start()
    app.ns.rules({"config": "Poison", "ready": False})
    app.members["web"]["properties"]["title"] = "Poison"
    app.change("Updating", lambda status: "waits for web.0" in str(status["instances"]))
    app.ns.wait(lambda: len(app.ns.power_events("boot")) == 5)

    # A crash meanwhile boots the configuration that works.
    app.ns.delete("vmi", "app-web-1")
    app.ns.wait(lambda: [each["instance"] for each in app.ns.power_events("ready")][4:] == ["web.1"])

    app.members["web"]["startTimeout"] = "1s"
    app.change("RolloutHalted")
    assert "web.0: not ready within its start timeout of 1 s" in app.message

    app.members["web"] |= {"startTimeout": "1h"}
    del app.members["web"]["properties"]["title"]
    app.change()
    assert [name for name in app.new_boots() if name != "web.0"] == ["web.1"]


def test_manual_stages_changes_until_they_are_approved(app):
    app.spec["updatePolicy"] = "Manual"
    app.start()
    machines = app.ns.list("vm")
    app.members["web"]["properties"]["title"] = "New"
    app.members["web"]["replicas"] = 1
    status = app.change("ChangesPending")
    pending = {each["name"]: each["pending"] for each in status["instances"] if "pending" in each}
    assert pending["web.0"] == "restart: properties, files changed; waits for `gridwire approve`"
    assert sorted(pending) == ["lb.0", "web.0", "web.1"]
    assert [vm["spec"] for vm in app.ns.list("vm")] == [vm["spec"] for vm in machines]

    app.ask(labels.APPROVED, status["revision"])
    app.until("Running")
    assert (app.new_boots(), len(app.ns.list("vm"))) == (["web.0"], 3)


def test_suspend_pauses_everything(app):
    app.start()
    app.spec["suspend"] = True
    app.members["web"]["properties"]["title"] = "New"
    app.apply()
    app.until("Suspended")
    app.ns.delete("service", "app-www")
    app.members["web"]["replicas"] = 3
    app.apply()
    app.until("Suspended")
    assert (app.new_boots(), app.ns.get("service", "app-www")) == ([], None)

    app.spec["suspend"] = False
    app.change()
    assert sorted(app.new_boots()) == ["web.0", "web.1", "web.2"]


def test_one_instance_is_stopped_started_and_restarted_without_touching_the_spec(app):
    app.members["spare"] = app.members["lb"] | {"standby": True}
    app.spec["connections"].append(wire("spare.out", "web.in"))
    app.start()
    assert {"name": "spare.0", "state": "Standby"} in app.status["instances"]

    app.ask(labels.POWER, json.dumps({"spare.0": "Running", "web.1": "Stopped"}))
    app.until("Running", lambda status: {"name": "web.1", "state": "Stopped"} in status["instances"])
    app.ask(labels.RESTART, app.uids("vmi")["app-db-0"])
    app.ns.wait(lambda: len(app.ns.power_events("boot")) == 6)
    app.until("Running")
    assert app.new_boots() == ["spare.0", "db.0"]
    assert app.ns.get("gwapp", "app")["metadata"]["generation"] == 1


def test_a_member_waits_for_what_it_requires_and_says_so(app):
    app.ns.rules({"instance": r"db\.\d", "ready": False})
    app.members["db"]["startTimeout"] = "1s"
    app.members["lb"]["requires"] = ["db"]
    status = app.change("InstanceFailed")
    assert app.message.startswith("db.0: not ready within its start timeout of 1 s")
    assert {"name": "lb.0", "state": "Waiting", "message": "waits for db.0 to be ready"} in status[
        "instances"
    ]
    assert "lb.0" not in app.new_boots()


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
