"""Power on stopped instances, or a standby."""

from gridwire.cli.requesting import power_command

command = power_command("start", __doc__)
