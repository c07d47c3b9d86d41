"""Live migrations: whether an instance can make one, and the tries that a drain gets."""

from collections.abc import Iterator
from typing import NamedTuple

from gridwire.compiler import placement
from gridwire.manifests import scheduling
from gridwire.planner import writes
from gridwire.planner.actions import Action
from gridwire.planner.facts import Facts, Migration, Vmi
from gridwire.planner.views import View

TRIES = 3
_FIRST_BACK_OFF = 20
_LONGEST_BACK_OFF = 300


class Try(NamedTuple):
    """How far a drain's migration of one instance is."""

    actions: list[Action]
    failure: str = ""
    """Of the last try."""
    is_given_up: bool = False
    next_at: float | None = None


def obstacle(view: View) -> str | None:
    """Why it cannot migrate. It is empty if it can, and None while nobody can tell."""
    vmi = view.vmi
    if not (vmi and vmi.is_running):
        return None
    if vmi.booted.is_pinned:
        return "bridge wires" if vmi.is_wired else "it reads a ReadWriteOnce volume"
    if not placement.is_migratable((view.own or view.machine).instance.group):
        return "migratable is false"
    return vmi.not_migratable


def of(vmi: Vmi, facts: Facts) -> list[Migration]:
    return [each for each in facts.migrations.get(vmi.name, ()) if each.boot == vmi.uid]


def progress(vmi: Vmi, facts: Facts) -> str | None:
    """In words, while one is under way. The instance itself tells of those that others have asked for."""
    if vmi.migrating_to:
        return f"to {vmi.migrating_to}"
    unfinished = (each for each in of(vmi, facts) if not each.is_over)
    return next((each.trouble or "waits for a node to take it" for each in unfinished), None)


def for_a_drain(view: View, vmi: Vmi, facts: Facts, may_give_up: bool) -> Try:
    tries = [each for each in of(vmi, facts) if each.attempt]
    if progress(vmi, facts) or any(each.phase == "Succeeded" for each in tries):
        return Try([])
    last = max(tries, key=lambda each: each.attempt, default=None)
    failure = (last.trouble or "no node took it in time") if last else ""
    if last and last.attempt >= TRIES and may_give_up:
        return Try([], failure, is_given_up=True)
    if last:
        due = last.created + min(_FIRST_BACK_OFF << min(last.attempt - 1, 8), _LONGEST_BACK_OFF)
        if facts.now < due:
            return Try([], failure, next_at=due)
    wanted = scheduling.migration(view.name, vmi.body, facts.inventory.names, last.attempt + 1 if last else 1)
    return Try([writes.create(facts.inventory, wanted, "migrate", f"it leaves {vmi.node}")], failure)


def removals(facts: Facts) -> Iterator[Action]:
    """The next drain begins with its first try. Whoever asked for a migration may still be reading it."""
    for name, migrations in facts.migrations.items():
        vmi = facts.vmis.get(name)
        for each in migrations:
            is_spent = each.phase == "Succeeded" or (each.is_over and not (vmi and vmi.is_evicted))
            if vmi is None or each.boot != vmi.uid or (each.attempt and is_spent):
                yield from writes.removal(each.body, "record")
