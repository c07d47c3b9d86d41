"""VolumeSnapshots and VolumeGroupSnapshots, with no operator involved."""

import pytest

SNAPSHOT = {"apiVersion": "snapshot.storage.k8s.io/v1", "kind": "VolumeSnapshot"}
GROUP = {"apiVersion": "groupsnapshot.storage.k8s.io/v1", "kind": "VolumeGroupSnapshot"}


def volume(name, storage_class="sandbox", source=None, size="1Gi", **labels):
    notes = {"cdi.kubevirt.io/storage.bind.immediate.requested": "true"}
    storage = {"storageClassName": storage_class, "resources": {"requests": {"storage": size}}}
    return {
        "apiVersion": "cdi.kubevirt.io/v1beta1",
        "kind": "DataVolume",
        "metadata": {"name": name, "annotations": notes, "labels": labels},
        "spec": {"source": source or {"blank": {}}, "storage": storage},
    }


def disk(namespace, name):
    namespace.wait_condition("dv", name)
    (path,) = namespace.cluster.volumes.glob(f"{namespace.name}.{name}.*")
    return path


def error(namespace, kind, name):
    return namespace.wait(lambda: namespace.get(kind, name)["status"]["error"]["message"], "an error")


def test_a_snapshot_holds_its_moment_and_takes_its_content_when_it_goes(namespace):
    namespace.apply(volume("a"))
    disk(namespace, "a").write_text("then")
    namespace.apply(
        SNAPSHOT | {"metadata": {"name": "s"}, "spec": {"source": {"persistentVolumeClaimName": "a"}}}
    )
    namespace.wait(lambda: namespace.get("volumesnapshots", "s")["status"]["creationTime"], "the cut")
    disk(namespace, "a").write_text("now")
    source = {"snapshot": {"namespace": namespace.name, "name": "s"}}
    namespace.apply(volume("b", source=source), volume("small", source=source, size="100Mi"))
    assert disk(namespace, "b").read_text() == "then"
    namespace.wait(
        lambda: "CloneValidationFailed" in str(namespace.get("dv", "small")["status"]), "a refusal"
    )

    content = namespace.get("volumesnapshots", "s")["status"]["boundVolumeSnapshotContentName"]
    namespace.delete("volumesnapshots", "s")
    namespace.wait_gone("volumesnapshots", "s")
    assert not namespace.get("volumesnapshotcontents", content) and not list(
        namespace.cluster.volumes.glob(f"{content}*")
    )


@pytest.mark.parametrize(
    ("storage_class", "spec", "words"),
    [
        ("sandbox-plain", {}, "0 of default VolumeSnapshotClass"),
        ("sandbox-block", {"volumeSnapshotClassName": "sandbox"}, "CSI driver is not"),
    ],
)
def test_a_claim_needs_a_class_of_its_own_driver(storage_class, spec, words, namespace):
    namespace.apply(volume("a", storage_class))
    disk(namespace, "a")
    namespace.apply(
        SNAPSHOT | {"metadata": {"name": "s"}, "spec": {"source": {"persistentVolumeClaimName": "a"}} | spec}
    )
    assert words in error(namespace, "volumesnapshots", "s")


def test_a_group_takes_one_driver_and_its_members_go_only_with_it(namespace):
    namespace.apply(
        volume("a", all="x", own="x"), volume("b", all="x", own="x"), volume("c", "sandbox-block", all="x")
    )
    for name in "abc":
        disk(namespace, name)
    for label in ("all", "own"):
        namespace.apply(
            GROUP
            | {"metadata": {"name": label}, "spec": {"source": {"selector": {"matchLabels": {label: "x"}}}}}
        )
    assert "CSI driver is not" in error(namespace, "volumegroupsnapshots", "all")
    namespace.wait(lambda: namespace.get("volumegroupsnapshots", "own")["status"]["readyToUse"], "the group")
    members = {
        each["spec"]["source"]["persistentVolumeClaimName"]: each
        for each in namespace.list("volumesnapshots")
    }
    assert members.keys() == {"a", "b"} and not any("labels" in each["metadata"] for each in members.values())
    namespace.delete("volumesnapshots", members["a"]["metadata"]["name"])
    assert len(namespace.list("volumesnapshots")) == 2
    namespace.delete("volumegroupsnapshots", "own")
    namespace.wait(lambda: not namespace.list("volumesnapshots"), "the members to go")
