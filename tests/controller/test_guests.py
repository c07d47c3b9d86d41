"""Polling, against a stand-in kit on a loopback address."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from gridwire.controller import guests as polling
from gridwire.controller import kits as asking
from gridwire.controller.queue import Key
from gridwire.guest import protocol
from gridwire.model.kinds import APPLICATION
from gridwire.model.report import MAX_REPORT_BYTES
from gridwire.planner.actions import Operation, Poll
from gridwire.planner.observed import Observed

KEY = Key(APPLICATION, "a", "shop")
HOST = "127.0.0.1"


class Kit:
    def __init__(self):
        self.report = {"revision": "r1", "ready": False}
        self.respond = lambda request: web.json_response(self.report)
        self.paths = []
        self._asked = asyncio.Condition()

    async def serve(self, request):
        self.paths.append(request.path)
        response = self.respond(request)
        async with self._asked:
            self._asked.notify_all()
        return await response if asyncio.iscoroutine(response) else response

    async def after_polls(self, count):
        """When one more has begun, that many have been dealt with."""
        target = len(self.paths) + count + 1
        async with self._asked:
            await self._asked.wait_for(lambda: len(self.paths) >= target)


@pytest.fixture
async def kit(monkeypatch):
    kit = Kit()
    async with RawTestServer(kit.serve, host=HOST) as server:
        monkeypatch.setattr(asking, "KIT_PORT", server.port)
        monkeypatch.setattr(polling, "URGENT_SECONDS", 0.001)
        yield kit


@pytest.fixture
async def kits():
    kits = asking.Kits()
    yield kits
    await kits.close()


@pytest.fixture
def wakes():
    return []


@pytest.fixture
async def guests(kit, kits, wakes):
    guests = polling.Guests(kits, wakes.append)
    guests.follow(KEY, [Poll("uid", "web.0", HOST, urgent=True)])
    yield guests
    guests.close()


async def test_only_what_the_planner_uses_wakes_it(kit, guests, wakes):
    await kit.after_polls(2)
    kit.report |= {"metrics": {"cpu": 3}, "uptime": 5}
    await kit.after_polls(2)
    assert wakes == [KEY]
    assert [(instance, report.metrics) for _, instance, report in guests.all_reports()] == [
        ("web.0", {"cpu": 3})
    ]
    kit.report["ready"] = True
    await kit.after_polls(2)
    assert len(wakes) == 2
    guests.follow(KEY, [Poll("uid", "web.0", HOST, urgent=True, watched=True)])
    kit.report["uptime"] = 10
    await kit.after_polls(2)
    assert len(wakes) == 3


async def test_a_few_missed_answers_drop_the_report(kit, guests, wakes):
    assert not guests.have_been_heard(KEY, Observed({}, {}))
    await kit.after_polls(1)
    kit.respond = lambda request: web.Response(status=500)
    await kit.after_polls(1)
    assert guests.reports(KEY).keys() == {"uid"}
    await kit.after_polls(polling.MISSES_TO_DROP)
    assert (guests.reports(KEY), list(guests.silences(KEY)), len(wakes)) == ({}, ["uid"], 2)
    assert guests.have_been_heard(KEY, Observed({}, {}))


@pytest.mark.parametrize("has_served", [True, False])
async def test_a_guest_that_hung_under_an_earlier_leader_is_silent_and_a_booting_one_is_not(
    kit, kits, has_served
):
    kit.respond = lambda request: web.Response(status=500)
    wakes = asyncio.Queue()
    guests = polling.Guests(kits, wakes.put_nowait)
    guests.follow(KEY, [Poll("uid", "web.0", HOST, urgent=True, has_served=has_served)])
    await asyncio.wait_for(wakes.get(), 30)
    assert list(guests.silences(KEY)) == ["uid"] * has_served
    guests.close()


async def test_a_failing_probe_brings_a_poll_out_of_turn(kit, kits, monkeypatch):
    monkeypatch.setattr(polling, "ROUTINE_SECONDS", 3600)
    wakes = asyncio.Queue()
    guests = polling.Guests(kits, wakes.put_nowait)
    for is_serving in (True, False):
        kit.report["ready"] = is_serving
        guests.follow(KEY, [Poll("uid", "web.0", HOST, urgent=False, passes_probe=is_serving)])
        await asyncio.wait_for(wakes.get(), 30)
        assert guests.reports(KEY)["uid"].ready == is_serving
    guests.close()


async def test_metrics_from_a_stuck_sampler_are_dropped(kit, guests, monkeypatch):
    monkeypatch.setattr(polling, "STALE_SAMPLE_SECONDS", 0)
    kit.report |= {"metrics": {"cpu": 3}, "uptime": 5}
    await kit.after_polls(3)
    assert guests.reports(KEY)["uid"].metrics == {}


@pytest.mark.parametrize(
    ("response", "complaint"),
    [
        ({"status": 302, "headers": {"Location": "/elsewhere"}}, "answered 302"),
        ({"text": json.dumps({"revision": "r", "ready": True, "more": " " * MAX_REPORT_BYTES})}, "over"),
        ({"text": "[" * 50_000}, "malformed"),
        ({"text": '{"revision": "r", "ready": true, "metrics": {"cpu": NaN}}'}, "malformed"),
    ],
)
async def test_a_bad_answer_is_no_answer(kit, kits, response, complaint):
    kit.respond = lambda request: web.Response(**response)
    with pytest.raises(asking.NoAnswer, match=complaint):
        await kits.report(HOST)
    assert kit.paths == ["/status"]


async def test_a_trickling_answer_is_cut_off(kit, kits, monkeypatch):
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while request.transport:
            await response.write(b" ")
            await asyncio.sleep(0.01)
        return response

    monkeypatch.setattr(asking, "ANSWER_SECONDS", 0.1)
    kit.respond = trickle
    with pytest.raises(asking.NoAnswer):
        await kits.report(HOST)


@pytest.mark.parametrize(
    ("address", "is_fit"),
    [("10.0.0.7", True), ("fd00::7", True), ("fe80::1", False), ("0.0.0.0", False), ("a.example", False)],
)
def test_only_a_pods_address_is_asked(address, is_fit):
    assert asking.is_pod_address(address) == is_fit


async def test_an_operations_event_has_its_exit_code_and_not_its_output(kit, kits):
    def respond(request):
        if request.path == protocol.CHALLENGE_PATH:
            return web.Response(text="abc\n")
        path, headers = protocol.operation_request("token", "flush", "abc")
        assert (request.path, request.headers["Authorization"]) == (path, headers["Authorization"])
        return web.json_response({"exit_code": 3, "timed_out": False, "output": "private"})

    kit.respond = respond
    event = await kits.run(Operation("web.0", HOST, "flush", "token", 5))
    assert (event.message, event.warning) == ("operation flush on web.0 exited with 3", True)
