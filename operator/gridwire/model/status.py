"""The status of the three kinds."""

from typing import Literal

from gridwire.model.base import Model

InstanceState = Literal["Waiting", "Pending", "Starting", "Ready", "Failed", "Stopping", "Stopped", "Standby"]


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

    name: str
    """The member path and replica number."""
    state: InstanceState
    """Where it is in its life."""
    message: str | None = None
    """What it waits for, or why it failed."""
    pending: str | None = None
    """A change that has not reached it yet."""
    roles: dict[str, str] | None = None
    """The state of each role."""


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
    state: Literal["Retained", "Outdated", "Missing"]
    """Retained: kept with no user. Outdated: its class has a new image. Missing: it held data and is gone."""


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
    instances: list[InstanceStatus] = []
    """Instances. A large application lists those that need attention first, and not all."""
    wires: list[WireStatus] = []
    """Networks."""
    endpoints: list[EndpointStatus] = []
    """Exposed inputs."""
    volumes: list[VolumeStatus] = []
    """Volumes that are retained, outdated or missing."""
    notes: list[str] = []
    """Things to know, such as a newer version in a catalog."""
    history: list[Transition] = []
    """The latest transitions, oldest first."""
