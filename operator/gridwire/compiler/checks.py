"""Checks of one class or boundary on its own, before anything uses it."""

import posixpath
import re
from collections.abc import Mapping

from gridwire.compiler import protocols, values
from gridwire.model import units
from gridwire.model.appliance import ApplianceClassSpec, Range
from gridwire.model.base import Model
from gridwire.model.boundary import Boundary, Property, Terminal
from gridwire.model.faults import Faults, Place, suggestion
from gridwire.model.volumes import ClassVolume, Storage

MAIN_ROLE = "main"
_SMALLEST_DISK = 2**20


def exactly_one(model: Model, place: Place, faults: Faults, *fields: str) -> bool:
    given = (getattr(model, field) for field in fields)
    if sum(value is not None and value is not False for value in given) == 1:
        return True
    aliases = (type(model).model_fields[field].alias or field for field in fields)
    faults.add(place, f"set exactly one of {', '.join(aliases)}")
    return False


def check_boundary(spec: Boundary, place: Place, faults: Faults) -> None:
    for name, terminal in spec.terminals.items():
        if terminal.gateway and terminal.direction != "output":
            faults.add(place / "terminals" / name / "gateway", "only an output can be a gateway")
        for index, ports in enumerate(terminal.ports):
            if (ports.end_port or ports.port) < ports.port:
                faults.add(place / "terminals" / name / "ports" / index, "endPort is below port")
    for name, declared in spec.properties.items():
        _check_property(declared, place / "properties" / name, faults)


def _check_property(declared: Property, place: Place, faults: Faults) -> None:
    if declared.min is not None and declared.max is not None and declared.min > declared.max:
        faults.add(place, "min is above max")
    if (declared.min, declared.max) != (None, None) and declared.type not in ("integer", "number"):
        faults.add(place, "min and max apply only to integers and numbers")
    if declared.generate and not (declared.secret and declared.type == "string"):
        faults.add(place / "generate", "only a secret string can be generated")
    here = place / "pattern"
    try:
        if declared.pattern:
            values.compile_pattern(declared.pattern)
        here = place / "values"
        for allowed in declared.values:
            values.conform(values.Value(allowed), declared.model_copy(update={"values": []}))
        here = place / "default"
        if declared.default is not None:
            values.conform(values.Value(declared.default), declared)
    except ValueError as error:
        faults.add(here, str(error))


def check_class(spec: ApplianceClassSpec, place: Place, faults: Faults) -> None:
    check_boundary(spec, place, faults)
    _check_terminals(spec.terminals, place / "terminals", faults)
    _check_volumes(spec.volumes, place / "volumes", faults)
    for resource, limits in spec.resources:
        _check_range(limits, place / "resources" / resource, faults)
    _check_files(spec, place / "files", faults)
    _check_readiness(spec, place / "readiness", faults)
    _check_guest_kind(spec, place, faults)
    if spec.hooks and MAIN_ROLE in spec.roles:
        faults.add(place / "roles" / MAIN_ROLE, "hooks already defines this role")
    machine = spec.machine
    for field, what, listed, known in (
        ("nicOrder", "terminal", machine.nic_order, spec.terminals),
        ("diskOrder", "volume", machine.disk_order, spec.volumes),
        ("ovfKeys", "property", machine.ovf_keys, spec.properties),
    ):
        for name in (name for name in listed if name not in known):
            faults.unknown(place / "machine" / field, what, name, known)
    if machine.secure_boot and machine.firmware != "efi":
        faults.add(place / "machine" / "secureBoot", "needs firmware: efi")
    if machine.persistent_efi and machine.firmware != "efi":
        faults.add(place / "machine" / "persistentEfi", "needs firmware: efi")
    for name, volume in spec.volumes.items():
        if volume.serial is not None and spec.guest != "none":
            faults.add(place / "volumes" / name / "serial", "is for sealed guests: the kit finds disks by it")


def _check_terminals(terminals: Mapping[str, Terminal], place: Place, faults: Faults) -> None:
    hosts = {"localhost": "the loopback address"}
    for name, terminal in sorted(terminals.items()):
        for host in (name, *terminal.aliases):
            if (holder := hosts.setdefault(host.lower(), f'terminal "{name}"')) != f'terminal "{name}"':
                faults.add(
                    place / name, f'the host name "{host}" is taken by {holder}; host names ignore case'
                )
        if not terminal.ports and protocols.canonical(terminal.protocol) not in protocols.WELL_KNOWN:
            message = f'"{terminal.protocol}" is not a well-known protocol, so it needs ports'
            faults.add(
                place / name / "protocol", message, suggestion(terminal.protocol, protocols.WELL_KNOWN)
            )
    if sum(terminal.gateway for terminal in terminals.values()) > 1:
        faults.add(place, "only one output can be the gateway")


