"""A change restarts only what it reaches, a replica at a time."""

import json

import pytest

from gridwire.model import kinds, labels
from tests.core.memory_cluster import configs_of, copied
from tests.core.samples import PASSWORD, Tiers, appliance, wire
from tests.core.world import World
from tests.planner.support import Edits, V, box, member


@pytest.fixture
def tiers():
    return Tiers()


def started(tiers):
    world = World(tiers)
    world.new_boots()
    return world


def boots_after_edit(world):
    world.edited()
    return world.new_boots()


def test_each_kind_of_change_reaches_only_its_instances(tiers):
    tiers.add(appliance("logs", terminals={"in": {"direction": "input", "protocol": "syslog"}}))
    world = started(tiers)

    tiers.members["web"]["properties"]["title"] = "New"
    assert boots_after_edit(world) == ["web.0", "web.1"]

    tiers.secret["password"] = "rotated"
    assert boots_after_edit(world) == ["db.0", "web.0", "web.1"]

    tiers.members["db"]["resources"] = {"memory": "300Mi"}
    assert boots_after_edit(world) == ["db.0"]

    tiers.members["logs"] = {"class": "logs"}
    tiers.spec["connections"].append(wire("web.log", "logs.in"))
    assert sorted(boots_after_edit(world)) == ["logs.0", "web.0", "web.1"]

    tiers.lb["files"]["/etc/more"] = {"content": "live"}
    assert boots_after_edit(world) == []
    tiers.members["web"]["replicas"] = 3
    assert (boots_after_edit(world), world.phase) == (["web.2"], "Running")
    assert "web.1 (properties, files changed)" in [event.message for event in world.events]
    public = [world.status, world.events, world.children[kinds.CONFIG_MAP], world.children[kinds.VM]]
    assert PASSWORD not in str(public)


def test_a_failure_halts_the_rollout_and_reverting_recovers(tiers):
    def is_healthy(vmi):
        return not any("Poison" in str(world.children[kind][name]) for kind, name in configs_of(vmi))

    world = started(tiers)
    world.cluster.is_healthy = is_healthy
    world.says = lambda instance: {"ready": is_healthy(world.running[instance])}
    tiers.members["web"]["properties"]["title"] = "Poison"
    assert (boots_after_edit(world), world.phase) == (["web.0"], "Updating")
    assert "waits for web.0" in world.instance("web.1")["pending"]

    # A crash meanwhile boots the configuration that works.
    world.cluster.delete(kinds.VMI, "app-web-1")
    world.settle()
    assert (world.new_boots(), world.instance("web.1")["state"]) == (["web.1"], "Ready")

    tiers.members["web"]["startTimeout"] = "1s"
    world.edited()
    world.run(10)
    world.run(10)
    assert world.phase == "RolloutHalted"
    assert "web.0: not ready within its start timeout of 1 s" in world.message

    del tiers.members["web"]["startTimeout"], tiers.members["web"]["properties"]["title"]
    assert (set(boots_after_edit(world)), world.phase) == ({"web.0"}, "Running")


def test_manual_stages_changes_until_they_are_approved(tiers):
    tiers.spec["updatePolicy"] = "Manual"
    world = started(tiers)
    machines = copied(world.children[kinds.VM])
    tiers.members["web"]["properties"]["title"] = "New"
    tiers.members["web"]["replicas"] = 1
    world.edited()
    pending = {each["name"]: each["pending"] for each in world.status["instances"] if "pending" in each}
    assert pending["web.0"] == "restart: properties, files changed; waits for `gridwire approve`"
    assert (world.phase, sorted(pending)) == ("ChangesPending", ["lb.0", "web.0", "web.1"])
    assert world.children[kinds.VM] == machines

    world.approve()
    assert (world.phase, world.new_boots(), len(world.children[kinds.VM])) == ("Running", ["web.0"], 3)


