"""What the template of a link or a policy yields."""

from typing import Annotated

from pydantic import Field

from gridwire.model.base import Model
from gridwire.model.fields import AnyObject, Name, TerminalRef

CLASS_ADDITIONS = ("properties", "terminals", "files", "roles", "nodeParts", "operations", "watches")


class Augment(Model):
    member: AnyObject = {}
    """Fields of the member. What the user wrote wins, and {from: NAME} names a setting of the plug-in."""
    class_: dict[str, AnyObject] = Field({}, alias="class")
    """Entries added to the member's class, for this member alone."""


class LinkChanges(Model):
    client: Augment = Augment()
    server: Augment = Augment()


class PolicyChanges(Augment):
    members: Annotated[dict[Name, AnyObject], Field(max_length=32)] = {}
    """Members added beside it."""
    connections: Annotated[list[AnyObject], Field(max_length=128)] = []
    intercept: dict[Name, TerminalRef] = {}
    """For an input of the member, where everything that led to it now leads."""
