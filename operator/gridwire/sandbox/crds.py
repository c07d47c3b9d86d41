"""Minimal CRDs for the kinds of KubeVirt, CDI and Multus. The node agent's webhook checks their specs."""

from gridwire.sandbox.api import Json

_ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def _crd(
    api_version: str,
    kind: str,
    plural: str,
    short_names: list[str],
    status: bool = False,
    scope: str = "Namespaced",
    **columns: str,
) -> Json:
    group, version = api_version.split("/")
    schema = {"type": "object", "required": ["spec"], "properties": {"spec": _ANYTHING, "status": _ANYTHING}}
    printed = [{"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}]
    printed += [{"name": name, "type": "string", "jsonPath": path} for name, path in columns.items()]
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": schema},
        "subresources": {"status": {}} if status else {},
        "additionalPrinterColumns": printed,
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural, "shortNames": short_names},
            "versions": [served],
        },
    }


_READY = ".status.conditions[?(@.type=='Ready')].status"
MINIMAL = [
    _crd(
        "kubevirt.io/v1",
        "VirtualMachine",
        "virtualmachines",
        ["vm", "vms"],
        status=True,
        Status=".status.printableStatus",
        Ready=_READY,
    ),
    _crd(
        "kubevirt.io/v1",
        "VirtualMachineInstance",
        "virtualmachineinstances",
        ["vmi", "vmis"],
        Phase=".status.phase",
        IP=".status.interfaces[0].ipAddress",
        NodeName=".status.nodeName",
        Ready=_READY,
    ),
    _crd(
        "kubevirt.io/v1",
        "VirtualMachineInstanceMigration",
        "virtualmachineinstancemigrations",
        ["vmim", "vmims"],
        status=True,
        Phase=".status.phase",
        VMI=".spec.vmiName",
    ),
    _crd("cdi.kubevirt.io/v1beta1", "DataVolume", "datavolumes", ["dv", "dvs"], True, Phase=".status.phase"),
    _crd("cdi.kubevirt.io/v1beta1", "DataSource", "datasources", ["das"]),
    _crd("cdi.kubevirt.io/v1beta1", "StorageProfile", "storageprofiles", [], True, "Cluster"),
    _crd(
        "k8s.cni.cncf.io/v1",
        "NetworkAttachmentDefinition",
        "network-attachment-definitions",
        ["nad", "net-attach-def"],
    ),
    _crd("k8s.cni.cncf.io/v1beta1", "MultiNetworkPolicy", "multi-networkpolicies", ["multi-policy"]),
]


def _snapshot_crd(api_version: str, kind: str, plural: str) -> Json:
    crd = _crd(api_version, kind, plural, [], True, "Namespaced" if kind.endswith("Snapshot") else "Cluster")
    # The API server wants this of every group under k8s.io.
    crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    if kind.endswith("Class"):
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = _ANYTHING
    return crd


SNAPSHOTS = [
    _snapshot_crd(f"{group}.storage.k8s.io/v1", f"{stem}{ending}", f"{stem}{ending}{plural}".lower())
    for group, stem in (("snapshot", "VolumeSnapshot"), ("groupsnapshot", "VolumeGroupSnapshot"))
    for ending, plural in (("", "s"), ("Content", "s"), ("Class", "es"))
]
"""They are not KubeVirt's, so they also stand in where a folder of upstream CRDs has none."""
