"""Create, change, stop and delete, on the real API server under the chart's RBAC."""

import asyncio
import json
import subprocess
import sys

import pytest
import yaml

from gridwire.kube.client import Client
from gridwire.model import kinds, labels
from tests.controller import shop
from tests.support.cluster import condition

SLOW = {"bootSeconds": 0.2, "shutdownSeconds": 0.2}


def timeline(namespace):
    return [(event["event"], event["instance"]) for event in namespace.power_events()]


def assert_store_stopped_last(namespace):
    events = timeline(namespace)
    for instance in ("front.lb.0", *shop.WEB):
        assert events.index(("off", instance)) < events.index(("shutdown", "store.0"))


def test_objects_may_be_applied_in_any_order(namespace):
    application, *rest = reversed(shop.objects().values())
    namespace.apply(application)
    assert "web-tier" in shop.message(shop.wait_phase(namespace, "Invalid"))
    secret, *definitions = rest
    namespace.apply(*definitions)
    assert "shop-keys" in shop.message(shop.wait_phase(namespace, "Waiting"))
    assert namespace.list("vm") == []
    namespace.apply(secret)
    namespace.kubectl("wait", "--for=condition=Ready", "gwapp/shop", "--timeout=90s")
    assert sorted(shop.boots(namespace)) == shop.INSTANCES
    namespace.wait_condition("gwasm", "web-tier")
    namespace.wait_condition("gwclass", "web")


def test_start_stop_and_their_order(namespace):
    namespace.rules(SLOW)
    created = namespace.apply(shop.MANIFEST)
    running = shop.wait_phase(namespace, "Running")
    assert running["status"]["ready"] == "4/4"
    assert timeline(namespace)[:2] == [("boot", "store.0"), ("ready", "store.0")]
    claims = shop.uids(namespace, "pvc")

    namespace.patch("gwapp", "shop", {"spec": {"state": "Stopped"}})
    stopped = shop.wait_phase(namespace, "Stopped")
    assert [each["type"] for each in stopped["status"]["conditions"]] == ["Ready"]
    assert namespace.list("vmi") == []
    assert_store_stopped_last(namespace)

    namespace.patch("gwapp", "shop", {"spec": {"state": "Running"}})
    assert shop.wait_phase(namespace, "Running")["spec"] == created["spec"]
    assert shop.uids(namespace, "pvc") == claims
    expected = {"Created", "PoweredOn", "Running", "PoweredOff", "Stopped"}
    namespace.wait(lambda: expected <= {event["reason"] for event in namespace.list("events")}, "the Events")
    ours = [event for event in namespace.list("events") if event["source"].get("component") == "gridwire"]
    assert {event["involvedObject"]["uid"] for event in ours} == {created["metadata"]["uid"]}
    asyncio.run(check_every_status(namespace, created["metadata"]["resourceVersion"]))


async def check_every_status(namespace, since):
    last = namespace.get("gwapp", "shop")["metadata"]["resourceVersion"]
    async with Client.from_kubeconfig(namespace.cluster.kubeconfig) as kube:
        async for _, application in kube.watch(kinds.APPLICATION, namespace.name, since=since):
            if "conditions" in application["status"]:
                shop.check_kstatus(application)
                is_ready = condition(application, "Ready")["status"] == "True"
                assert is_ready == (application["status"]["phase"] == "Running")
                assert not is_ready or application["status"]["ready"] == "4/4"
            if application["metadata"]["resourceVersion"] == last:
                return


def test_a_converged_application_causes_no_writes(running_shop):
    port = running_shop.cluster.ports.operator
    mark = shop.settle(running_shop)
    reconciles = shop.metric(port, "gridwire_reconciles_total", kind="Application")
    note = {"metadata": {"labels": {"team": "a"}, "annotations": {"note": "b"}}}
    for kind, name in (
        ("gwapp", "shop"),
        ("gwclass", "web"),
        ("secret", "shop-keys"),
        ("vm", "shop-store-0"),
    ):
        running_shop.patch(kind, name, note)
    running_shop.wait(lambda: shop.metric(port, "gridwire_reconciles_total", kind="Application") > reconciles)
    shop.settle(running_shop)
    assert running_shop.cluster.writes(mark, namespace=running_shop.name) == []


@pytest.mark.parametrize(
    ("kind", "name", "patch"),
    [
        ("gwapp", "shop", {"spec": {"members": {"front": {"properties": {"title": "Sale"}}}}}),
        ("secret", "shop-keys", {"stringData": {"api": "second-key"}}),
        ("gwclass", "web", {"spec": {"hooks": {"start": "serve --faster"}}}),
    ],
)
def test_a_change_restarts_what_it_reaches_a_replica_at_a_time(running_shop, kind, name, patch):
    before = len(timeline(running_shop))
    running_shop.patch(kind, name, patch)
    running_shop.wait(lambda: len(shop.boots(running_shop)) >= 6, "two restarts")
    shop.wait_phase(running_shop, "Running")
    steps = [(step, instance) for instance in shop.WEB for step in ("shutdown", "off", "boot", "ready")]
    assert timeline(running_shop)[before:] == steps
    running_shop.wait(lambda: "Restarted" in {event["reason"] for event in running_shop.list("events")})


