"""What the server tells the page. `make generate` turns these into web/src/answers.ts."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from gridwire.kube.kubeconfig import Context
from gridwire.manage.applications.preview import ApplicationPlan
from gridwire.model.kinds import Object

Tone = Literal["good", "busy", "bad", "off"]
Versions = dict[str, str]
Secrets = list[tuple[int, int]] | None
"""Where the text has secret values, or None if it is not YAML."""


class Answer(BaseModel):
    """Made from a larger object, it keeps only the fields that it names."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        from_attributes=True,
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
    secrets: Secrets
    version: str
    encoding: str
    has_bom: bool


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


class Fault(Answer):
    origin: str
    path: str
    message: str
    line: int | None
    scope: str
    """The object of the text in which it is written, if any."""
    user: str
    """The Application or assembly that has it only as it uses that object."""
    about: str
    """The member or terminal that it names, as a path from there."""


class PaletteEntry(Answer):
    ref: str
    id: str


class Drawing(Answer):
    classes: dict[str, ClassInfo]
    members: dict[str, dict[str, str]]
    """For each Application and assembly, the class of each member."""
    palette: list[PaletteEntry]
    fits: dict[str, list[str]]
    """For each protocol, those that it may be wired to."""


class Findings(Answer):
    faults: list[Fault]
    notes: list[str]
    secrets: Secrets
    drawing: Drawing | None
    """None if the text's objects cannot be read."""


class Opened(Answer):
    text: str
    secrets: Secrets
    versions: Versions
    managed_by: str | None
    drawing: Drawing


class PlannedWrite(Answer):
    kind: str
    namespace: str
    name: str
    is_new: bool
    is_unseen: bool


class TheirEdit(Answer):
    path: list[str]
    """From the spec."""
    value: Any
    is_conflict: bool


class Stale(Answer):
    """An object that has changed in the cluster since the text last saw it."""

    id: str
    title: str
    is_deleted: bool
    edits: list[TheirEdit] | None
    """None where they cannot be told apart, as in a Secret."""


class Plan(Answer):
    applications: list[ApplicationPlan]
    writes: list[PlannedWrite]
    passed_over: list[str]
    refusals: list[str]
    stale: list[Stale]
    managed_by: str | None
    versions: Versions
    difference: list[str]


class Preview(Answer):
    """What a request would come to. `basis` goes with the request, which is refused if it no longer holds."""

    applications: list[ApplicationPlan]
    notes: list[str] = []
    difference: list[str] = []
    basis: str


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
    node: str = ""
    on_drain: str = ""
    migratable: bool = False
    not_migratable: str = ""
    migration: str = ""


class Volume(Answer):
    name: str
    claim: str
    state: str


class Status(Summary):
    version: str
    revision: str = ""
    active_revision: int | None = None
    may_approve: bool
    is_stopped_by_spec: bool
    instances: list[Instance] = []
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


class Outcome(Answer):
    exit_code: int
    timed_out: bool
    output: str
    is_cut: bool


class Log(Answer):
    text: str
    note: str = ""


class Sample(Answer):
    instance: str
    metrics: dict[str, float] = {}
    problem: str = ""


class Samples(Answer):
    samples: list[Sample]
    count: int


class Snapshot(Answer):
    name: str
    uid: str
    phase: str
    time: str
    revision: int | None
    consistency: str | None
    message: str


class Timeline(Answer):
    snapshots: list[Snapshot]
    may_undo: bool


class RestorePlan(Answer):
    title: str
    is_new: bool
    changes: list[str]
    volumes: list[str]
    emptied: list[str]
    retained: list[str]
    instances: list[str]
    notes: list[str]
    basis: str
