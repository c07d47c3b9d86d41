"""Placement, drains and lost nodes, on three nodes in memory."""

import json

import pytest

from gridwire.model import kinds, labels
from gridwire.model.objects import annotation, is_terminating
from tests.core.memory_cluster import copied, spec_of
from tests.core.memory_nodes import HOST, node_of
from tests.core.samples import HTTP_OUT, appliance, application, wire
from tests.core.world import World
from tests.planner.support import Edits, V, box, member

RWX = ["ReadWriteMany"]
PEERS = {"/etc/peers": {"template": "{% for peer in terminals.out.peers %}<{{ peer.name }}>{% endfor %}"}}
CLASSES = [
    box(),
    appliance("lb", delivery="live", terminals={"out": HTTP_OUT}, files=PEERS),
    appliance("reader", {"data": {"type": "placeholder", "mount": "/d", "readOnly": True}}),
]
SHOP = {
    "members": {
        "lb": member("lb", startOrder=3),
        "web": member(replicas=2, startOrder=2),
        "db": member(data="v", startOrder=1),
    },
    "connections": [wire("lb.out", "web.in"), wire("web.out", "db.in")],
    "volumes": V,
}


class Spread(World):
    def __init__(self, members, modes=("ReadWriteOnce",), nodes=None, wires="vxlan", **spec):
        super().__init__([*CLASSES, application(copied(members), wires=wires, **spec)], settle=False)
        self.members, self.nodes = self.application["spec"]["members"], self.cluster.nodes
        self.cluster.access_modes = list(modes)
        for name, more in (nodes or {"node-b": {}, "node-c": {}}).items():
            self.nodes.add(name, more)
        self.settle()
        self.new_boots()

    @property
    def places(self):
        return {name: node_of(vmi) for name, vmi in self.running.items()}

    def drain(self, node):
        self.nodes.drain(node)
        self.settle()
        return self.new_boots()

    def balanced(self):
        text = "".join(self.children[kinds.CONFIG_MAP]["app-lb-0-config"]["data"].values())
        return [name for name in ("web.0", "web.1") if f"<{name}>" in text]

    def vm(self, instance):
        return self.cluster.instances(kinds.VM)[instance]


def crowded(members, **spec):
    """Everything has started on the first node, before the others came."""
    app = Spread(members, nodes={"node-a": {}}, **spec)
    app.nodes.add("node-b")
    return app


def test_replicas_spread_over_nodes_and_first_over_zones():
    zone = "topology.kubernetes.io/zone"
    zones = {"node-a": {zone: "1"}, "node-b": {zone: "1"}, "node-c": {zone: "2"}}
    app = Spread({"web": member()}, nodes=zones)
    app.members["web"]["replicas"] = 3
    app.edited()
    assert app.new_boots() == ["web.1", "web.2"]
    assert app.places == {"web.0": "node-a", "web.1": "node-c", "web.2": "node-b"}
    assert {each["name"]: each["node"] for each in app.status["instances"]} == app.places


@pytest.mark.parametrize(("modes", "nodes"), [(["ReadWriteOnce"], 1), (RWX, 2)])
def test_readers_of_one_claim_share_a_node_only_if_they_must(modes, nodes):
    members = {"one": member("reader", "v", replicas=2), "other": member("reader", "v")}
    app = Spread(members, modes, wires="bridge", volumes=V)
    assert len(set(app.places.values())) == nodes
    app.drain("node-a")
    assert app.phase == "Running" and "node-a" not in app.places.values()
    assert len(set(app.places.values())) == nodes


