"""VirtualMachines."""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gridwire.compiler import protocols
from gridwire.compiler.names import digest
from gridwire.compiler.topology import Group, Instance, Topology
from gridwire.manifests import networks, scheduling
from gridwire.manifests.configs import Config, format_aspects, permit_name
from gridwire.manifests.metadata import child, made_as, role_label
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Object

RUNNING = "Always"
HALTED = "Halted"
HELD = "Manual"
"""KubeVirt leaves the instance as it is, and makes no other."""
_DISK_NAMES = {kinds.CONFIG_MAP: "gridwire-config", kinds.SECRET: "gridwire-secret"}
_ENLIGHTENMENTS = ("relaxed", "vapic", "vpindex", "runtime", "synic", "reset", "tlbflush", "ipi")
"""Not frequencies and reenlightenment, which tie a guest to nodes with its TSC frequency."""
_HYPERV: Object = {
    "features": {
        "hyperv": {name: {} for name in _ENLIGHTENMENTS}
        | {"spinlocks": {"spinlocks": 8191}, "synictimer": {"direct": {}}}
    },
    "clock": {
        "timer": {
            "hyperv": {},
            "hpet": {"present": False},
            "pit": {"tickPolicy": "delay"},
            "rtc": {"tickPolicy": "catchup"},
        }
    },
}


@dataclass(frozen=True, slots=True)
class Machine:
    instance: Instance
    config: Config
    vm: Object
    boot_revision: str
    """KubeVirt misses some changes and patches others into a running VM, so only this says what booted."""
    aspects: str


def machine(instance: Instance, topology: Topology) -> Machine:
    names, group = topology.names, instance.group
    config = Config.of(instance, names, topology.salt)
    nics = list(_nics(instance, topology))
    disks = list(_data_disks(instance))
    sections = {
        "wires": _attach(nics, "interfaces", "networks"),
        "volumes": _attach(disks, "disks", "volumes"),
        "resources": _resources(group),
        "placement": scheduling.constraints(group, topology),
        "class": _platform(instance),
        "virtualMachine": group.member.virtual_machine,
    }
    hardware: Object = functools.reduce(merged, sections.values(), {})
    spec = functools.reduce(merged, _config_disks(instance, config, config.name), hardware)
    spec = merged(spec, scheduling.habits(group, topology))
    pod_labels, nic_notes = _pod_labels(instance, topology), networks.nic_notes(instance, topology)
    boot_revision = digest(
        functools.reduce(merged, _config_disks(instance, config, config.name_without_kit), hardware),
        pod_labels | (nic_notes if topology.settings.wires == "vxlan" else {}),
    )
    told = {} if config.is_live else dict(config.aspects)
    if nic_notes and topology.settings.wires == "vxlan":
        told["wires"] = digest(told.get("wires"), nic_notes)
    if own_labels := _own_pod_labels(group, topology):
        told["podLabels"] = digest(own_labels)
    aspects = format_aspects(
        {name: digest(sections.get(name), told.get(name)) for name in {**told, **sections}}
    )
    notes = {
        labels.MADE_AS: made_as(names.application, instance.vm_name),
        labels.INSTANCE: instance.name,
        labels.BOOT_REVISION: boot_revision,
        labels.ASPECTS: aspects,
        **nic_notes,
    }
    template = {"metadata": {"labels": pod_labels, "annotations": notes}, "spec": spec}
    is_on = topology.spec.state == "Running" and not group.member.standby
    body = {"spec": {"runStrategy": RUNNING if is_on else HALTED, "template": template}}
    vm = child(kinds.VM, instance.vm_name, names, body, instance=instance.name)
    return Machine(instance, config, vm, boot_revision, aspects)


def merged(base: Mapping[str, object], patch: Mapping[str, object]) -> Object:
    result = dict(base)
    for key, value in patch.items():
        before = result.get(key)
        if isinstance(before, dict) and isinstance(value, dict):
            result[key] = merged(before, value)
        else:
            result[key] = before + value if isinstance(before, list) and isinstance(value, list) else value
    return result


def _attach(pairs: list[tuple[Object, Object]], devices: str, backings: str) -> Object:
    if not pairs:
        return {}
    return {
        "domain": {"devices": {devices: [device for device, _ in pairs]}},
        backings: [backing for _, backing in pairs],
    }


def _pod_labels(instance: Instance, topology: Topology) -> dict[str, str]:
    group, names = instance.group, topology.names
    pod_labels = {
        labels.APPLICATION: names.application,
        labels.LAUNCHER: names.application,
        labels.LAUNCHER_ROLE: role_label(group, names),
        labels.LAUNCHER_MEMBER: names.of(group.path),
        labels.LAUNCHER_INSTANCE: instance.vm_name,
    }
    # Without the label, instances that go back to bridge wires gather on one node.
    if group.spec.terminals and topology.settings.wires != "vxlan":
        pod_labels[labels.LAUNCHER_WIRED] = names.application
    if group.member.failover_group:
        pod_labels[labels.LAUNCHER_FAILOVER] = names.of(group.member.failover_group)
    return _own_pod_labels(group, topology) | pod_labels


def _own_pod_labels(group: Group, topology: Topology) -> dict[str, str]:
    return topology.spec.pod_labels | group.member.pod_labels


def _nics(instance: Instance, topology: Topology) -> Iterator[tuple[Object, Object]]:
    hardware = instance.group.spec.machine
    backend = networks.networks_of(topology.settings)
    if hardware.management_nic:
        device = {
            "name": "management",
            "masquerade": {},
            "model": hardware.nic_model,
            "macAddress": instance.guest.management_mac,
        }
        yield device, {"name": "management", "pod": {}}
    for nic in instance.nics:
        network = networks.existing_attachment(nic.wire) or backend.attachment_name(nic, topology.names)
        device = {"name": nic.name, "bridge": {}, "model": hardware.nic_model, "macAddress": nic.mac}
        yield device, {"name": nic.name, "multus": {"networkName": network}}


