"""What a snapshot holds, and what restores make of it."""

import hypothesis
import pytest
from hypothesis import strategies as st

from gridwire.errors import GridwireError
from gridwire.model import kinds
from gridwire.model.ledger import Allocations, WireAddresses
from gridwire.model.revision import Revision
from gridwire.model.snapshot import SnapshotRecord
from gridwire.planner.observe import observe
from gridwire.planner.snapshots import cloning, drivers, restoring, taking
from gridwire.planner.snapshots.consistency import State, judge
from tests.core.memory_cluster import disks_of
from tests.core.samples import application, compiled
from tests.planner import switching
from tests.planner.support import Edits, V, box, member

TWO = V | {"w": {"size": "1Gi"}}


def data_claims(world):
    return {name: list(disks_of(vmi))[-1] for name, vmi in world.running.items()}


def test_only_guests_with_data_or_hooks_take_part():
    classes = [box(), box("hooked", hooks={"quiesce": "true"}), box("sealed", guest="none")]
    del classes[2]["spec"]["volumes"]["data"]["mount"]
    members = {
        "a": member(data="v"),
        "b": member("hooked"),
        "c": member(),
        "d": member("sealed", data="w"),
        "e": member(data="x"),
    }
    world = Edits(members, classes, volumes=TWO | {name: {"size": "1Gi"} for name in "xy"})
    world.ask("gridwire.io/power", '{"e.0": "Stopped"}')
    subject = switching.subject(world)
    assert [each.name for each in subject.volumes] == ["v", "w", "x"] and subject.notes == [
        "these volumes had no content yet: y"
    ]
    assert {each.instance: (each.state, each.has_data) for each in subject.participants} == {
        "a.0": (State.FROZEN, True),
        "b.0": (State.QUIESCED, False),
    }
    assert len({each.key for each in subject.participants}) == 2
    assert subject.others == {"d.0": State.NO_AGENT, "e.0": State.OFF}
    assert judge(subject.others)[:2] == ("Crash", "d.0: it is sealed, and no QEMU guest agent runs in it")

    world.running["d.0"]["status"]["conditions"].append({"type": "AgentConnected", "status": "True"})
    assert switching.subject(world).participants[-1].state is State.FROZEN_BY_AGENT
    # A guest that has crashed was not shut down.
    del world.children[kinds.VMI]["app-a-0"]
    assert switching.subject(world).others["a.0"] is State.IN_TRANSIT
    world.remove(kinds.CLAIM, "app-x")
    with pytest.raises(GridwireError, match='volume "x" held data, and its claim app-x is gone'):
        switching.subject(world)


def test_a_snapshot_says_that_it_holds_no_tpm():
    world = Edits({"a": member()}, [box(disposable=False, machine={"firmware": "efi", "tpm": True})])
    assert "does not hold the TPM and EFI variables of: a." in switching.subject(world).notes[0]


def test_a_declared_restore_waits_at_the_gate_and_serves_until_its_claims_are_made():
    world = Edits({"a": member(data="v"), "b": member(data="w")}, volumes=TWO, updatePolicy="Manual")
    before = data_claims(world)
    assert world.edit(restore={"snapshot": "monday", "volumes": ["v"]}) == []
    world.approve()
    assert (world.phase, world.message) == ("Restoring", 'spec.restore: the snapshot "monday" does not exist')
    switching.snapshot(world, "monday")
    assert "spec.restore puts v back to the snapshot monday" in world.foreseen()[-1]
    world.cluster.has_image = lambda url: False
    world.settle()
    assert (world.phase, data_claims(world), world.new_boots()) == ("Restoring", before, [])

    world.cluster.has_image = lambda url: True
    world.settle()
    after = data_claims(world)
    assert (world.phase, world.new_boots(), after["b.0"]) == ("Running", ["a.0"], before["b.0"])
    assert after["a.0"] != before["a.0"] and before["a.0"] in world.claims()

    world.edit(restore={"snapshot": "monday", "volumes": ["v"], "attempt": 2})
    assert data_claims(world) == after and after["a.0"] not in world.children[kinds.DATA_VOLUME]
    world.approve()
    assert data_claims(world)["a.0"] not in (before["a.0"], after["a.0"])


def test_a_new_application_that_declares_a_restore_never_boots_on_empty_volumes():
    world = Edits({"a": member(data="v")}, volumes=V)
    switching.snapshot(world, "monday")
    world.delete()
    world.cluster.delete(kinds.CLAIM, "app-v")
    world.cluster.delete(kinds.CONFIG_MAP, "app-ledger")
    world.settle()
    world.write(restore={"snapshot": "monday"}).create()
    world.settle()
    assert (world.phase, world.new_boots()) == ("Running", ["a.0"]) and data_claims(world)["a.0"] != "app-v"


