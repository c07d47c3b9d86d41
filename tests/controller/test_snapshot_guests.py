"""The order in which a snapshot's guests are quiesced, frozen and let go, whatever fails."""

import asyncio

import pytest

from gridwire.controller.kits import NoAnswer
from gridwire.controller.snapshots.guests import Guests
from gridwire.errors import GridwireError
from gridwire.guest.protocol import OperationResult
from gridwire.model.report import GuestReport
from gridwire.planner.snapshots.consistency import State
from gridwire.planner.snapshots.taking import Participant

PARTICIPANTS = [
    Participant("db", "db", 0, "kit", True, State.QUIESCED, 1, "db", "key"),
    Participant("web", "web", 1, "kit", False, State.QUIESCED, 1, "web", "key"),
    Participant("sealed", "sealed", 0, "agent", True, State.FROZEN_BY_AGENT),
]


class Recorder:
    """Stands for the kits and for the API server. `faults` has an exit code or an error for some steps."""

    def __init__(self, faults):
        self.faults, self.steps = faults, []

    def _step(self, step):
        self.steps.append(step)
        if isinstance(fault := self.faults.get(step, 0), Exception):
            raise fault
        return OperationResult(exit_code=fault, timed_out=False, output="")

    async def report(self, address, seconds):
        return GuestReport(revision="r", ready=True)

    async def operate(self, address, name, token, seconds):
        return self._step(f"{name.split('.')[1]} {address}")

    async def request(self, method, path, query, body):
        assert body == ({"unfreezeTimeout": "30s"} if path.endswith("/freeze") else {})
        self._step(" ".join(path.split("/")[:-3:-1]))


def take(faults):
    recorder = Recorder(faults)
    guests = Guests(recorder, recorder, "default", "uid", PARTICIPANTS, (60, 30))

    async def run():
        try:
            async with guests.quiesced(), guests.frozen():
                recorder._step("cut")
        except GridwireError as error:
            return str(error)

    return asyncio.run(run()), recorder.steps, guests


def test_clients_are_quiesced_first_and_resumed_last():
    assert take({})[:2] == (
        None,
        [
            *("quiesce web", "quiesce db", "freeze db", "freeze web", "freeze sealed", "cut"),
            *("thaw db", "thaw web", "unfreeze sealed", "resume db", "resume web"),
        ],
    )


@pytest.mark.parametrize(
    ("step", "fault", "words"),
    [
        ("quiesce db", 3, "a quiesce hook of db exited with 3"),
        ("quiesce db", NoAnswer("silence"), "db could not be quiesced"),
        ("freeze db", 1, "db could not be frozen"),
        ("freeze sealed", GridwireError("no agent"), "sealed could not be frozen"),
        ("cut", GridwireError("no room"), "no room"),
        ("thaw db", 1, "db had already thawed by itself"),
        ("thaw web", NoAnswer("gone", 410), "web did not confirm its thaw"),
    ],
)
def test_every_failure_fails_the_snapshot_and_lets_every_guest_go(step, fault, words):
    error, steps, _ = take({step: fault})
    assert words in error and steps[-2:] == ["resume db", "resume web"]
    assert "freeze db" not in steps or {"thaw db", "unfreeze sealed"} <= set(steps)


def test_an_old_kit_is_crash_consistent_and_a_failed_resume_is_noted():
    error, steps, guests = take({"quiesce db": NoAnswer("no such operation", 404), "resume web": 1})
    assert error is None and guests.states["db"] is State.OLD_KIT and "freeze db" not in steps
    assert guests.notes[0].startswith("a resume hook of web exited with 1")
