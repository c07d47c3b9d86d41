"""Service levels of a member."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.base import Model, cel
from gridwire.model.fields import Duration, Name, PropertyName

BUILT_IN_WATCHES = ("cpu", "memory", "disk", "request_rate", "response_time")


class Sla(Model):
    """The range in which a watch should stay."""

    model_config = cel(("!has(self.low) || !has(self.high) || self.low <= self.high", "low is above high"))

    metric: PropertyName
    """cpu, memory or disk in per cent, request_rate, response_time, or a watch of the class."""
    low: float | None = None
    """The low mark."""
    high: float | None = None
    """The high mark."""
    duration: Duration = "30s"
    """How long a mark must stay passed before the handler acts."""
    handler: Literal["scale", "restart", "operation", "event"] = "scale"
    """Change the number of replicas, restart the instance, run an operation on it, or only record an Event."""
    operation: Name | None = None
    """The operation that the handler `operation` runs."""


class Scaling(Model):
    """Bounds on the number of replicas, and the service levels that move it."""

    model_config = cel(("self.min <= self.max", "min is above max"))

    min: Annotated[int, Field(ge=1, le=limits.REPLICAS)] = 1
    """The fewest replicas."""
    max: Annotated[int, Field(ge=1, le=limits.REPLICAS)] = 1
    """The most replicas."""
    step: Annotated[int, Field(ge=1, le=limits.REPLICAS)] = 1
    """How many replicas come or go at once."""
    cooldown: Duration = "2m"
    """The least time between two actions."""
    slas: Annotated[list[Sla], Field(max_length=16)] = []
    """Service levels."""
