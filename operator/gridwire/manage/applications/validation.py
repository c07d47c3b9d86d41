"""Every fault of some manifests. The command line and the page both ask here, so that they agree."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gridwire.compiler.compile import check_definition, compile_application
from gridwire.compiler.sources import Sources
from gridwire.compiler.topology import Topology
from gridwire.model import kinds
from gridwire.model.faults import Fault, Invalid, Place, TooLarge
from gridwire.model.files import OWN_KINDS
from gridwire.model.kinds import Object
from gridwire.model.ledger import Allocations
from gridwire.model.settings import Settings

Pins = Mapping[tuple[str, str], dict[str, str]]
"""By namespace and name, the catalog versions that each deployed Application stays on."""


class Verdict(NamedTuple):
    obj: Object
    faults: Sequence[Fault] = ()
    topology: Topology | None = None


def verdicts(
    objects: Sequence[Object], sources: Sources, settings: Settings, pins: Pins
) -> Iterator[Verdict]:
    """Compiles every Application and checks every definition. Raises Invalid if there is none."""
    own = [obj for obj in objects if obj["kind"] in OWN_KINDS]
    if not own:
        raise Invalid.at(Place("input"), "holds no Application, Assembly or ApplianceClass")
    for obj in own:
        try:
            if obj["kind"] == kinds.APPLICATION.name:
                kept = Allocations(pins=pins.get((obj["metadata"]["namespace"], obj["metadata"]["name"]), {}))
                yield Verdict(obj, topology=compile_application(obj, sources, settings, kept))
            else:
                check_definition(obj, sources, settings)
                yield Verdict(obj)
        except Invalid as invalid:
            yield Verdict(obj, invalid.faults)
            if isinstance(invalid, TooLarge):
                return
