"""The Nodes and the StorageClass that a sandbox starts with."""

import os

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import NODE, STORAGE_CLASS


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


def storage_class() -> Object:
    return objects.new(
        STORAGE_CLASS,
        "sandbox",
        {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
        provisioner="sandbox.gridwire.io",
        volumeBindingMode="WaitForFirstConsumer",
        allowVolumeExpansion=True,
    )