def test_the_first_launcher_on_bridges_picks_a_node_that_all_can_use():
    members = {
        "first": member(startOrder=1),
        "picky": member(data="v", startOrder=2, nodeSelector={"ssd": "y"}),
    }
    app = Spread(members, nodes={"node-b": {"ssd": "y"}, "node-c": {"ssd": "y"}}, wires="bridge", volumes=V)
    assert set(app.places.values()) == {"node-b"}

    app.application["spec"]["state"] = "Stopped"
    app.edited()
    there = {"matchExpressions": [{"key": HOST, "operator": "In", "values": ["node-c"]}]}
    local = {
        "metadata": {"name": "pv"},
        "spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [there]}}},
    }
    app.cluster.add(kinds.PERSISTENT_VOLUME, local)
    app.children[kinds.CLAIM]["app-v"]["spec"]["volumeName"] = "pv"
    app.application["spec"]["state"] = "Running"
    app.edited()
    assert (app.phase, set(app.places.values())) == ("Running", {"node-c"})


def test_a_corrected_selector_frees_the_launchers_that_had_taken_it_over():
    app = Spread({"first": member(), "picky": member(nodeSelector={"ssd": "typo"})}, wires="bridge")
    assert app.phase == "Pending"
    del app.members["picky"]["nodeSelector"]
    app.edited()
    assert app.phase == "Running"


def test_what_can_migrate_does_and_nothing_restarts():
    app = Spread(modes=RWX, **SHOP)
    assert {each["onDrain"] for each in app.status["instances"]} == {"Migrate"}
    app.nodes.drain("node-a")
    seen = set()
    while app.step():
        seen.add(app.instance("db.0").get("migration"))
        assert app.phase == "Running" and app.balanced() == ["web.0", "web.1"]
    assert "to node-b" in seen and "migration" not in app.instance("db.0")
    assert "node-a" not in app.places.values()
    assert not app.new_boots() and not app.children[kinds.MIGRATION]


def test_a_service_never_sends_to_the_pod_that_its_instance_is_migrating_into():
    def publishes_all():
        return app.children[kinds.SERVICE]["app-www"]["spec"]["publishNotReadyAddresses"]

    app = Spread({"web": member()}, RWX, expose={"www": {"to": "web.in"}})
    assert not publishes_all() and not app.preview().changes
    app.probe_fails.add("web.0")
    app.settle()
    assert publishes_all()


def test_replicas_go_one_at_a_time_and_each_leaves_its_balancer_first():
    app = crowded(**SHOP)
    assert [app.instance(name)["onDrain"] for name in ("db.0", "web.0")] == ["Restart", "Roll"]
    assert "a drain restarts db.0, lb.0, with nothing to serve meanwhile" in app.status["notes"]

    def check(action):
        if action.kind is kinds.VMI and action.verb == "delete":
            (other,) = {"web.0", "web.1"} - {action.instance}
            assert app.balanced() == [other] and other in app.running

    app.before_write = check
    app.nodes.by_name["node-a"]["spec"]["unschedulable"] = True
    told = annotation(app.children[kinds.CONFIG_MAP]["app-lb-0-config"], labels.CONFIG_REVISION)
    app.says = lambda instance: {"revision": told} if instance == "lb.0" else {}
    for name in ("web.0", "web.1"):
        app.nodes.evict(app.running[name])
    app.settle()
    assert app.instance("web.0")["message"] == "leaves node-a once lb.0 has stopped sending to it"
    assert app.instance("web.1")["message"] == "leaves node-a once web.0 serves"
    assert not app.new_boots()

    app.says = lambda instance: {}
    app.restart_operator()
    app.settle()
    assert app.new_boots() == ["web.0", "web.1"]
    assert (app.phase, app.balanced()) == ("Running", ["web.0", "web.1"])


def test_a_balancer_that_does_not_follow_holds_up_the_drain_for_three_minutes():
    app = crowded(**SHOP)
    app.says = lambda instance: {"revision": "stuck"} if instance == "lb.0" else {}
    app.nodes.evict(app.running["web.0"])
    app.run(170)
    assert not app.new_boots()
    app.run(20)
    assert app.new_boots() == ["web.0"]


def test_max_unavailable_says_how_many_replicas_go_at_once():
    app = crowded({"web": member(replicas=4, maxUnavailable=2)})
    app.nodes.drain("node-a")
    fewest = 4
    while app.step():
        fewest = min(fewest, len(app.running))
    assert (fewest, set(app.places.values())) == (2, {"node-b"})


