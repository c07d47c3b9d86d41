import json

import pytest

from gridwire.sandbox.agent import supported, validation
from gridwire.sandbox.api import Api, ApiError
from tests.support.kubevirt import claim, data_volume, machine, mount

BLANK = {"blank": {}}
POD = [{"name": "pod", "pod": {}}]
WIRE = [{"name": "wire", "multus": {"networkName": "x"}}]


def disk(**fields):
    return machine("a", mount("d"), devices={"disks": [{"name": "d", **fields}]})


@pytest.mark.parametrize(
    ("vm", "cause"),
    [
        (machine("a", run="Sometimes"), "runStrategy"),
        (machine("a", mount("d", name="DB_ase")), "RFC 1123"),
        (machine("a", mount("d"), mount("d")), "used twice"),
        (machine("a", devices={"disks": [{"name": "d"}]}), "not found"),
        (machine("a", mount("d"), devices={"filesystems": [{"name": "d", "virtiofs": {}}]}), "virtiofs"),
        (machine("a", {"name": "d", "hostDisk": {}}), "not implemented"),
        (machine("a", {"name": "d", "cloudInitNoCloud": {"userData": "x" * 2049}}), "2048"),
        (disk(serial="a b"), "serial"),
        (disk(cdrom={"bus": "virtio"}), "CD-ROM"),
        (disk(disk={"bus": "sata", "readonly": True}), "read-only"),
        (machine("a", networks=POD), "must be both"),
        (
            machine("a", networks=WIRE, devices={"interfaces": [{"name": "wire", "masquerade": {}}]}),
            "pod network",
        ),
        (
            machine("a", networks=WIRE, devices={"interfaces": [{"name": "wire", "macAddress": "x"}]}),
            "malformed",
        ),
        (machine("a", readinessProbe={"tcpSocket": {"port": 1}}), "Pod Network"),
        (machine("a", domain={"firmware": {"bootloader": {"efi": {}}}}), "SMM"),
        (machine("a", domain={"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_vms(vm, cause):
    faults = list(supported.departures(vm["spec"], supported.MACHINE, "spec")) or validation.machine(
        vm["spec"]
    )
    assert cause in "; ".join(faults)


def test_the_api_server_asks_the_webhook(namespace):
    with pytest.raises(ApiError, match="RFC 1123"):
        namespace.apply(machine("a", mount("d", name="DB_ase")))
    assert namespace.apply(machine("a", run="Halted"))["spec"]["template"]["spec"]["domain"]["firmware"][
        "uuid"
    ]


def test_a_data_volume_cannot_change_or_take_a_strangers_claim(namespace):
    namespace.apply(data_volume("mine", BLANK), claim("theirs"))
    with pytest.raises(ApiError, match="Cannot update DataVolume Spec"):
        namespace.apply(data_volume("mine", BLANK, "1Gi"))
    with pytest.raises(ApiError, match="already exists"):
        namespace.apply(data_volume("theirs", BLANK))


def test_cloning_from_another_namespace_needs_the_callers_rights(cluster, namespace):
    tenant = Api(cluster.account_kubeconfig(namespace.name, "tenant"))
    namespace.kubectl("create", "role", "volumes", "--verb=*", "--resource=datavolumes")
    namespace.kubectl(
        "create", "rolebinding", "volumes", "--role=volumes", f"--serviceaccount={namespace}:tenant"
    )
    near, far = (
        data_volume(name, {"pvc": {"namespace": name, "name": "x"}}) for name in (namespace.name, "default")
    )
    assert tenant.apply(near, namespace.name)
    with pytest.raises(ApiError, match="insufficient permissions"):
        tenant.apply(far, namespace.name)
    assert namespace.apply(far)


def test_a_dry_run_is_checked_and_makes_nothing(namespace):
    def dry_run(body):
        return namespace.kubectl("create", "--dry-run=server", "-f-", input=json.dumps(body), check=False)

    assert "RFC 1123" in dry_run(machine("a", mount("d", name="DB_ase"))).stderr
    assert "less than 1MiB" in dry_run(data_volume("d", BLANK, "1Ki")).stderr
    assert [dry_run(body).returncode for body in (machine("a"), data_volume("d", BLANK))] == [0, 0]
    assert namespace.list("vm") == namespace.list("dv") == []
