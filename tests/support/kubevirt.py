"""Small KubeVirt, CDI and Multus objects, written without Gridwire's manifest builders."""

import json


def manifest(api_version, kind, name, metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **fields}


def machine(name, *volumes, run="Always", labels=None, devices=None, memory="128Mi", **spec):
    """Each volume gets a virtio disk whose serial is its name, unless `devices` says otherwise."""
    disks = [{"name": each["name"], "serial": each["name"], "disk": {"bus": "virtio"}} for each in volumes]
    devices = {
        "disks": disks,
        "autoattachPodInterface": False,
        "autoattachGraphicsDevice": False,
        **(devices or {}),
    }
    domain = {"memory": {"guest": memory}, "devices": devices, **spec.pop("domain", {})}
    template = {
        "metadata": {"labels": labels or {}},
        "spec": {"domain": domain, "volumes": list(volumes), **spec},
    }
    return manifest("kubevirt.io/v1", "VirtualMachine", name, spec={"runStrategy": run, "template": template})


def mount(claim, name=None, **options):
    return {"name": name or claim, "persistentVolumeClaim": {"claimName": claim, **options}}


def data_volume(name, source, size="64Mi", immediate=False):
    annotations = {"cdi.kubevirt.io/storage.bind.immediate.requested": "true"} if immediate else {}
    spec = {"source": source, "storage": {"resources": {"requests": {"storage": size}}} if size else {}}
    return manifest("cdi.kubevirt.io/v1beta1", "DataVolume", name, {"annotations": annotations}, spec=spec)


def claim(name, size="64Mi"):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return manifest("v1", "PersistentVolumeClaim", name, spec=spec)


def config_map(name, **data):
    return manifest("v1", "ConfigMap", name, data=data)


def attachment(name, config):
    spec = {"config": json.dumps({"cniVersion": "0.3.1", "name": name, **config})}
    return manifest("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", name, spec=spec)
