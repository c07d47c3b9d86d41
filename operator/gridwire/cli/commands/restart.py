"""Restart instances, a replica at a time."""

from gridwire.cli.requesting import power_command

command = power_command("restart", __doc__)
