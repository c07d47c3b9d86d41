"""The status of an ApplianceClass or an Assembly."""

from datetime import datetime

from gridwire.compiler.compile import check_definition
from gridwire.compiler.sources import Sources
from gridwire.model.faults import Invalid
from gridwire.model.kinds import Object
from gridwire.model.settings import Settings
from gridwire.planner.conditions import Verdict, status_with


def definition_status(obj: Object, sources: Sources, settings: Settings, now: datetime) -> Object:
    try:
        check_definition(obj, sources, settings)
    except Invalid as invalid:
        return status_with(obj, Verdict("Stalled", "Invalid", str(invalid)), now.timestamp())
    return status_with(obj, Verdict("Ready", "Valid", "It can be used"), now.timestamp())
