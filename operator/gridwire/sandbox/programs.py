"""The control plane's programs, installed once from conda-forge, and the host's own."""

import asyncio
import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from gridwire import paths
from gridwire.errors import GridwireError

PACKAGES = ("kubernetes-server 1.34.*", "kubernetes-client 1.34.*", "kubernetes-helm", "etcd", "cni-plugins")

# Program -> the Debian package that has it.
GUEST_PROGRAMS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-img": "qemu-utils",
    "genisoimage": "genisoimage",
    "ip": "iproute2",
    "nft": "nftables",
    "nsenter": "util-linux",
    "setpriv": "util-linux",
    "unshare": "util-linux",
}


def prefix() -> Path:
    """The directory that holds bin/ and lib/cni/. Needs the network only the first time."""
    home = paths.cache_dir().absolute() / "programs"
    target = home / hashlib.sha256(" ".join(PACKAGES).encode()).hexdigest()[:12]
    complete = target / ".complete"
    if not complete.exists():
        home.mkdir(parents=True, exist_ok=True)
        with (home / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                asyncio.run(_install(target, home / "downloads"))
                complete.touch()
    return target


async def _install(target: Path, downloads: Path) -> None:
    import rattler

    try:
        records = await rattler.solve(
            ["conda-forge"],
            list(PACKAGES),
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, target, cache_dir=downloads / "packages", show_progress=False)
    except Exception as error:  # rattler's errors share no base class
        raise GridwireError(f"cannot install Kubernetes from conda-forge: {error}") from error


def search_path() -> str:
    """PATH, with the directories that Debian leaves out of an ordinary user's."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"])


def require_guest_programs() -> None:
    path = search_path()
    missing = {package for name, package in GUEST_PROGRAMS.items() if not shutil.which(name, path=path)}
    if missing:
        raise GridwireError(f"guests need the packages {' '.join(sorted(missing))}; or use --no-guests")