def test_a_restart_in_a_crowded_namespace_lists_none_of_the_crowd(running_shop):
    for number in range(60):
        metadata = {"name": f"c{number}", "labels": {labels.APPLICATION: "other"}}
        running_shop.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
    mark = shop.settle(running_shop, 0.2)
    shop.retitle(running_shop, "Sale")
    shop.wait_phase(running_shop, "Running")
    assert shop.boots(running_shop)[4:] == shop.WEB
    reads = running_shop.cluster.requests(mark, verbs=("get", "list"), namespace=running_shop.name)
    assert {event["verb"] for event in reads if event["objectRef"]["resource"] == "configmaps"} == {"get"}


def test_a_failing_rollout_halts_and_a_revert_recovers(running_shop):
    running_shop.rules({"config": "Broken", "crash": True, "bootSeconds": 0.05})
    shop.retitle(running_shop, "Broken")
    assert "front.web.0" in shop.message(shop.wait_phase(running_shop, "RolloutHalted"))
    shop.retitle(running_shop, "Corner shop")
    shop.wait_phase(running_shop, "Running")
    assert set(shop.boots(running_shop)[4:]) == {"front.web.0"}


def test_pruning_removes_machines_and_keeps_data(running_shop):
    claims = shop.uids(running_shop, "pvc")
    application = shop.single("shop")
    running_shop.apply(application)
    status = shop.wait_phase(running_shop, "Running")["status"]
    assert list(shop.by_instance(running_shop, "vm")) == ["box.0"]
    for kind in ("services", "network-attachment-definitions"):
        running_shop.wait(lambda kind=kind: not shop.children(running_shop, kind), f"{kind} to go")
    running_shop.wait(lambda: not set(shop.WEB) & shop.by_instance(running_shop, "dv").keys(), "disks to go")
    retained = {each["claim"] for each in status["volumes"] if each["state"] == "Retained"}
    assert retained == {"shop-orders", "shop-store-0-boot"}
    assert all(shop.uids(running_shop, "pvc")[name] == claims[name] for name in retained)


@pytest.mark.parametrize("propagation", ["Background", "Foreground"])
def test_deletion_is_graceful_and_applying_again_finds_the_data(namespace, propagation):
    namespace.rules({"shutdownSeconds": 0.2})
    namespace.apply(shop.MANIFEST)
    assert shop.wait_phase(namespace, "Running")["metadata"]["finalizers"] == [labels.FINALIZER]
    claim, generated = namespace.get("pvc", "shop-orders"), namespace.get("secret", "shop-generated")

    # As `kubectl delete -f` does.
    for kind in ("gwclass", "gwasm"):
        namespace.delete(kind)
    namespace.delete("gwapp", "shop", propagation)
    namespace.wait_gone("gwapp", "shop")
    assert sorted(event["instance"] for event in namespace.power_events("off")) == shop.INSTANCES
    if propagation == "Background":
        assert_store_stopped_last(namespace)
    namespace.wait(lambda: not namespace.list("vm") and len(namespace.list("pvc")) == 2, "the children to go")

    namespace.apply(shop.MANIFEST)
    shop.wait_phase(namespace, "Running")
    assert namespace.get("pvc", "shop-orders")["metadata"]["uid"] == claim["metadata"]["uid"]
    assert namespace.get("secret", "shop-generated")["data"] == generated["data"]


def test_an_invalid_edit_changes_nothing_and_stalls_in_the_words_of_validate(running_shop, tmp_path):
    objects = shop.objects()
    spec = objects["shop"]["spec"]
    spec["members"]["front"]["properties"] |= {"titel": "x", "title": "Valid, and must not roll out"}
    spec["connections"][0]["to"] = "stor.in"
    manifest = tmp_path / "shop.yaml"
    manifest.write_text(yaml.safe_dump_all(objects.values()))
    command = [f"{sys.prefix}/bin/gridwire", "validate", "-f", manifest, "-n", running_shop.name]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stderr

    mark = shop.settle(running_shop)
    running_shop.apply(objects["shop"])
    faults = condition(shop.wait_phase(running_shop, "Invalid"), "Stalled")["message"].splitlines()
    assert len(faults) >= 2
    assert all(fault in printed for fault in faults), printed
    assert 'did you mean "title"' in printed
    shop.settle(running_shop)
    written = running_shop.cluster.writes(mark, namespace=running_shop.name)
    assert [
        write for write in written if "/applications/shop/status" not in write and "/events" not in write
    ] == []
    assert [event["type"] for event in running_shop.list("events") if event["reason"] == "Invalid"] == [
        "Warning"
    ]


def test_an_assembly_follows_the_classes_that_it_uses(namespace):
    objects = shop.objects()
    namespace.apply(objects["web-tier"], objects["balancer"])
    shop.check_kstatus(namespace.wait_condition("gwasm", "web-tier", "Stalled"))
    namespace.apply(objects["web"])
    shop.check_kstatus(namespace.wait_condition("gwasm", "web-tier"))
    namespace.delete("gwclass", "balancer")
    assert '"balancer"' in shop.message(namespace.wait_condition("gwasm", "web-tier", "Stalled"))


def test_a_secret_value_reaches_nothing_but_secrets(running_shop):
    shop.settle(running_shop, 0.1)
    public = [running_shop.list(kind) for kind in ("gwapp", "configmaps", "events", "vm")]
    assert shop.SECRET_VALUE not in json.dumps(public) + running_shop.cluster.operator.log.read_text()
