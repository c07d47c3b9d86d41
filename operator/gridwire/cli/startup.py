"""Most of a short command is Python loading libraries and leaving. This spares it what Gridwire never uses."""

import atexit
import gc
import importlib
import os


def trim() -> None:
    # Importing makes many objects and no garbage, so looking for some is wasted, on the way in and out.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # pydantic would search every installed package for them.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")


def load_aiohttp() -> None:
    """As it loads it parses the system's authorities twice, for default contexts. The client brings its own."""
    bundle = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        importlib.import_module("aiohttp")
    finally:
        if bundle is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = bundle
