import pytest

from tests.support.cluster import condition
from tests.support.kubevirt import attachment, config_map, machine, manifest

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def wait_status(namespace, name, status):
    namespace.wait(lambda: namespace.get("vm", name)["status"]["printableStatus"] == status, status)


def events(namespace):
    return [record["event"] for record in namespace.power_events()]


def test_a_vm_starts_restarts_when_its_vmi_is_deleted_and_halts(namespace):
    namespace.apply(machine("a", labels={"tier": "web"}))
    namespace.wait_condition("vm", "a")
    first = namespace.get("vmi", "a")
    assert first["metadata"]["labels"] == {"tier": "web", "kubevirt.io/nodeName": "node-1"}
    assert first["status"]["nodeName"] == "node-1"

    namespace.delete("vmi", "a")
    namespace.wait(lambda: events(namespace).count("ready") == 2)
    assert namespace.get("vmi", "a")["metadata"]["uid"] != first["metadata"]["uid"]

    namespace.apply(machine("a", run="Halted"))
    wait_status(namespace, "a", "Stopped")
    namespace.wait_gone("vmi", "a")
    assert events(namespace) == ["boot", "ready", "shutdown", "off"] * 2


def test_a_changed_template_asks_for_a_restart_and_reverting_clears_it(namespace):
    namespace.apply(machine("a"))
    namespace.wait_condition("vm", "a")
    namespace.apply(machine("a", memory="256Mi"))
    status = namespace.wait_condition("vm", "a", "RestartRequired")["status"]
    assert (status["observedGeneration"], status["desiredGeneration"]) == (1, 2)

    namespace.apply(machine("a", labels={"new": "label"}))
    namespace.wait(lambda: not condition(namespace.get("vm", "a"), "RestartRequired"))
    assert "new" not in namespace.get("vmi", "a")["metadata"].get("labels", {})
    assert events(namespace) == ["boot", "ready"]


def test_a_deleted_vm_lingers_until_its_grace_period_ends(namespace):
    namespace.rules({"shutdownSeconds": 600})
    namespace.apply(machine("a", terminationGracePeriodSeconds=1))
    namespace.wait_condition("vm", "a")
    namespace.delete("vm", "a")
    namespace.wait_gone("vm", "a")
    shutdown, crash = namespace.power_events("shutdown", "crash")
    assert crash["time"] - shutdown["time"] > 0.9
    assert namespace.get("vmi", "a") is None


@pytest.mark.parametrize(("strategy", "restarts"), [("RerunOnFailure", True), ("Once", False)])
def test_the_run_strategy_decides_what_follows_a_crash(namespace, strategy, restarts):
    namespace.rules({"crash": True, "bootSeconds": 0.1})
    namespace.apply(machine("a", run=strategy))
    if restarts:
        namespace.wait(lambda: events(namespace).count("boot") > 1)
    else:
        namespace.wait(lambda: namespace.get("vmi", "a")["status"]["phase"] == "Failed")
        wait_status(namespace, "a", "Stopped")
        assert events(namespace) == ["boot", "crash"]


def test_a_vm_waits_for_its_config_and_rules_match_on_it(namespace):
    namespace.rules({"config": "poison", "ready": False})
    namespace.apply(
        *(machine(name, {"name": "config", "configMap": {"name": name}}) for name in ("bad", "good"))
    )
    wait_status(namespace, "bad", "Starting")
    namespace.apply(config_map("bad", file="some poison"), config_map("good", file="fine"))
    wait_status(namespace, "bad", "Running")
    namespace.wait_condition("vm", "good")
    assert [record["name"] for record in namespace.power_events("ready")] == ["good"]
    matched = {record["name"]: record["rule"] for record in namespace.power_events("boot")}
    assert matched == {"bad": {"config": "poison", "ready": False}, "good": None}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"memory": "1Ei"}, "Insufficient memory"),
        ({"nodeSelector": {"no": "such"}}, "node affinity/selector"),
    ],
)
def test_an_unschedulable_vm_says_why(namespace, options, cause):
    namespace.apply(machine("a", **options))
    wait_status(namespace, "a", "ErrorUnschedulable")
    assert cause in condition(namespace.get("vm", "a"), "PodScheduled")["message"]