def test_suspend_pauses_everything(tiers):
    world = started(tiers)
    tiers.spec["suspend"] = True
    tiers.members["web"]["properties"]["title"] = "New"
    tiers.members["web"]["replicas"] = 3
    world.cluster.delete(kinds.SERVICE, "app-www")
    assert (boots_after_edit(world), world.phase, world.children[kinds.SERVICE]) == ([], "Suspended", {})

    tiers.spec["suspend"] = False
    assert (sorted(boots_after_edit(world)), world.phase) == (["web.0", "web.1", "web.2"], "Running")


def test_one_instance_is_stopped_started_and_restarted_without_touching_the_spec(tiers):
    tiers.members["spare"] = tiers.members["lb"] | {"standby": True}
    tiers.spec["connections"].append(wire("spare.out", "web.in"))
    world = started(tiers)
    assert world.instance("spare.0") == {"name": "spare.0", "state": "Standby"}

    world.ask(labels.POWER, json.dumps({"spare.0": "Running", "web.1": "Stopped"}))
    assert world.instance("web.1") == {"name": "web.1", "state": "Stopped"}
    world.ask(labels.RESTART, world.running["db.0"]["metadata"]["uid"])
    assert (world.new_boots(), world.phase) == (["spare.0", "db.0"], "Running")


def test_a_member_waits_for_what_it_requires_and_says_so(tiers):
    tiers.members["db"]["startTimeout"] = "1s"
    tiers.members["lb"]["requires"] = ["db"]
    world = World(tiers, settle=False)
    world.says = lambda instance: {"ready": instance != "db.0"}
    world.probe_fails = {"db.0"}
    world.run(20)
    assert world.phase == "InstanceFailed"
    assert world.message.startswith("db.0: not ready within its start timeout of 1 s")
    assert world.instance("lb.0") == {
        "name": "lb.0",
        "state": "Waiting",
        "message": "waits for db.0 to be ready",
    }
    assert "lb.0" not in world.new_boots()


def test_identity_survives_stop_start_and_edits_elsewhere(tiers):
    def identity():
        domain = world.running["db.0"]["spec"]["domain"]
        return domain["firmware"], domain["devices"]["interfaces"], domain["devices"]["disks"]

    world = started(tiers)
    before = identity()
    tiers.spec["state"] = "Stopped"
    tiers.members["aaa"] = tiers.members["web"]
    tiers.spec["connections"].insert(0, {"from": "aaa.db", "to": "db.in"})
    world.edited()
    tiers.spec["state"] = "Running"
    assert "db.0" in boots_after_edit(world)
    assert identity() == before
    assert all(interface["macAddress"] for interface in before[1])


def test_a_rename_takes_a_replica_at_a_time():
    app = Edits({"a": member(replicas=3)})
    app.edit(members={"b": member(replicas=3, formerName="a", word="poison")})
    assert sum(map(app.cluster.is_healthy, app.running.values())) == 2


def test_a_replica_that_is_added_in_a_halted_rollout_does_not_take_the_held_change():
    def members(word, replicas):
        return {"db": member(word=word), "web": member(word=word, replicas=replicas)}

    app = Edits(members("one", 1), connections=[wire("web.out", "db.in")])
    assert app.edit(members=members("poison", 1)) == ["db.0"]
    app.edit(members=members("poison", 2))
    assert "web.1" not in app.running or "poison" not in app.config(app.running["web.1"])


def test_a_balancer_that_follows_its_peers_takes_no_file_of_a_halted_rollout():
    lb = box("lb", delivery="live", files={"/etc/lb": {"template": "good"}})
    members = {"db": member(), "web": member(replicas=2), "lb": member("lb")}
    app = Edits(members, [lb, box()], connections=[wire("lb.out", "web.in"), wire("web.out", "db.in")])
    lb["spec"]["files"]["/etc/lb"]["template"] = "unproven"
    app.edit(members=members | {"db": member(word="poison")})
    assert "unproven" not in str(app.children[kinds.CONFIG_MAP])
    app.edit(members=members | {"db": member(word="poison"), "web": member(replicas=3)})
    assert "unproven" not in str(app.children[kinds.CONFIG_MAP])


