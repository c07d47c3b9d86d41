import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridwire.errors import GridwireError
from gridwire.importers.drafts import Draft
from gridwire.importers.kubevirt.machines import Adoption
from gridwire.importers.kubevirt.remainder import put
from gridwire.manifests.render import render
from tests.core.samples import compiled

UUID = "42000000-0000-4000-8000-00000000000a"
MIGRATED = {
    "metadata": {
        "name": "erp",
        "labels": {"migration": "1b", "app.kubernetes.io/instance": "old"},
        "annotations": {"kubevirt.io/latest-observed-api-version": "v1"},
    },
    "spec": {
        "runStrategy": "Always",
        "template": {
            "metadata": {"labels": {"app": "erp", "kubevirt.io/domain": "erp"}},
            "spec": {
                "architecture": "amd64",
                "domain": {
                    "clock": {"timezone": "UTC"},
                    "cpu": {"sockets": 2, "cores": 3},
                    "memory": {"guest": "8Gi"},
                    "machine": {"type": "pc-q35-rhel9.4.0"},
                    "features": {"smm": {"enabled": True}},
                    "firmware": {
                        "uuid": UUID,
                        "serial": "VMware-42 00",
                        "bootloader": {"efi": {"persistent": True}},
                    },
                    "devices": {
                        "tpm": {"persistent": True},
                        "disks": [
                            {"name": "vol-1", "disk": {"bus": "sata"}},
                            {"name": "vol-0", "bootOrder": 1, "serial": "6000C29", "disk": {"bus": "virtio"}},
                        ],
                        "interfaces": [
                            {"name": "default", "masquerade": {}},
                            {"name": "net-1", "bridge": {}, "macAddress": "00:50:56:00:00:02"},
                            {"name": "net-0", "bridge": {}},
                        ],
                    },
                },
                "networks": [
                    {"name": "default", "pod": {}},
                    {"name": "net-0", "multus": {"networkName": "default/vlan10"}},
                    {"name": "net-1", "multus": {"networkName": "vlan20"}},
                ],
                "volumes": [
                    {"name": "vol-0", "dataVolume": {"name": "erp-root"}},
                    {"name": "vol-1", "persistentVolumeClaim": {"claimName": "erp-data"}},
                ],
            },
        },
    },
}
RUNNING = {"status": {"phase": "Running", "interfaces": [{"name": "net-0", "mac": "02:00:00:00:00:01"}]}}


def adopted(changes=(), running=RUNNING, services=()):
    vm, draft = copy.deepcopy(MIGRATED), Draft()
    for path, value in dict(changes).items():
        put(vm["spec"]["template"]["spec"], path, value)
    adoption = Adoption(draft, "default", services)
    adoption.add(vm, running)
    adoption.finish("app")
    objects = render(compiled(draft.objects))
    return next(each for each in objects if each["kind"] == "VirtualMachine"), objects, draft.notes.listed()


def test_a_migrated_machine_keeps_its_hardware_and_identity():
    vm, _, notes = adopted()
    spec, was = vm["spec"]["template"]["spec"], MIGRATED["spec"]["template"]["spec"]["domain"]
    domain, devices = spec["domain"], spec["domain"]["devices"]
    assert notes == ["erp: not carried over: metadata.labels[app.kubernetes.io/instance]"]
    assert [domain[key] for key in ("clock", "memory", "machine")] == [
        was[key] for key in ("clock", "memory", "machine")
    ]
    assert domain["cpu"] == {"sockets": 2, "cores": 3, "threads": 1}
    assert domain["resources"] == {"requests": {"cpu": "600m"}}
    assert domain["firmware"] == was["firmware"] | {
        "bootloader": {"efi": {"secureBoot": True, "persistent": True}}
    }
    assert (devices["tpm"], spec["hostname"]) == ({"persistent": True}, "erp")
    assert [(each.get("serial"), each.get("bootOrder"), each["disk"]) for each in devices["disks"][:2]] == [
        (None, None, {"bus": "sata"}),
        ("6000C29", 1, {"bus": "virtio"}),
    ]
    assert [each["persistentVolumeClaim"]["claimName"] for each in spec["volumes"][:2]] == [
        "erp-data",
        "erp-root",
    ]
    assert [each["macAddress"] for each in devices["interfaces"][1:]] == [
        "00:50:56:00:00:02",
        "02:00:00:00:00:01",
    ]
    assert [each["multus"]["networkName"] for each in spec["networks"][1:]] == ["vlan20", "vlan10"]
    assert vm["metadata"]["labels"]["migration"] == "1b"
    assert (
        vm["spec"]["template"]["metadata"]["labels"].items()
        >= {"app": "erp", "kubevirt.io/domain": "erp"}.items()
    )


