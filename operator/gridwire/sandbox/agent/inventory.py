"""The Nodes and StorageClasses that a sandbox starts with, and what CDI knows of their drivers."""

import os

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import NODE, STORAGE_CLASS

_FILES, _BLOCKS = "sandbox.gridwire.io", "block.sandbox.gridwire.io"
CLAIM_PROPERTY_SETS = {
    _FILES: [{"accessModes": ["ReadWriteOnce"], "volumeMode": "Filesystem"}],
    _BLOCKS: [{"accessModes": [mode], "volumeMode": "Block"} for mode in ("ReadWriteMany", "ReadWriteOnce")],
}
DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
FILESYSTEM = "sandbox.gridwire.io/filesystem"


def node(number: int, guests: bool, kubelet_port: int) -> Object:
    name = f"node-{number}"
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "kubevirt.io/schedulable": "true",
    }
    capacity = {"cpu": "4096", "memory": "16Ti", "pods": "20000"}
    if guests:
        # Guests share the host's few cores, but its memory is a real limit.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        capacity = {"cpu": "64", "memory": str(memory), "pods": "250"}
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
        "addresses": [{"type": "InternalDNS", "address": "localhost"}],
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
            "sandbox-block",
            {"annotations": {FILESYSTEM: "ext4"}},
            provisioner=_BLOCKS,
            **common,
        ),
    ]
