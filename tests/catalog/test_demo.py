"""The demo in real guests: gateway, balancer, web and postgresql."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from tests.catalog.support import AWKWARD, BOOT_TIMEOUT, example, running
from tests.support.kubevirt_cluster import KubeVirtCluster, KubeVirtNamespace

MANIFESTS = example("demo")
NOTE = f"'); DROP TABLE notes; -- {AWKWARD}"


@pytest.fixture(scope="module")
def demo(guest_cluster):
    with running(guest_cluster, MANIFESTS) as demo:
        assert demo.request(method="POST", fields={"note": NOTE}).status == 303
        yield demo


def pages(demo, count=6):
    return [demo.request(headers={"Connection": "close"}).json() for _ in range(count)]


def replicas(demo):
    return {page["replica"] for page in pages(demo)}


def notes(demo):
    return [note["text"] for note in demo.request().json()["notes"]]


@contextlib.contextmanager
def no_request_fails(demo):
    done = threading.Event()

    def visit():
        statuses = []
        while not done.wait(0.1):
            statuses.append(demo.request().status)
        return statuses

    with ThreadPoolExecutor() as pool:
        visitor = pool.submit(visit)
        try:
            yield
        finally:
            done.set()
        assert set(visitor.result()) == {200}


def test_both_replicas_answer_and_read_the_row_that_one_wrote(demo):
    demo.namespace.wait(lambda: replicas(demo) == {"web.0", "web.1"})
    seen = pages(demo)
    assert all([note["text"] for note in page["notes"]] == [NOTE] for page in seen)
    assert any(page["replica"] != page["notes"][0]["replica"] for page in seen)


def test_the_page_keeps_a_note_as_text_and_refuses_an_empty_one(demo):
    page = demo.request(headers={"Accept": "text/html"}).data.decode()
    assert "&lt;b&gt;é雪" in page
    assert demo.request(method="POST", fields={"note": ""}).status == 400


def test_the_database_takes_no_wrong_password_and_no_remote_superuser(demo):
    login = "php -r 'pg_connect(\"host=db dbname=app user=%s password=wrong\");' 2>&1; true"
    assert "password authentication failed" in demo.shell("web.0", login % "app")
    assert "pg_hba.conf rejects" in demo.shell("web.0", login % "postgres")


def test_the_balancer_and_the_database_take_new_settings_with_no_reboot(demo):
    booted = demo.boots()
    balancer, database = {"sticky": True, "health_path": "/images/logo.svg"}, {"max_connections": 20}
    demo.change(members={"balancer": {"properties": balancer}, "database": {"properties": database}})
    demo.wait_ready()
    first = demo.namespace.wait(lambda: (answer := demo.request()).headers["Set-Cookie"] and answer)
    cookie = {"Cookie": first.headers["Set-Cookie"].partition(";")[0]}
    assert {demo.request(headers=cookie).json()["replica"] for _ in range(3)} == {first.headers["X-Replica"]}
    assert demo.shell("database.0", "psql -U postgres -Atc 'SHOW max_connections'") == "20"
    assert demo.boots() == booted


def test_replicas_come_and_go_with_no_failed_request_and_no_other_restart(demo):
    booted = demo.boots()
    with no_request_fails(demo):
        for count in (3, 1):
            demo.change(members={"web": {"replicas": count}})
            demo.wait_ready()
            wanted = {f"web.{index}" for index in range(count)}
            demo.namespace.wait(lambda wanted=wanted: replicas(demo) == wanted)
    assert demo.boots() == [*booted, "web.2"]


def test_it_stops_cleanly_within_a_minute_and_starts_again_with_its_row(demo):
    asked = time.monotonic()
    demo.change(state="Stopped")
    demo.namespace.wait(lambda: not demo.namespace.list("vmi"), "the guests to stop", BOOT_TIMEOUT)
    assert time.monotonic() - asked < 60
    assert demo.namespace.power_events("crash") == []
    demo.change(state="Running")
    demo.wait_ready()
    assert notes(demo) == [NOTE]
    assert "not properly shut down" not in demo.shell("database.0", "cat /var/log/postgresql/*.log")


@pytest.mark.sandbox
def test_the_api_alone_shows_what_the_sandbox_does(demo):
    """`make test-cluster` sees boots and reaches Services and consoles in these ways."""
    plain = KubeVirtNamespace(KubeVirtCluster(demo.namespace.cluster.kubeconfig), demo.namespace.name)
    try:
        assert urllib3.request("GET", plain.url("demo-www")).json()["notes"][0]["text"] == NOTE
        assert plain.console("demo-web-0").splitlines()[-2] in demo.namespace.console("demo-web-0")
        booted, off = (
            {each["uid"] for each in demo.namespace.power_events(event)} for event in ("boot", "off")
        )
        assert {each["uid"] for each in plain.power_events("boot")} == booted - off
    finally:
        plain.detach()


def test_the_row_survives_deleting_and_applying_the_application(demo):
    demo.namespace.delete("gwapp", "demo")
    demo.namespace.wait_gone("gwapp", "demo", BOOT_TIMEOUT)
    demo.namespace.wait(lambda: not demo.namespace.list("vmi"), "the guests to go", BOOT_TIMEOUT)
    demo.apply()
    demo.wait_ready()
    assert notes(demo) == [NOTE]
    assert "not properly shut down" not in demo.shell("database.0", "cat /var/log/postgresql/*.log")
