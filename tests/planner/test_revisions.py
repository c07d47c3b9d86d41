"""One gate, and what still works when the spec does not."""

import json
from unittest import mock

import pytest

from gridwire.manifests import guestconfig, machines
from gridwire.manifests.records import read_generated
from gridwire.model import kinds, labels, limits
from gridwire.model.objects import annotation
from tests.core.memory_cluster import spec_of
from tests.core.samples import PASSWORD, Tiers, wire
from tests.core.world import World
from tests.planner.support import Edits, box, member


def names(app):
    return {(kind, name) for kind in kinds.CHILDREN for name in app.children[kind]}


def ledger(app, key="ledger.json"):
    return json.loads(app.children[kinds.CONFIG_MAP]["app-ledger"]["data"][key])


def test_under_manual_the_whole_edit_waits():
    app = Edits(
        {"a": member(), "b": member(replicas=2)},
        updatePolicy="Manual",
        volumes={"s": {"size": "1Gi", "disposable": True}},
        connections=[wire("a.out", "b.in")],
        expose={"www": {"to": "b.in"}},
    )
    before = names(app)
    app.edit(members={"a": member(), "c": member()}, volumes={}, connections=[], expose={})
    assert (app.phase, names(app)) == ("ChangesPending", before)
    pending = {
        each["name"]: (each["state"], each["pending"].partition(";")[0]) for each in app.status["instances"]
    }
    assert pending == {
        "a.0": ("Ready", "restart: wires changed"),
        "b.0": ("Ready", "removal"),
        "b.1": ("Ready", "removal"),
        "c.0": ("Waiting", "creation"),
    }
    app.restart_operator()
    app.approve()
    assert (app.phase, sorted(app.running), app.status["activeRevision"]) == ("Running", ["a.0", "c.0"], 2)


@pytest.mark.parametrize("policy", ["Manual", "Rolling"])
def test_a_held_change_reaches_nothing_by_another_route(policy):
    app = Edits({"w": member(replicas=2), "z": member()}, updatePolicy=policy)
    app.edit(members={"w": member(replicas=2, word="poison"), "z": member(word="poison")})
    app.restart_operator()
    assert app.remove(kinds.VM, "app-w-1") == ["w.1"]
    app.ask(labels.RESTART, app.running["z.0"]["metadata"]["uid"])
    assert app.new_boots() == ["z.0"]
    app.ask(labels.POWER, '{"w.0": "Stopped"}')
    app.edit(state="Stopped")
    assert sorted(app.edit(state="Running")) == ["w.1", "z.0"]
    assert [name for name, vmi in app.running.items() if "poison" in app.config(vmi)] == []


def test_stopping_a_replica_that_was_down_already_lets_a_rollout_pass():
    app = Edits({"w": member(replicas=2)})
    app.says = lambda instance: {"ready": instance != "w.0"}
    assert app.edit(members={"w": member(replicas=2, word="two")}) == ["w.0"]
    app.ask(labels.POWER, '{"w.0": "Stopped"}')
    assert (app.new_boots(), app.phase) == (["w.1"], "Running")


@pytest.mark.parametrize(("gone", "phase"), [("Secret", "Waiting"), ("ApplianceClass", "Invalid")])
def test_stop_repair_and_status_go_on_without_the_inputs(gone, phase):
    world = World(Tiers())
    world.objects[:] = [each for each in world.objects if each["kind"] != gone]
    world.restart_operator()
    world.cluster.delete(kinds.VM, "app-web-1")
    world.says = lambda instance: {"ready": instance != "lb.0"}
    world.edited()
    assert (world.phase, world.status["ready"], world.new_boots()[4:]) == (phase, "3/4", ["web.1"])
    world.application["spec"]["state"] = "Stopped"
    world.edited()
    assert (world.running, {each["state"] for each in world.status["instances"]}) == ({}, {"Stopped"})


def test_a_refused_write_holds_up_only_what_needs_it():
    app = Edits({"a": member(data="v"), "b": member()}, volumes={"v": {"size": "1Gi"}})
    app.cluster.refuses = lambda verb, kind, obj: kind is kinds.CLAIM
    assert app.edit(
        volumes={"v": {"size": "50Gi"}}, members={"a": member(data="v"), "b": member(word="two")}
    ) == ["b.0"]
    assert (app.phase, app.remove(kinds.VM, "app-a-0")) == ("WriteRefused", ["a.0"])
    app.cluster.refuses = lambda verb, kind, obj: kind is not kinds.VM
    app.edit(state="Stopped", members={"a": member(data="v", word="three")})
    assert app.running == {}


