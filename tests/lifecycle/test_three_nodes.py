"""Real guests on three nodes, through drains and failures. The tests share one application, and run in order."""

import contextlib
import itertools
import threading
from pathlib import Path

import pytest
import urllib3

from gridwire.images.build import build_images
from gridwire.images.selection import catalog_recipes
from gridwire.sandbox.layout import CUT_OFF, KILLED
from tests.support import sandboxes
from tests.support.kubevirt import manifest

pytestmark = [pytest.mark.long, pytest.mark.guests]
STORE = "app-store-0"
SLOW = 400


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with sandboxes.shared("GRIDWIRE_TEST_GUEST_NODES", tmp_path_factory, guests=True, nodes=3) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def app(cluster):
    build_images(catalog_recipes("linux"))
    with contextlib.closing(cluster.namespace()) as namespace:
        namespace.apply(Path(__file__).with_name("three_nodes.yaml"))
        namespace.committed, namespace.numbers = [], itertools.count()
        settle(namespace)
        yield namespace


def settle(app):
    def ready():
        pods = [pod for pod in app.list("pods") if pod["status"]["phase"] != "Succeeded"]
        passing = [each for pod in pods for each in pod["status"]["conditions"] if each["type"] == "Ready"]
        return [each["status"] for each in passing] == ["True"] * 3 and len(pods) == 3

    app.wait(ready, "three ready launchers", SLOW)
    app.wait_condition("gwapp", "app", timeout=SLOW)


def node_of(app, vm):
    return app.get("vmi", vm)["status"]["nodeName"]


def history(app, vm):
    return [
        each["event"] for each in app.power_events("boot", "migrate", "off", "crash") if each["name"] == vm
    ]


def add_row(app, url):
    """One request on a new connection, never repeated. Returns what went wrong."""
    row = str(next(app.numbers))
    try:
        answer = urllib3.request("GET", f"{url}/cgi-bin/add?{row}", retries=False, timeout=60).data
    except urllib3.exceptions.HTTPError as error:
        return error
    if answer.endswith(b"committed\n"):
        app.committed.append(row)
    return None if answer == b"committed\n" else answer or "no answer"


@contextlib.contextmanager
def no_request_failing(app):
    url, done, outcomes = app.url("app-www"), threading.Event(), []

    def visit():
        while not done.wait(0.3):
            outcomes.append(add_row(app, url))

    visitor = threading.Thread(target=visit)
    visitor.start()
    try:
        yield
    finally:
        done.set()
        visitor.join()
    assert set(outcomes) == {None}, [each for each in outcomes if each]


def lost_rows(app):
    return set(app.committed) - set(app.shell(STORE, "cat /srv/data/rows").split())


def test_killing_the_node_agents_drops_no_packet(app, cluster):
    fronts = {node_of(app, vm): vm for vm in ("app-front-0", "app-front-1")}
    assert len(fronts) == 2
    node, front = next((node, vm) for node, vm in fronts.items() if node != node_of(app, STORE))
    agents = [cluster.node_agent(each) for each in (node, node_of(app, STORE))]

    def arrived():
        # Nothing listens on that port, so the kernel counts each datagram under NoPorts.
        return int(app.shell(STORE, "grep Udp: /proc/net/snmp | tail -n 1").split()[2])

    def wait_for_more():
        enough = arrived() + 20
        app.wait(lambda: arrived() > enough, "more datagrams")

    before = arrived()
    send = "n=0; until [ -e /run/stop ]; do echo >/dev/udp/store/9; n=$((n+1)); sleep 0.02; done; echo $n >/run/sent"
    app.shell(front, f"(bash -c '{send}' >/dev/null 2>&1 &)")
    wait_for_more()
    for agent in agents:
        agent.kill()
    wait_for_more()
    for agent in agents:
        agent.start()
    wait_for_more()
    sent = app.shell(front, "touch /run/stop; until [ -s /run/sent ]; do sleep 0.1; done; cat /run/sent")
    assert arrived() - before == int(sent)


def test_draining_each_node_in_turn_fails_no_request_and_loses_no_row(app, cluster):
    with no_request_failing(app):
        for node in cluster.options.node_names:
            cluster.kubectl("drain", node, "--delete-emptydir-data", f"--timeout={SLOW}s")
            settle(app)
            assert node not in [vmi["status"]["nodeName"] for vmi in app.list("vmi")]
            cluster.kubectl("uncordon", node)
    first, *later = history(app, STORE)
    assert (first, set(later)) == ("boot", {"migrate"})
    for front in ("app-front-0", "app-front-1"):
        assert history(app, front)[:3] == ["boot", "off", "boot"]
    assert not lost_rows(app)


def test_the_store_of_a_lost_node_comes_back_only_when_it_can_write_no_more(app, cluster):
    def instance():
        return next(
            each for each in app.get("gwapp", "app")["status"]["instances"] if each["name"] == "store.0"
        )

    node, before = node_of(app, STORE), history(app, STORE)
    cluster.set_outage(node, CUT_OFF)
    app.wait(lambda: "out-of-service" in instance()["message"], "the status to say what is awaited")
    app.wait(lambda: app.get("vm", STORE)["status"]["runStrategy"] == "Manual", "KubeVirt to be held back")
    # Its volumes are shared ones. Without the Pod, only Gridwire stands in the way of a second guest.
    app.kubectl("delete", "pods", "--force", "--selector", f"vm.kubevirt.io/name={STORE}")
    app.wait(lambda: app.get("vmi", STORE)["status"]["phase"] == "Failed", "KubeVirt to give the guest up")
    assert history(app, STORE) == before

    cluster.set_outage(node, KILLED)
    cluster.kubectl("taint", "node", node, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute")
    app.wait(lambda: history(app, STORE) == [*before, "crash", "boot"], "a boot after the crash", SLOW)
    settle(app)
    assert not app.power_events("fail")
    assert not lost_rows(app)
    rows = len(app.committed)
    add_row(app, app.url("app-www"))
    assert len(app.committed) == rows + 1


def test_a_killed_node_carries_wires_again_once_it_is_back(app, cluster):
    (node,) = [each["metadata"]["name"] for each in app.list("nodes") if each["spec"].get("taints")]
    cluster.set_outage(node)
    cluster.kubectl("taint", "node", node, "node.kubernetes.io/out-of-service-")
    spec = {"vmiName": STORE, "addedNodeSelector": {"kubernetes.io/hostname": node}}
    app.apply(manifest("kubevirt.io/v1", "VirtualMachineInstanceMigration", "back", spec=spec))
    app.wait(lambda: node_of(app, STORE) == node, "the migration", SLOW)
    rows = len(app.committed)
    add_row(app, app.url("app-www"))
    assert len(app.committed) == rows + 1
