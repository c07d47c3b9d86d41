"""Run the operator."""

from gridwire.controller.command import command

__all__ = ["command"]
