"""Builds images from recipes, and keeps them in the cache.

images/disks/<sha256>.qcow2   never changes, as sandboxes' disks are overlays on it
images/by-recipe/<key>        links to the disk last built from a recipe
images/by-url/<url>           links to the disk last built for a volume source
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gridwire import paths
from gridwire.errors import GridwireError
from gridwire.images import staging
from gridwire.model.recipe import Recipe

Progress = Callable[[str, str], None]
"""Told an image's URL and the step that it has reached."""

MAX_PARALLEL_BUILDS = 4
_SEARCH_PATH = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"
_PACKAGE_OF_TOOL = {
    "mmdebstrap": "mmdebstrap",
    "mcopy": "mtools",
    "mke2fs": "e2fsprogs",
    "qemu-img": "qemu-utils",
    "sfdisk": "fdisk",
    "syslinux": "syslinux",
}


def _quiet(url: str, step: str) -> None:
    pass


def build_images(
    recipes: Mapping[str, Recipe], *, refresh: bool = False, progress: Progress = _quiet
) -> dict[str, Path]:
    """Builds what the cache lacks, side by side, and returns each URL's qcow2 file.

    `refresh` starts again from today's packages.
    """
    if refresh:
        _forget(recipes)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_PARALLEL_BUILDS)) as pool:
        disks = pool.map(lambda url: build_image(url, recipes[url], progress), recipes)
        return dict(zip(recipes, disks, strict=True))


def build_image(url: str, recipe: Recipe, progress: Progress = _quiet) -> Path:
    """Returns the recipe's qcow2 file, built unless it is cached, and points `stored_image(url)` at it."""
    files = staging.staged_files(recipe)
    built = _recipe_link(files)
    step = "cached"
    with _locked(built):
        if not built.exists():
            _require_tools()
            base = _base(url, progress)
            _link(built, _build(url, files, base, _store() / "work" / built.name, progress))
            step = "built"
        disk = built.resolve()
    link_image(url, disk)
    progress(url, step)
    return disk


def store_disk(disk: Path) -> Path:
    """Moves a qcow2 file that is on the cache's file system into the store."""
    with disk.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        os.fsync(stream.fileno())
    disk.chmod(0o444)
    disks = _store() / "disks"
    disks.mkdir(parents=True, exist_ok=True)
    return disk.replace(disks / f"{digest}.qcow2")


def link_image(url: str, stored: Path) -> None:
    """Sandboxes that import the URL from now on get this disk."""
    _link(paths.stored_image(url), stored)


def _store() -> Path:
    return paths.cache_dir().resolve() / "images"


def _recipe_link(files: dict[str, staging.StagedFile]) -> Path:
    return _store() / "by-recipe" / staging.fingerprint(files)


def _base_archive() -> Path:
    key = hashlib.sha256((staging.SCRIPTS / "base.sh").read_bytes()).hexdigest()[:32]
    return _store() / "bases" / f"{key}.tar"


def _forget(recipes: Mapping[str, Recipe]) -> None:
    for path in (_base_archive(), *(_recipe_link(staging.staged_files(r)) for r in recipes.values())):
        with _locked(path):
            path.unlink(missing_ok=True)


def _base(url: str, progress: Progress) -> Path:
    archive = _base_archive()
    if not archive.exists():
        progress(url, "installing the Debian base")
    with _locked(archive):
        if not archive.exists():
            partial = archive.with_suffix(".partial")
            mirror = os.environ.get("GRIDWIRE_DEBIAN_MIRROR", "").split()
            command: list[str | Path] = ["sh", staging.SCRIPTS / "base.sh", partial, *mirror]
            _run(url, command, archive.parent, archive.with_suffix(".log"))
            partial.replace(archive)
    return archive


def _build(
    url: str, files: dict[str, staging.StagedFile], base: Path, work: Path, progress: Progress
) -> Path:
    downloads, log = _store() / "packages", work.with_suffix(".log")
    # Without root, the files in a build belong to subordinate users, and only its namespace can delete them.
    remove_work: list[str | Path] = [*_as_root(), "rm", "-rf", "--one-file-system", work]
    for directory in (downloads, work):
        directory.mkdir(parents=True, exist_ok=True)
    _run(url, remove_work, work.parent, log)
    try:
        staging.write(files, work / "recipe")
        progress(url, "installing packages")
        _run(url, [*_as_root(), "sh", staging.SCRIPTS / "root.sh", base, downloads], work, log)
        progress(url, "writing the disk")
        _run(url, [*_as_root(), "sh", staging.SCRIPTS / "disk.sh"], work, log)
        return store_disk(work / "disk.qcow2")
    finally:
        subprocess.run(remove_work, check=False)


def _as_root() -> list[str]:
    user = ["--map-root-user", "--map-auto"] if os.geteuid() else []
    return ["unshare", *user, "--mount-proc", "--pid", "--fork", "--kill-child"]


def _run(url: str, command: list[str | Path], directory: Path, log: Path) -> None:
    with log.open("wb") as output:
        result = subprocess.run(
            command,
            cwd=directory,
            env={**os.environ, "PATH": _SEARCH_PATH},
            umask=0o022,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        )
    if result.returncode:
        ending = "\n  ".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-12:])
        raise GridwireError(f"{url}: the build failed. The end of {log}:\n  {ending}")


def _require_tools() -> None:
    tools = _PACKAGE_OF_TOOL | ({"newuidmap": "uidmap"} if os.geteuid() else {})
    missing = [package for tool, package in tools.items() if not shutil.which(tool, path=_SEARCH_PATH)]
    if not Path("/usr/lib/syslinux/mbr/mbr.bin").exists():
        missing.append("syslinux-common")
    if missing:
        raise GridwireError(f"Building images needs more tools: sudo apt-get install {' '.join(missing)}")


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _link(link: Path, target: Path) -> None:
    """Readers see the old target or the new one, never neither."""
    link.parent.mkdir(parents=True, exist_ok=True)
    draft = link.with_name(f".{uuid.uuid4().hex}")
    draft.symlink_to(os.path.relpath(target, link.parent.resolve()))
    draft.replace(link)
