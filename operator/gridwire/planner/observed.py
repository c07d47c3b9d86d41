"""What exists, as the API server gives it."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from gridwire.model.kinds import Kind, Object
from gridwire.model.questions import Answer, Question
from gridwire.model.report import GuestReport
from gridwire.planner.actions import Name, Refusal


@dataclass(frozen=True, slots=True)
class Observed:
    application: Object
    children: Mapping[Kind, Mapping[str, Object]]
    """Whole objects (managedFields may be left out) that carry the Application's label, by kind and name."""
    reports: Mapping[str, GuestReport] = field(default_factory=dict)
    """The latest answer of each kit, by the UID of its VirtualMachineInstance."""
    silences: Mapping[str, float] = field(default_factory=dict)
    """For a kit that once answered and no longer does: since when (seconds since 1970), by the same UID."""
    strangers: Set[Name] = frozenset()
    """Names that a create found taken by an object without the Application's label."""
    answers: Mapping[Question, Answer] = field(default_factory=dict)
    refusals: Mapping[Name, Refusal] = field(default_factory=dict)
    """The writes that the API server has just refused."""
    remembered: Mapping[Name, Object] = field(default_factory=dict)
    """The ledger and the generated values as last seen, so that a deleted one is written again as it was."""