def test_a_service_still_reaches_the_replica_that_a_halted_rollout_has_spared():
    kind = box()
    kind["spec"]["terminals"]["in"] = {"direction": "input", "protocol": "http", "ports": [{"port": 80}]}
    app = Edits({"a": member(replicas=2)}, [kind], expose={"www": {"to": "a.in"}})
    before = copied([each["spec"] for each in app.children[kinds.SERVICE].values()])
    kind["spec"]["terminals"]["in"]["ports"] = [{"port": 8080}]
    assert app.edit(members={"a": member(replicas=2, word="poison")}) == ["a.0"], app.message
    assert [each["spec"] for each in app.children[kinds.SERVICE].values()] == before


def test_a_guest_with_a_kit_becomes_a_sealed_one():
    app = Edits({"a": member()}, [box(), appliance("sealed", guest="none")])
    app.says = lambda instance: None
    app.cluster.is_healthy = lambda vmi: True
    assert app.edit(members={"a": {"class": "sealed"}}) == ["a.0"]


def test_one_in_flight_that_is_off_lets_the_holder_of_its_disk_go_first():
    app = Edits({"a": member(), "b": member(data="v")}, volumes=V)
    app.edit(members={"a": member(word="poison"), "b": member(data="v")})
    app.ask(labels.POWER, '{"a.0":"Stopped"}')
    app.application["metadata"]["annotations"][labels.POWER] = ""
    app.edit(members={"a": member(data="v"), "b": member()})
    assert app.phase == "Running", app.message


def test_peers_learn_of_a_new_replica_that_is_not_ready_without_them():
    kind = box(delivery="live")
    kind["spec"]["terminals"] = {"ring": {"direction": "peer", "protocol": "http"}}
    app = Edits({"a": member(replicas=2)}, [kind])
    before = app.config(app.running["a.0"])
    app.cluster.is_healthy = lambda vmi: (
        vmi["metadata"]["name"] != "app-a-2" or app.config(app.running["a.0"]) != before
    )
    app.edit(members={"a": member(replicas=3)})
    assert app.phase == "Running", app.status["instances"]


def test_resetting_the_stopped_replica_that_a_change_broke_does_not_resume_the_rollout():
    app = Edits({"a": member(replicas=2)})
    assert app.edit(members={"a": member(replicas=2, word="poison")}) == ["a.0"]
    disk = app.disks("a.0")[0]
    app.ask(labels.POWER, '{"a.0":"Stopped"}')
    assert app.new_boots() == []
    app.ask(labels.RECLONE, disk)
    assert app.new_boots() == []


def test_a_change_that_halts_does_not_remove_a_member_first():
    app = Edits({"a": member(), "z": member()})
    app.edit(members={"a": member(word="poison")})
    assert "z.0" in app.running


def test_a_client_gives_up_the_disk_that_a_new_server_needs():
    wires = [wire("web.out", "db.in"), wire("lb.out", "web.in")]
    app = Edits({"db": member(), "web": member(), "lb": member(data="v")}, connections=wires, volumes=V)
    members = {"store": member(data="v"), "web": member(), "lb": member()}
    app.edit(members=members, connections=[wire("web.out", "store.in"), wires[1]])
    assert app.phase == "Running", app.message


def test_a_renamed_client_gives_up_the_disk_that_a_new_server_needs():
    wires = [wire("web.out", "db.in"), wire("lb.out", "web.in")]
    app = Edits({"db": member(), "web": member(), "lb": member(data="v")}, connections=wires, volumes=V)
    members = {"store": member(data="v"), "web": member(), "front": member(formerName="lb")}
    app.edit(members=members, connections=[wire("web.out", "store.in"), wire("front.out", "web.in")])
    assert app.phase == "Running", app.message