def test_what_a_webhook_adds_is_no_drift_and_what_a_person_edits_is():
    def add(vm):
        spec_of(vm)["domain"]["resources"]["requests"]["cpu"] = "1100m"
        spec_of(vm).setdefault("tolerations", [{"key": "added"}])

    app = Edits({"a": member()})
    app.cluster.mutates = add
    assert (app.edit(members={"a": member(word="two")}), app.phase) == (["a.0"], "Running")
    vm = json.loads(json.dumps(app.children[kinds.VM]["app-a-0"]))
    spec_of(vm)["hostname"] = "edited"
    app.cluster.replace(kinds.VM, vm)
    app.settle()
    assert (spec_of(app.children[kinds.VM]["app-a-0"])["hostname"], app.new_boots()) == ("app-a-0", [])


def test_a_stop_follows_its_instance_and_ends_with_it():
    app = Edits({"w": member(replicas=2), "db": member()})
    app.ask(labels.POWER, '{"w.1": "Stopped", "db.0": "Stopped"}')
    app.edit(members={"w": member(), "db": member()})
    assert app.edit(members={"w": member(replicas=2), "store": member(formerName="db")}) == ["w.1"]
    assert json.loads(annotation(app.application, labels.POWER)) == {"store.0": "Stopped"}


@pytest.mark.parametrize("delivery", ["disk", "live"])
def test_a_new_release_waits_for_the_next_boot_and_a_restart_delivers_it(delivery):
    app = Edits({"a": member(), "b": member()}, [box(delivery=delivery)])
    render, files = machines._platform, guestconfig.guest_files

    def new_files(*given):
        config, secret = files(*given)
        return config | {"environment": "the new kit"}, secret

    with (
        mock.patch.object(machines, "_platform", lambda *given: render(*given) | {"subdomain": "new"}),
        mock.patch.object(guestconfig, "guest_files", new_files),
        mock.patch.object(guestconfig, "kit_digest", lambda: "new"),
    ):
        app.restart_operator()
        app.settle()
        assert (app.new_boots(), app.phase) == ([], "Running")
        assert app.edit(members={"a": member(), "b": member(), "c": member()}) == ["c.0"]
        app.ask(labels.RESTART, app.running["a.0"]["metadata"]["uid"])
        assert app.new_boots() == ["a.0"]
        is_new = {
            name: (app.config(vmi) == "the new kit", "subdomain" in vmi["spec"])
            for name, vmi in app.running.items()
        }
    assert is_new == {"a.0": (True, True), "b.0": (False, False), "c.0": (True, True)}


def test_lost_generated_values_come_back_from_the_revision():
    world = World(Tiers())
    before = world.children[kinds.SECRET].pop("app-generated")["data"]
    world.restart_operator()
    world.settle()
    assert (world.children[kinds.SECRET]["app-generated"]["data"], len(world.boots)) == (before, 4)
    assert PASSWORD not in str([world.status, world.children[kinds.CONFIG_MAP], world.events])


def test_the_list_is_bounded_and_keeps_a_revision_that_is_in_use():
    app = Edits({"w": member(replicas=2)})
    for number in range(15):
        app.edit(members={"w": member(replicas=2, word=f"poison{number}")})
    kept = [name for name in app.children[kinds.SECRET] if "-revision-" in name]
    assert kept == [f"app-revision-{number}" for number in (1, *range(7, 17))]
    assert len(kept) == limits.REVISIONS + 1


def test_the_ledger_drops_what_nothing_needs_and_keeps_what_a_retained_disk_does():
    kind = box()
    kind["spec"]["properties"]["password"] = {"secret": True, "generate": True}
    app = Edits({"db": member("keep")}, [kind, box("keep", disposable=False)])
    address = ledger(app)["allocations"]["wires"]["db.in"]
    for number in range(14):
        app.edit(members={f"m{number}": member()})
    allocations = ledger(app)["allocations"]
    assert list(allocations["wires"]) == sorted(["db.in", *(f"m{number}.in" for number in range(4, 14))])
    assert (allocations["wires"]["db.in"], len(allocations["clones"])) == (address, 11)
    assert "m0.password" in read_generated(app.children[kinds.SECRET]["app-generated"])
    app.remove(kinds.CLAIM, "app-db-0-boot")
    app.edit(members={"last": member()})
    assert "db" not in str(ledger(app))
    assert "m0.password" not in read_generated(app.children[kinds.SECRET]["app-generated"])


