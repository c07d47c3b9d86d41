"""An instance that serves is not stopped for a change that cannot work."""

import pytest

from gridwire.model import kinds, labels
from tests.core.memory_cluster import disks_of
from tests.core.samples import boot, wire
from tests.planner.support import Edits, V, box, member

MORE = {"resources": {"memory": "1Gi"}}


def test_a_mistyped_claim_holds_the_whole_edit():
    app = Edits({"a": member(data="v"), "b": member()}, volumes={"v": {"size": "1Gi"}})
    app.write(
        volumes={"v": {"existingClaim": "yesterdy"}}, members={"a": member(data="v"), "b": member(word="two")}
    )
    fault = 'volume "v" names the claim yesterdy, which does not exist'
    assert app.preview().faults == [fault]
    assert (app.edit(), app.phase, app.message) == ([], "Waiting", fault)
    app.cluster.add_claim("yesterdy")
    app.settle()
    assert (app.new_boots(), app.phase) == (["a.0", "b.0"], "Running")


def test_an_attachment_that_does_not_exist_is_named():
    networks = {"vlan": {"attachment": "vlan20", "subnet": "10.20.0.0/24"}}
    app = Edits({"a": member()}, networks=networks, connections=[{"from": "a.out", "network": "vlan"}])
    assert (app.phase, app.message) == (
        "Waiting",
        'network "vlan" names the attachment vlan20, which does not exist',
    )
    assert app.preview().faults == [app.message]


def cordon(app):
    app.cluster.node["spec"]["unschedulable"] = True


def taint(app):
    app.cluster.node["spec"]["taints"] = [{"key": "repair", "effect": "NoSchedule"}]


def shrink(app):
    app.cluster.node["status"]["allocatable"]["memory"] = "1Gi"


def limit(app):
    status = {"hard": {"requests.memory": "2Gi"}, "used": {"requests.memory": "1792Mi"}}
    app.cluster.add(kinds.QUOTA, {"metadata": {"name": "team"}, "spec": {}, "status": status})


@pytest.mark.parametrize(
    ("obstruct", "reason"),
    [
        (cordon, "node-a is cordoned"),
        (taint, "node-a has the taint repair"),
        (shrink, "node-a has too little memory free"),
        (limit, "the quota team has no room for its next boot: requests.memory is 256Mi short"),
    ],
)
def test_a_restart_waits_for_room_and_so_do_its_clients(obstruct, reason):
    app = Edits({"db": member(), "web": member()}, connections=[wire("web.out", "db.in")])
    obstruct(app)
    app.write(members={"db": member(**MORE), "web": member(word="two")})
    assert reason in str(app.foreseen())
    assert (app.edit(), app.phase, sorted(app.running)) == ([], "Updating", ["db.0", "web.0"])
    assert reason in app.message
    assert app.instance("web.0")["pending"].endswith("waits for db.0")

    app.cluster.node["spec"].clear()
    app.cluster.node["status"]["allocatable"]["memory"] = "1Ti"
    app.children[kinds.QUOTA].clear()
    app.settle()
    assert app.new_boots() == ["db.0", "web.0"]


def test_another_node_will_do_unless_wires_hold_it():
    app = Edits({"a": member()}, wires="bridge")
    spare = app.cluster.node | {"metadata": app.cluster.node["metadata"] | {"name": "node-b"}, "spec": {}}
    app.cluster.add(kinds.NODE, spare)
    app.edit(members={"a": member(), "b": member()})
    taint(app)
    assert app.edit(members={"a": member(**MORE), "b": member()}) == []
    assert "node-b does not have the instances that it is wired to" in app.message
    assert app.edit(members={"a": member(**MORE)}) == ["a.0"]


def test_an_image_that_cannot_be_imported_stops_nothing():
    app = Edits({"a": member(replicas=2)})
    app.cluster.has_image = lambda url: "typo" not in url
    app.objects[0]["spec"]["volumes"]["boot"] = boot("typo:2", disposable=True)
    assert (app.edit(), app.phase, len(app.running)) == ([], "RolloutHalted", 2)
    assert "cannot pull docker://registry.example/typo:2" in app.message


def test_a_renamed_member_goes_first_and_only_once_its_successor_can_boot():
    app = Edits({"db": member(data="v")}, volumes={"v": {"size": "1Gi"}})
    disks = app.disks("db.0")
    cordon(app)
    assert (app.edit(members={"store": member(data="v", formerName="db")}), list(app.running)) == (
        [],
        ["db.0"],
    )
    assert "is cordoned" in app.message
    app.cluster.node["spec"].clear()
    app.settle()
    assert (app.phase, app.disks("store.0")) == ("Running", disks)


def test_a_requested_restart_is_held_too():
    app = Edits({"a": member()})
    cordon(app)
    app.ask(labels.RESTART, app.running["a.0"]["metadata"]["uid"])
    assert app.instance("a.0")["pending"].endswith("node-a is cordoned")
    assert list(app.running) == ["a.0"]


def test_a_rename_keeps_the_old_vm_while_the_new_configuration_is_refused():
    app = Edits({"a": member()})
    app.cluster.refuses = lambda verb, kind, obj: verb == "create" and kind is kinds.CONFIG_MAP
    app.edit(members={"b": member(formerName="a")})
    assert (list(app.running), app.instance("a.0")["state"]) == (["a.0"], "Ready")


def test_a_server_is_not_replaced_by_one_that_never_boots():
    classes = [box(), box("new", "typo:1")]
    app = Edits({"old": member(), "web": member()}, classes, connections=[wire("web.out", "old.in")])
    app.cluster.has_image = lambda url: "typo" not in url
    boots = app.edit(members={"db": member("new"), "web": member()}, connections=[wire("web.out", "db.in")])
    assert (boots, sorted(app.running)) == ([], ["old.0", "web.0"])


def test_a_volume_is_not_taken_from_a_leaving_member_before_its_taker_has_its_turn():
    app = Edits({"a": member(), "b": member(), "z": member(data="v")}, volumes=V)
    app.edit(members={"a": member(word="poison"), "b": member(), "z": member(data="v")})
    app.run(1200, 600)
    app.edit(members={"a": member(word="poison"), "b": member(data="v")})
    assert any("app-v" in disks_of(vmi) for vmi in app.running.values()), app.message
