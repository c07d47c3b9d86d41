"""Publishes disks as containerDisks. skopeo speaks to the registry, with the logins of podman and docker."""

import hashlib
import json
import os
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import Literal

from gridwire import paths
from gridwire.errors import GridwireError

Existing = Literal["refuse", "keep", "replace"]
"""What to do when the tag already holds another disk."""

_SCHEME = "docker://"
_QEMU_USER = 107
"""KubeVirt reads a containerDisk as this user."""


def relocate(url: str, registry: str) -> str:
    """The image's name and tag under another prefix, as the catalog chart rewrites them."""
    return f"{_SCHEME}{registry.removeprefix(_SCHEME).rstrip('/')}/{url.rpartition('/')[2]}"


def push_disk(disk: Path, url: str, *, existing: Existing = "refuse", insecure: bool = False) -> str:
    """Returns what happened: pushed, unchanged or kept."""
    if not url.startswith(_SCHEME):
        raise GridwireError(f"{url}: only {_SCHEME} images can be pushed")
    if not shutil.which("skopeo"):
        raise GridwireError("Pushing images needs skopeo: sudo apt-get install skopeo")
    verify = f"tls-verify={str(not insecure).lower()}"
    found = _skopeo("inspect", "--config", f"--{verify}", url)
    is_taken = found.returncode == 0
    if is_taken and existing == "keep":
        return "kept"

    # /tmp is often too small for a disk.
    paths.cache_dir().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="push-", dir=paths.cache_dir()) as directory:
        layer = _write_layer(disk, Path(directory, "layer.tar"))
        if is_taken and json.loads(found.stdout)["rootfs"]["diff_ids"] == [layer]:
            return "unchanged"
        if is_taken and existing == "refuse":
            raise GridwireError(
                f"{url} already holds another disk, which applications may be using. "
                "Give the image a new tag, or pass --existing keep or --existing replace."
            )
        copied = _skopeo(
            "copy", "--retry-times=3", f"--dest-{verify}", "tarball:layer.tar", url, cwd=directory
        )
    if copied.returncode:
        raise GridwireError(f"{url}: the push failed: {copied.stderr.strip()}")
    return "pushed"


def _write_layer(disk: Path, layer: Path) -> str:
    """Returns its digest, which depends on the disk's content alone."""
    folder, file = tarfile.TarInfo("disk"), tarfile.TarInfo("disk/disk.qcow2")
    folder.type, folder.mode = tarfile.DIRTYPE, 0o555
    file.size, file.mode = disk.stat().st_size, 0o440
    folder.uid = folder.gid = file.uid = file.gid = _QEMU_USER
    with tarfile.open(layer, "w") as archive, disk.open("rb") as content:
        archive.addfile(folder)
        archive.addfile(file, content)
    # skopeo dates the image by this file.
    os.utime(layer, (0, 0))
    with layer.open("rb") as stream:
        return f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()}"


def _skopeo(*arguments: str, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["skopeo", *arguments], cwd=cwd, capture_output=True, text=True, check=False)
