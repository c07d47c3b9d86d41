"""Races between a watch, a list and the operator's own writes."""

import tracemalloc

import pytest

from gridwire.controller.cache import Store
from gridwire.model import kinds, labels


def obj(name, version, owner="shop", **data):
    metadata = {"namespace": "a", "name": name, "uid": f"uid-{name}", "resourceVersion": str(version)}
    return {"metadata": metadata | {"labels": {labels.APPLICATION: owner}}, "data": data}


def page(version, *items, more=False):
    return {"metadata": {"resourceVersion": str(version), "continue": "more" * more}, "items": items}


@pytest.fixture
def changes():
    return []


@pytest.fixture
def store(changes):
    store = Store(kinds.CONFIG_MAP, "", changes.append)
    store.begin_list()
    store.add_page(page(10, obj("x", 5), obj("y", 6)))
    changes.clear()
    return store


def test_a_list_reports_only_what_changed_unseen(store, changes):
    store.begin_list()
    store.add_page(page(20, obj("new", 15), more=True))
    assert store.versions_in("a") == {"x": 5, "y": 6, "new": 15}
    store.add_page(page(20, obj("y", 6)))
    assert [(change.name, bool(change.after)) for change in changes] == [("new", True), ("x", False)]


def test_a_write_is_seen_at_once_and_older_events_do_not_undo_it(store, changes):
    store.add_answer(obj("x", 14))
    store.add_event("DELETED", obj("x", 12))
    store.add_event("ADDED", obj("x", 13))
    store.add_event("MODIFIED", obj("x", 14))
    assert store.get("a", "x").version == 14
    assert len(changes) == 1


def test_a_late_answer_or_event_does_not_bring_a_deleted_object_back(store):
    store.add_event("DELETED", obj("x", 12))
    store.add_answer(obj("x", 11))
    store.begin_list()
    store.add_page(page(20))
    store.add_event("MODIFIED", obj("y", 15))
    assert store.size == 0


def test_a_write_during_a_list_survives_it(store):
    store.begin_list()
    store.add_answer(obj("new", 21))
    store.add_answer(obj("x", 22))
    store.add_answer(obj("short-lived", 19))
    store.add_page(page(20, obj("x", 5)))
    assert store.versions_in("a") == {"new": 21, "x": 22}


def test_a_list_after_etcd_was_restored_takes_versions_back(store):
    store.begin_list()
    store.add_page(page(3, obj("x", 2)))
    store.add_event("ADDED", obj("z", 4))
    assert store.versions_in("a") == {"x": 2, "z": 4}


def test_an_object_moves_with_its_label(store):
    store.add_event("MODIFIED", obj("x", 11, owner="other"))
    assert (list(store.owned_by("a", "shop")), list(store.owned_by("a", "other"))) == (["y"], ["x"])


def test_the_kit_is_held_once():
    store = Store(kinds.CONFIG_MAP, "", lambda change: None)
    tracemalloc.start()
    for number in range(1, 1001):
        store.add_event("ADDED", obj(f"c{number}", number, kit="".join(["é\n"] * 20_000), own=str(number)))
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1000 * 1500
    assert store.get("a", "c7").unpack() == obj("c7", 7, kit="é\n" * 20_000, own="7")


def test_nothing_of_a_secret_but_its_name_is_held():
    store = Store(kinds.SECRET, "", lambda change: None, names_only=True)
    secret = obj("x", 1)
    secret["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
    store.add_event("ADDED", secret)
    assert "hunter2" not in repr(store.get("a", "x"))