@pytest.mark.parametrize(
    ("change", "volumes", "words"),
    [
        ({"status": {"phase": "Failed"}}, [], "is Failed"),
        ({"spec": {"application": "other"}}, [], "is of other"),
        ({}, ["vv"], 'has no volume "vv"'),
    ],
)
def test_a_snapshot_that_does_not_fit_is_refused(change, volumes, words):
    world = Edits({"a": member(data="v")}, volumes=V)
    switching.snapshot(world, "monday")
    world.children[kinds.APPLICATION_SNAPSHOT]["monday"] |= change
    assert world.edit(restore={"snapshot": "monday", "volumes": volumes}) == []
    assert world.phase == "RestoreRefused" and words in world.message


def test_a_volume_that_had_no_content_then_starts_anew():
    world = Edits({"a": member(data="v"), "b": member(data="w", standby=True)}, volumes=TWO)
    taken = switching.snapshot(world, "monday")
    world.ask("gridwire.io/power", '{"b.0": "Running"}')
    switching.restore(world, *taken)
    world.settle()
    assert world.phase == "Running" and {"app-v", "app-w"} <= world.claims().keys() - set(
        data_claims(world).values()
    )


def test_a_password_that_gives_way_is_kept():
    then = {"a": "old", "_salt": "old", "gone": "kept"}
    record = SnapshotRecord(
        revision=Revision(spec={}, generated=then), allocations=Allocations(), generated=then
    )
    merged = restoring.merged_generated({"a": "new", "_salt": "new", "later": "x"}, record, "t")
    assert merged == {"a": "old", "a@before-t": "new", "_salt": "new", "gone": "kept", "later": "x"}


@st.composite
def wires(draw):
    names, subnets = draw(st.lists(st.sampled_from("abcd"), unique=True)), draw(st.permutations(range(4)))
    hosts = [
        dict(zip(draw(st.permutations("wxyz")), draw(st.lists(st.integers(1, 4), unique=True)), strict=False))
        for _ in names
    ]
    return {
        name: WireAddresses(subnet=f"198.18.{4 * subnet}.0/22", hosts=own)
        for name, subnet, own in zip(names, subnets, hosts, strict=False)
    }


@hypothesis.given(wires(), wires())
def test_merged_addresses_are_the_snapshots_and_never_collide(now, then):
    record = SnapshotRecord(revision=Revision(spec={}), allocations=Allocations(wires=then))
    merged = restoring.merged_allocations(Allocations(wires=now), record).wires
    assert len({each.subnet for each in merged.values()}) == len(merged)
    assert all(len(set(each.hosts.values())) == len(each.hosts) for each in merged.values())
    assert all(
        merged[name].subnet == wire.subnet and merged[name].hosts.items() >= wire.hosts.items()
        for name, wire in then.items()
    )


def test_the_class_is_the_drivers_only_one_or_its_default():
    def named(name, **fields):
        return {"metadata": {"name": name, "annotations": fields.pop("notes", {})}, **fields}

    claims = {name: named(name, spec={"storageClassName": "fast"}) for name in "ab"}
    storage, classes = (
        [named("fast", provisioner="x")],
        [named("one", driver="x"), named("other", driver="y")],
    )
    assert drivers.choose(
        "app", claims, drivers.Offer(storage, classes, [named("all", driver="x")])
    ) == drivers.Choice({"a": "one", "b": "one"}, "all")
    assert drivers.choose("app", claims, drivers.Offer(None, None, None)) == drivers.Choice(
        {"a": None, "b": None}
    )
    with pytest.raises(GridwireError, match="give exactly one of them"):
        drivers.choose("app", claims, drivers.Offer(storage, [*classes, named("two", driver="x")], []))
    default = named("two", driver="x", notes={"snapshot.storage.kubernetes.io/is-default-class": "true"})
    assert (
        drivers.choose("app", claims, drivers.Offer(storage, [*classes, default], [])).classes["a"] == "two"
    )
    with pytest.raises(drivers.NoSnapshots, match="--copy"):
        drivers.choose("app", claims, drivers.Offer(storage, [], []))


def test_a_snapshot_before_the_handover_is_only_crash_consistent():
    world = Edits({"b": member()})
    world.cluster.add_claim("disk")
    world.cluster.add_stranger("old", "disk")
    world.settle()
    world.edit(members={"a": member(data="v", adopts="old")}, volumes={"v": {"size": "1Gi"}})
    instance = compiled(world.objects).instances[0]
    facts = observe(world._observe(), world.now)
    assert taking._part(instance, facts, {"app-v"}, False) is State.NOT_HANDED_OVER


def test_a_clone_takes_no_label_by_which_a_service_selects_the_original():
    members = {"a": member(podLabels={"app": "billing"})}
    original = compiled([box(), application(members, podLabels={"team": "x"})])
    spec, notes = cloning.clone_spec(original, [], is_connected=True)
    assert "podLabels" not in spec | spec["members"]["a"]
    assert notes == ["it has no podLabels, by which the original's Services could select it"]