def _cdrom(bus: str) -> Object:
    return {"cdrom": {"bus": "sata" if bus == "virtio" else bus}}


def _data_disks(instance: Instance) -> Iterator[tuple[Object, Object]]:
    spec = instance.group.spec
    for disk in instance.disks:
        volume = spec.volumes[disk.volume]
        bus = volume.bus or spec.machine.disk_bus
        serial = disk.name if volume.serial is None else volume.serial
        device: Object = {"name": disk.name} | ({"serial": serial} if serial else {})
        if volume.cdrom:
            device |= _cdrom(bus)
        elif disk.read_only:
            device["disk"] = {
                "bus": "scsi" if bus == "sata" else bus,
                "readonly": True,
            }  # SATA has no read-only disks.
        else:
            device["disk"] = {"bus": bus}
        if volume.boot:
            device["bootOrder"] = 1
        if disk.claim.role == "class" and not disk.read_only:
            yield device, {"name": disk.name, "dataVolume": {"name": disk.claim.name}}
        else:
            # The disk's own flag keeps a reader from writing: KubeVirt cannot start on a read-only mount.
            yield device, {"name": disk.name, "persistentVolumeClaim": {"claimName": disk.claim.name}}


def _config_disks(instance: Instance, config: Config, config_name: str) -> Iterator[Object]:
    hardware, names = instance.group.spec.machine, config.names

    def disk(name: str, backing: Object, cdrom: bool = False) -> Object:
        bus = hardware.disk_bus if instance.group.is_sealed else "virtio"
        device = {"name": name, "serial": name} | (_cdrom(bus) if cdrom else {"disk": {"bus": bus}})
        return _attach([(device, {"name": name, **backing})], "disks", "volumes")

    for kind in config.kinds:
        name = _DISK_NAMES[kinds.CONFIG_MAP if instance.group.is_sealed else kind]
        field, reference = ("secret", "secretName") if kind is kinds.SECRET else ("configMap", "name")
        backing = {field: {reference: config_name}}
        if config.is_live:
            yield _attach(
                [({"name": name, "virtiofs": {}}, {"name": name, **backing})], "filesystems", "volumes"
            )
        elif hardware.config_disk == "sysprep":
            yield disk(name, {"sysprep": {field: {"name": config_name}}}, cdrom=True)
        elif hardware.config_disk == "ovf":
            yield disk(name, {field: backing[field] | {"volumeLabel": "OVF ENV"}}, cdrom=True)
        else:
            yield disk(name, backing)
    if permit := permit_name(instance, names):
        yield disk("gridwire-format", {"configMap": {"name": permit}})
    if instance.guest.kind == "cloud-init":
        yield disk("gridwire-cloud-init", {"cloudInitNoCloud": {"secretRef": {"name": names.cloud_init}}})


def _resources(group: Group) -> Object:
    hardware = group.hardware
    cores, sockets = math.ceil(hardware.millicores / 1000), group.spec.machine.sockets
    resources = {"requests": {"cpu": units.format_millicores(hardware.millicores)}}
    if hardware.max_millicores and hardware.max_millicores < cores * 1000:
        resources["limits"] = {"cpu": units.format_millicores(hardware.max_millicores)}
    return {
        "domain": {
            "cpu": {"sockets": sockets, "cores": cores // sockets} if sockets else {"cores": cores},
            "memory": {"guest": units.format_bytes(hardware.memory)},
            "resources": resources,
        }
    }


def _platform(instance: Instance) -> Object:
    group, hardware = instance.group, instance.group.spec.machine
    firmware: Object = {"uuid": instance.uuid, "serial": instance.serial}
    # A sealed guest may be usable only through its screen.
    domain: Object = {
        "firmware": firmware,
        "devices": {"autoattachGraphicsDevice": group.is_sealed, "rng": {}},
    }
    if hardware.firmware == "efi":
        firmware["bootloader"] = {"efi": {"secureBoot": hardware.secure_boot}}
        firmware["bootloader"]["efi"] |= {"persistent": True} if hardware.keeps_state else {}
    if hardware.tpm:
        domain["devices"]["tpm"] = {"persistent": True}
    if hardware.secure_boot:
        domain["features"] = {"smm": {"enabled": True}}
    if hardware.hyperv:
        domain = merged(domain, _HYPERV)
    if not hardware.management_nic:
        domain["devices"]["autoattachPodInterface"] = False
    stop_timeout = group.spec.stop_timeout if group.member.stop_timeout is None else group.member.stop_timeout
    spec = {
        "hostname": instance.guest.hostname,
        "terminationGracePeriodSeconds": units.seconds(stop_timeout),
        "domain": domain,
    }
    if probe := _probe(group):
        spec["readinessProbe"] = probe | {"periodSeconds": 5, "timeoutSeconds": 5}
    return spec


def _probe(group: Group) -> Object | None:
    readiness = group.spec.readiness
    if not group.is_sealed:
        return {"httpGet": {"port": labels.KIT_PORT, "path": "/ready"}}
    if readiness and readiness.terminal:
        ports = protocols.ports_of(group.spec.terminals[readiness.terminal])
        port = next(each.first for each in ports if each.protocol == "TCP")
        return (
            {"httpGet": {"port": port, "path": readiness.path}}
            if readiness.path
            else {"tcpSocket": {"port": port}}
        )
    return {"guestAgentPing": {}} if readiness and readiness.guest_agent else None
