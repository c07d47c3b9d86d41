"""What the planner may ask about the cluster beyond an Application's own objects."""

from dataclasses import dataclass, field

from gridwire.model.kinds import Kind, Object


@dataclass(frozen=True, slots=True)
class Read:
    """One object by name, or a list. It is in the Application's namespace unless `everywhere`."""

    kind: Kind
    name: str = ""
    labels: str = ""
    fields: str = ""
    everywhere: bool = False


@dataclass(frozen=True, slots=True)
class Neighbours:
    """The VirtualMachines and their instances that other Applications have in the namespace."""

    application: str
    claims: frozenset[str]
    """Those that use none of these may be left out."""


@dataclass(frozen=True, slots=True)
class DryRun:
    kind: Kind
    name: str
    digest: str
    body: Object = field(compare=False, repr=False)
    """It replaces the object if it has a resourceVersion, and creates one otherwise."""


Question = Read | Neighbours | DryRun


@dataclass(frozen=True, slots=True)
class Answer:
    objects: tuple[Object, ...] | None = None
    """None if it may not be read. What cannot be checked holds nothing up."""
    error: str = ""
    is_invalid: bool = False
    """A dry run was refused for what the object says, and not by a quota or for want of a right."""