def test_old_revisions_give_way_when_the_ledger_is_full():
    app = Edits({"a": member()})
    with mock.patch.object(limits, "LEDGER_BYTES", 3000):
        for number in range(8):
            app.edit(members={f"member{number}x{each}": member() for each in range(3)})
            assert app.phase == "Running"
            assert len(str(app.children[kinds.CONFIG_MAP]["app-ledger"]["data"])) < 3300


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ({"subnet": "198.18.1.0/22"}, "wires[a.in].subnet: 198.18.1.0/22 is not a subnet"),
        ({"hosts": {"a.0:in": 5000}}, '"a.0:in" is outside the subnet'),
    ],
)
def test_a_damaged_ledger_names_its_entry_and_stops_no_stop(damage, named):
    app = Edits({"a": member()})
    damaged = ledger(app)
    damaged["allocations"]["wires"]["a.in"] |= damage
    app.children[kinds.CONFIG_MAP]["app-ledger"]["data"]["ledger.json"] = json.dumps(damaged)
    app.edit(state="Stopped")
    assert (app.phase, app.running) == ("Invalid", {})
    assert "ConfigMap/app-ledger" in app.message and named in app.message
    assert app.edit(state="Running") == ["a.0"]
    app.delete()
    assert app.children[kinds.VM] == {}


def test_a_vm_that_was_deleted_with_orphans_is_made_again():
    app = Edits({"a": member()})
    del app.children[kinds.VM]["app-a-0"]
    app.reconcile()
    assert "app-a-0" in app.children[kinds.VM]


def test_a_vm_that_was_deleted_with_orphans_still_stops():
    app = Edits({"a": member()})
    del app.children[kinds.VM]["app-a-0"]
    app.write(state="Stopped").edited(settle=False)
    app.reconcile()
    assert [each for each in app.plan.actions if each.kind in (kinds.VM, kinds.VMI)]


def test_a_client_on_a_dead_node_does_not_keep_its_server_from_stopping():
    app = Edits({"db": member(), "web": member()}, connections=[wire("web.out", "db.in")])
    remove = app.cluster._remove
    app.cluster._remove = lambda kind, name: name == "app-web-0" or remove(kind, name)
    app.edit(state="Stopped")
    app.run(3600, 1200)
    assert "db.0" not in app.running, app.message


def test_a_lost_revision_that_cannot_be_stored_again_does_not_stop_repair():
    app = Edits({"a": member(), "z": member()})
    app.cluster.refuses = lambda verb, kind, obj: verb == "create" and kind is kinds.SECRET
    (name,) = (
        name
        for name, each in app.children[kinds.SECRET].items()
        if labels.REVISION in each["metadata"]["labels"]
    )
    app.remove(kinds.SECRET, name)
    assert app.remove(kinds.VM, "app-a-0") == ["a.0"]


def test_a_refused_machine_holds_up_no_unrelated_member():
    app = Edits({"a": member(), "z": member()})
    app.cluster.refuses = lambda verb, kind, obj: kind is kinds.VM and obj["metadata"]["name"] == "app-a-0"
    assert app.edit(members={"a": member(word="two"), "z": member(word="two")}) == ["z.0"], app.status[
        "instances"
    ]


def test_a_hung_guest_is_healed_while_it_has_a_refused_change():
    app = Edits({"a": member()})
    app.cluster.refuses = lambda verb, kind, obj: kind is kinds.VM
    app.edit(members={"a": member(word="two")})
    uid = app.running["a.0"]["metadata"]["uid"]
    app.says = lambda instance: None if app.running[instance]["metadata"]["uid"] == uid else {}
    app.cluster.is_healthy = lambda vmi: vmi["metadata"]["uid"] != uid
    app.silences[uid] = app.now
    app.run(600, 200)
    assert app.new_boots() == ["a.0"], app.message
