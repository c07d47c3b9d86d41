"""Scaling, handlers and healing, on a fake clock."""

import itertools

import pytest

from gridwire.model import kinds, labels
from gridwire.model.objects import annotation, timestamp
from tests.core.samples import PASSWORD, Tiers
from tests.core.world import World

CPU = {"metric": "cpu", "low": 20, "high": 80, "duration": "30s"}


def scaled(slas=(CPU,), **scaling):
    tiers = Tiers()
    tiers.web["operations"] = {"flush": {"run": "true"}}
    del tiers.members["web"]["replicas"]
    tiers.members["web"]["scaling"] = {"min": 1, "max": 4, "cooldown": "2m", "slas": list(slas), **scaling}
    return World(tiers)


def webs(world):
    return sum(name.startswith("web.") for name in world.running)


def load(world, total):
    world.says = lambda instance: {"metrics": {"cpu": total / webs(world)}}


def boots_of(world, instance):
    return [time for name, time in world.boots if name == instance]


def test_load_adds_replicas_a_cooldown_apart_up_to_the_maximum():
    world = scaled()
    start = world.now
    load(world, 1000)
    world.run(1200)
    assert [(name, time - start) for name, time in world.boots[3:]] == [
        ("web.1", 40),
        ("web.2", 160),
        ("web.3", 280),
    ]
    load(world, 0)
    world.run(1200)
    assert (webs(world), len(world.boots)) == (1, 6)


def test_the_step_stops_at_the_bounds():
    world = scaled(step=2)
    load(world, 1000)
    world.run(60)
    assert webs(world) == 3
    world.run(120)
    assert webs(world) == 4


def test_flapping_load_changes_nothing():
    world = scaled()
    load(world, 100)
    world.run(600)
    for total in (200, 10) * 30:
        load(world, total)
        world.run(20)
    assert (webs(world), len(world.boots)) == (2, 4)


def test_it_does_not_scale_down_into_the_high_mark():
    world = scaled([CPU | {"low": 50}])
    load(world, 90)
    world.run(1800)
    assert (webs(world), len(world.boots)) == (2, 4)


@pytest.mark.parametrize("says", [None, {"metrics": {}}, {"metrics": {"cpu": 0}, "ready": False}])
def test_a_missing_metric_never_scales_down(says):
    world = scaled()
    load(world, 100)
    world.run(60)
    world.says = lambda instance: says if instance == "web.0" else {"metrics": {"cpu": 0}}
    world.run(1200)
    assert webs(world) == 2


def test_steady_load_causes_no_writes():
    world = scaled()
    load(world, 5)
    before = world.writes
    world.run(7200, step=60)
    assert world.writes == before


def test_a_leaving_replica_stays_until_the_balancer_has_dropped_it():
    world = scaled()
    load(world, 100)
    world.run(60)
    old = annotation(world.children[kinds.CONFIG_MAP]["app-lb-0-config"], labels.CONFIG_REVISION)
    world.says = lambda instance: {"revision": old} if instance == "lb.0" else {"metrics": {"cpu": 0}}
    world.run(600)
    assert webs(world) == 2
    leaving = next(each for each in world.plan.status["instances"] if each["name"] == "web.1")
    assert (leaving["state"], leaving["pending"]) == ("Ready", "removal; waits for lb.0")
    load(world, 0)
    world.run(10)
    assert webs(world) == 1


@pytest.mark.parametrize(
    ("handler", "boots", "operations"), [("event", 1, 0), ("restart", 4, 0), ("operation", 1, 3)]
)
def test_other_handlers_act_once_a_cooldown(handler, boots, operations):
    sla = {"metric": "memory", "high": 90, "handler": handler} | (
        {"operation": "flush"} if operations else {}
    )
    world = scaled([sla])
    world.says = lambda instance: {"metrics": {"memory": 95}}
    world.run(300)
    breaches = [event.message for event in world.events if event.reason == "ServiceLevelBreached"]
    assert breaches == ["web.0: memory is 95, above 90"] * 3
    assert (len(boots_of(world, "web.0")), len(world.operations), webs(world)) == (boots, operations, 1)


def test_a_hung_guest_is_restarted_ever_more_slowly():
    world = World(Tiers())
    world.says = lambda instance: None if instance == "db.0" else {}
    world.probe_fails = {"db.0"}
    for _ in range(200):
        world.silences.setdefault(world.running["db.0"]["metadata"]["uid"], world.now)
        world.run(10)
    times = boots_of(world, "db.0")
    assert [later - earlier for earlier, later in itertools.pairwise(times)] == [
        120,
        120,
        120,
        240,
        480,
    ]
    assert len(world.boots) == 4 + 5


def test_a_new_leader_knows_from_the_probe_that_a_guest_once_served():
    world = World(Tiers())
    world.run(600, step=600)
    for name, changed in (("db.0", world.now), ("lb.0", world.now - 600)):
        probe = {"status": "False", "lastTransitionTime": timestamp(changed)}
        world.running[name]["status"]["conditions"][0] |= probe
    world.reconcile()
    served = {poll.instance: poll.has_served for poll in world.plan.polls}
    assert served == {"db.0": True, "web.0": True, "web.1": True, "lb.0": False}


def test_a_guest_that_only_the_operator_cannot_reach_is_left_alone():
    world = World(Tiers())
    world.says = lambda instance: None
    world.silences = {vmi["metadata"]["uid"]: world.now for vmi in world.running.values()}
    world.run(7200, step=600)
    assert (len(world.boots), world.plan.status["phase"]) == (4, "Running")


def test_a_replica_that_misses_its_start_timeout_is_replaced_with_a_fresh_disk():
    world = World(Tiers())
    volumes = set(world.children[kinds.DATA_VOLUME])
    world.says = lambda instance: {"ready": instance != "web.1"}
    world.probe_fails = {"web.1"}
    world.run(1790)
    assert len(world.boots) == 4
    world.run(20)
    assert [name for name, _ in world.boots[4:]] == ["web.1"]
    assert [name[:14] for name in volumes ^ set(world.children[kinds.DATA_VOLUME])] == ["app-web-1-boot"] * 2


def test_replicas_that_wait_for_a_dead_database_are_not_replaced():
    world = World(Tiers())
    world.says = lambda instance: {"ready": False, "message": f"cannot log in with {PASSWORD}"}
    world.probe_fails = set(world.running)
    world.run(4000, step=100)
    assert len(world.boots) == 4
    assert "db.0: not ready within its start timeout of 1800 s: cannot log in with ***" in str(
        world.plan.status
    )
    assert PASSWORD not in str(world.plan.status) + str(world.events)


def test_healing_brings_no_staged_change_with_it():
    tiers = Tiers()
    tiers.spec["updatePolicy"] = "Manual"
    world = World(tiers)
    booted = annotation(world.running["db.0"], labels.BOOT_REVISION)
    tiers.members["db"]["resources"] = {"cpu": 2}
    world.edited()
    world.says = lambda instance: None if instance == "db.0" else {}
    world.probe_fails = {"db.0"}
    world.silences[world.running["db.0"]["metadata"]["uid"]] = world.now
    world.run(200)
    assert len(boots_of(world, "db.0")) == 2
    assert annotation(world.running["db.0"], labels.BOOT_REVISION) == booted
