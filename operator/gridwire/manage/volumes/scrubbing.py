"""Erases the kit's secret files from clones of an instance's disks.

A clean stop does that too, but not a power cut, nor an older kit.
"""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from shlex import join
from typing import IO

from gridwire.compiler.names import disk_name
from gridwire.compiler.topology import Instance
from gridwire.kube.client import Client
from gridwire.manage.guests import temporary
from gridwire.manage.guests.temporary import temporary_application
from gridwire.manage.volumes import archives
from gridwire.manage.waiting import Progress
from gridwire.manifests.guestconfig.plan import plan

_PROGRAMS = ("scrub.sh", "state.sh", "disks.sh", "files.sh", "markup.awk")
_OWN_BOOT = "gridwire-scrub"


@dataclass(frozen=True, slots=True)
class Scrub:
    plan: str
    claims: Mapping[str, str]
    """The clones by volume. The boot volume comes first."""

    @classmethod
    def of(cls, instance: Instance, clones: Mapping[str, str]) -> "Scrub | None":
        """None if the kit writes no secret there, or if there is no system among the clones to follow paths in."""
        guest, volumes = instance.guest, instance.group.spec.volumes
        has_secret_value = any(each.secret for each in guest.properties)
        if not any(file.secret or (file.content is None and has_secret_value) for file in guest.files):
            return None
        written = [disk.volume for disk in instance.disks if disk.volume in clones and not disk.read_only]
        written.sort(key=lambda name: not volumes[name].boot)
        if instance.group.is_sealed or not written or not volumes[written[0]].boot:
            return None
        return cls(plan(guest), {name: clones[name] for name in written})

    async def run(self, kube: Client, namespace: str, seconds: float, progress: Progress) -> None:
        bare = await temporary.bare_class(kube)
        # A clone may have the UUID of the guest's own root, which its initramfs looks for on virtio disks alone.
        slots = {name: {"type": "placeholder", "bus": "scsi"} for name in self.claims}
        spec = {
            "classes": {"scrubber": bare | {"volumes": {_OWN_BOOT: bare["volumes"]["boot"]} | slots}},
            "volumes": {name: {"existingClaim": claim} for name, claim in self.claims.items()},
            "members": {"scrubber": {"class": "scrubber", "volumes": {name: name for name in self.claims}}},
        }
        script = f"""mkdir /run/scrub
tar --extract --directory /run/scrub --warning=no-timestamp
sh /run/scrub/scrub.sh {join(map(disk_name, self.claims))}"""
        with tempfile.TemporaryDirectory() as folder:
            self._write_job(Path(folder))
            async with temporary_application(
                kube, namespace, temporary.unique_name("scrub"), spec, seconds, progress
            ) as job:
                await job.until_running()
                shell = await job.shell()

                def talk(stdin: IO[bytes], stdout: IO[bytes]) -> bytes:
                    archives.pack(Path(folder), ".", (0, 0), stdin)
                    stdin.close()
                    return stdout.read(1024)

                if b"no root" in await shell.converse(script, talk):
                    progress(
                        "note: the root file system is not ext4 or XFS on a plain partition, so secret files may remain"
                    )

    def _write_job(self, folder: Path) -> None:
        (folder / "plan").write_text(self.plan, encoding="utf-8")
        for name in _PROGRAMS:
            (folder / name).write_bytes(resources.files("gridwire.guest").joinpath(name).read_bytes())
