"""Leadership, lagging and dead watches, and what the operator tells about itself."""

import asyncio
import signal
import subprocess
import sys

import pytest

from gridwire.kube.client import Client
from gridwire.kube.published import read_settings
from gridwire.model.settings import Settings
from gridwire.sandbox import bootstrap
from gridwire.sandbox.layout import OPERATOR_NAMESPACE
from tests.controller import shop

pytestmark = pytest.mark.cluster


def lease_holder(cluster):
    path = cluster.api.resource("leases").path(OPERATOR_NAMESPACE, "gridwire")
    return cluster.api.request("GET", path)["spec"].get("holderIdentity")


def test_a_frozen_leader_writes_nothing_when_it_wakes(bare_namespace, new_replica):
    namespace = bare_namespace
    first = new_replica("first", "--lease-seconds", "2").start()
    namespace.apply(shop.MANIFEST)
    second = new_replica("second", "--lease-seconds", "30").start()
    shop.wait_phase(namespace, "Running")
    shop.settle(namespace, 0.2)
    leader, spare = (second, first) if second.is_leader else (first, second)
    leader.process.send(signal.SIGSTOP)
    written, written_by_spare = len(leader.proxy.writes), len(spare.proxy.writes)

    # A restart of the operator: the new leader finds nothing to do.
    namespace.wait(lambda: spare.metric("gridwire_application_ready", namespace=namespace.name) == 1)
    assert [write for write in spare.proxy.writes[written_by_spare:] if namespace.name in write] == []

    # The old leader wakes with a repair to make that its successor cannot yet see.
    spare.proxy.stalled = ["services"]
    namespace.delete("services", "shop-www")
    leader.process.send(signal.SIGCONT)
    namespace.wait(
        lambda: leader.metric("gridwire_cached_objects", kind="Service") == 0 and not leader.is_leader
    )
    assert leader.proxy.writes[written:] == []

    # The Lease is released on exit, well before its 30 seconds.
    spare.process.stop()
    assert lease_holder(namespace.cluster) != spare.name
    assert spare.log()[-1]["message"] == "stopped"
    namespace.wait(lambda: namespace.get("services", "shop-www"), "the repair")


def test_lagging_and_dead_watches(bare_namespace, new_replica):
    namespace = bare_namespace
    operator = new_replica("watching", "--watch-seconds", "1").start()
    namespace.apply(shop.MANIFEST, shop.single())
    shop.wait_phase(namespace, "Running")
    shop.wait_phase(namespace, "Running", "solo")
    shop.settle(namespace, 0.1)

    # The cache says that web.1 serves, so web.0 could go; the live read says that it does not.
    operator.proxy.stalled = ["virtualmachineinstances", "virtualmachines"]
    namespace.rules({"instance": "front.web.1", "ready": False})
    namespace.delete("vmi", "shop-front-web-1")
    namespace.wait(lambda: shop.boots(namespace).count("front.web.1") == 2)
    uid = shop.uids(namespace, "vmi")["shop-front-web-0"]
    namespace.patch("gwapp", "shop", {"metadata": {"annotations": {"gridwire.io/restart": uid}}})
    namespace.wait(lambda: namespace.get("gwapp", "shop")["status"]["ready"] == "3/4")
    assert shop.uids(namespace, "vmi")["shop-front-web-0"] == uid
    assert shop.boots(namespace).count("front.web.0") == 1
    operator.proxy.behave()

    operator.proxy.go_down()
    namespace.patch("gwapp", "solo", {"metadata": {"finalizers": None}})
    namespace.delete("gwapp", "solo")
    namespace.delete("services", "shop-www")
    namespace.wait(lambda: b"dead watch: Application" in shop.fetch(operator.port, "/healthz").data)
    assert shop.fetch(operator.port, "/healthz").status == 503

    # Neither deletion is ever delivered.
    latest = namespace.patch("secret", "shop-keys", {"metadata": {"labels": {"a": "b"}}})
    operator.proxy.come_back(expired_below=latest["metadata"]["resourceVersion"])
    namespace.wait(lambda: shop.fetch(operator.port, "/healthz").status == 200)
    namespace.wait(lambda: namespace.get("services", "shop-www"), "the repair")
    namespace.wait(lambda: operator.metric("gridwire_application_ready", application="solo") is None)
    namespace.wait(lambda: not shop.children(namespace, "vm", "solo"))
    assert operator.crashes() == []


def test_metrics_cover_the_queue_the_api_and_each_application(running_shop):
    def metric(name, **labels):
        return shop.metric(running_shop.cluster.ports.operator, f"gridwire_{name}", **labels)

    own = {"namespace": running_shop.name, "application": "shop"}
    running_shop.wait(lambda: metric("application_phase", phase="Running", **own) == 1)
    assert (metric("application_ready", **own), metric("application_stalled", **own)) == (1, 0)
    assert metric("application_instances", state="ready", **own) == 4
    assert metric("actions_total", kind="VirtualMachine", effect="create") >= 4
    assert metric("api_requests_total", method="POST", code="201") >= 20
    assert metric("queue_wait_seconds_count") > 0
    assert metric("queue_depth") is not None
    running_shop.delete("gwapp", "shop")
    running_shop.wait(lambda: metric("application_ready", **own) is None)


def test_anyone_may_read_the_operators_settings(namespace):
    async def read():
        async with Client.from_kubeconfig(namespace.cluster.account_kubeconfig(namespace.name, "a")) as kube:
            return await read_settings(kube)

    assert asyncio.run(read()) == Settings(catalogs=tuple(bootstrap.catalogs()))


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "pass --kubeconfig"),
        (["--namespace", "a,b"], "repeat the option"),
    ],
)
def test_it_refuses_to_start_on_an_ambient_kubeconfig_or_bad_flags(cluster, flags, complaint):
    command = [sys.executable, "-m", "gridwire.controller", *flags]
    environment = {"KUBECONFIG": str(cluster.kubeconfig)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60, check=False)
    assert result.returncode
    assert complaint in result.stderr
    assert "Traceback" not in result.stderr


def test_the_cache_finds_what_kopf_misses_and_kopf_outlives_a_failure(bare_namespace, new_replica):
    namespace = bare_namespace
    operator = new_replica("missing", "--watch-seconds", "1")
    # Only kopf asks for /apis, and it gives up on this answer.
    operator.proxy.before = lambda method, path: 409 if path == "/apis" else None
    operator.start()
    namespace.wait(lambda: any(line["message"] == "kopf failed" for line in operator.log()), "the failure")

    namespace.apply(shop.objects()["web"])
    namespace.wait_condition("gwclass", "web")
    known = operator.metric("gridwire_cached_objects", kind="ApplianceClass")
    namespace.delete("gwclass", "web")
    namespace.wait(lambda: operator.metric("gridwire_cached_objects", kind="ApplianceClass") == known - 1)

    # With the cache's own lists refused, only kopf's watch can deliver the next change.
    operator.proxy.behave()
    namespace.wait(lambda: "applianceclasses" in operator.proxy.watched, "kopf's watch")
    operator.proxy.before = lambda method, path: 500 if path.endswith("/applianceclasses") else None
    namespace.apply(shop.objects()["web"])
    namespace.wait(lambda: operator.metric("gridwire_cached_objects", kind="ApplianceClass") == known)