def check_storage(volume: Storage, place: Place, faults: Faults) -> None:
    if volume.source:
        exactly_one(volume.source, place / "source", faults, "registry", "http", "pvc")
    if volume.size is not None and units.whole(volume.size) < _SMALLEST_DISK:
        faults.add(place / "size", "must be at least 1Mi; is the unit missing?")
    if "ReadWriteOncePod" in volume.access_modes and len(set(volume.access_modes)) > 1:
        faults.add(place / "accessModes", "Kubernetes allows no other mode beside ReadWriteOncePod")


def _check_volumes(volumes: Mapping[str, ClassVolume], place: Place, faults: Faults) -> None:
    if sum(volume.boot for volume in volumes.values()) != 1:
        faults.add(place, "exactly one volume needs boot: true")
    mounts: dict[str, str] = {}
    for name, volume in sorted(volumes.items()):
        here = place / name
        check_storage(volume, here, faults)
        if (volume.source is not None) != (volume.type in ("instance", "common")):
            faults.add(here / "source", "instance and common volumes, and only those, have a source")
        if volume.size is None and volume.type != "placeholder" and not (volume.source and volume.source.pvc):
            faults.add(here / "size", "is required")
        if volume.boot and volume.type not in ("instance", "placeholder"):
            faults.add(here / "boot", f"a {volume.type} volume cannot boot")
        if volume.cdrom and volume.bus == "virtio":
            faults.add(here / "bus", "a CD-ROM drive needs sata or scsi")
        if volume.mount and (holder := mounts.setdefault(posixpath.normpath(volume.mount), name)) != name:
            faults.add(here / "mount", f'volume "{holder}" is mounted there too')


def _check_range(limits: Range, place: Place, faults: Faults) -> None:
    given = [units.amount(each) for each in (limits.min, limits.default, limits.max) if each is not None]
    if given != sorted(given):
        faults.add(place, "min, default and max must be in that order")


def _check_files(spec: ApplianceClassSpec, place: Place, faults: Faults) -> None:
    for path, file in spec.files.items():
        exactly_one(file, place / path, faults, "template", "content", "markup")
        if posixpath.normpath(path) != path:
            faults.add(place / path, f"write the path as {posixpath.normpath(path)}")
        if file.markup and spec.guest == "none":
            faults.add(place / path / "markup", "a sealed guest has no kit to patch files")
    if spec.guest != "none":
        return
    # The config disk of a sealed guest has no folders.
    leaves = [posixpath.basename(path).lower() for path in spec.files]
    if len(set(leaves)) < len(leaves) or not all(
        re.fullmatch(r"\w[\w.-]*", leaf, re.ASCII) for leaf in leaves
    ):
        faults.add(place, "a sealed guest's files need different base names, of letters, digits, _, - and .")
    if spec.machine.config_disk == "sysprep" and not {"autounattend.xml", "unattend.xml"} & set(leaves):
        faults.add(place, "configDisk: sysprep needs a file named autounattend.xml or unattend.xml")


def _check_readiness(spec: ApplianceClassSpec, place: Place, faults: Faults) -> None:
    readiness = spec.readiness
    if not readiness or not exactly_one(readiness, place, faults, "terminal", "exec", "guest_agent", "delay"):
        return
    sealed = spec.guest == "none"
    if readiness.path and not readiness.terminal:
        faults.add(place / "path", "needs terminal")
    if sealed and (readiness.exec or (readiness.terminal and not spec.machine.management_nic)):
        faults.add(place, "a sealed guest can use guestAgent, delay, or terminal if it has a management NIC")
    if not sealed and not (readiness.terminal or readiness.exec):
        faults.add(place, "a guest with the kit uses terminal or exec")
    if readiness.terminal:
        listening = {name: each for name, each in spec.terminals.items() if each.direction != "output"}
        if readiness.terminal not in listening:
            faults.unknown(place / "terminal", "input", readiness.terminal, listening)
        elif not any(ports.protocol == "TCP" for ports in protocols.ports_of(listening[readiness.terminal])):
            faults.add(place / "terminal", f'input "{readiness.terminal}" has no TCP port to try; use exec')


def _check_guest_kind(spec: ApplianceClassSpec, place: Place, faults: Faults) -> None:
    if spec.guest == "none":
        needing_kit = {
            "delivery": spec.delivery == "live",
            "hooks": spec.hooks,
            "roles": spec.roles,
            "nodeParts": spec.node_parts,
            "operations": spec.operations,
            "watches": spec.watches,
        }
        for field in (field for field, value in needing_kit.items() if value):
            faults.add(place / field, "needs the kit, which a sealed guest does not run")
    elif not spec.machine.management_nic or spec.machine.config_disk != "files":
        faults.add(place / "machine", "managementNic and configDisk are only for sealed guests (guest: none)")
