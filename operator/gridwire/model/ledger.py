"""The ledger: what cannot be derived. It is keyed by names, since a restore changes every UID."""

from typing import Literal

from pydantic import ConfigDict

from gridwire.model.base import Model


class _Record(Model):
    model_config = ConfigDict(validate_by_name=True)


class WireAddresses(_Record):
    subnet: str
    hosts: dict[str, int] = {}
    """Offsets in the subnet, by INSTANCE:TERMINAL."""


class CloneName(_Record):
    """The ending of a class volume's claim names, and the source that it was chosen for."""

    suffix: str
    source: str


class Allocations(_Record):
    """The part that the compiler reads and extends."""

    pins: dict[str, str] = {}
    """Versions by CATALOG/CLASS, and by MEMBER=CATALOG/CLASS where a member has named one."""
    wires: dict[str, WireAddresses] = {}
    clones: dict[str, CloneName] = {}
    """By MEMBER/VOLUME."""
    resets: dict[str, int] = {}
    """How often a volume has been cloned anew on request, by INSTANCE/VOLUME."""
    replicas: dict[str, int] = {}
    """Autoscaled counts, by member."""
    generated: list[str] = []
    """The keys of generated values. One that is listed here and missing from its Secret is an error."""


class Healing(_Record):
    attempts: int
    last: int
    """Seconds since 1970, as all times here."""


class Ledger(_Record):
    version: Literal[1] = 1
    allocations: Allocations = Allocations()
    initialised: list[str] = []
    """Claims that may hold data. They are never formatted or silently made again."""
    rolling: list[str] = []
    """Instances that were changed and have not been ready since."""
    stop_levels: dict[str, int] = {}
    """By member; higher levels stop first. Kept here because the classes may be deleted first."""
    approved: str = ""
    """Under updatePolicy: Manual, the revision that has rolled out."""
    breaches: dict[str, int] = {}
    """Since when a mark of a service level has been passed, by SUBJECT/SLA/MARK."""
    handled: dict[str, int] = {}
    """When a service level last acted on a member or an instance."""
    healing: dict[str, Healing] = {}
    """By instance."""
    restarts: dict[str, str] = {}
    """Why Gridwire itself has decided to restart a VirtualMachineInstance, by UID: a restore voids these."""
