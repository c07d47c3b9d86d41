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
