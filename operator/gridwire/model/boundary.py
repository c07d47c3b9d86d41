"""The boundary of a class or an assembly: terminals and properties."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.base import Model, cel
from gridwire.model.fields import (
    AnyValue,
    ClassName,
    Description,
    HostName,
    Name,
    ObjectName,
    PortNumber,
    PropertyName,
    Protocol,
    Version,
)

Direction = Literal["input", "output", "peer"]


class PortRange(Model):
    """A port, or a range of them."""

    model_config = cel(("!has(self.endPort) || self.endPort >= self.port", "endPort is below port"))

    port: PortNumber
    """The port, or the first of the range."""
    end_port: PortNumber | None = None
    """The last port of the range."""
    protocol: Literal["TCP", "UDP"] = "TCP"
    """The transport."""


class Terminal(Model):
    """A connection point. Inside the guest its name is a host name."""

    model_config = cel(("!self.gateway || self.direction == 'output'", "only an output can be a gateway"))

    direction: Direction
    """An input accepts connections, an output makes them, and a peer joins a member's replicas."""
    protocol: Protocol = "any"
    """What may pass, and what the other end must speak. Well-known names bring their ports."""
    ports: Annotated[list[PortRange], Field(max_length=32)] = []
    """The ports that may pass, in place of the protocol's own."""
    mandatory: bool = False
    """The application is refused while this terminal is not connected."""
    aliases: Annotated[list[HostName], Field(max_length=16)] = []
    """Further host names for the terminal."""
    gateway: bool = False
    """This output is the guest's default route and name server."""
    forwarding: bool = False
    """The guest routes or bridges through this terminal, so frames may carry others' addresses."""
    description: Description = ""
    """What the terminal is for."""


class Property(Model):
    """A setting of an appliance. The guest gets it as an environment variable and in its files."""

    model_config = cel(
        ("!has(self.min) || !has(self.max) || self.min <= self.max", "min is above max"),
        ("!self.generate || self.secret", "only a secret can be generated"),
    )

    type: Literal["string", "integer", "number", "boolean", "ip"] = "string"
    """The type of its values."""
    default: AnyValue = None
    """The value when a member gives none."""
    mandatory: bool | None = None
    """Whether a value is needed. A property with no default is mandatory unless this is false."""
    min: float | None = None
    """The lowest number allowed."""
    max: float | None = None
    """The highest number allowed."""
    values: Annotated[list[AnyValue], Field(max_length=256)] = []
    """The only values allowed."""
    pattern: Annotated[str, Field(max_length=1024)] | None = None
    """An RE2 expression that the whole value must match."""
    pattern_description: Annotated[str, Field(max_length=256)] = ""
    """What the pattern wants, in words that follow "must be". A value that does not match is refused with them."""
    secret: bool = False
    """The value, and every file that uses it, travels in a Secret."""
    generate: bool = False
    """When no value is given, a random one is made once and kept with the volumes."""
    description: Description = ""
    """What the property sets."""


class SecretKeyRef(Model):
    """A key of a Secret in the Application's namespace."""

    name: ObjectName
    """The Secret."""
    key: Annotated[str, Field(min_length=1, max_length=253)]
    """The key in it."""


class ValueSource(Model):
    """A property value that is not written in place."""

    from_: PropertyName | None = Field(None, alias="from")
    """A property of the enclosing assembly or Application."""
    secret_key_ref: SecretKeyRef | None = None
    """A key of a Secret."""
    generate: bool | None = None
    """A random value, made once and kept."""


class Boundary(Model):
    """What classes and assemblies share."""

    name: ClassName | None = None
    """The name that members use. The default is the object's name."""
    version: Version = "1.0.0"
    """Several versions of one name may stand side by side."""
    description: Description = ""
    """What it does."""
    terminals: Annotated[dict[Name, Terminal], Field(max_length=limits.TERMINALS)] = {}
    """Connection points, by name."""
    properties: Annotated[dict[PropertyName, Property], Field(max_length=limits.PROPERTIES)] = {}
    """Settings, by name."""
