"""What the planner asks for."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Literal

from gridwire.model import kinds, labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation
from gridwire.model.questions import Question

Effect = Literal["create", "update", "start", "stop", "live", "restart", "migrate", "delete", "record"]
Name = tuple[Kind, str]


@dataclass(frozen=True, slots=True)
class Action:
    """One request. Each fails harmlessly when the planner's view was out of date.

    create: POST body. replace: PUT body, which holds the resourceVersion that was seen.
    delete: with uid as a precondition. release: the same, leaving its dependents behind.
    """

    verb: Literal["create", "replace", "delete", "release"]
    kind: Kind
    name: str
    effect: Effect
    reason: str = ""
    body: Object | None = field(default=None, repr=False)
    uid: str = ""
    instance: str = ""
    needs: frozenset[Name] = frozenset()
    """It runs only once the plan's actions on these objects have succeeded."""

    @property
    def target(self) -> Name:
        return self.kind, self.name

    @property
    def signature(self) -> tuple[str, str, str]:
        """Tells it from another write to the same object, such as a stop after a refused change."""
        return self.verb, self.effect, annotation(self.body, labels.DIGEST)

    @property
    def is_destructive(self) -> bool:
        """It costs a disk, a boot or a migration, so it must rest on a live read and not on a cache."""
        return self.effect in ("stop", "migrate") or (self.verb == "delete" and self.kind in _PRECIOUS)


_PRECIOUS = (kinds.VM, kinds.VMI, kinds.DATA_VOLUME, kinds.CLAIM)


def needing(actions: Iterable[Action], needs: Iterable[Name]) -> list[Action]:
    more = frozenset(needs)
    return [replace(action, needs=action.needs | more) if more else action for action in actions]


def in_waves(actions: Sequence[Action]) -> list[list[Action]]:
    """The actions of a wave need only those of earlier ones."""
    waves = []
    while actions:
        open_targets = {action.target for action in actions}
        waves.append([action for action in actions if action.needs.isdisjoint(open_targets)])
        assert waves[-1], "the actions need each other in a circle"
        actions = [action for action in actions if not action.needs.isdisjoint(open_targets)]
    return waves


def without(actions: Sequence[Action], failed: Set[Name]) -> list[Action]:
    """All but those on the failed objects, and those that need them."""
    lost = set(failed)
    for wave in in_waves(actions) if failed else ():
        lost.update(action.target for action in wave if not action.needs.isdisjoint(lost))
    return [action for action in actions if action.target not in lost]


@dataclass(frozen=True, slots=True)
class Refusal:
    signature: tuple[str, str, str]
    message: str


@dataclass(frozen=True, slots=True)
class Event:
    reason: str
    message: str
    warning: bool = False


@dataclass(frozen=True, slots=True)
class Poll:
    """A kit whose report the planner wants."""

    uid: str
    """Of the VirtualMachineInstance."""
    instance: str
    address: str
    urgent: bool
    """Something waits for it to become ready or to apply a change."""
    watched: bool = False
    """A service level depends on its metrics, so every new sample matters."""
    passes_probe: bool = False
    has_served: bool = False
    """Its kit has answered before, if not to this operator."""


@dataclass(frozen=True, slots=True)
class Operation:
    """An operation that a service level runs. The ledger has recorded it, so it is tried once."""

    instance: str
    address: str
    name: str
    token: str = field(repr=False)
    timeout: int


@dataclass(frozen=True, slots=True)
class Plan:
    status: Object
    """The whole status, with the history as it was. It equals the Application's own when nothing has changed."""
    news: Event | None = None
    """The phase, if it is a new one."""
    actions: Sequence[Action] = ()
    finalizer: bool = False
    """Whether the Application should carry the finalizer."""
    power_requests: str | None = None
    """The annotation's new value, once an instance that it names has gone or been renamed."""
    events: Sequence[Event] = ()
    """Decisions, which stand once the ledger is written."""
    operations: Sequence[Operation] = ()
    """To start once the ledger is written."""
    polls: Sequence[Poll] = ()
    questions: Set[Question] = frozenset()
    """The plan took the best for granted where one has no answer yet, and must then not be carried out."""
    claims: Set[str] = frozenset()
    """Those that it starts a machine on. No other plan may look at them until this one is carried out."""
    sought: Sequence[Name] = ()
    """Objects that should exist and were not seen. They may only have lost their label."""
    wake_in: float | None = None
    """Seconds after which the plan changes even if nothing else does."""
