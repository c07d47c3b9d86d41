"""What a VMI's volumes become: drives and shared directories."""

import dataclasses
import itertools
import json
import shutil
from pathlib import Path

from gridwire.errors import GridwireError
from gridwire.model.kinds import CLAIM, Object
from gridwire.sandbox.agent import claims, commands, launcher, objects
from gridwire.sandbox.agent.disks import Disks
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store


@dataclasses.dataclass(frozen=True)
class Drive:
    disk: Object
    file: Path
    format: str


def _write(directory: Path, files: dict[str, bytes]) -> None:
    directory.mkdir(parents=True)
    for name, content in files.items():
        (directory / name).write_bytes(content)
        (directory / name).chmod(0o644)


class Media:
    def __init__(self, store: Store, disks: Disks, vmi: Object, directory: Path) -> None:
        self._store = store
        self._disks = disks
        self._vmi = vmi
        self._namespace = vmi["metadata"]["namespace"]
        self._directory = directory
        self._volumes = {volume["name"]: volume for volume in dig(vmi, "spec.volumes", [])}
        self._shared: dict[str, dict[str, bytes]] = {}
        self._revisions = itertools.count()
        names = [share["name"] for share in dig(vmi, "spec.domain.devices.filesystems", [])]
        self.shares = {name: directory / f"share-{index}" for index, name in enumerate(names)}

    async def drives(self) -> list[Drive]:
        disks = {disk["name"]: disk for disk in dig(self._vmi, "spec.domain.devices.disks", [])}
        disks |= {
            name: {"name": name} for name in self._volumes if name not in disks and name not in self.shares
        }
        return [
            await self._drive(disk, self._directory / f"disk-{index}")
            for index, disk in enumerate(disks.values())
        ]

    def update_shares(self) -> None:
        """Swaps a whole directory behind a link, as the kubelet does."""
        for name, directory in self.shares.items():
            volume = self._volumes[name]
            if not all(
                self._store.get(kind, self._namespace, each) for kind, each in launcher.references(volume)
            ):
                continue
            files, before = launcher.files(self._store, self._namespace, volume), self._shared.get(name)
            if files == before:
                continue
            revision, current = f"..{next(self._revisions)}", directory / "..data"
            previous = current.resolve()
            _write(directory / revision, files)
            (directory / "..data_tmp").symlink_to(revision)
            (directory / "..data_tmp").replace(current)
            for key in files.keys() - (before or {}):
                (directory / key).symlink_to(f"..data/{key}")
            for key in (before or {}).keys() - files.keys():
                (directory / key).unlink()
            if before is not None:
                shutil.rmtree(previous)
            self._shared[name] = files

    async def _drive(self, disk: Object, file: Path) -> Drive:
        volume = self._volumes[disk["name"]]
        if name := objects.claim_name(volume):
            if (
                dig(volume, "persistentVolumeClaim.readOnly")
                and "cdrom" not in disk
                and not dig(disk, "disk.readonly")
            ):
                raise GridwireError(f"disk {disk['name']} is writable, but its claim is mounted read-only")
            if not (claim := self._store.get(CLAIM, self._namespace, name)):
                raise GridwireError(f"claim {name} has gone")
            return Drive(disk, self._disks.path(claims.disk_name(claim)), "qcow2")
        if "emptyDisk" in volume:
            size = int(objects.amount(volume["emptyDisk"]["capacity"]))
            await commands.run("qemu-img", "create", "-f", "qcow2", file, size)
            return Drive(disk, file, "qcow2")
        label, files = self._iso_contents(volume)
        _write(contents := file.with_suffix(".d"), files)
        options = ["-quiet", "-joliet", "-joliet-long", "-rock", "-input-charset", "utf-8"]
        await commands.run("genisoimage", *options, "-volid", label, "-output", file, contents)
        return Drive(disk, file, "raw")

    def _iso_contents(self, volume: Object) -> tuple[str, dict[str, bytes]]:
        files = launcher.files(self._store, self._namespace, volume)
        if "sysprep" in volume:
            if not {name.lower() for name in files} & {"autounattend.xml", "unattend.xml"}:
                raise GridwireError("Sysprep drive should contain autounattend.xml or unattend.xml")
            return "unattendCD", files
        if (source := volume.get("cloudInitNoCloud")) is None:
            return dig(volume.get("configMap") or volume["secret"], "volumeLabel", "cfgdata"), files
        identity = dig(self._vmi, "spec.domain.firmware.uuid", objects.uid(self._vmi))
        metadata = {"instance-id": identity, "local-hostname": objects.hostname(self._vmi)}
        contents = {"meta-data": json.dumps(metadata).encode(), "user-data": b""}
        for name, field in (("user-data", "userData"), ("network-config", "networkData")):
            if content := files.get(field.lower()) or files.get(field) or source.get(field, "").encode():
                contents[name] = content
        if not contents["user-data"] and "network-config" not in contents:
            raise GridwireError(f"volume {volume['name']}: no userdata or networkdata found")
        return "cidata", contents
