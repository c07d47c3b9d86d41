"""The error that users are meant to read."""


class GridwireError(Exception):
    """Its message names the cause. The command line prints it without a traceback and exits with 1."""
