"""What the kit answers to GET /status. A guest is not trusted, so everything is bounded."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from gridwire.model.fields import Name, PropertyName

MAX_REPORT_BYTES = 65_536

RoleState = Literal["INITIAL", "INSTALLED", "CONFIGURING", "STARTING", "RUNNING", "TERMINATED", "FAILED"]


class GuestReport(BaseModel):
    # A newer kit may say more.
    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False, defer_build=True)

    revision: Annotated[str, Field(max_length=64)]
    """The config revision that the kit has applied."""
    ready: bool
    failed: bool = False
    """A hook, mount or script has failed; waiting is not failing."""
    message: Annotated[str, Field(max_length=4096)] = ""
    """What it waits for, or what failed and its last output."""
    roles: Annotated[dict[Name, RoleState], Field(max_length=32)] = {}
    metrics: Annotated[dict[PropertyName, float], Field(max_length=64)] = {}
    """The latest value of each watch."""
    disks: Annotated[
        dict[Annotated[str, Field(max_length=64)], Annotated[int, Field(ge=0, lt=2**63)]],
        Field(max_length=64),
    ] = {}
    """By serial, the size in bytes of each volume's disk. Empty until the first sample, and from an older kit."""
    network_bytes: Annotated[int, Field(ge=0)] = 0
    """Sent and received since boot."""
    uptime: Annotated[float, Field(ge=0)] = 0
    """Seconds since boot when the metrics were taken. It stands still if the sampler hangs."""
