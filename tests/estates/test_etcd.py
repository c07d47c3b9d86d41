import base64
import contextlib
import itertools

import urllib3

from gridwire.images.build import build_images
from tests.estates.support import BOOT_TIMEOUT, ESTATES, recipes
from tests.support.cluster import condition

NODES = ["node.0", "node.1", "node.2"]


def call(url, method, **fields):
    body = {k: base64.b64encode(v.encode()).decode() if isinstance(v, str) else v for k, v in fields.items()}
    response = urllib3.request("POST", f"{url}/v3/kv/{method}", json=body, timeout=3, retries=False)
    assert response.status == 200, response.data
    return response.json()


def stored(url):
    """From this member's own disk, without asking the others."""
    found = call(url, "range", key="k", range_end="l", serializable=True)["kvs"]
    return {base64.b64decode(each["key"]).decode() for each in found}


def test_a_cluster_keeps_its_quorum_and_data_through_a_rolling_change(guest_namespace):
    namespace = guest_namespace
    build_images(recipes("etcd.yaml"))
    namespace.apply(ESTATES / "etcd.yaml")
    namespace.wait_condition("gwapp", "etcd", timeout=BOOT_TIMEOUT)
    urls = {
        node: namespace.wait(lambda i=i: namespace.url(f"etcd-client-{i}")) for i, node in enumerate(NODES)
    }
    namespace.wait(lambda: call(urls["node.0"], "put", key="k-before", value="v"), "the first write")
    disks = {each["metadata"]["name"]: each["metadata"]["uid"] for each in namespace.list("pvc")}
    assert sum(name.startswith("etcd-data-") for name in disks) == 3

    change = {"spec": {"members": {"node": {"properties": {"election_timeout": 3000}}}}}
    generation = namespace.patch("gwapp", "etcd", change)["metadata"]["generation"]
    acknowledged, written_without, counter = {"k-before"}, set(), itertools.count()

    def write_until_rolled_out():
        stopped = [each["instance"] for each in namespace.power_events("shutdown")]
        others = [node for node in NODES if node not in stopped[-1:]]
        number = next(counter)
        with contextlib.suppress(AssertionError, urllib3.exceptions.HTTPError):
            call(urls[others[number % len(others)]], "put", key=f"k{number}", value="v")
            acknowledged.add(f"k{number}")
            if stopped and not answers(urls[stopped[-1]]):
                written_without.add(stopped[-1])
        ready = condition(namespace.get("gwapp", "etcd"), "Ready")
        return len(stopped) == 3 and (ready["status"], ready["observedGeneration"]) == ("True", generation)

    namespace.wait(write_until_rolled_out, "the change to roll out", BOOT_TIMEOUT)

    assert written_without == set(NODES)
    events = [(each["event"], each["instance"]) for each in namespace.power_events("shutdown", "boot")][3:]
    assert events == [(event, node) for _, node in events[::2] for event in ("shutdown", "boot")]
    for node, url in urls.items():
        namespace.wait(
            lambda url=url: stored(url) >= acknowledged, f"{node} to hold every acknowledged write"
        )
    assert {each["metadata"]["name"]: each["metadata"]["uid"] for each in namespace.list("pvc")} == disks
    assert "election-timeout: 3000" in namespace.shell("etcd-node-0", "cat /etc/etcd.yaml")


def answers(url):
    try:
        return urllib3.request("GET", f"{url}/version", timeout=1, retries=False).status == 200
    except urllib3.exceptions.HTTPError:
        return False
