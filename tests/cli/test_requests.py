import contextlib

import pytest

from tests.cli.running import Gridwire, appliance, deploy, manifest, replaced, uids

EVERYONE = {"db.0", "seat.desk.0", "seat.1.desk.0"}


@pytest.fixture(scope="module")
def namespace(cluster):
    members = {
        "db": {"class": "precious", "volumes": {"data": "orders"}},
        "seat": {"class": "seat", "replicas": 2},
        "spare": {"class": "plain", "standby": True},
    }
    with contextlib.closing(cluster.namespace()) as namespace:
        deploy(
            namespace,
            appliance("plain"),
            appliance("precious", disposable=False),
            manifest("Assembly", "seat", members={"desk": {"class": "plain"}}),
            manifest("Application", "app", members=members, volumes={"orders": {"size": "1Gi"}}),
        )
        yield namespace
        assert namespace.get("gwapp", "app")["metadata"]["generation"] == 1, "a request wrote to the spec"


def requested(namespace, key):
    return namespace.get("gwapp", "app")["metadata"].get("annotations", {}).get(f"gridwire.io/{key}")


def test_one_seat_stops_and_starts_while_the_others_run_on(gridwire, namespace):
    before = uids(namespace, "vmi")
    assert gridwire("stop", "app", "seat.0", "--wait").stdout == "app/seat.desk.0: stop requested\n"
    assert uids(namespace, "vmi") == {name: before[name] for name in EVERYONE - {"seat.desk.0"}}
    assert "is not running" in gridwire.refusal("restart", "app", "seat.0")
    gridwire("start", "app", "--wait")
    assert uids(namespace, "vmi").keys() == EVERYONE
    assert requested(namespace, "power") is None


def test_a_standby_starts_when_it_is_named(gridwire, namespace):
    gridwire("start", "app", "spare", "--wait")
    assert uids(namespace, "vmi").keys() == EVERYONE | {"spare.0"}
    gridwire("stop", "app", "spare.0", "--wait")
    gridwire("start", "app", "--wait")
    assert uids(namespace, "vmi").keys() == EVERYONE


def test_restart_reaches_only_its_target_and_drops_spent_requests(gridwire, namespace):
    before = uids(namespace, "vmi")
    gridwire("restart", "app", "seat.1", "--wait")
    assert replaced(before, uids(namespace, "vmi")) == {"seat.1.desk.0"}
    gridwire("restart", "app", "db", "--wait")
    assert replaced(before, uids(namespace, "vmi")) == {"seat.1.desk.0", "db.0"}
    assert requested(namespace, "restart") == before["db.0"]


def test_reset_asks_before_it_discards_data_and_spares_application_volumes(gridwire, namespace):
    def claims():
        return {name: each["claim"] for name, each in gridwire.volumes().items()}

    before, orders = claims(), uids(namespace, "pvc")["app-orders"]
    refusal = gridwire.refusal("reset", "app", "db")
    assert "db.0/boot" in refusal and "--yes" in refusal
    assert 'no class volume "data"' in gridwire.refusal("reset", "app", "db", "--volume", "data", "--yes")
    assert requested(namespace, "reclone") is None
    gridwire("reset", "app", "db", "--yes", "--wait")
    gridwire("reset", "app", "seat.1", "--wait")
    assert replaced(before, claims()) == {"db.0/boot", "seat.1.desk.0/boot"}
    assert uids(namespace, "pvc")["app-orders"] == orders


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stop", "ap"], 'did you mean "app"?'),
        (["stop", "app", "sead"], 'no instance or member "sead"; did you mean "seat"?'),
        (["stop", "app", "seat.2"], 'no instance or member "seat.2"'),
        (["stop", "app", ""], 'no instance or member ""'),
        (["status", "../secrets"], "is not a valid name"),
        (["approve", "app"], "its updatePolicy is not Manual"),
        (["console", "app", "seat"], "name one of these 2 instances: seat.desk.0, seat.1.desk.0"),
        (["logs", "app", "spare"], "spare.0 is not running"),
        (["ssh", "app", "db"], "has no spec.ssh.authorizedKeys"),
        (["run", "app", "db", "backup"], 'db.0 has no operation "backup"'),
        (["volume", "cp", ".", "app/orders:/"], "is in use by app/db.0"),
        (["volume", "cp", "app/order:/", "."], 'did you mean "orders"?'),
        (["branch", "app", "db", "Twig"], "lower-case"),
        (["branch", "app", "db", "twig", "--version", "new"], "a version such as 1.2.0"),
        (["branch", "app", "db", "plain"], 'has a class "plain" already'),
        (["branch", "app", "db", "twig"], "db.0 is running. Stop it"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(gridwire, namespace, arguments, message):
    mark = namespace.cluster.audit_mark()
    assert message in gridwire.refusal(*arguments)
    writes = namespace.cluster.requests(mark, None, ("create", "update", "patch", "delete"), namespace.name)
    assert [each["requestURI"] for each in writes if "serviceaccount" not in each["user"]["username"]] == []


def test_approve_lets_a_staged_change_roll_out(cluster):
    def application(word, **spec):
        members = {"a": {"class": "plain", "properties": {"word": word}}}
        return manifest("Application", "app", members=members, updatePolicy="Manual", **spec)

    with contextlib.closing(cluster.namespace()) as namespace:
        gridwire = Gridwire(namespace)
        deploy(namespace, appliance("plain"), application("one"))
        before = uids(namespace, "vmi")
        deploy(namespace, application("two"))
        assert (
            "pending restart: properties changed; waits for `gridwire approve`"
            in gridwire("status", "app").stdout
        )
        assert "nothing was approved" in gridwire.refusal("approve", "app", "--revision", "outdated")
        assert uids(namespace, "vmi") == before
        assert gridwire("approve", "app", "--wait").stdout == "app/a.0: change approved\n"
        assert replaced(before, uids(namespace, "vmi")) == {"a.0"}

        namespace.apply(application("two", state="Stopped"))
        assert "spec.state: Stopped" in gridwire.refusal("start", "app")