def test_a_drain_that_is_called_off_restarts_nothing_more():
    app = crowded({"web": member(replicas=2)})
    app.says = lambda instance: {"ready": node_of(app.running[instance]) == "node-a"}
    assert app.drain("node-a") == ["web.0"]
    app.nodes.uncordon("node-a")
    app.says = lambda instance: {}
    app.settle()
    assert not app.new_boots() and "evacuationNodeName" not in app.running["web.1"]["status"]


def test_block_holds_up_the_drain_until_the_owner_restarts_the_instance():
    app = Spread({"db": member()})
    app.members["db"]["onDrain"] = "Block"
    app.edited()
    assert app.instance("db.0")["onDrain"] == "Block"
    assert app.children[kinds.DISRUPTION_BUDGET]["app-db"]["spec"]["minAvailable"] == 1
    assert not app.drain("node-a")
    assert app.instance("db.0")["message"].startswith("holds up the drain of node-a: db.0 cannot migrate")
    app.ask(labels.RESTART, app.running["db.0"]["metadata"]["uid"])
    assert app.places == {"db.0": "node-b"}


def test_a_drain_does_not_cost_a_disk_that_goes_when_its_guest_stops():
    app = Spread({"db": member(data="v")}, volumes=V)
    app.cluster.delete(kinds.CLAIM, "app-v")
    app.drain("node-a")
    assert app.places == {"db.0": "node-a"} and "is being deleted" in app.instance("db.0")["message"]


@pytest.mark.parametrize(("on_drain", "boots"), [("Restart", ["db.0"]), ("Block", [])])
def test_after_three_failed_migrations_on_drain_decides(on_drain, boots):
    app = Spread({"db": member(onDrain=on_drain)}, RWX)
    app.nodes.migrations_fail = True
    assert not app.drain("node-a")
    assert app.instance("db.0")["message"].endswith("is tried again: the link is too slow")
    app.run(70)
    assert app.new_boots() == boots
    app.nodes.migrations_fail = False
    app.run(100)
    assert app.places == {"db.0": "node-b"} and not app.new_boots()


def test_a_failover_group_on_every_node_gives_up_one_replica_and_waits():
    app = Spread({"db": member(replicas=3, failoverGroup="db")}, RWX)
    assert len(set(app.places.values())) == 3
    app.drain("node-a")
    assert (app.phase, len(app.running), app.nodes.migrated) == ("Pending", 2, [])
    app.drain("node-b")
    assert len(app.running) == 2
    app.nodes.uncordon("node-a")
    app.settle()
    assert sorted(app.places.values()) == ["node-a", "node-c"]


def test_on_bridges_a_drain_stops_all_in_order_and_starts_them_on_another_node():
    app, stops = Spread(wires="bridge", **SHOP), []
    assert not app.children[kinds.DISRUPTION_BUDGET]
    app.cluster.on_end = lambda obj: (
        obj["kind"] == kinds.VMI.name and stops.append(annotation(obj, labels.INSTANCE))
    )
    assert app.drain("node-a") == ["db.0", "web.0", "web.1", "lb.0"]
    assert stops == ["lb.0", "web.0", "web.1", "db.0"]
    assert (app.phase, set(app.places.values())) == ("Running", {"node-b"})


def test_on_bridges_one_member_that_blocks_keeps_all_running():
    app = Spread({"db": member(onDrain="Block"), "web": member()}, wires="bridge")
    assert not app.drain("node-a") and app.phase == "Running"
    assert app.instance("web.0")["onDrain"] == "Block"
    app.nodes.uncordon("node-a")
    app.settle()
    assert not app.new_boots() and "message" not in app.instance("web.0")


def test_on_bridges_an_eviction_by_the_workload_updater_restarts_only_that_instance():
    app = Spread(wires="bridge", **SHOP)
    app.nodes.evict(app.running["web.1"])
    app.settle()
    assert app.new_boots() == ["web.1"] and set(app.places.values()) == {"node-a"}


