"""Power off instances, keeping their disks."""

from gridwire.cli.requesting import power_command

command = power_command("stop", __doc__)
