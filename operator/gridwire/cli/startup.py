"""Most of a short command is Python loading libraries and leaving. This spares it what Gridwire never uses."""

import atexit
import gc
import os


def trim() -> None:
    # Importing makes many objects and no garbage, so looking for some is wasted, on the way in and out.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # pydantic would search every installed package for them.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")
