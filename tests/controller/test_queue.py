import asyncio

import pytest

from gridwire.controller.queue import ACTIVE_PER_NAMESPACE, Key, Queue, back_off
from gridwire.model.kinds import APPLICATION


def key(name, namespace="a"):
    return Key(APPLICATION, namespace, str(name))


async def available(queue):
    """Takes all that can be taken without waiting."""
    taken = []
    while True:
        taking = asyncio.create_task(queue.take())
        await asyncio.sleep(0)
        if taking.cancel():
            return taken
        taken.append(taking.result())


async def test_events_coalesce_and_a_key_is_never_out_twice():
    queue = Queue()
    for _ in range(3):
        queue.add(key(1))
    assert await available(queue) == [key(1)]
    queue.add(key(1))
    queue.add(key(1))
    assert await available(queue) == []
    queue.done(key(1))
    assert await available(queue) == [key(1)]


async def test_a_namespace_gets_only_its_share_and_takes_turns():
    queue = Queue()
    for number in range(100):
        queue.add(key(number, "busy"))
    queue.add(key(0, "quiet"))
    taken = await available(queue)
    assert taken[1] == key(0, "quiet")
    assert len(taken) == ACTIVE_PER_NAMESPACE + 1


async def test_a_fresh_change_overtakes_bulk_work():
    queue = Queue()
    queue.add_bulk(map(key, range(100)))
    await available(queue)
    queue.add(key(99))
    assert await available(queue) == [key(99)]


async def test_a_change_cuts_a_back_off_short_but_not_a_rest():
    queue = Queue()
    for name, pause in (("failed", {"again_in": 600}), ("resting", {"rest": 600})):
        queue.add(key(name))
        queue.done(await queue.take(), **pause)
    assert await available(queue) == []
    queue.add(key("failed"))
    queue.add(key("resting"))
    assert await available(queue) == [key("failed")]
    queue.done(key("failed"), again_in=0.001)
    assert await queue.take() == key("failed")


@pytest.mark.parametrize(("failures", "seconds"), [(0, 0.05), (3, 0.4), (10**6, 30)])
def test_back_off_doubles_up_to_a_ceiling(failures, seconds):
    assert back_off(failures) == seconds
