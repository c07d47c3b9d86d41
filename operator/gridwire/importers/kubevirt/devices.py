"""A VirtualMachine's disks and NICs, as the volumes and terminals of a class."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import get_args

from gridwire.errors import GridwireError
from gridwire.importers.drafts import Namer, compact
from gridwire.importers.kubevirt.remainder import Remainder
from gridwire.model.appliance import Machine
from gridwire.model.kinds import Object
from gridwire.model.volumes import DiskBus
from gridwire.planner.inventory import claim_of

Note = Callable[[str], None]
_NIC_MODELS = get_args(Machine.model_fields["nic_model"].annotation)
_CLOUD_INIT = ("cloudInitNoCloud", "cloudInitConfigDrive")


@dataclass(slots=True)
class Disks:
    volumes: dict[str, Object] = field(default_factory=dict)
    claims: dict[str, str] = field(default_factory=dict)
    """By volume."""


@dataclass(slots=True)
class Nics:
    attachments: dict[str, str] = field(default_factory=dict)
    """By terminal, in their order."""
    macs: dict[str, str] = field(default_factory=dict)
    has_pod_network: bool = False
    pod_mac: str | None = None
    model: str = "virtio"


def disks(spec: Remainder, running: Object, note: Note) -> Disks:
    backings = {each["name"]: each for each in spec.take("volumes", ())}
    devices = spec.take("domain.devices.disks", [])
    shares = {each["name"] for each in spec.take("domain.devices.filesystems", ())}
    # KubeVirt gives a volume that no device names a disk of its own.
    named = shares | {each["name"] for each in devices}
    devices += ({"name": name} for name in backings if name not in named)
    for name in sorted(shares):
        note(f'not carried over: the shared file system "{name}"')
    for volume in running.get("spec", {}).get("volumes", ()):
        if volume["name"] not in backings and claim_of(volume):
            raise GridwireError(f'its volume "{volume["name"]}" is only hot-plugged; add it with --persist')
    if not devices:
        raise GridwireError("it has no disk")
    first = min(devices, key=lambda each: each.get("bootOrder") or float("inf"))
    found, namer = Disks(), Namer("member")
    for device in devices:
        backing = backings.get(device["name"], {})
        source = next((key for key in backing if key != "name"), "nothing")
        if claim := claim_of(backing):
            name = namer.take(device["name"])
            found.claims[name] = claim
            found.volumes[name] = _volume(device, backing[source], device is first, note)
        elif device is first:
            raise GridwireError(f'it boots from "{device["name"]}", which is {source} and not a claim')
        elif source in _CLOUD_INIT:
            note(
                f'not carried over: the cloud-init disk "{device["name"]}". Run `touch '
                "/etc/cloud/cloud-init.disabled` in the guest first, or it may make new SSH keys and network settings"
            )
        else:
            note(f'not carried over: the disk "{device["name"]}", which is {source} and not a claim')
    return found


def _volume(device: Object, source: Object, is_boot: bool, note: Note) -> Object:
    rest, name = Remainder(device, f'disk "{device["name"]}"'), device["name"]
    if "lun" in device or device.get("shareable"):
        raise GridwireError(f'its disk "{name}" is a LUN or shareable, and Gridwire gives a claim one writer')
    is_cdrom = "cdrom" in device
    kind = "cdrom" if is_cdrom else "disk"
    # These are KubeVirt's defaults on x86-64.
    bus = rest.take(f"{kind}.bus") or "sata"
    if bus not in get_args(DiskBus):
        note(f'the disk "{name}" moves from the {bus} bus to SATA')
        bus = "sata"
    is_read_only = rest.take(f"{kind}.readonly", is_cdrom) or source.get("readOnly")
    serial = rest.take("serial", "")
    rest.take("name")
    if is_boot:
        rest.take("bootOrder")
    for path in rest.left():
        note(f"not carried over: {path}")
    flags = {"boot": is_boot or None, "readOnly": is_read_only or None, "cdrom": is_cdrom or None}
    return compact({"type": "placeholder", "mandatory": True, **flags, "bus": bus}) | {"serial": serial}


def nics(spec: Remainder, running: Object, namespace: str, note: Note) -> Nics:
    networks = {each["name"]: each for each in spec.take("networks", ())}
    devices = [each for each in spec.take("domain.devices.interfaces", ()) if each.get("state") != "absent"]
    if spec.take("domain.devices.autoattachPodInterface", True) and not networks:
        # Which binding it gets is the cluster's choice.
        devices = running.get("spec", {}).get("domain", {}).get("devices", {}).get("interfaces")
        devices, networks = devices or [{"name": "default", "bridge": {}}], {"default": {"pod": {}}}
    seen = {each.get("name"): each.get("mac") for each in running.get("status", {}).get("interfaces", ())}
    found, namer = Nics(), Namer("member")
    found.model = _model(devices, note)
    for device in devices:
        name, rest = device["name"], Remainder(device, f'interface "{device["name"]}"')
        mac = rest.take("macAddress") or seen.get(name)
        network = networks.get(name, {})
        if "pod" in network:
            found.has_pod_network, found.pod_mac = True, mac if mac != "02:00:00:00:00:00" else None
            if rest.take("masquerade") is None:
                rest.take("bridge")
                note(
                    "its pod network becomes masqueraded: the guest gets 10.0.2.2 by DHCP, behind the pod's address"
                )
            if device is not devices[0]:
                note(
                    "its NIC on the pod network becomes the first, so a guest that names NICs by slot renames them"
                )
            if rest.take("ports"):
                note(f'the interface "{name}" forwards every port, and not only those that it lists')
        else:
            terminal = namer.take(name)
            found.attachments[terminal] = _attachment(name, network, rest, namespace)
            found.macs |= {terminal: mac} if mac else {}
        rest.take("name"), rest.take("model")
        rest.drop_if("state", "up")
        for path in rest.left():
            note(f"not carried over: {path}")
    return found


def _attachment(name: str, network: Mapping[str, Object], device: Remainder, namespace: str) -> str:
    multus = network.get("multus", {})
    where, _, attachment = str(multus.get("networkName", "")).rpartition("/")
    if multus.get("default") or device.take("bridge") is None:
        raise GridwireError(f'its interface "{name}" is not a bridge to a secondary network')
    if where not in ("", namespace):
        raise GridwireError(
            f'its network "{name}" is an attachment of the namespace {where}; copy that into {namespace} and use the copy'
        )
    return attachment


def _model(devices: list[Object], note: Note) -> str:
    models = Counter(each.get("model") or "virtio" for each in devices)
    model = next(
        (each for each, _ in models.most_common() if each in _NIC_MODELS), "e1000e" if models else "virtio"
    )
    for device in devices:
        if (had := device.get("model") or "virtio") != model:
            note(f'the interface "{device["name"]}" changes from {had} to {model}')
    return model
