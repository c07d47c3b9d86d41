"""Evictions, migrations and failing nodes, without guests."""

import contextlib

import pytest

from gridwire.errors import GridwireError
from gridwire.sandbox.api import ApiError
from gridwire.sandbox.layout import CUT_OFF, KILLED
from tests.support import sandboxes
from tests.support.cluster import condition
from tests.support.kubevirt import data_volume, machine, manifest, mount

NODES = ("node-1", "node-2", "node-3")
PHASES = ["Pending", "Scheduling", "Scheduled", "PreparingTarget", "TargetReady", "Running", "Succeeded"]
OUT_OF_SERVICE = "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"nodes": 3, "zones": 2, "operator": False}
    with sandboxes.shared("GRIDWIRE_TEST_NODES", tmp_path_factory, **options) as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    with contextlib.closing(cluster.namespace()) as namespace:
        yield namespace
        for node in NODES:
            cluster.set_outage(node)
            namespace.patch("node", node, {"spec": {"taints": None, "unschedulable": None}})


def start(namespace, name, strategy="None", disk=False, **spec):
    """On node-1, for as long as that takes VMs."""
    here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]}]}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "preference": here}]}
    if disk:
        namespace.apply(data_volume(name, {"blank": {}}))
    volumes = [mount(name)] if disk else []
    spec |= {"evictionStrategy": strategy, "affinity": {"nodeAffinity": preferred}, "labels": {"vm": name}}
    namespace.apply(machine(name, *volumes, **spec))
    namespace.wait_condition("vm", name)
    namespace.wait(lambda: condition(launcher(namespace, name), "Ready")["status"] == "True")


def launcher(namespace, name):
    return namespace.list("pods", f"vm={name}")[0]


def evict(namespace, name, query=""):
    """The refusal, if there is one."""
    pod = launcher(namespace, name)["metadata"]["name"]
    path = f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction{query}"
    try:
        namespace.cluster.api.request("POST", path, manifest("policy/v1", "Eviction", pod))
    except ApiError as error:
        assert error.status == 429
        return str(error)
    return None


def migration(name, vmi, **spec):
    return manifest("kubevirt.io/v1", "VirtualMachineInstanceMigration", name, spec={"vmiName": vmi, **spec})


def status(namespace, kind, name):
    return namespace.get(kind, name)["status"]


def history(namespace, name):
    records = namespace.power_events("boot", "migrate", "off", "crash")
    return [(each["event"], each["node"]) for each in records if each["name"] == name]


def test_a_drain_migrates_what_can_move_and_restarts_the_rest(namespace):
    start(namespace, "moves", "LiveMigrateIfPossible")
    start(namespace, "restarts", "LiveMigrateIfPossible", disk=True)
    namespace.patch("node", "node-3", {"spec": {"unschedulable": True}})
    namespace.kubectl("drain", "node-1", "--delete-emptydir-data", "--timeout=80s")
    namespace.wait(lambda: len(history(namespace, "restarts")) == 3)
    assert history(namespace, "restarts") == [("boot", "node-1"), ("off", "node-1"), ("boot", "node-2")]
    assert history(namespace, "moves") == [("boot", "node-1"), ("migrate", "node-2")]
    (evacuation,) = namespace.list("vmim", "kubevirt.io/vmi-name=moves")
    assert [each["phase"] for each in evacuation["status"]["phaseTransitionTimestamps"]] == PHASES
    moved = status(namespace, "vmi", "moves")
    assert "evacuationNodeName" not in moved
    assert moved["migrationState"].items() >= {"completed": True, "targetNode": moved["nodeName"]}.items()


def test_the_strategy_and_the_budget_decide_on_an_eviction(namespace):
    start(namespace, "stuck", "LiveMigrate", disk=True)
    assert "is not live-migratable" in evict(namespace, "stuck")

    start(namespace, "external", "External")
    assert "Eviction triggered evacuation" in evict(namespace, "external", "?dryRun=All")
    assert "evacuationNodeName" not in status(namespace, "vmi", "external")
    assert "in progress" not in evict(namespace, "external")
    assert "Evacuation in progress" in evict(namespace, "external")
    namespace.wait_condition("vm", "external", "EvictionRequested")

    start(namespace, "guarded")
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"vm": "guarded"}}}
    namespace.apply(manifest("policy/v1", "PodDisruptionBudget", "one", spec=budget))
    namespace.wait(lambda: status(namespace, "pdb", "one")["currentHealthy"] == 1)
    assert "disruption budget" in evict(namespace, "guarded")
    assert not namespace.list("vmim")
    assert not namespace.power_events("shutdown")


