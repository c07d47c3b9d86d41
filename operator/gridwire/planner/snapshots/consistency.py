"""How consistent a snapshot is, and why."""

from collections.abc import Mapping
from enum import Enum
from typing import get_args

from gridwire.model.snapshot import Consistency, SnapshotInstance
from gridwire.planner.conditions import some

BEST_FIRST: tuple[Consistency, ...] = get_args(Consistency)
_MOST_LISTED = 100


class State(Enum):
    """What an instance was doing when its volumes were cut."""

    OFF = "Application", "it was powered off"
    QUIESCED = "Application", "its quiesce hooks ran, and its file systems were frozen"
    FROZEN = "FileSystem", "its file systems were frozen, and its class has no quiesce hook"
    FROZEN_UNREADY = "FileSystem", "its file systems were frozen, and it was not ready"
    FROZEN_BY_AGENT = "FileSystem", "the QEMU guest agent froze its file systems"
    NO_AGENT = "Crash", "it is sealed, and no QEMU guest agent runs in it"
    OLD_KIT = "Crash", "it booted with a kit that cannot freeze; restart it once"
    SILENT = "Crash", "its kit did not answer"
    IN_TRANSIT = "Crash", "it was starting, stopping, crashed or paused"
    NOT_HANDED_OVER = "Crash", "the VirtualMachine that it adopts may still run"
    LOST = "Crash", "its node is lost, and its guest may still run there"

    @property
    def consistency(self) -> Consistency:
        return next(each for each in BEST_FIRST if each == self.value[0])

    @property
    def cause(self) -> str:
        return str(self.value[1])


def is_worse(one: Consistency, other: Consistency) -> bool:
    return BEST_FIRST.index(one) > BEST_FIRST.index(other)


def judge(states: Mapping[str, State]) -> tuple[Consistency, str, list[SnapshotInstance]]:
    """The whole is as consistent as its worst instance."""
    if not states:
        return "Application", "no instance writes to a kept volume", []
    ranked = sorted(states.items(), key=lambda each: -BEST_FIRST.index(each[1].consistency))
    worst = ranked[0][1].consistency
    causes = [f"{name}: {state.cause}" for name, state in ranked if state.consistency == worst]
    listed = [
        SnapshotInstance(name=name, consistency=state.consistency, cause=state.cause)
        for name, state in ranked[:_MOST_LISTED]
    ]
    return worst, some(causes), listed
