"""Drives as class volumes, and the images that they are cloned from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from gridwire.importers import limits
from gridwire.importers.drafts import Namer
from gridwire.importers.ovf.envelope import Envelope, in_bytes
from gridwire.importers.ovf.hardware import Drive
from gridwire.importers.ovf.properties import REFERENCE, Settings
from gridwire.importers.xml_tree import Node
from gridwire.model import units
from gridwire.model.kinds import Object
from gridwire.model.limits import VOLUMES

_UNKNOWN_SIZE = 10 * 2**30


@dataclass(frozen=True, slots=True)
class Layer:
    file: Node
    format: str
    """The URI that the descriptor gives, if any."""


@dataclass(frozen=True, slots=True)
class Image:
    """The content of a volume, still in the package."""

    name: str
    layers: tuple[Layer, ...]
    """The disk's own file, and then those of its parents."""
    size: int
    volumes: list[Object]
    """The class volumes that are cloned from it."""

    def point_at(self, url: str, size: int) -> None:
        for volume in self.volumes:
            volume |= {"size": format_size(max(size, self.size)), "source": {"registry": {"url": url}}}


def format_size(count: int) -> str:
    return units.format_bytes(max(1, -(-count // 2**20)) * 2**20)


class Volumes:
    def __init__(self, envelope: Envelope, application: str) -> None:
        self._envelope = envelope
        self._draft = envelope.draft
        self._application = application
        self._namer = Namer("object")
        self._used: set[Node] = set()
        self.images: dict[Node, Image] = {}

    def of_system(self, system: Node, name: str, drives: Sequence[Drive], settings: Settings) -> Object:
        """In the order of the drives. `name` is the class's."""
        if len(drives) > VOLUMES:
            raise system.line.fault(
                f"{system.label()} has {len(drives)} disks, and a class has at most {VOLUMES}"
            )
        volumes: dict[str, Object] = {}
        for drive in drives:
            kind = "cdrom" if drive.is_cdrom else "disk"
            number = 1 + sum(key.startswith(kind) for key in volumes)
            volumes[f"{kind}{number}"] = self._volume(drive, settings)
        ranked = sorted(zip(drives, volumes, strict=True), key=lambda pair: pair[0].boot_rank)
        boot = next((key for _, key in ranked if "source" in volumes[key]), None)
        if boot is None:
            boot, url = "disk1", self._draft.image_url(self._namer.take(f"{name}-boot"))
            volume = volumes.setdefault(boot, {"size": format_size(_UNKNOWN_SIZE)})
            volume["source"] = {"registry": {"url": url}}
            self._draft.notes.add(
                system.line, f"{system.label()} has no disk to boot from: publish one as {url}"
            )
        elif {"cdrom1", "disk1"} <= volumes.keys():
            message = f"only {boot} boots, with no fall-back to another drive; boot: true chooses it"
            self._draft.notes.add(system.line, message)
        volumes[boot].pop("type", None)
        volumes[boot]["boot"] = True
        return volumes

    def _volume(self, drive: Drive, settings: Settings) -> Object:
        match = re.fullmatch(r"(?:ovf:)?/*(disk|file)/(.+)", drive.resource)
        known = self._envelope.files if match and match[1] == "file" else self._envelope.disks
        node = known.get(match[2] if match else drive.resource)
        if node is None:
            raise drive.node.line.fault(
                f'HostResource "{drive.resource}" names no disk or file of the descriptor'
            )
        if node in self._used and not drive.is_cdrom:
            self._draft.notes.add(
                node.line, "several drives share this disk, and each gets a copy of its own"
            )
        if node.tag == "File":
            size, layers = node.number("size") or _UNKNOWN_SIZE, [Layer(node, "")]
        else:
            size, layers = self._capacity(node, settings), self._layers(node)
        if size > limits.DISK_BYTES:
            raise node.line.fault(f"is larger than {units.format_bytes(limits.DISK_BYTES)}")
        self._used |= {node, *(layer.file for layer in layers)}
        volume: Object = {} if layers else {"type": "blank"}
        volume |= {"size": format_size(size), "bus": drive.bus}
        if drive.is_cdrom:
            volume["cdrom"] = True
        if layers:
            if node not in self.images:
                stem = PurePosixPath(layers[0].file.need("href")).stem
                prefixed = (
                    stem if stem.lower().startswith(self._application) else f"{self._application}-{stem}"
                )
                self.images[node] = Image(self._namer.take(prefixed), tuple(layers), size, [])
            self.images[node].volumes.append(volume)
            volume["source"] = {"registry": {"url": self._draft.image_url(self.images[node].name)}}
        return volume

    def _capacity(self, disk: Node, settings: Settings) -> int:
        text = disk.need("capacity")
        if (reference := REFERENCE.fullmatch(text)) and (setting := settings.get(reference[1])):
            text = str(setting.value)
            self._draft.notes.add(
                disk.line, f'its size is today\'s value of "{setting.name}", and does not follow it'
            )
        return in_bytes(disk.whole("capacity", text), disk.get("capacityAllocationUnits") or "byte", disk)

    def _layers(self, disk: Node) -> list[Layer]:
        layers = []
        for _ in range(limits.DISK_PARENTS + 1):
            self._used.add(disk)
            disk.get("capacity")
            written_format = disk.get("format")
            if reference := disk.get("fileRef"):
                if reference not in self._envelope.files:
                    raise disk.line.fault(f'fileRef "{reference}" names no file of the descriptor')
                layers.append(Layer(self._envelope.files[reference], written_format))
            if not (parent := disk.get("parentRef")):
                return layers
            if parent not in self._envelope.disks:
                raise disk.line.fault(f'parentRef "{parent}" names no disk of the descriptor')
            disk = self._envelope.disks[parent]
        raise disk.line.fault(f"has more than {limits.DISK_PARENTS} parents, or is its own parent")

    def finish(self) -> None:
        for node in (*self._envelope.files.values(), *self._envelope.disks.values()):
            if node not in self._used:
                name = node.get("href") or node.get("diskId")
                self._draft.notes.add(
                    node.line, f'not carried over: {node.tag} "{name}", which no drive uses'
                )
            if node.tag == "File" or node not in self._used:
                node.dismiss()
