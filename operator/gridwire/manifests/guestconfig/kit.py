"""The kit's own text: only the parts that a guest needs, without comments, since every instance has a copy."""

import functools
from importlib import resources

from gridwire.compiler.guest import Guest
from gridwire.compiler.names import digest

_CORE = ("state", "hooks", "network", "probes", "files", "roles", "health", "metrics", "processes")


def kit_files(guest: Guest, has_snapshots: bool = False) -> dict[str, str]:
    optional = {
        "disks": bool(guest.mounts),
        "live": guest.delivery == "live",
        "shares": guest.delivery == "live",
        "remotes": any(terminal.remote for terminal in guest.terminals),
        "ssh": bool(guest.authorized_keys),
        "operations": bool(guest.operations) or has_snapshots,
        "snapshots": has_snapshots,
    }
    programs = ["serve.sh", "dhcp.sh", "excerpt.awk", "metrics.awk"]
    if guest.kind == "cloud-init":
        programs.append("listen.py")
    if any(file.content is None for file in guest.files):
        programs.append("markup.awk")
    parts = (*_CORE, *(part for part, needed in optional.items() if needed), "main")
    return {"kit": _joined(parts), **{name: _compact(name) for name in programs}}


@functools.cache
def kit_digest() -> str:
    """Changes with the text of any part of the kit, but not with its comments."""
    names = sorted(each.name for each in resources.files("gridwire.guest").iterdir())
    return digest([_compact(name) for name in names if name.endswith((".sh", ".awk", "listen.py"))])


def cloud_init_data() -> dict[str, str]:
    """The NoCloud data of every cloud-init guest. The image's own DHCP client keeps the management NIC."""
    boothook = _compact("boothook.sh").replace("@BOOTSTRAP@\n", _compact("bootstrap.sh"))
    return {"userdata": f"#cloud-boothook\n#!/bin/sh\n{boothook}"}


@functools.cache
def _joined(parts: tuple[str, ...]) -> str:
    return "".join(_compact(f"{part}.sh") for part in parts)


@functools.cache
def _compact(name: str) -> str:
    """Tabs indent the sh and awk files, so the Python file keeps its spaces."""
    text = resources.files("gridwire.guest").joinpath(name).read_text(encoding="utf-8")
    lines = (line.lstrip("\t") for line in text.splitlines())
    return "".join(f"{line}\n" for line in lines if line and not line.startswith("#"))
