"""The page on drains and lost nodes, and what it only describes, on three nodes without guests."""

import contextlib
from pathlib import Path

import pytest

from gridwire.model import labels
from gridwire.sandbox.api import ApiError
from tests.cli.running import Gridwire, appliance, deploy, manifest
from tests.docs import test_task_pages as pages
from tests.support import kubevirt, sandboxes

pytestmark = pytest.mark.long
reader = pages.reader


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with sandboxes.running(tmp_path_factory.mktemp("nodes"), nodes=3) as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    with contextlib.closing(cluster.namespace()) as namespace:
        yield namespace
        namespace.kubectl("uncordon", "node-1", "node-2", "node-3")


def statuses(namespace):
    return {each["name"]: each for each in namespace.get("gwapp", "app")["status"]["instances"]}


def begin_a_drain(namespace, node):
    """As kubectl does, without its five seconds between tries."""
    namespace.kubectl("cordon", node)
    for pod in namespace.list("pods", labels.LAUNCHER):
        if pod["spec"]["nodeName"] == node:
            name = pod["metadata"]["name"]
            path = f"/api/v1/namespaces/{namespace}/pods/{name}/eviction"
            with pytest.raises(ApiError, match="evacuation"):
                namespace.cluster.api.request("POST", path, kubevirt.manifest("policy/v1", "Eviction", name))


def test_doctor_foresees_what_a_drain_then_does(namespace):
    gridwire = Gridwire(namespace)
    members = {
        "lone": {"class": "box"},
        "precious": {"class": "box", "onDrain": "Block"},
        "tied": {"class": "box", "nodeSelector": {"kubernetes.io/hostname": "node-1"}},
        "web": {"class": "box", "replicas": 2},
    }
    namespace.kubectl("cordon", "node-2", "node-3")
    deploy(namespace, appliance("box"), manifest("Application", "app", members=members))
    namespace.kubectl("uncordon", "node-2", "node-3")
    namespace.wait(lambda: all("onDrain" in each for each in statuses(namespace).values()))

    findings = gridwire.json("doctor", "--drain", "node-1", code=1)["findings"]
    said = [(each["result"], each["detail"].partition("/app/")[2].partition(":")[0]) for each in findings]
    assert said == [
        ("warning", "lone.0 is down while it restarts on another node"),
        ("failed", "precious.0 holds up the drain"),
        ("warning", "tied.0 has no other node, and is off until this one is uncordoned"),
        ("ok", "web.0 restarts on another node while other replicas serve"),
        ("ok", "web.1 restarts on another node while other replicas serve"),
    ]
    assert 'no node "node-9"' in gridwire.refusal("doctor", "--drain", "node-9")
    assert "lone.0 cannot migrate" in gridwire.refusal("migrate", "app", "lone")
    assert "name one of these 2" in gridwire.refusal("migrate", "app", "web")

    def is_drained():
        now = statuses(namespace)
        moved = {name for name, each in now.items() if each["state"] == "Ready" and each["node"] != "node-1"}
        return moved == {"lone.0", "web.0", "web.1"} and now["tied.0"]["state"] == "Pending"

    begin_a_drain(namespace, "node-1")
    namespace.wait(is_drained)
    web = [each for each in namespace.power_events("shutdown", "ready") if each["instance"].startswith("web")]
    assert [each["event"] for each in web[2:]] == ["shutdown", "ready"] * 2
    assert statuses(namespace)["precious.0"]["message"].startswith("holds up the drain of node-1")

    namespace.kubectl("uncordon", "node-1")
    namespace.wait(lambda: "evacuationNodeName" not in namespace.get("vmi", "app-precious-0")["status"])
    assert "precious.0" not in [each["instance"] for each in namespace.power_events("shutdown")]


def test_the_page_works_as_it_says(reader):
    Path("lab").symlink_to(reader.cluster.dir)
    pages.test_the_page_works_as_it_says("drains.md", reader)
    assert "web.0" in [each["instance"] for each in reader.power_events("migrate")]
