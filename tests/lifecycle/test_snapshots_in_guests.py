"""Snapshots of guests under load. GRIDWIRE_TEST_SNAPSHOTS sets how many are taken and restored."""

import os
from pathlib import Path

import pytest

from gridwire.model.files import read_manifests
from tests.catalog.support import running
from tests.cli.running import Gridwire
from tests.support.cluster import condition

pytestmark = [pytest.mark.long, pytest.mark.sandbox]
ROUNDS = int(os.environ.get("GRIDWIRE_TEST_SNAPSHOTS", 2))


@pytest.fixture(scope="module")
def pair(guest_cluster):
    with running(guest_cluster, read_manifests([Path(__file__).with_name("agreement.yaml")])) as deployment:
        deployment.gridwire = Gridwire(deployment.namespace)
        yield deployment


def steps(pair):
    return int(pair.shell("writer.0", "busybox tail -n 1 /run/steps"))


def until_it_writes(pair):
    before = steps(pair)
    pair.namespace.wait(lambda: steps(pair) > before, "the writer to go on")


def test_a_failed_hook_fails_the_snapshot_and_leaves_the_guests_working(pair):
    pair.shell("writer.0", ": >/run/refuse")
    refusal = pair.gridwire.refusal("snapshot", "create", "pair", "refused", "--wait")
    pair.shell("writer.0", "rm /run/refuse")
    assert "a quiesce hook of writer.0 exited with 3" in refusal
    assert not pair.namespace.list("volumesnapshots")
    until_it_writes(pair)


def test_a_snapshot_begins_only_with_the_key(pair):
    request = (
        "POST /operations/snapshot.quiesce.x.9.9.1 HTTP/1.0\\r\\nAuthorization: Gridwire 1.2 3\\r\\n\\r\\n"
    )
    assert "403 Forbidden" in pair.shell("a.0", f"printf '{request}' | sh /run/gridwire/current/serve.sh")


def test_the_guests_thaw_and_resume_by_themselves_when_the_operator_dies(pair):
    namespace, operator = pair.namespace, pair.namespace.cluster.operator
    fault = "sandbox.gridwire.io/snapshots"
    namespace.patch("pvc", "pair-first", {"metadata": {"annotations": {fault: "hang"}}})
    pair.gridwire("snapshot", "create", "pair", "orphan", "--freeze-timeout", "10s")
    namespace.wait(lambda: namespace.list("volumesnapshots"), "the guests to be frozen")
    operator.kill()
    try:
        assert pair.succeeds(
            "a.0",
            "[ ! -e /run/gridwire/private/snapshot/thawed ] && [ -s /run/gridwire/private/snapshot/frozen ]",
        )
        until_it_writes(pair)
    finally:
        operator.start()
        namespace.patch("pvc", "pair-first", {"metadata": {"annotations": {fault: None}}})
    assert (
        "was interrupted"
        in condition(namespace.wait_condition("gwsnap", "orphan", "Stalled"), "Ready")["message"]
    )
    namespace.wait(lambda: not namespace.list("volumesnapshots"), "its parts to go")


@pytest.mark.timeout(600 + 300 * ROUNDS)
def test_two_databases_agree_in_every_restore(pair):
    """In every other round the writer ignores its quiesce hook, and may then be between its two commits."""
    taken, boots = [], pair.boots()
    for number in range(ROUNDS):
        slack = number % 2
        pair.shell("writer.0", ": >/run/carry-on" if slack else "rm -f /run/carry-on")
        before = steps(pair)
        pair.gridwire(
            "snapshot", "create", "pair", f"s{number}", "--minimum-consistency=FileSystem", "--wait"
        )
        until_it_writes(pair)
        taken.append((slack, before, steps(pair)))
    assert pair.boots() == boots

    for number, (slack, before, after) in enumerate(taken):
        pair.gridwire("restore", "pair", f"s{number}", "--yes", "--wait")
        in_a, in_b = map(int, pair.shell("writer.0", "cat /run/found").split())
        frozen = pair.namespace.get("gwsnap", f"s{number}")["status"]["frozenMilliseconds"]
        print(f"s{number}: steps {before} to {after}, found {in_a} and {in_b}, frozen for {frozen} ms")
        assert 0 <= in_a - in_b <= slack and before <= in_b < after
