"""The status of the three kinds."""

from typing import Literal

from pydantic import ConfigDict

from gridwire.model.base import Model

InstanceState = Literal["Waiting", "Pending", "Starting", "Ready", "Failed", "Stopping", "Stopped", "Standby"]
DrainOutcome = Literal["Migrate", "Roll", "Restart", "Block"]


class Condition(Model):
    """A kstatus condition. Reconciling and Stalled are present only while true."""

    type: str
    """Ready, Reconciling or Stalled."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """The cause, as one word."""
    message: str
    """The cause, in words."""
    observed_generation: int
    """The generation that it describes."""
    last_transition_time: str
    """When status last changed."""


class DefinitionStatus(Model):
    """Whether the definition is valid."""

    observed_generation: int | None = None
    """The generation that this status describes."""
    conditions: list[Condition] = []
    """Ready, Reconciling and Stalled."""


class InstanceStatus(Model):
    """One virtual machine."""

    model_config = ConfigDict(validate_by_name=True)

    name: str
    """The member path and replica number."""
    state: InstanceState
    """Where it is in its life."""
    message: str | None = None
    """What it waits for, or why it failed."""
    pending: str | None = None
    """A change that has not reached it yet."""
    awaits_handover: bool | None = None
    """All that keeps it from starting is the VirtualMachine that it adopts."""
    roles: dict[str, str] | None = None
    """The state of each role."""
    migratable: bool | None = None
    """Whether KubeVirt can move it to another node while it runs."""
    not_migratable: str | None = None
    """Why it cannot."""
    node: str | None = None
    """The node that it is on."""
    on_drain: DrainOutcome | None = None
    """What a drain of that node would do. Migrate: it moves while it runs. Roll: it restarts while other replicas
    serve. Restart: it restarts, and nothing serves in its place. Block: it holds up the drain."""
    migration: str | None = None
    """How far a live migration is, while one is under way."""


class WireStatus(Model):
    """One network."""

    name: str
    """The input, peer terminal or named network."""
    subnet: str | None = None
    """Its addresses."""
    enforced: str
    """What is enforced on it, and where."""


class EndpointStatus(Model):
    """One exposed input."""

    name: str
    """Its name in spec.expose."""
    service: str
    """The Service."""
    address: str
    """Host and port inside the cluster."""
    protocol: str
    """What it speaks."""


class VolumeStatus(Model):
    """A volume that needs attention or is no longer used."""

    name: str
    """The application volume, or the instance and its volume."""
    claim: str
    """The PersistentVolumeClaim."""
    state: Literal["Retained", "Outdated", "Missing", "Growing"]
    """Retained: kept with no user. Outdated: it keeps what an earlier image or source gave it. Missing: it held
    data and is gone. Growing: the guest does not have the new size yet."""
    size: str | None = None
    """While it grows, the size that the guest has."""


class Transition(Model):
    """One step in the application's life."""

    time: str
    """When it happened."""
    reason: str
    """What happened, as one word."""
    message: str
    """What happened, in words."""


class ApplicationStatus(DefinitionStatus):
    """What runs, and what Gridwire is doing or waiting for."""

    phase: str | None = None
    """The reason of the Ready condition."""
    ready: str | None = None
    """Ready instances, out of those that should run."""
    revision: str | None = None
    """A digest of the spec and of every class and Secret that it uses."""
    active_revision: int | None = None
    """The number of the newest revision that is valid and approved, as `gridwire history` lists it."""
    awaits_approval: bool | None = None
    """The spec, a class or a Secret has changed, and all of that waits for `gridwire approve`."""
    instances: list[InstanceStatus] = []
    """Instances. A large application lists those that need attention first, and not all."""
    wires: list[WireStatus] = []
    """Networks."""
    endpoints: list[EndpointStatus] = []
    """Exposed inputs."""
    volumes: list[VolumeStatus] = []
    """Volumes that are retained, outdated, missing or growing."""
    notes: list[str] = []
    """Things to know, such as a newer version in a catalog."""
    history: list[Transition] = []
    """The latest transitions, oldest first."""
