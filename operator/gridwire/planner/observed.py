"""What exists."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from gridwire.model.kinds import Kind, Object
from gridwire.model.report import GuestReport


@dataclass(frozen=True, slots=True)
class Observed:
    application: Object
    children: Mapping[Kind, Mapping[str, Object]]
    """Whole objects (managedFields may be left out) that carry the Application's label, by kind and name."""
    reports: Mapping[str, GuestReport] = field(default_factory=dict)
    """The latest answer of each kit, by the UID of its VirtualMachineInstance."""
    strangers: Set[tuple[Kind, str]] = frozenset()
    """Names that a create found taken by an object without the Application's label."""
    neighbours: tuple[Object, ...] = ()
    """Other Applications' VirtualMachineInstances in the namespace. Needed only with an existingClaim."""
    silences: Mapping[str, float] = field(default_factory=dict)
    """For a kit that once answered and no longer does: since when (seconds since 1970), by the same UID."""
    refusal: str = ""
    """Why the API server refused the last plan's writes."""
