"""Which labels and annotations users may put on an Application's objects."""

from collections.abc import Mapping

from gridwire.model import labels
from gridwire.model.application import ApplicationSpec
from gridwire.model.faults import Faults, Place
from gridwire.model.structure import Member

_DEPLOYERS = "a deployment tool would take the object for its own, and delete it"
_ANYWHERE = {
    labels.GROUP: "Gridwire uses it",
    "argoproj.io": _DEPLOYERS,
    "fluxcd.io": _DEPLOYERS,
    "helm.sh": _DEPLOYERS,
    "applyset.kubernetes.io": _DEPLOYERS,
}
_ON_MACHINES = _ANYWHERE | {
    "kubevirt.io": "KubeVirt and CDI use it",
    "cni.cncf.io": "it could join the VM to any network",
    "multus-cni.io": "it could join the VM to any network",
    "ovn.org": "it could join the VM to any network",
    "kubernetes.io": "Kubernetes keeps it for itself",
    "k8s.io": "Kubernetes keeps it for itself",
}
_KEYS = {
    "app.kubernetes.io/instance": _DEPLOYERS,
    "app.kubernetes.io/managed-by": _DEPLOYERS,
    labels.STATE_OF_VM: "KubeVirt finds a VM's TPM by it",
}
_DESCRIPTIVE = {
    *(f"app.kubernetes.io/{name}" for name in ("name", "version", "component", "part-of")),
    *(f"kubevirt.io/{name}" for name in ("domain", "vm", "os", "size")),
}


def why_reserved(key: str, value: str, domains: Mapping[str, str] = _ON_MACHINES) -> str:
    """Empty if users may set it."""
    if (key, value) == ("app.kubernetes.io/name", "gridwire"):
        return "NetworkPolicies know the operator by it"
    if key in _DESCRIPTIVE:
        return ""
    prefix = f".{key.partition('/')[0]}"
    return _KEYS.get(key) or next((why for each, why in domains.items() if prefix.endswith(f".{each}")), "")


def check(holder: ApplicationSpec | Member, place: Place, faults: Faults) -> None:
    fields = {"labels": holder.labels, "annotations": holder.annotations, "podLabels": holder.pod_labels}
    for name, given in fields.items():
        _check(given, _ON_MACHINES, place / name, faults)


def check_of_services(annotations: Mapping[str, str], place: Place, faults: Faults) -> None:
    """Load balancers and ingress controllers take their settings under Kubernetes's own domain."""
    _check(annotations, _ANYWHERE, place, faults)
    for key in (key for key in annotations if key.endswith(("snippet", "snippets"))):
        faults.add(place / key, "cannot be set: it would configure a proxy that all tenants share")


def _check(given: Mapping[str, str], domains: Mapping[str, str], place: Place, faults: Faults) -> None:
    for key, value in given.items():
        if why := why_reserved(key, value, domains):
            faults.add(place / key, f"cannot be set: {why}")