def test_status_names_the_instances_that_get_all_this_at_their_next_boot():
    app = Spread({"db": member()})
    spec_of(app.running["db.0"])["evictionStrategy"] = "LiveMigrateIfPossible"
    app.settle()
    assert any(each.startswith("an earlier release booted db.0") for each in app.status["notes"])


def test_a_lost_instance_comes_back_only_once_its_node_is_out_of_service():
    app = Spread(**SHOP)
    lost = sorted(name for name, node in app.places.items() if node == "node-a")
    app.nodes.kill("node-a")
    app.run(1200, step=100)
    assert (
        app.phase == "NodeLost"
        and "kubectl taint node node-a node.kubernetes.io/out-of-service" in app.message
    )
    assert not app.new_boots() and not any(map(is_terminating, app.children[kinds.VMI].values()))
    assert app.balanced() == ["web.1"]

    app.nodes.fence("node-a")
    app.settle()
    assert app.new_boots() == ["db.0", "web.0", "lb.0"] and sorted(["db.0", "web.0", "lb.0"]) == lost
    assert (app.phase, app.balanced()) == ("Running", ["web.0", "web.1"])


def test_a_node_that_returns_costs_no_restart():
    app = Spread(**SHOP)
    app.nodes.kill("node-a")
    app.run(1200, step=100)
    app.nodes.revive("node-a")
    app.says = lambda instance: None
    app.reconcile()
    app.settle()
    assert app.phase == "Running" and not app.new_boots()
    assert app.vm("db.0")["spec"]["runStrategy"] == "Always"


@pytest.mark.parametrize("is_stopped_between", [False, True])
def test_deleting_its_pod_by_force_starts_no_second_writer(is_stopped_between):
    app = Spread({"db": member(data="v")}, RWX, volumes=V)
    app.nodes.kill("node-a")
    app.settle()
    app.nodes.delete_by_force(app.running["db.0"])
    for state in ("Stopped", "Running") if is_stopped_between else ():
        app.application["spec"]["state"] = state
        app.edited()
    app.restart_operator()
    app.settle()
    assert not app.children[kinds.VMI] and app.phase == "NodeLost"
    del app.nodes.by_name["node-a"]
    app.settle()
    assert app.places == {"db.0": "node-b"}


def test_a_standby_of_the_failover_group_takes_over_and_stays_until_it_is_stopped():
    members = {
        "main": member(failoverGroup="g"),
        "spare": member(failoverGroup="g", standby=True, replicas=2),
        "unrelated": member(standby=True),
    }
    app = Spread(members)
    app.nodes.kill("node-a")
    app.settle()
    assert app.new_boots() == ["spare.0"]
    assert "spare.0 takes over from main.0" in [each.message for each in app.events]
    app.nodes.fence("node-a")
    app.settle()
    assert app.places == {"spare.0": "node-b", "main.0": "node-c"}
    assert json.loads(annotation(app.application, labels.POWER)) == {"spare.0": "Running"}
    app.ask(labels.POWER, json.dumps({"spare.0": "Stopped"}))
    assert app.instance("spare.0")["state"] == "Standby"


def test_a_launcher_that_is_stuck_on_a_drained_node_is_ended():
    app = Edits({"a": member()})
    stuck = app.running["a.0"]
    stuck["status"] = {"phase": "Scheduling", "activePods": {"pod": stuck["status"]["nodeName"]}}
    app.cluster.node["spec"]["unschedulable"] = True
    app.reconcile()
    assert "deletionTimestamp" not in stuck["metadata"]
    app.now += 61
    app.reconcile()
    assert "deletionTimestamp" in stuck["metadata"]


def test_on_bridges_a_block_that_comes_in_mid_move_still_holds():
    app = Spread(wires="bridge", **SHOP)
    database = app.running["db.0"]["metadata"]["uid"]
    app.nodes.drain("node-a")
    while "lb.0" in app.running:
        app.step()
    app.members["db"]["onDrain"] = "Block"
    app.edited()
    app.nodes.uncordon("node-a")
    app.settle()
    assert (app.running["db.0"]["metadata"]["uid"], app.phase) == (database, "Running")
