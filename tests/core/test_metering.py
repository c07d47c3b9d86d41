"""Statements, on a fake clock."""

import random
from datetime import UTC, datetime

import pytest

from gridwire.manage.applications.statement import statement
from gridwire.model import kinds
from gridwire.model.objects import timestamp
from gridwire.model.usage import Amounts, Record, Usage
from gridwire.planner import metering
from tests.core.samples import Tiers
from tests.core.world import World

HOUR = 3600


def lines(world, start=None, end=None, **options):
    moments = (each and datetime.fromtimestamp(each, UTC) for each in (world.now, start, end))
    return {
        line.instance: line
        for line in statement([world.children[kinds.CONFIG_MAP]["app-usage"]], *moments, **options)
    }


def test_each_instance_is_billed_for_its_own_time():
    tiers = Tiers()
    world = World(tiers)
    start = world.now
    world.run(HOUR, step=HOUR)
    tiers.members["web"]["replicas"] = 1
    # Its claim is then 3Gi: a file system keeps 6% of it.
    tiers.spec["volumes"]["rows"]["size"] = "2887Mi"
    world.edited()
    world.run(HOUR, step=HOUR)

    whole = lines(world)
    assert (whole["web.0"].running_minutes, whole["web.1"].running_minutes) == (120, 60)
    assert (whole["web.1"].cpu_core_hours, whole["web.1"].memory_gib_hours) == (1, 0.25)
    assert whole["volume rows"].storage_gib_hours == 1 + 3
    assert lines(world, start + HOUR / 2, start + 3 * HOUR)["web.1"].running_minutes == 30
    assert "web.1" not in lines(world, start + HOUR)
    # Storage is the volume, the boot disks and the two images that they are cloned from.
    cost = 7 * 0.5 + (4 + 7 + 4) * 2
    assert lines(world, by="application", prices={"cpu": 0.5, "storage": 2})[""].cost == cost


def test_traffic_counts_once_even_when_the_counter_starts_again():
    world = World(Tiers())
    for sent in (2**30, 3 * 2**30, 3 * 2**30, 2**30):
        world.says = lambda instance, sent=sent: {"network_bytes": sent}
        world.run(HOUR, step=HOUR // 4)
    assert lines(world)["db.0"].network_gib == 4


def test_the_statement_outlives_the_application_and_stops_counting():
    world = World(Tiers())
    world.run(HOUR, step=HOUR)
    world.application["metadata"]["deletionTimestamp"] = timestamp(world.now)
    world.settle()
    world.now += 5 * HOUR
    assert "ownerReferences" not in world.children[kinds.CONFIG_MAP]["app-usage"]["metadata"]
    assert (lines(world)["db.0"].running_minutes, lines(world)["volume rows"].storage_gib_hours) == (60, 1)


@pytest.mark.parametrize("subjects", [3, 4000])
def test_years_of_records_stay_bounded_and_keep_their_totals(subjects):
    chance, records = random.Random(1), []
    for hour in range(40_000):
        amounts = Amounts(running=60, cpu=chance.randrange(100), memory=chance.randrange(2**40))
        records.append(
            Record(f"front.web.{chance.randrange(subjects)}", hour * HOUR, hour * HOUR + 60, amounts)
        )
        records = metering.compact(records)
    usage = Usage(records=records)
    assert len(records) <= metering.MOST_RECORDS
    assert len(str(usage.packed())) < 250_000
    assert sum(each.running for each in usage.between(0, 2**40, 0).values()) == 60 * 40_000
