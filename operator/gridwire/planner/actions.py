"""What the planner asks for."""

from dataclasses import dataclass, field
from typing import Literal

from gridwire.model.kinds import Kind, Object

Effect = Literal["create", "update", "start", "stop", "live", "restart", "delete", "record"]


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
    body: Object | None = None
    uid: str = ""

    @property
    def is_destructive(self) -> bool:
        """It costs a disk or a boot, so it must rest on a live read and not on a cache."""
        return self.effect == "stop" or (self.verb == "delete" and self.kind.name in _PRECIOUS)


_PRECIOUS = ("VirtualMachine", "VirtualMachineInstance", "DataVolume", "PersistentVolumeClaim")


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


@dataclass(frozen=True, slots=True)
class Operation:
    """An operation that a service level runs. The ledger has recorded it, so it is tried once."""

    instance: str
    address: str
    name: str
    token: str = field(repr=False)
    timeout: int


@dataclass(slots=True)
class Plan:
    status: Object
    """The whole status. It equals the Application's own when nothing has changed."""
    stages: list[list[Action]] = field(default_factory=list)
    """The actions of a stage may run together. A stage runs only if all of the one before succeeded."""
    finalizer: bool = False
    """Whether the Application should carry the finalizer."""
    events: list[Event] = field(default_factory=list)
    """To post once the actions have succeeded and the status is written."""
    polls: list[Poll] = field(default_factory=list)
    operations: list[Operation] = field(default_factory=list)
    """To start once the actions have succeeded."""
    sought: list[tuple[Kind, str]] = field(default_factory=list)
    """Objects that should exist and were not seen. They may only have lost their label."""
    wake_in: float | None = None
    """Seconds after which the plan changes even if nothing else does."""

    @property
    def actions(self) -> list[Action]:
        return [action for stage in self.stages for action in stage]
