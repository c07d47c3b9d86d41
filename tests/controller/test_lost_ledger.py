"""The ledger goes while no operator runs."""

import shlex

import pytest

from tests.controller import shop


@pytest.fixture
def operator(new_replica, bare_namespace):
    replica = new_replica("only").start()
    bare_namespace.apply(shop.MANIFEST)
    shop.wait_phase(bare_namespace, "Running")
    return replica


def add_a_member_that_would_come_first(namespace):
    application = shop.objects()["shop"]
    spec = application["spec"]
    spec["members"]["admin"] = {"class": "web", "properties": {"api_key": {"generate": True}}}
    spec["connections"].insert(0, {"from": "admin.db", "to": "store.in"})
    namespace.apply(application)
    shop.wait_phase(namespace, "Running")


def lose_the_ledger(operator, namespace):
    operator.process.stop()
    ledger = namespace.get("configmaps", "shop-ledger")
    namespace.delete("configmaps", "shop-ledger")
    operator.start()
    return ledger | {
        "metadata": {field: ledger["metadata"][field] for field in ("name", "labels", "annotations")}
    }


def test_a_new_one_is_written_if_it_changes_nothing(operator, bare_namespace):
    before = lose_the_ledger(operator, bare_namespace)
    assert (
        bare_namespace.wait(lambda: bare_namespace.get("configmaps", "shop-ledger"))["data"] == before["data"]
    )
    assert sorted(shop.boots(bare_namespace)) == shop.INSTANCES


def test_nothing_restarts_until_it_is_restored_or_a_new_one_is_accepted(operator, bare_namespace):
    namespace = bare_namespace
    add_a_member_that_would_come_first(namespace)
    boots = shop.boots(namespace)

    backup = lose_the_ledger(operator, namespace)
    assert "front.web.0" in shop.message(shop.wait_phase(namespace, "LedgerMissing"))
    namespace.apply(backup)
    shop.wait_phase(namespace, "Running")
    assert shop.boots(namespace) == boots

    lose_the_ledger(operator, namespace)
    command = shop.message(shop.wait_phase(namespace, "LedgerMissing")).split("`")[1]
    shop.settle(namespace)
    assert shop.boots(namespace) == boots
    namespace.kubectl(*shlex.split(command)[1:])
    shop.wait_phase(namespace, "Running")
    assert "front.web.0" in shop.boots(namespace)[len(boots) :]


def test_one_that_has_only_lost_its_label_is_found(operator, bare_namespace):
    add_a_member_that_would_come_first(bare_namespace)
    boots = shop.boots(bare_namespace)
    operator.process.stop()
    bare_namespace.patch("configmaps", "shop-ledger", {"metadata": {"labels": None}})
    operator.start()
    bare_namespace.wait(lambda: bare_namespace.get("configmaps", "shop-ledger")["metadata"]["labels"])
    history = shop.wait_phase(bare_namespace, "Running")["status"]["history"]
    assert "LedgerMissing" not in [entry["reason"] for entry in history]
    assert shop.boots(bare_namespace) == boots
