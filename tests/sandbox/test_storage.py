import pytest

from tests.support.cluster import condition
from tests.support.kubevirt import claim, data_volume, machine, manifest, mount

IMAGE = {"registry": {"url": "docker://images.example/disk:1"}}
BLANK = {"blank": {}}
BLOCK = {"storageClassName": "sandbox-block"}


def wait_phase(namespace, kind, name, phase):
    namespace.wait(lambda: namespace.get(kind, name)["status"]["phase"] == phase, f"{name} to be {phase}")


def clone_of(namespace, name):
    return {"pvc": {"namespace": namespace.name, "name": name}}


def blank(name="disk", **storage):
    volume = data_volume(name, BLANK)
    volume["spec"]["storage"] |= storage
    return volume


def warnings(namespace, kind, reason):
    return " ".join(
        event["message"]
        for event in namespace.list("events")
        if (event["type"], event["involvedObject"]["kind"], event["reason"]) == ("Warning", kind, reason)
    )


def wait_unbound(namespace, reason):
    namespace.wait(lambda: condition(namespace.get("dv", "disk"), "Bound")["reason"] == reason, reason)
    message = condition(namespace.get("dv", "disk"), "Bound")["message"]
    assert message in warnings(namespace, "DataVolume", reason)
    assert namespace.get("pvc", "disk") is None
    return message


@pytest.mark.parametrize(
    ("storage", "access", "mode", "size"),
    [
        ({}, "ReadWriteOnce", "Filesystem", "71135396"),
        ({"accessModes": ["ReadWriteMany"]}, "ReadWriteMany", "Filesystem", "71135396"),
        (BLOCK, "ReadWriteMany", "Block", "67108864"),
        (BLOCK | {"accessModes": ["ReadWriteOnce"]}, "ReadWriteOnce", "Block", "67108864"),
    ],
)
def test_a_data_volume_takes_its_modes_from_the_profile_and_the_vmi_shows_them(
    namespace, storage, access, mode, size
):
    namespace.apply(blank(**storage), machine("a", mount("disk")))
    migratable = condition(namespace.wait_condition("vm", "a"), "LiveMigratable")
    assert migratable.get("reason") == (None if access == "ReadWriteMany" else "DisksNotLiveMigratable")
    assert namespace.get("vmi", "a")["status"]["volumeStatus"][0]["persistentVolumeClaimInfo"] == {
        "claimName": "disk",
        "accessModes": [access],
        "volumeMode": mode,
        "requests": {"storage": size},
        "capacity": {"storage": size},
        "filesystemOverhead": "0" if mode == "Block" else "0.06",
    }


def test_a_bare_claim_takes_nothing_from_the_profile(namespace):
    bare = claim("data")
    bare["spec"] |= BLOCK
    assert namespace.apply(bare)["spec"]["volumeMode"] == "Filesystem"


@pytest.mark.parametrize(
    ("volume", "reason", "cause"),
    [
        (blank(storageClassName="none"), "ErrClaimNotValid", "no storageClass to choose profile"),
        (blank(volumeMode="Block"), "ErrClaimNotValid", "no matching accessMode"),
        (data_volume("disk", {"pvc": {"namespace": "default", "name": "x"}}), "CloneWithoutSource", "pvc x"),
    ],
)
def test_only_the_data_volume_says_why_it_has_no_claim(namespace, volume, reason, cause):
    namespace.apply(volume, machine("a", mount("disk")))
    assert cause in wait_unbound(namespace, reason)
    namespace.wait(lambda: namespace.get("vm", "a")["status"]["printableStatus"] == "ErrorPvcNotFound")


def test_an_unknown_driver_needs_its_profile_filled_in(namespace):
    name = namespace.name
    namespace.apply(manifest("storage.k8s.io/v1", "StorageClass", name, provisioner="example.test/csi"))
    try:
        namespace.apply(blank(storageClassName=name))
        assert f"StorageProfile {name}" in wait_unbound(namespace, "ErrClaimNotValid")
        sets = [{"accessModes": ["ReadWriteMany"], "volumeMode": "Filesystem"}]
        namespace.patch("storageprofile", name, {"spec": {"claimPropertySets": sets}})
        wait_phase(namespace, "dv", "disk", "Succeeded")
    finally:
        namespace.delete("storageclass", name)


def test_with_access_modes_an_unknown_class_shows_only_in_the_claims_event(namespace):
    namespace.apply(blank(storageClassName="none", accessModes=["ReadWriteOnce"]))
    wait_phase(namespace, "dv", "disk", "Pending")
    assert condition(namespace.get("dv", "disk"), "Bound")["message"] == "PVC disk Pending"
    assert '"none" not found' in warnings(namespace, "PersistentVolumeClaim", "ProvisioningFailed")


def test_a_claim_over_quota_is_made_once_there_is_room(namespace):
    namespace.apply(manifest("v1", "ResourceQuota", "q", spec={"hard": {"requests.storage": "64Mi"}}))
    namespace.apply(blank())
    assert "exceeded quota: q" in wait_unbound(namespace, "ErrExceededQuota")
    namespace.delete("resourcequota", "q")
    wait_phase(namespace, "dv", "disk", "WaitForFirstConsumer")


