"""A virtual system's hardware section, as the parts of a class."""

import re
from collections import defaultdict
from dataclasses import dataclass

from gridwire.importers.drafts import compact
from gridwire.importers.ovf.envelope import Envelope, in_bytes
from gridwire.importers.xml_tree import Node
from gridwire.model import units
from gridwire.model.kinds import Object
from gridwire.model.limits import TERMINALS

# Resource types of CIM_ResourceAllocationSettingData.
_CPU, _MEMORY, _NIC = "3", "4", "10"
_IDE, _SCSI, _OTHER_CONTROLLER = "5", "6", "20"
_DISKS, _CDROMS = ("17", "31"), ("15", "16")
_CAPTIONS = ("ElementName", "Caption", "Description")
_LEAST_MEMORY = 16 * 2**20
_MOST_SOCKETS = 64
_NIC_MODELS = ("virtio", "e1000e", "e1000", "rtl8139")


class Item:
    """The elements with one InstanceID. A later one overrides the fields that it has."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []

    @property
    def node(self) -> Node:
        return self.nodes[-1]

    def text(self, *tags: str) -> str:
        texts = [node.text(*tags) for node in self.nodes]
        return next(filter(None, reversed(texts)), "")

    def position(self, tag: str) -> int:
        return int(text) if re.fullmatch("[0-9]{1,9}", text := self.text(tag)) else 0

    def subtypes(self) -> list[str]:
        return re.findall(r"[\w.-]+", self.text("ResourceSubType").lower())


@dataclass(frozen=True, slots=True)
class Drive:
    node: Node
    resource: str
    """Such as ovf:/disk/vmdisk1."""
    bus: str
    is_cdrom: bool
    boot_rank: int


@dataclass(frozen=True, slots=True)
class Nic:
    node: Node
    network: str
    mac: str
    is_plugged: bool


class Hardware:
    def __init__(self, system: Node, envelope: Envelope) -> None:
        section = system.first("VirtualHardwareSection")
        if section is None:
            raise system.line.fault(f"{system.label()} has no VirtualHardwareSection")
        self._system = system
        self._section = section
        self._notes = envelope.draft.notes
        self._virtualbox = system.first("Machine")
        self._items: dict[tuple[object, str], Item] = defaultdict(Item)
        for node in envelope.applicable(section.all("Item", "StorageItem", "EthernetPortItem")):
            key = node.text("InstanceID", "InstanceId") or node
            self._items[key, node.get("bound").replace("normal", "")].nodes.append(node)
        self._unused = set(self._items.values())

    def _take(self, *types: str, bound: str = "") -> list[Item]:
        items = [
            item
            for (_, its_bound), item in self._items.items()
            if its_bound == bound and item.text("ResourceType") in types
        ]
        for item in items:
            self._unused.discard(item)
            for caption in _CAPTIONS:
                item.text(caption)
        return items

    def _leave(self, item: Item) -> None:
        self._notes.add(item.node.line, f"not carried over: {item.text(*_CAPTIONS) or 'a device'}")
        for node in item.nodes:
            node.dismiss()

    def finish(self) -> None:
        for item in self._items.values():
            if item in self._unused:
                self._leave(item)

    def _option(self, key: str) -> str:
        """VMware's settings."""
        for node in self._section.children:
            if node.tag == "Config" and ("key", key) in node.attributes:
                node.dismiss()
                return node.get("value").strip().lower()
        return ""

    def _virtualbox_nodes(self, *path: str) -> list[Node]:
        return self._virtualbox.each("Hardware", *path) if self._virtualbox else []

    def resources(self) -> Object:
        ranges: dict[str, Object] = {"cpu": {}, "memory": {}}
        for resource, kind in (("cpu", _CPU), ("memory", _MEMORY)):
            for field in ("min", "default", "max"):
                for item in self._take(kind, bound=field.replace("default", "")):
                    text, unit = item.text("VirtualQuantity"), item.text("AllocationUnits")
                    if not text or field in ranges[resource]:
                        self._leave(item)
                        continue
                    count = item.node.whole("VirtualQuantity", text)
                    ranges[resource][field] = count if kind == _CPU else self._memory(count, unit, item.node)
            if "default" not in ranges[resource]:
                self._notes.add(self._section.line, f"names no amount of {resource}, so the default applies")
        return compact(ranges)

    def _memory(self, count: int, unit: str, node: Node) -> str:
        size = in_bytes(count, unit or "MB", node)
        if size < _LEAST_MEMORY:
            self._notes.add(node.line, f"its memory is raised to {units.format_bytes(_LEAST_MEMORY)}")
        return units.format_bytes(max(size, _LEAST_MEMORY))

    def firmware(self) -> Object:
        named = [self._option("firmware"), *(each.get("type") for each in self._virtualbox_nodes("Firmware"))]
        is_secure = self._option("bootOptions.efiSecureBootEnabled") == "true"
        is_efi = any(each.lower().startswith("efi") for each in named)
        firmware = {"firmware": "efi", "secureBoot": is_secure or None} if is_efi else {}
        return compact(firmware | {"tpm": self._has_tpm() or None, "hyperv": self._is_windows() or None})

    def _has_tpm(self) -> bool:
        modules = [item for item in self._items.values() if "vmware.vtpm" in item.subtypes()]
        for item in modules:
            self._unused.discard(item)
            for node in item.nodes:
                node.dismiss()
        boxed = self._virtualbox_nodes("TrustedPlatformModule")
        if found := bool(modules) or any(each.get("type").lower() not in ("", "none") for each in boxed):
            self._notes.add(self._section.line, "its TPM starts blank; have BitLocker's recovery key at hand")
        return found

    def _is_windows(self) -> bool:
        sections = self._system.all("OperatingSystemSection")
        named = [*(each.get("osType") for each in sections), *(each.text("OSType") for each in sections)]
        return any(each.lower().startswith("win") for each in named)

    def sockets(self) -> int | None:
        for item in self._take(_CPU):
            vcpus, cores = item.position("VirtualQuantity"), item.position("CoresPerSocket")
            if cores and vcpus > cores and not vcpus % cores and vcpus // cores <= _MOST_SOCKETS:
                return vcpus // cores
        return None

    def uuid(self) -> str:
        holders = [*self._virtualbox_nodes(), self._virtualbox] if self._virtualbox else []
        named = [self._option("uuid"), *(each.get("uuid") for each in holders)]
        uuid = next(filter(None, named), "").strip("{}")
        if uuid and not re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", uuid, re.I):
            self._notes.add(self._section.line, f'not carried over: the malformed UUID "{uuid[:60]}"')
            return ""
        return uuid

    def check_transport(self) -> None:
        transports = self._section.get("transport").split()
        if transports and "iso" not in transports:
            message = (
                f"the guest expects its properties by {transports[0]}, and gets them on a CD-ROM instead"
            )
            self._notes.add(self._section.line, message)

    def drives(self) -> list[Drive]:
        """In the order of their controllers, and of their addresses there."""
        controllers = {
            item.text("InstanceID", "InstanceId"): item for item in self._take(_IDE, _SCSI, _OTHER_CONTROLLER)
        }
        sections = [each for each in self._system.all("BootOrderSection") if each.get("type")]
        boot_order = {each.get("instanceId"): rank for rank, each in enumerate(sections)}
        first_of_type: dict[str, int] = {}
        placed = []
        for item in self._take(*_DISKS, *_CDROMS):
            is_cdrom, resource = item.text("ResourceType") in _CDROMS, item.text("HostResource")
            if not resource or (is_cdrom and not re.search("/(file|disk)/", resource)):
                self._leave(item)
                continue
            item.text("AutomaticAllocation")
            controller = controllers.get(item.text("Parent"), Item())
            family = first_of_type.setdefault(controller.text("ResourceType"), len(first_of_type))
            place = (is_cdrom, family, controller.position("Address"), item.position("AddressOnParent"))
            rank = boot_order.get(item.text("InstanceID", "InstanceId"), len(sections))
            placed.append(
                (place, Drive(item.node, resource, self._bus(controller, is_cdrom), is_cdrom, rank))
            )
        for controller in controllers.values():
            for tag in ("Address", "BusNumber", "ResourceSubType"):
                controller.text(tag)
        return [drive for _, drive in sorted(placed, key=lambda pair: pair[0])]

    def _bus(self, controller: Item, is_cdrom: bool) -> str:
        """KubeVirt's scsi is virtio-scsi, so SATA is the only bus that needs no virtio driver."""
        subtypes = " ".join(controller.subtypes())
        if "virtio" in subtypes:
            is_scsi = controller.text("ResourceType") == _SCSI or "scsi" in subtypes
            return "scsi" if is_scsi else "sata" if is_cdrom else "virtio"
        if controller.nodes and "ahci" not in subtypes:
            was = subtypes or {_IDE: "IDE", _SCSI: "SCSI"}.get(controller.text("ResourceType"), "this")
            self._notes.add(
                controller.node.line, f"KubeVirt has no {was} controller, so its drives are on SATA"
            )
        return "sata"

    def nics(self) -> tuple[list[Nic], str | None]:
        """In the descriptor's order, and the model that they all get."""
        items = self._take(_NIC)
        if len(items) > TERMINALS:
            raise self._section.line.fault(f"has {len(items)} NICs, and a class has at most {TERMINALS}")
        boxed = [each for each in self._virtualbox_nodes("Network", "Adapter") if each.flag("enabled")]
        for each in self._virtualbox_nodes("Network", "Adapter"):
            if not each.flag("enabled"):
                each.dismiss()
        # VirtualBox calls a virtio NIC E1000 outside its own section.
        adapters: list[Node | None] = [*boxed] if len(boxed) == len(items) else [None] * len(items)
        nics, model = [], None
        for item, adapter in zip(items, adapters, strict=True):
            offered = ["virtio"] if adapter and adapter.get("type") == "virtio" else item.subtypes()
            nearest = "e1000e" if "vmxnet3" in offered else "e1000"
            model = model or next((each for each in _NIC_MODELS if each in offered), nearest)
            if offered and model not in offered:
                self._notes.add(item.node.line, f"the {offered[0]} NIC becomes {model}")
            item.text("AddressOnParent")
            mac = self._mac(item.text("Address") or (adapter.get("MACAddress") if adapter else ""), item.node)
            is_plugged = item.text("AutomaticAllocation").lower() not in ("false", "0")
            nics.append(Nic(item.node, item.text("Connection"), mac, is_plugged))
        return nics, model

    def _mac(self, written: str, node: Node) -> str:
        digits = re.sub("[:.-]", "", written.lower())
        if re.fullmatch("[0-9a-f][02468ace][0-9a-f]{10}", digits):
            return bytes.fromhex(digits).hex(":")
        if written:
            self._notes.add(node.line, f'not carried over: "{written[:60]}", which is no unicast MAC')
        return ""
