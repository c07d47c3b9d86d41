"""Copies into each chart the files that it shares with the rest of the project.

A symbolic link would do for Helm, but Flux drops links when it reads a chart from Git.
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = {
    "charts/gridwire/files/crds": "crds",
    "charts/gridwire-catalog/files/system": "catalogs/system",
    "charts/gridwire-webapp/files/webapp": "catalogs/webapp",
}
FILES = {
    "charts/gridwire-webapp/templates/catalog.yaml": "charts/gridwire-catalog/templates/catalog.yaml",
    "charts/gridwire-webapp/values.schema.json": "charts/gridwire-catalog/values.schema.json",
}


def wanted() -> dict[Path, bytes]:
    originals = {ROOT / copy: ROOT / original for copy, original in FILES.items()}
    for copy, original in FOLDERS.items():
        originals |= {ROOT / copy / path.name: path for path in (ROOT / original).glob("*.yaml")}
    return {copy: original.read_bytes() for copy, original in originals.items()}


def present() -> list[Path]:
    in_folders = (path for folder in FOLDERS for path in (ROOT / folder).glob("*"))
    return [*in_folders, *(ROOT / copy for copy in FILES if (ROOT / copy).exists())]


if __name__ == "__main__":
    for path in present():
        path.unlink()
    for path, content in wanted().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