def test_anti_affinity_holds_a_vm_back_until_its_rival_goes(namespace):
    term = {"labelSelector": {"matchLabels": {"group": "x"}}, "topologyKey": "kubernetes.io/hostname"}
    options = {"labels": {"group": "x"}, "affinity": {"podAntiAffinity": {REQUIRED: [term]}}}
    namespace.apply(machine("a", **options))
    namespace.wait_condition("vm", "a")
    namespace.apply(machine("b", **options))
    wait_status(namespace, "b", "ErrorUnschedulable")
    namespace.delete("vm", "a")
    namespace.wait_condition("vm", "b")


def test_the_cause_of_a_failed_start_outlasts_the_vmi_only_as_an_event(namespace):
    namespace.rules({"crash": True, "message": "no such device", "bootSeconds": 600})
    namespace.apply(machine("slow"))
    slow = namespace.wait_condition("vm", "slow", "Synchronized", "False")
    assert condition(slow, "Synchronized")["message"] == "no such device"
    assert slow["status"]["printableStatus"] == "Starting"

    namespace.rules({"crash": True, "message": "no such disk", "bootSeconds": 0})
    namespace.apply(machine("a"))
    wait_status(namespace, "a", "CrashLoopBackOff")
    assert "no such disk" not in str(namespace.get("vm", "a"))
    told = {(e["involvedObject"]["name"], e["reason"], e["message"]) for e in namespace.list("events")}
    assert ("a", "SyncFailed", "no such disk") in told
    assert set(events(namespace)) == {"fail"}


@pytest.mark.parametrize(
    ("binding", "reason"), [("masquerade", None), ("bridge", "InterfaceNotLiveMigratable")]
)
def test_a_bridge_to_the_pod_network_prevents_migration(namespace, binding, reason):
    devices = {"interfaces": [{"name": "pod", binding: {}}]}
    namespace.apply(machine("a", devices=devices, networks=[{"name": "pod", "pod": {}}]))
    migratable = condition(namespace.wait_condition("vm", "a"), "LiveMigratable")
    assert (migratable["status"], migratable.get("reason")) == (str(not reason), reason)


@pytest.mark.parametrize(
    ("closed", "opened"),
    [
        ({"spec": {"unschedulable": True}}, {"spec": {"unschedulable": None}}),
        tuple({"metadata": {"labels": {"kubevirt.io/schedulable": value}}} for value in ("false", "true")),
    ],
)
def test_nothing_is_placed_on_a_closed_node(namespace, closed, opened):
    namespace.patch("node", "node-1", closed)
    try:
        namespace.apply(machine("a"))
        wait_status(namespace, "a", "ErrorUnschedulable")
    finally:
        namespace.patch("node", "node-1", opened)
    namespace.wait_condition("vm", "a")


def test_a_quota_counts_each_launcher_with_its_overhead(namespace):
    hard = {"requests.memory": "512Mi", "limits.memory": "8Gi", "limits.cpu": "8"}
    namespace.apply(manifest("v1", "ResourceQuota", "q", spec={"hard": hard}), machine("a"))
    namespace.wait_condition("vm", "a")
    namespace.apply(machine("b"))
    refusal = condition(namespace.wait_condition("vm", "b", "Synchronized", "False"), "Synchronized")
    assert refusal["reason"] == "FailedCreate"
    assert "exceeded quota: q" in refusal["message"]
    namespace.delete("vm", "a")
    namespace.wait_condition("vm", "b")


def test_a_vm_with_one_ovn_attachment_twice_never_starts(namespace):
    networks = [{"name": name, "multus": {"networkName": "wire"}} for name in "xy"]
    devices = {"interfaces": [{"name": name, "bridge": {}} for name in "xy"]}
    namespace.apply(attachment("wire", {"type": "ovn-k8s-cni-overlay"}))
    namespace.apply(machine("a", networks=networks, devices=devices))
    (event,) = namespace.wait(lambda: namespace.list("events"))
    assert (event["involvedObject"]["kind"], event["reason"]) == ("Pod", "FailedCreatePodSandBox")
    assert events(namespace) == []