def test_no_policy_of_gridwires_selects_its_pod():
    vm, objects, _ = adopted()
    (policy,) = (each for each in objects if each["kind"] == "NetworkPolicy")
    (left_out,) = policy["spec"]["podSelector"]["matchExpressions"]
    assert left_out["operator"] == "NotIn"
    assert vm["spec"]["template"]["metadata"]["labels"][left_out["key"]] in left_out["values"]


def test_one_without_a_uuid_keeps_the_one_that_kubevirt_gives_it():
    vm, _, notes = adopted({"domain.firmware": {}}, running=None)
    assert (
        vm["spec"]["template"]["spec"]["domain"]["firmware"]["uuid"] == "68ef99fd-d9c2-56cb-9547-430fdc562529"
    )
    assert "erp: it gains a firmware serial number" in notes


def test_a_service_that_would_lose_it_is_named():
    def service(name, **selector):
        return {"metadata": {"name": name}, "spec": {"selector": selector}}

    by_name, by_id = {"vm.kubevirt.io/name": "erp"}, {"vmi.kubevirt.io/id": "erp"}
    services = [
        service("a", app="erp"),
        service("b", **by_name),
        service("c", **by_id),
        service("d", app="x"),
    ]
    assert [each.split()[3] for each in adopted(services=services)[2] if "Service" in each] == ["c"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"volumes": [{"name": "vol-0", "containerDisk": {"image": "x"}}]}, "containerDisk and not a claim"),
        ({"domain.devices.disks": [{"name": "vol-0", "lun": {}}]}, "is a LUN or shareable"),
        ({"domain.devices.interfaces": [{"name": "net-0", "sriov": {}}]}, "is not a bridge"),
        ({"networks": [{"name": "default", "multus": {"networkName": "other/x"}}]}, "is not a bridge"),
        ({"domain.memory": {}}, "does not say how much memory"),
        ({"architecture": "arm64"}, "arm64"),
    ],
)
def test_what_would_not_work_is_refused(changes, cause):
    with pytest.raises(GridwireError, match=f"erp cannot be adopted: .*{cause}"):
        adopted(changes)


SECTIONS = (
    "",
    "domain.",
    "domain.cpu.",
    "domain.devices.",
    "domain.features.",
    "domain.firmware.",
    "domain.clock.",
)


@given(
    st.sampled_from(SECTIONS),
    st.text("abc", min_size=1, max_size=4),
    st.sampled_from(["secret-value", 7, False, {}, {"inner": "secret-value"}, ["secret-value"]]),
)
def test_a_field_of_a_later_kubevirt_is_listed_without_its_value(section, name, value):
    notes = "\n".join(adopted({f"{section}new{name}": value})[2])
    assert f"not carried over: spec.template.spec.{section}new{name}" in notes
    assert "secret-value" not in notes


def test_one_that_held_up_a_drain_still_does():
    _, objects, _ = adopted({"evictionStrategy": "LiveMigrate"})
    assert [each["spec"]["minAvailable"] for each in objects if each["kind"] == "PodDisruptionBudget"] == [1]
