"""The Assembly kind."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model import limits
from gridwire.model.base import Model
from gridwire.model.boundary import Boundary
from gridwire.model.fields import Name, Text
from gridwire.model.structure import Interior
from gridwire.model.volumes import Slot


class Plugin(Model):
    """Makes an Assembly a link or a policy. Its properties are the plug-in's settings."""

    type: Literal["link", "policy"]
    """A link augments both ends of a connection. A policy augments a member and may add others."""
    template: Text
    """A Jinja template that yields the changes as YAML."""


class AssemblySpec(Interior, Boundary):
    """A structure of appliances behind a boundary, used like any class."""

    volumes: Annotated[dict[Name, Slot], Field(max_length=limits.VOLUMES)] = {}
    """Placeholders that are handed on to members, by name."""
    plugin: Plugin | None = None
    """Set for a link or a policy, which has no members of its own."""
