"""What the server tells the page. `make generate` turns these into web/src/answers.ts."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from gridwire.kube.kubeconfig import Context
from gridwire.manage.applications.preview import ApplicationPlan
from gridwire.model.faults import Fault
from gridwire.model.kinds import Object

Tone = Literal["good", "busy", "bad", "off"]
Versions = dict[str, str]


class Answer(BaseModel):
    """Made from a larger object, it keeps only the fields that it names."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        from_attributes=True,
        json_schema_serialization_defaults_required=True,
        defer_build=True,
    )


class Session(Answer):
    contexts: list[Context]
    problem: str | None
    files: list[str]
    watches: list[str]
    schemas: dict[str, Object]


class File(Answer):
    text: str
    version: str
    newline: str


class Opened(Answer):
    text: str
    versions: Versions
    managed_by: str | None


class Described(Answer):
    description: str


class Terminal(Described):
    direction: str
    protocol: str
    mandatory: bool


class Property(Described):
    type: str
    default: Any
    mandatory: bool | None
    min: float | None
    max: float | None
    values: list[Any]
    secret: bool
    generate: bool


class Placeholder(Described):
    mandatory: bool
    mount: str | None = None


class Range(Answer):
    min: str | float | None
    default: str | float | None
    max: str | float | None


class ClassInfo(Described):
    id: str
    kind: str
    origin: str
    name: str
    version: str
    terminals: dict[str, Terminal]
    properties: dict[str, Property]
    volumes: dict[str, Placeholder]
    resources: dict[str, Range] = {}
    watches: dict[str, Described] = {}
    operations: dict[str, Described] = {}
    interior: Object | None = None


class Findings(Answer):
    """All that can be said of text that is not YAML."""

    faults: list[Fault]
    notes: list[str]


class PaletteEntry(Answer):
    ref: str
    id: str


class Analysis(Findings):
    is_checked: bool
    classes: dict[str, ClassInfo]
    members: dict[str, dict[str, str]]
    """For each Application and assembly, the class of each member."""
    palette: list[PaletteEntry]
    fits: dict[str, list[str]]
    """For each protocol, those that it may be wired to."""


class PlannedWrite(Answer):
    title: str
    is_new: bool
    is_unseen: bool


class Plan(Answer):
    applications: list[ApplicationPlan]
    writes: list[PlannedWrite]
    stale: list[str]
    managed_by: str | None
    versions: Versions
    difference: list[str]


class Summary(Answer):
    namespace: str
    name: str
    phase: str
    tone: Tone
    ready: str
    message: str
    managed_by: str | None


class Instance(Answer):
    name: str
    state: str
    message: str = ""
    pending: str = ""
    roles: dict[str, str] = {}


class Endpoint(Answer):
    name: str
    address: str
    protocol: str


class Volume(Answer):
    name: str
    claim: str
    state: str


class Status(Summary):
    version: str
    revision: str = ""
    awaits_approval: bool = False
    instances: list[Instance] = []
    endpoints: list[Endpoint] = []
    volumes: list[Volume] = []
    notes: list[str] = []


class Sla(Answer):
    metric: str
    low: float | None
    high: float | None
    handler: str


class Group(Answer):
    operations: dict[str, str]
    slas: list[Sla]
    is_sealed: bool


class Event(Answer):
    time: str
    type: str = ""
    reason: str = ""
    message: str = ""
    count: int = 1


class Sample(Answer):
    instance: str
    metrics: dict[str, float] = {}
    problem: str = ""


class Samples(Answer):
    samples: list[Sample]
    count: int
