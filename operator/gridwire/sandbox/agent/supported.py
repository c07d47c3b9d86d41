"""The fields that the node agent implements. It refuses the rest, where KubeVirt might accept them.

A shape is a type, a tuple of allowed values, a list of one shape, or a dictionary of shapes.
"""

from collections.abc import Iterator

_NAMED = {"name": str}
_SELECTOR = {
    "matchLabels": dict,
    "matchExpressions": [
        {"key": str, "operator": ("In", "NotIn", "Exists", "DoesNotExist"), "values": [str]}
    ],
}
_REQUIRED, _PREFERRED = (
    f"{word}DuringSchedulingIgnoredDuringExecution" for word in ("required", "preferred")
)
_POD_TERM = {"labelSelector": _SELECTOR, "topologyKey": str, "namespaces": [str], "matchLabelKeys": [str]}
_POD_AFFINITY = {_REQUIRED: [_POD_TERM], _PREFERRED: [{"weight": int, "podAffinityTerm": _POD_TERM}]}
_NODE_TERM = {"matchExpressions": _SELECTOR["matchExpressions"]}
_NODE_AFFINITY = {
    _REQUIRED: {"nodeSelectorTerms": [_NODE_TERM]},
    _PREFERRED: [{"weight": int, "preference": _NODE_TERM}],
}
_SPREAD = {
    "maxSkew": int,
    "minDomains": int,
    "topologyKey": str,
    "whenUnsatisfiable": ("DoNotSchedule", "ScheduleAnyway"),
    "labelSelector": _SELECTOR,
    "matchLabelKeys": [str],
    **dict.fromkeys(("nodeAffinityPolicy", "nodeTaintsPolicy"), ("Honor", "Ignore")),
}
_AMOUNTS = {"cpu": object, "memory": object}
_BUS = ("virtio", "sata", "scsi")
_PROBE = {
    "httpGet": {"path": str, "port": int, "scheme": ("HTTP",)},
    "tcpSocket": {"port": int},
    "guestAgentPing": {},
    **dict.fromkeys(("initialDelaySeconds", "periodSeconds", "timeoutSeconds"), int),
    **dict.fromkeys(("successThreshold", "failureThreshold"), int),
}
_DEVICES = {
    "disks": [
        {
            "name": str,
            "serial": str,
            "bootOrder": int,
            "cache": ("none", "writethrough", "writeback"),
            "disk": {"bus": _BUS, "readonly": bool},
            "cdrom": {"bus": _BUS, "readonly": bool},
        }
    ],
    "interfaces": [
        {
            "name": str,
            "macAddress": str,
            "model": ("virtio", "e1000", "e1000e", "igb", "ne2k_pci", "pcnet", "rtl8139"),
            "masquerade": {},
            "bridge": {},
            "ports": [{"name": str, "port": int, "protocol": ("TCP", "UDP")}],
        }
    ],
    "filesystems": [{"name": str, "virtiofs": {}}],
    "gpus": [{"name": str, "deviceName": str}],
    "hostDevices": [{"name": str, "deviceName": str}],
    "rng": {},
    "tpm": {"persistent": (True,)},
    **dict.fromkeys(("autoattachPodInterface", "autoattachGraphicsDevice", "autoattachSerialConsole"), bool),
    **dict.fromkeys(("autoattachMemBalloon", "logSerialConsole"), bool),
    **dict.fromkeys(("networkInterfaceMultiqueue", "blockMultiQueue"), bool),
}
_VOLUME = {
    "name": str,
    "dataVolume": _NAMED,
    "persistentVolumeClaim": {"claimName": str, "readOnly": bool},
    "configMap": {"name": str, "volumeLabel": str},
    "secret": {"secretName": str, "volumeLabel": str},
    "sysprep": {"configMap": _NAMED, "secret": _NAMED},
    "emptyDisk": {"capacity": object},
    "cloudInitNoCloud": {
        "secretRef": _NAMED,
        "networkDataSecretRef": _NAMED,
        "userData": str,
        "networkData": str,
    },
}
INSTANCE = {
    "architecture": ("amd64",),
    "domain": {
        "cpu": {"sockets": int, "cores": int, "threads": int, "model": str},
        "memory": {"guest": object},
        "resources": {"requests": _AMOUNTS, "limits": _AMOUNTS},
        "machine": {"type": ("q35",)},
        "firmware": {
            "uuid": str,
            "serial": str,
            "bootloader": {"bios": {}, "efi": {"secureBoot": bool, "persistent": bool}},
        },
        "features": {"acpi": {"enabled": (True,)}, "smm": {"enabled": bool}, "hyperv": dict},
        "clock": {"timer": dict},
        "devices": _DEVICES,
    },
    "volumes": [_VOLUME],
    "networks": [{"name": str, "pod": {}, "multus": {"networkName": str}}],
    "readinessProbe": _PROBE,
    "hostname": str,
    "subdomain": str,
    "terminationGracePeriodSeconds": int,
    "evictionStrategy": ("None", "LiveMigrate", "LiveMigrateIfPossible", "External"),
    "priorityClassName": str,
    "nodeSelector": dict,
    "tolerations": list,
    "topologySpreadConstraints": [_SPREAD],
    "affinity": {
        "nodeAffinity": _NODE_AFFINITY,
        "podAffinity": _POD_AFFINITY,
        "podAntiAffinity": _POD_AFFINITY,
    },
}
_CLAIM = {
    "accessModes": [("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")],
    "resources": {"requests": {"storage": object}},
    "storageClassName": str,
    "volumeMode": ("Filesystem", "Block"),
}
DATA_VOLUME = {
    "source": {
        "blank": {},
        "http": {"url": str, "secretRef": str, "certConfigMap": str},
        "registry": {"url": str, "pullMethod": ("pod", "node"), "secretRef": str, "certConfigMap": str},
        "pvc": {"namespace": str, "name": str},
        "snapshot": {"namespace": str, "name": str},
    },
    "sourceRef": {"kind": ("DataSource",), "namespace": str, "name": str},
    "contentType": ("kubevirt",),
    "storage": _CLAIM,
    "pvc": _CLAIM,
}
MIGRATION = {"vmiName": str, "addedNodeSelector": dict}
MACHINE = {
    "runStrategy": ("Always", "RerunOnFailure", "Once", "Manual", "Halted"),
    "running": bool,
    "template": {"metadata": dict, "spec": INSTANCE},
    "dataVolumeTemplates": [{"apiVersion": str, "kind": str, "metadata": dict, "spec": DATA_VOLUME}],
}


def departures(value: object, shape: object, path: str) -> Iterator[str]:
    expected = shape if isinstance(shape, type) else type(shape)
    if isinstance(shape, tuple):
        if value not in shape:
            yield f"{path}: {value!r} is not one of {', '.join(map(str, shape))}"
    elif not isinstance(value, expected):
        yield f"{path} must be of type {expected.__name__}"
    elif isinstance(shape, list) and isinstance(value, list):
        for index, item in enumerate(value):
            yield from departures(item, shape[0], f"{path}[{index}]")
    elif isinstance(shape, dict) and isinstance(value, dict):
        for field, item in value.items():
            if field in shape:
                yield from departures(item, shape[field], f"{path}.{field}")
            else:
                yield f"{path}.{field} is unknown, or not implemented by the sandbox"
