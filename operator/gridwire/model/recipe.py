"""How `gridwire image build` makes a boot volume's image."""

from typing import Annotated, Literal

from pydantic import Field

from gridwire.model.base import Model

PackageName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9+.-]+$", max_length=100)]


class RecipeFile(Model):
    """A text file that is part of the image."""

    path: str = Field(pattern=r"^(/[A-Za-z0-9_.@+-]*[A-Za-z0-9_@+-])+$", max_length=255)
    """Absolute path in the image. Missing directories are created."""

    content: str = Field(max_length=65536)
    """The file's text, taken as it is: properties are not substituted."""

    mode: str = Field(default="0644", pattern=r"^0?[0-7]{3}$", max_length=4)
    """Permissions in octal, quoted."""


class Recipe(Model):
    """Builds a bootable disk from Debian packages. `gridwire image build` reads it, the operator never."""

    init: Literal["kit", "cloud-init"] = "kit"
    """`kit` is a small init that starts the guest kit. `cloud-init` is ordinary Debian with systemd."""

    packages: list[PackageName] = Field(default=[], max_length=200)
    """Debian packages to install, with their dependencies but not their recommendations."""

    files: list[RecipeFile] = Field(default=[], max_length=64)
    """Files to write once the packages are installed."""

    script: str = Field(default="", max_length=65536)
    """Shell commands that run last, as root inside the image. The first one to fail stops the build."""
