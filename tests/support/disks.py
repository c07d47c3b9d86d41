"""Small disk images that hold a few files."""

import subprocess
import tempfile
from pathlib import Path

from gridwire import paths
from gridwire.images.build import link_image, store_disk
from gridwire.sandbox.programs import search_path


def seed(name, files):
    """Returns the volume source of an ext4 disk of 16 MiB."""
    url = f"docker://registry.example/tests/{name}:1"
    paths.cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=paths.cache_dir()) as directory:
        work = Path(directory)
        (work / "files").mkdir()
        for path, text in files.items():
            (work / "files" / path).write_text(text)
        for command in ("mke2fs -q -t ext4 -d files disk.raw 16M", "qemu-img convert -O qcow2 disk.raw disk"):
            subprocess.run(command.split(), cwd=work, env={"PATH": search_path()}, check=True)
        link_image(url, store_disk(work / "disk"))
    return {"registry": {"url": url}}
