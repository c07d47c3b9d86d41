"""QEMU's command line for a VMI. It runs in the VMI's directory, which keeps socket paths short."""

import functools
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from gridwire.errors import GridwireError
from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.guests.bindings import Nic
from gridwire.sandbox.agent.guests.media import Drive
from gridwire.sandbox.agent.objects import MIB, dig

CONSOLE_SOCKET = "console.sock"
MIGRATION_SOCKET = "migration.sock"
TPM_SOCKET = "tpm.sock"
STATE = "state"
"""A link to the directory of the claim with the TPM and the EFI variables."""
INCOMING = ("-incoming", f"unix:{MIGRATION_SOCKET}", "-S")
"""The guest migrates in, and stays paused."""
_OVMF = Path("/usr/share/OVMF")
# x86-64-v2 and a source of entropy. Each further feature makes emulation slower.
_EMULATED_CPU = "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand,-svm"
_SATA_PORTS = 6


@functools.cache
def _accelerator() -> list[str]:
    # /dev/kvm can exist without the hardware behind it.
    flags = set(Path("/proc/cpuinfo").read_text().split())
    if flags & {"vmx", "svm"} and os.access("/dev/kvm", os.R_OK | os.W_OK):
        return ["-accel", "kvm", "-cpu", "host"]
    return ["-accel", "tcg,tb-size=256", "-cpu", _EMULATED_CPU]


def _option(*words: str, **fields: object) -> str:
    given = (f"{key}={str(value).replace(',', ',,')}" for key, value in fields.items() if value is not None)
    return ",".join([*words, *given])


def command(
    vmi: Object, nics: list[Nic], drives: list[Drive], shares: list[str], console_log: Path, monitor: int
) -> list[str]:
    spec = vmi["spec"]
    devices, firmware = spec["domain"]["devices"], dig(spec, "domain.firmware", {})
    memory = f"{-int(-objects.guest_memory(spec) // MIB)}M"
    sockets, cores, threads = objects.cpu_topology(spec)
    smm = "on" if dig(spec, "domain.features.smm") is not None else "off"
    line = ["qemu-system-x86_64", "-nodefaults", "-no-user-config", "-display", "none", *_accelerator()]
    line += ["-name", "/".join(objects.address(vmi)), "-m", memory]
    line += ["-machine", _option("q35", sata="off", smbus="off", vmport="off", smm=smm)]
    line += ["-smp", _option(sockets=sockets, cores=cores, threads=threads)]
    identity = {"uuid": firmware.get("uuid", objects.uid(vmi)), "serial": firmware.get("serial")}
    line += ["-smbios", _option("type=1", manufacturer="KubeVirt", product="None", **identity)]
    line += ["-chardev", _option("socket", id="monitor", fd=monitor), "-mon", "monitor,mode=control"]
    line += _efi(dig(firmware, "bootloader.efi"))
    if "tpm" in devices:
        line += ["-chardev", _option("socket", id="tpm", path=TPM_SOCKET)]
        line += ["-tpmdev", "emulator,id=tpm,chardev=tpm", "-device", "tpm-crb,tpmdev=tpm"]
    listening = ("socket", "server=on", "wait=off")
    if devices.get("autoattachSerialConsole", True):
        line += [
            "-chardev",
            _option(*listening, id="console", path=CONSOLE_SOCKET, logfile=console_log, logappend="on"),
        ]
        line += ["-serial", "chardev:console"]
    # Eight functions to a slot, in the order that the guest will number them.
    slots = (f"addr={2 + index // 8:x}.{index % 8},multifunction=on" for index in itertools.count())
    for nic in nics:
        line += ["-netdev", _option("tap", id=nic.tap, ifname=nic.tap, script="no", downscript="no")]
        model = f"virtio-net-pci,host_mtu={nic.mtu}" if nic.model == "virtio" else nic.model
        line += ["-device", _option(model, next(slots), netdev=nic.tap, mac=nic.mac, romfile="")]
    line += _drives(drives, slots)
    if shares:
        line += [
            "-object",
            f"memory-backend-memfd,id=memory,size={memory},share=on",
            "-machine",
            "memory-backend=memory",
        ]
    for index, tag in enumerate(shares):
        line += ["-chardev", _option("socket", id=f"share{index}", path=f"share-{index}.sock")]
        line += ["-device", _option("vhost-user-fs-pci", next(slots), chardev=f"share{index}", tag=tag)]
    line += ["-device", _option("virtio-serial-pci", next(slots), max_ports=2)]
    line += ["-chardev", _option(*listening, id="agent", path="agent.sock")]
    line += ["-device", "virtserialport,id=agent,chardev=agent,name=org.qemu.guest_agent.0"]
    if "rng" in devices:
        line += ["-device", _option("virtio-rng-pci", next(slots))]
    if devices.get("autoattachGraphicsDevice", True):
        line += ["-device", "VGA,addr=1"]
    return line


def _drives(drives: list[Drive], slots: Iterator[str]) -> Iterator[str]:
    ordered = any("bootOrder" in drive.disk for drive in drives)
    counts = {"sata": itertools.count(), "scsi": itertools.count()}
    for index, drive in enumerate(drives):
        cdrom = "cdrom" in drive.disk
        target = drive.disk.get("cdrom" if cdrom else "disk", {})
        # KubeVirt's default bus on amd64 is SATA.
        bus, kind = target.get("bus", "sata"), "cd" if cdrom else "hd"
        if bus == "virtio":
            device = _option("virtio-blk-pci", next(slots))
        elif bus == "scsi":
            if (unit := next(counts[bus])) == 0:
                yield from ("-device", _option("virtio-scsi-pci", next(slots), id="scsi"))
            device = f"scsi-{kind},bus=scsi.0,scsi-id=0,lun={unit}"
        else:
            controller, port = divmod(next(counts[bus]), _SATA_PORTS)
            if port == 0:
                yield from ("-device", _option("ich9-ahci", next(slots), id=f"sata{controller}"))
            device = f"ide-{kind},bus=sata{controller}.{port}"
        readonly = "on" if cdrom or target.get("readonly") else "off"
        yield from (
            "-drive",
            _option(
                "if=none",
                id=f"drive{index}",
                file=drive.file,
                format=drive.format,
                readonly=readonly,
                discard="unmap",
            ),
        )
        first = next((at for at, each in enumerate(drives) if "cdrom" not in each.disk), None)
        boot = drive.disk.get("bootOrder") if ordered else 1 if index == first else None
        yield from (
            "-device",
            _option(device, drive=f"drive{index}", serial=drive.disk.get("serial"), bootindex=boot),
        )


def efi_images(efi: Object) -> tuple[Path, Path]:
    """The firmware, and its variables as they are at first."""
    suffix = ".ms" if efi.get("secureBoot", True) else ""
    code, variables = (_OVMF / f"OVMF_{part}_4M{suffix}.fd" for part in ("CODE", "VARS"))
    if not code.exists():
        raise GridwireError(f"EFI needs {code}, from the package ovmf")
    return code, variables


def _efi(efi: Object | None) -> list[str]:
    if efi is None:
        return []
    secure, (code, variables) = efi.get("secureBoot", True), efi_images(efi)
    kept = f"file={STATE}/{variables.name}" if efi.get("persistent") else f"snapshot=on,file={variables}"
    line = ["-drive", f"if=pflash,format=raw,readonly=on,file={code}"]
    line += ["-drive", f"if=pflash,format=raw,{kept}"]
    return line + (["-global", "driver=cfi.pflash01,property=secure,value=on"] if secure else [])
