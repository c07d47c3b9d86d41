"""The web application pattern in real guests, under continuous requests."""

import contextlib
import hashlib
import io
import tarfile
import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
import urllib3

from gridwire.images.build import build_images
from gridwire.images.selection import catalog_recipes
from gridwire.manage.applications.statement import statement
from tests.core.samples import HTTP_OUT, application, boot
from tests.support import remote

PAGES = {
    "index.php": "<?php echo getenv('GRIDWIRE_INSTANCE'), ' ', getenv('SITE_TITLE');",
    "db.php": "<?php echo join('@', pg_fetch_row(pg_query(pg_connect(''), 'SELECT user, current_database()')));",
}
SLOW = 300


class Visitors:
    """Requests, one after another, each on a new connection and never repeated."""

    def __init__(self, url):
        self.pause = 1.0
        self.answers, self.failures = Counter(), []
        self._url = url
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._visit)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._done.set()
        self._thread.join()

    def _visit(self):
        while not self._done.wait(self.pause):
            try:
                response = urllib3.request(
                    "GET", self._url, headers={"Connection": "close"}, retries=False, timeout=60
                )
            except urllib3.exceptions.HTTPError as error:
                self.failures.append(error)
            else:
                self.answers[response.data.decode()] += 1
                self.failures += [response.status] * (response.status != 200)


def site_archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in PAGES.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def pattern(url, archive):
    source = {"url": f"{url}/site.tar.gz", "sha256": hashlib.sha256(archive).hexdigest()}
    marks = {"metric": "request_rate", "low": 1.5, "high": 3.5, "max": 2, "duration": "3s", "cooldown": "5s"}
    policies = [
        {"class": "webapp/archive", "properties": source},
        {"class": "webapp/scaling", "properties": marks},
    ]
    return application(
        {
            "site": {"class": "system/web", "properties": {"title": "one"}, "policies": policies},
            "database": {"class": "system/postgresql", "volumes": {"data": "rows"}},
        },
        volumes={"rows": {"size": "1Gi"}},
        connections=[{"from": "site.db", "to": "database.in", "link": {"class": "webapp/database"}}],
        expose={
            "www": {"to": "site.in"},
            "shared": {"to": "site.in", "shareWith": [{"application": "client"}]},
        },
    )


def client(outside):
    only = {
        "terminals": {"site": HTTP_OUT, "outside": HTTP_OUT},
        "volumes": {"boot": boot("gridwire/linux:1.0.0")},
    }
    connections = [{"from": "pc.site", "service": {"application": "app", "expose": "shared"}}]
    if outside:
        external = {"host": outside.name, "port": outside.port, "protocol": "http"}
        connections.append({"from": "pc.outside", "external": external})
    return application({"pc": {"class": "only"}}, "client", classes={"only": only}, connections=connections)


MANIFESTS = [pattern("", b"")]


@pytest.fixture(scope="module")
def deployed(guest_cluster, tmp_path_factory):
    build_images(catalog_recipes("web", "balancer", "postgresql", "linux"))
    folder, archive = tmp_path_factory.mktemp("releases"), site_archive()
    (folder / "site.tar.gz").write_bytes(archive)
    (folder / "hello").write_text("from outside")
    with remote.server(guest_cluster, folder) as server, contextlib.closing(guest_cluster.namespace()) as ns:
        site = pattern(f"http://{server.address}:{server.port}", archive)
        for obj in (site, client(server if guest_cluster.is_sandbox else None)):
            ns.apply(obj | {"metadata": {"name": obj["metadata"]["name"]}})
        for name in ("app", "client"):
            ns.wait_condition("gwapp", name, timeout=SLOW)
        yield ns


def test_the_archive_is_served_and_the_link_has_made_its_account(deployed):
    url = f"{deployed.url('app-www')}/db.php"
    assert (
        deployed.wait(lambda: (answer := urllib3.request("GET", url)).status == 200 and answer.data)
        == b"site@site"
    )
    roles = {
        each["name"]: each["roles"]
        for each in deployed.get("gwapp", "app")["status"]["instances"]
        if "roles" in each
    }
    assert roles["database.0"] == {"main": "RUNNING", "user-site": "RUNNING"}


def test_an_output_reaches_a_shared_service(deployed):
    assert deployed.shell("client-pc-0", "busybox wget -qO- http://site/").strip() == "site.0 one"


@pytest.mark.sandbox
def test_an_output_reaches_an_outside_host(deployed):
    assert deployed.shell("client-pc-0", "busybox wget -qO- http://outside/hello").strip() == "from outside"


def test_scaling_up_a_rolling_change_and_scaling_down_fail_no_request(deployed):
    ns = deployed
    ns.delete("gwapp", "client")
    already = len(ns.power_events("boot"))

    def boots():
        return [event["instance"] for event in ns.power_events("boot")][already:]

    with Visitors(ns.url("app-www")) as visitors:
        visitors.pause = 0.08
        ns.wait(lambda: visitors.answers["site.1 one"], "a second replica to take traffic", SLOW)
        assert boots() == ["site.1"]
        # It can serve before it says so, and a rollout begins with a replica that is not ready.
        ns.wait(lambda: ns.get("gwapp", "app")["status"]["ready"] == "4/4", "it to be ready", SLOW)

        ns.patch("gwapp", "app", {"spec": {"members": {"site": {"properties": {"title": "two"}}}}})
        ns.wait(
            lambda: visitors.answers["site.0 two"] and visitors.answers["site.1 two"], "the rollout", SLOW
        )

        visitors.pause = 1.0
        ns.wait_gone("vmi", "app-site-1", SLOW)
        ns.wait_condition("gwapp", "app", timeout=SLOW)
        time.sleep(1.1)
    assert visitors.failures == []
    assert boots() == ["site.1", "site.0", "site.1"]

    events = [event for event in ns.power_events("boot", "off") if event["instance"] == "site.1"]
    ran = sum(event["time"] if event["event"] == "off" else -event["time"] for event in events)
    billed = {line.instance: line for line in statement([ns.get("cm", "app-usage")], datetime.now(UTC))}
    assert billed["site.1"].running_minutes * 60 == pytest.approx(ran, abs=5, rel=0.15)
    assert 0 < billed["site.1"].running_minutes < billed["site.0"].running_minutes
    assert billed["site.1"].network_gib > 0
    reasons = [entry["reason"] for entry in ns.get("gwapp", "app")["status"]["history"]]
    assert reasons.index("ScaledUp") < reasons.index("Restarted") < reasons.index("ScaledDown")
