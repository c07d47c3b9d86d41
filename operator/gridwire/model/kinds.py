"""Every Kubernetes kind that Gridwire reads or writes."""

from dataclasses import dataclass
from typing import Any

from gridwire.model import labels

Object = dict[str, Any]
"""A Kubernetes object as JSON gives it."""


@dataclass(frozen=True, slots=True, eq=False)
class Kind:
    api_version: str
    name: str
    plural: str

    def __repr__(self) -> str:
        return self.name


APPLIANCE_CLASS = Kind(labels.API_VERSION, "ApplianceClass", "applianceclasses")
ASSEMBLY = Kind(labels.API_VERSION, "Assembly", "assemblies")
APPLICATION = Kind(labels.API_VERSION, "Application", "applications")
APPLICATION_SNAPSHOT = Kind(labels.API_VERSION, "ApplicationSnapshot", "applicationsnapshots")

CONFIG_MAP = Kind("v1", "ConfigMap", "configmaps")
SECRET = Kind("v1", "Secret", "secrets")
SERVICE = Kind("v1", "Service", "services")
CLAIM = Kind("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
NETWORK_POLICY = Kind("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies")
DISRUPTION_BUDGET = Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")
VM = Kind("kubevirt.io/v1", "VirtualMachine", "virtualmachines")
VMI = Kind("kubevirt.io/v1", "VirtualMachineInstance", "virtualmachineinstances")
DATA_VOLUME = Kind("cdi.kubevirt.io/v1beta1", "DataVolume", "datavolumes")
ATTACHMENT = Kind("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions")
WIRE_POLICY = Kind("k8s.cni.cncf.io/v1beta1", "MultiNetworkPolicy", "multi-networkpolicies")
"""Only the ovn backend uses it, so its CRD may be absent."""
INGRESS = Kind("networking.k8s.io/v1", "Ingress", "ingresses")
HTTP_ROUTE = Kind("gateway.networking.k8s.io/v1", "HTTPRoute", "httproutes")
"""Its CRD may be absent too."""
VM_SUBRESOURCES = Kind("subresources.kubevirt.io/v1", VM.name, VM.plural)
VMI_SUBRESOURCES = Kind(VM_SUBRESOURCES.api_version, VMI.name, VMI.plural)

EVENT = Kind("v1", "Event", "events")
MIGRATION = Kind("kubevirt.io/v1", "VirtualMachineInstanceMigration", "virtualmachineinstancemigrations")
NODE = Kind("v1", "Node", "nodes")
PERSISTENT_VOLUME = Kind("v1", "PersistentVolume", "persistentvolumes")
POD = Kind("v1", "Pod", "pods")
QUOTA = Kind("v1", "ResourceQuota", "resourcequotas")
STORAGE_CLASS = Kind("storage.k8s.io/v1", "StorageClass", "storageclasses")

# A cluster may have none of these.
VOLUME_SNAPSHOT = Kind("snapshot.storage.k8s.io/v1", "VolumeSnapshot", "volumesnapshots")
VOLUME_SNAPSHOT_CLASS = Kind(VOLUME_SNAPSHOT.api_version, "VolumeSnapshotClass", "volumesnapshotclasses")
GROUP_SNAPSHOT = Kind("groupsnapshot.storage.k8s.io/v1", "VolumeGroupSnapshot", "volumegroupsnapshots")
GROUP_SNAPSHOT_CLASS = Kind(
    GROUP_SNAPSHOT.api_version, "VolumeGroupSnapshotClass", "volumegroupsnapshotclasses"
)

CHILDREN = (
    CONFIG_MAP,
    SECRET,
    SERVICE,
    CLAIM,
    NETWORK_POLICY,
    DISRUPTION_BUDGET,
    DATA_VOLUME,
    ATTACHMENT,
    WIRE_POLICY,
    INGRESS,
    HTTP_ROUTE,
    VM,
    VMI,
    MIGRATION,
)
BY_NAME = {kind.name: kind for kind in (APPLIANCE_CLASS, ASSEMBLY, APPLICATION, *CHILDREN)}