def test_a_migration_that_fails_or_is_cancelled_leaves_the_guest_where_it_is(namespace):
    start(namespace, "a")
    namespace.rules({"migrationFails": True})
    namespace.apply(migration("fails", "a"))
    namespace.wait(lambda: status(namespace, "vmim", "fails")["phase"] == "Failed")
    assert "by a rule" in status(namespace, "vmim", "fails")["migrationState"]["failureReason"]

    namespace.apply(migration("nowhere", "a", addedNodeSelector={"no": "such"}))
    namespace.wait(lambda: status(namespace, "vmim", "nowhere")["phase"] == "Scheduling")
    with pytest.raises(ApiError, match="in-flight migration detected"):
        namespace.apply(migration("second", "a"))
    namespace.delete("vmim", "nowhere")
    namespace.wait_gone("vmim", "nowhere")
    namespace.wait(lambda: len(namespace.list("pods")) == 1)
    assert history(namespace, "a") == [("boot", "node-1")]

    namespace.rules()
    path = f"/apis/subresources.kubevirt.io/v1/namespaces/{namespace}/virtualmachines/a/migrate"
    namespace.cluster.api.request(
        "PUT", path, {"addedNodeSelector": {"topology.kubernetes.io/zone": "zone-2"}}
    )
    namespace.wait(lambda: status(namespace, "vmi", "a")["nodeName"] == "node-2")
    namespace.wait(
        lambda: {pod["status"]["phase"] for pod in namespace.list("pods")} == {"Succeeded", "Running"}
    )


def test_a_dead_nodes_vm_stays_until_the_node_is_declared_out_of_service(namespace):
    start(namespace, "a", disk=True)
    namespace.cluster.set_outage("node-1", KILLED)
    namespace.wait_condition("vm", "a", status="False")
    namespace.delete("vmi", "a")
    namespace.wait(lambda: launcher(namespace, "a")["metadata"]["deletionTimestamp"])
    assert status(namespace, "vmi", "a")["phase"] == "Running"

    namespace.kubectl("taint", "node", "node-1", OUT_OF_SERVICE)
    namespace.wait_condition("vm", "a")
    assert [event for event, _ in history(namespace, "a")] == ["boot", "crash", "boot"]


def test_only_its_attachment_keeps_a_second_writer_from_a_cut_off_nodes_claim(namespace):
    start(namespace, "attached", disk=True)
    start(namespace, "diskless")
    namespace.cluster.set_outage("node-1", CUT_OFF)
    namespace.kubectl("delete", "pods", "--all", "--force")
    namespace.wait(lambda: [event for event, _ in history(namespace, "diskless")] == ["boot", "boot"])
    namespace.wait(lambda: "FailedAttachVolume" in [event["reason"] for event in namespace.list("events")])
    assert history(namespace, "attached") == [("boot", "node-1")]

    namespace.cluster.set_outage("node-1")
    namespace.wait_condition("vm", "attached")
    assert [event for event, _ in history(namespace, "attached")] in (
        ["boot", end, "boot"] for end in ("off", "crash")
    )


def test_a_guest_outlasts_a_short_cut_and_a_deleted_node_comes_back(namespace):
    start(namespace, "a")
    namespace.cluster.set_outage("node-1", CUT_OFF)
    namespace.wait_condition("vm", "a", status="False")
    namespace.cluster.set_outage("node-1")
    namespace.wait_condition("vm", "a")
    assert history(namespace, "a") == [("boot", "node-1")]

    namespace.cluster.set_outage("node-1", KILLED)
    namespace.delete("node", "node-1")
    namespace.wait(lambda: status(namespace, "vmi", "a")["nodeName"] != "node-1")
    namespace.cluster.set_outage("node-1")
    assert condition(namespace.get("node", "node-1"), "Ready")["status"] == "True"
    with pytest.raises(GridwireError, match="there is no node-4; the sandbox has node-1 to node-3"):
        namespace.cluster.set_outage("node-4", KILLED)