def test_a_vm_starts_from_the_claim_of_a_released_data_volume_which_another_can_adopt(namespace):
    volume = data_volume("disk", BLANK, immediate=True)
    volume["metadata"]["labels"] = {"app": "mine"}
    namespace.apply(volume)
    wait_phase(namespace, "dv", "disk", "Succeeded")
    namespace.delete("dv", "disk", propagation="Orphan")
    namespace.wait_gone("dv", "disk")
    namespace.apply(machine("a", {"name": "disk", "dataVolume": {"name": "disk"}}))
    namespace.wait_condition("vm", "a")
    metadata = namespace.get("pvc", "disk")["metadata"]
    assert metadata["labels"] == {"app": "mine"}
    assert metadata["annotations"].items() >= volume["metadata"]["annotations"].items()

    volume["metadata"]["annotations"]["cdi.kubevirt.io/allowClaimAdoption"] = "true"
    adopter = namespace.apply(volume)["metadata"]["uid"]
    namespace.wait(lambda: namespace.get("pvc", "disk")["metadata"]["ownerReferences"][0]["uid"] == adopter)


def test_a_clone_is_made_only_for_its_first_consumer(namespace):
    namespace.apply(
        data_volume("golden", IMAGE, immediate=True), data_volume("own", clone_of(namespace, "golden"))
    )
    wait_phase(namespace, "dv", "golden", "Succeeded")
    wait_phase(namespace, "dv", "own", "WaitForFirstConsumer")
    namespace.apply(machine("a", mount("own")))
    namespace.wait_condition("vm", "a")
    assert namespace.get("dv", "own")["status"]["phase"] == "Succeeded"


def test_a_clone_waits_while_its_source_is_mounted_writable(namespace):
    # The pod's mount counts, and not the disk's flag.
    devices = {"disks": [{"name": "data", "disk": {"bus": "virtio", "readonly": True}}]}
    namespace.apply(claim("data", "4Gi"), machine("a", mount("data"), devices=devices))
    namespace.wait_condition("vm", "a")
    namespace.apply(data_volume("copy", clone_of(namespace, "data"), "4Gi", immediate=True))
    wait_phase(namespace, "dv", "copy", "CloneScheduled")
    assert "data" in warnings(namespace, "DataVolume", "CloneSourceInUse")
    namespace.apply(machine("a", run="Halted"))
    wait_phase(namespace, "dv", "copy", "Succeeded")


def test_a_claim_grows_and_is_protected_while_in_use(namespace):
    namespace.apply(machine("a", mount("data")))
    namespace.wait(lambda: namespace.get("vm", "a")["status"]["printableStatus"] == "ErrorPvcNotFound")
    namespace.apply(claim("data", "4Gi"))
    namespace.wait_condition("vm", "a")
    namespace.delete("pvc", "data")
    namespace.apply(claim("other", "4Gi"), machine("b", mount("other")))
    namespace.wait_condition("vm", "b")
    namespace.apply(claim("other", "5Gi"))
    namespace.wait(lambda: namespace.get("pvc", "other")["status"]["capacity"]["storage"] == "5Gi")
    assert namespace.get("pvc", "data")
    namespace.delete("vm", "a")
    namespace.wait_gone("pvc", "data")


def test_a_failed_import_shows_on_the_volume_and_its_vm(namespace):
    namespace.apply(
        data_volume("disk", {"http": {"url": "http://x.invalid/disk"}}), machine("a", mount("disk"))
    )
    namespace.wait(lambda: namespace.get("vm", "a")["status"]["printableStatus"] == "DataVolumeError")
    assert "x.invalid" in condition(namespace.get("dv", "disk"), "Running")["message"]


def test_a_data_volume_remakes_its_claim_and_can_orphan_it(namespace):
    namespace.apply(data_volume("disk", {"blank": {}}, immediate=True))
    wait_phase(namespace, "dv", "disk", "Succeeded")
    first = namespace.get("pvc", "disk")["metadata"]["uid"]
    namespace.delete("pvc", "disk")
    namespace.wait(lambda: namespace.get("pvc", "disk")["metadata"]["uid"] != first)
    wait_phase(namespace, "pvc", "disk", "Bound")
    namespace.delete("dv", "disk", propagation="Orphan")
    namespace.wait_gone("dv", "disk")
    assert "ownerReferences" not in namespace.get("pvc", "disk")["metadata"]


@pytest.mark.parametrize(
    ("volume", "read_only", "cause"),
    [
        (claim("disk", "128Mi"), False, "not enough space"),
        (claim("disk", "2Gi"), False, "not enough space"),
        (claim("disk", "4Gi"), True, "disk.img: read-only file system"),
        (blank(), True, "Failed to change ownership"),
    ],
)
def test_kubevirt_cannot_start_from_some_file_system_claims(namespace, volume, read_only, cause):
    namespace.apply(volume, machine("a", mount("disk", readOnly=read_only)))
    namespace.wait(lambda: cause in warnings(namespace, "VirtualMachineInstance", "SyncFailed"), cause)
    assert namespace.power_events("boot") == []
