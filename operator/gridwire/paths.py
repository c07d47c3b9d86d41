"""Where Gridwire's own files are."""

import os
import urllib.parse
from pathlib import Path

# Links to the checkout's top-level folders; a wheel holds copies.
DATA = Path(__file__).parent / "data"
CRDS = DATA / "crds"
CHARTS = DATA / "charts"
CATALOGS = DATA / "catalogs"
EXAMPLES = DATA / "examples"


def cache_dir() -> Path:
    """Downloaded programs and built images, shared by every sandbox of this user."""
    return Path(os.environ.get("GRIDWIRE_CACHE") or Path.home() / ".cache" / "gridwire")


def stored_image(url: str) -> Path:
    """The link to the qcow2 file that was last built for a volume source's URL."""
    return cache_dir() / "images" / "by-url" / urllib.parse.quote(url, safe="")
