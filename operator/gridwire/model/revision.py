"""A revision: one accepted input of an Application, with all that it was compiled from."""

from typing import Annotated, Any, Literal

from pydantic import Field

from gridwire.model.ledger import CloneName, Record
from gridwire.model.settings import Backend

SWITCHES = ("state", "suspend", "updatePolicy")
"""Fields of the spec that are read live, and belong to no revision."""


class Address(Record):
    name: str
    namespace: str


class StoredDefinition(Record):
    kind: Literal["ApplianceClass", "Assembly"]
    metadata: Address
    spec: dict[str, Any]


class Provider(Record):
    """Where another Application's shared service answers. Nothing else of that Application is ours to keep."""

    host: str
    port: int


class Revision(Record):
    version: Literal[1] = 1
    spec: dict[str, Any]
    definitions: list[StoredDefinition] = []
    secrets: Annotated[dict[str, str], Field(repr=False)] = {}
    """By SECRET/KEY."""
    generated: Annotated[dict[str, str], Field(repr=False)] = {}
    """A copy, from which a lost Secret of generated values is made again."""
    providers: dict[str, Provider] = {}
    pins: dict[str, str] = {}
    clones: dict[str, CloneName] = {}
    members: list[str] = []
    """Paths and storage paths. The ledger keeps their entries, and those of `wires`, while it keeps the revision."""
    wires: list[str] = []
    first_backend: Backend | None = None
    """That on which the Application began. It holds while the spec names none."""
