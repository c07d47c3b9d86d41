"""A volume on another claim than its first, as a move and a restore leave it."""

import pytest

from gridwire.model import kinds
from tests.core.memory_cluster import disks_of
from tests.planner.support import Edits, V, box, member
from tests.planner.switching import copy_of, switch


def data_claim(world, instance="a.0"):
    return list(disks_of(world.running[instance]))[-1]


def test_only_its_users_restart_and_the_old_claim_is_retained():
    world = Edits({"a": member(data="v"), "b": member()}, volumes=V)
    new = copy_of(world, "v")
    switch(world, {"v": new})
    world.settle()
    assert (world.new_boots(), data_claim(world), world.phase) == (["a.0"], new, "Running")
    assert world.status["volumes"] == [{"name": "v", "claim": "app-v", "state": "Retained"}]

    switch(world, {"v": "app-v"})
    world.settle()
    assert (world.new_boots(), data_claim(world)) == (["a.0"], "app-v")
    assert "replacements" not in world.children[kinds.CONFIG_MAP]["app-ledger"]["data"]["ledger.json"]


def test_all_replicas_stop_before_any_starts_on_its_new_claim():
    world = Edits({"a": member(data="v", replicas=3)}, volumes={"v": {"size": "1Gi", "perReplica": True}})
    old = {vmi["metadata"]["uid"] for vmi in world.running.values()}
    switch(world, {name: copy_of(world, name) for name in ("v@a.0", "v@a.1", "v@a.2")})
    phases = set()
    while world.step():
        now = {vmi["metadata"]["uid"] for vmi in world.children[kinds.VMI].values()}
        assert now <= old or not now & old
        phases.add(world.phase)
    assert len(world.new_boots()) == 3 and "SwitchingVolumes" in phases and "Stopped" not in phases


@pytest.mark.parametrize("edit", [{"disposable": True}, {"perReplica": True}, {"size": "2Gi"}])
def test_the_new_claim_stays_through_edits_after_the_first_is_purged(edit):
    world = Edits({"a": member(data="v")}, volumes=V)
    new = copy_of(world, "v")
    switch(world, {"v": new})
    world.settle()
    world.remove(kinds.CLAIM, "app-v")
    uid = world.claims()[new]
    for volumes in ({"v": V["v"] | edit}, V):
        world.edit(volumes=volumes)
        assert world.disks("a.0")[-1] == uid
    world.delete()
    world.create()
    world.settle()
    assert world.disks("a.0")[-1] == uid and "app-v" not in world.claims()


def test_a_new_claim_that_is_lost_is_an_error_and_not_the_old_data():
    world = Edits({"a": member(data="v")}, volumes=V)
    new = copy_of(world, "v")
    switch(world, {"v": new})
    world.settle()
    world.cluster.delete(kinds.CLAIM, new)
    world.remove(kinds.VMI, "app-a-0")
    assert world.phase == "VolumeMissing" and not world.running


def test_a_moved_class_volume_can_be_reset():
    world = Edits({"a": member()}, [box(disposable=False)])
    first, new = data_claim(world), copy_of(world, "a.0/boot")
    switch(world, {"a.0/boot": new})
    world.settle()
    world.ask("gridwire.io/reclone", world.claims()[new])
    assert data_claim(world) not in (first, new) and first in world.claims() and new not in world.claims()


def test_the_old_claim_can_be_mounted_beside_the_new_one():
    world = Edits({"a": member(data="v")}, volumes=V)
    new = copy_of(world, "v")
    switch(world, {"v": new})
    world.settle()
    members = {"a": member(data="v"), "b": member(data="w")}
    world.edit(members=members, volumes=V | {"w": {"existingClaim": "app-v"}})
    assert (data_claim(world), data_claim(world, "b.0")) == (new, "app-v")
    world.edit(volumes=V | {"w": {"existingClaim": new}})
    assert world.phase == "Invalid" and "is the same claim" in world.message


def test_without_its_ledger_a_moved_volume_does_not_go_back_in_silence():
    world = Edits({"a": member(data="v")}, volumes=V)
    new = copy_of(world, "v")
    switch(world, {"v": new})
    world.settle()
    world.new_boots()
    world.delete()
    del world.children[kinds.CONFIG_MAP]["app-ledger"]
    world.create()
    world.settle()
    assert (world.phase, world.new_boots()) == ("LedgerMissing", [])
    assert f'volume "v", which may be on {new}' in world.message
