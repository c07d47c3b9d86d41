"""The ledger: what cannot be derived. It is keyed by names, since a restore changes every UID."""

from ipaddress import IPv4Network
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, ValidationInfo, field_validator

from gridwire.model.base import Model


class Record(Model):
    model_config = ConfigDict(validate_by_name=True)


def _subnet(text: str) -> str:
    try:
        IPv4Network(text)
    except ValueError:
        raise ValueError(f"{text[:40]} is not a subnet; restore the ledger from a backup") from None
    return text


Count = Annotated[int, Field(ge=0, lt=2**62)]


class WireAddresses(Record):
    subnet: Annotated[str, AfterValidator(_subnet)]
    hosts: dict[str, int] = {}
    """Offsets in the subnet, by INSTANCE:TERMINAL."""

    @field_validator("hosts")
    @classmethod
    def _fit_the_subnet(cls, hosts: dict[str, int], info: ValidationInfo) -> dict[str, int]:
        size = IPv4Network(info.data.get("subnet", "0.0.0.0/0")).num_addresses
        holders: dict[int, str] = {}
        for host, offset in hosts.items():
            if not 0 < offset < size - 1:
                raise ValueError(f'"{host}" is outside the subnet')
            if (holder := holders.setdefault(offset, host)) != host:
                raise ValueError(f'"{holder}" and "{host}" have one address')
        return hosts


class CloneName(Record):
    """The ending of a volume's claim names, and what it was chosen for."""

    suffix: str
    source: str


class Allocations(Record):
    """The part that the compiler reads and extends."""

    pins: dict[str, str] = {}
    """Versions by CATALOG/CLASS, and by MEMBER=CATALOG/CLASS where a member has named one."""
    wires: dict[str, WireAddresses] = {}
    clones: dict[str, CloneName] = {}
    """By MEMBER/VOLUME for a kept class volume, with @ORIGIN for a disposable one, and by an application volume's name."""
    resets: dict[str, Count] = {}
    """How often a volume has been cloned anew on request, by INSTANCE/VOLUME."""
    replacements: dict[str, str] = {}
    """The claim that a move or a restore has put a volume on, by the name that it would have otherwise.
    For an existingClaim that is VOLUME@CLAIM."""
    replicas: dict[str, Count] = {}
    """Autoscaled counts, by member."""
    away: dict[str, Count] = {}
    """The replicas that balancers leave out, during a drain or on a lost node, each with since when."""
    generated: list[str] = []
    """The keys of generated values. One that is listed here and missing from its Secret is an error."""


class Healing(Record):
    attempts: Annotated[Count, Field(ge=1)]
    last: Count
    """Seconds since 1970, as all times here."""


class Rollout(Record):
    """Which revision each instance is on."""

    version: Literal[1] = 1
    revision: Count = 0
    """That of every instance which `behind` does not list. Revision 0 is one that is not known."""
    digest: str = ""
    """Of that revision."""
    behind: dict[str, Count] = {}
    """The instances that have something left to take, each with the revision that it is on."""
    proving: list[str] = []
    """Of the ledger's `rolling`, those that served before the change. Stopping one lets no rollout pass."""
    inputs: str = ""
    """A digest of all that the other instances were made from. While it holds, only a new release renders otherwise."""
    equivalents: list[str] = []
    """Pairs, as digests, of how a running guest was rendered and how the same input renders now."""


class Switch(Record):
    """Volumes have been put on other claims. All their users stop before any starts."""

    purpose: str
    claims: list[str] = []
    """The new ones. With none, the whole application stops."""


class Ledger(Record):
    version: Literal[1] = 1
    allocations: Allocations = Allocations()
    initialised: list[str] = []
    """Claims that may hold data. They are never formatted or silently made again."""
    rolling: list[str] = []
    """Instances that were changed and have not been ready since."""
    stop_levels: dict[str, int] = {}
    """By member; higher levels stop first. Kept here because the classes may be deleted first."""
    approved: str = ""
    """Under updatePolicy: Manual, the digest of the active revision."""
    breaches: dict[str, Count] = {}
    """Since when a mark of a service level has been passed, by SUBJECT/SLA/MARK."""
    handled: dict[str, Count] = {}
    """When a service level last acted on a member or an instance."""
    healing: dict[str, Healing] = {}
    """By instance."""
    restarts: dict[str, str] = {}
    """Why Gridwire itself has decided to restart a VirtualMachineInstance, by UID: a restore voids these."""
    moving: list[str] = []
    """The UIDs of VirtualMachineInstances that must share a node, and all stop to leave it."""
    lost: dict[str, str] = {}
    """By instance, the lost node on which its guest may still run."""
    switch: Switch | None = None
    restored: list[str] = []
    """Digests of the restores that a manifest has declared, and that have happened."""
    rollout: Annotated[Rollout | None, Field(exclude=True)] = None
    """It has a key of its own in the ConfigMap, so that the first release can still read the rest."""


def existing_claim_key(volume: str, claim: str) -> str:
    """Its key in `replacements`. Any other claim's key is its name."""
    return f"{volume}@{claim}"


def original_claim(key: str) -> str:
    """The claim that a key in `replacements` names."""
    return key.rpartition("@")[2]
