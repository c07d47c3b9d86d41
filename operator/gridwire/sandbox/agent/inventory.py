"""The Nodes and StorageClasses that a sandbox starts with, and what CDI knows of their drivers."""

import os

from gridwire.model.kinds import GROUP_SNAPSHOT_CLASS, NODE, STORAGE_CLASS, VOLUME_SNAPSHOT_CLASS, Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.layout import Options, node_address

_FILES, _BLOCKS, _PLAIN = "sandbox.gridwire.io", "block.sandbox.gridwire.io", "plain.sandbox.gridwire.io"
SNAPSHOT_DRIVERS = {
    VOLUME_SNAPSHOT_CLASS: {_FILES: "sandbox", _BLOCKS: "sandbox-block"},
    GROUP_SNAPSHOT_CLASS: {_FILES: "sandbox"},
}
"""The drivers that have each kind of snapshot, with the name of their class."""
CLAIM_PROPERTY_SETS = {
    _PLAIN: [{"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem"}],
    _FILES: [{"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem"}],
    _BLOCKS: [{"accessModes": [mode], "volumeMode": "Block"} for mode in ("ReadWriteMany", "ReadWriteOnce")],
}
DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
FILESYSTEM = "sandbox.gridwire.io/filesystem"


def node(number: int, options: Options, kubelet_port: int) -> Object:
    name = f"node-{number}"
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "kubevirt.io/schedulable": "true",
    }
    capacity = {"cpu": "4096", "memory": "16Ti", "pods": "20000"}
    if options.zones:
        labels["topology.kubernetes.io/zone"] = f"zone-{(number - 1) % options.zones + 1}"
    if options.guests:
        # Guests share the host's few cores, but its memory is a real limit.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        capacity = {"cpu": "64", "memory": str(memory), "pods": "250"}
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "addresses": [
            {"type": "InternalDNS", "address": "localhost"},
            {"type": "InternalIP", "address": node_address(number)},
        ],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet_port}},
    }
    return objects.new(NODE, name, {"labels": labels}, status=status)


def storage_classes() -> list[Object]:
    common: Object = {"volumeBindingMode": "WaitForFirstConsumer", "allowVolumeExpansion": True}
    default = {"annotations": {DEFAULT_CLASS: "true", FILESYSTEM: "ext4"}}
    return [
        objects.new(STORAGE_CLASS, "sandbox", default, provisioner=_FILES, **common),
        objects.new(
            STORAGE_CLASS,
            "sandbox-plain",
            {"annotations": {FILESYSTEM: "ext4"}},
            provisioner=_PLAIN,
            **common,
        ),
        objects.new(
            STORAGE_CLASS,
            "sandbox-block",
            {"annotations": {FILESYSTEM: "ext4"}},
            provisioner=_BLOCKS,
            **common,
        ),
    ]
