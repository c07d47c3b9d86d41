from tests.cli.running import appliance, deploy, manifest, replaced, uids


def application(**volume):
    members = {"db": {"class": "plain", "volumes": {"data": "orders"}}, "other": {"class": "plain"}}
    return manifest("Application", "app", members=members, volumes={"orders": {"size": "1Gi"} | volume})


def orders(gridwire):
    listed = gridwire.json("volume", "list", "app")["volumes"]
    return {each["claim"]: each["state"] for each in listed if each["name"] == "orders"}


def disk_file(namespace, claim):
    (path,) = namespace.cluster.volumes.glob(f"{namespace.name}.{claim}.*")
    return path


def test_a_volume_moves_with_its_data_to_where_the_manifest_says_and_back(gridwire, namespace):
    deploy(namespace, appliance("plain"), application())
    disk_file(namespace, "app-orders").write_text("rows")
    before = uids(namespace, "vmi")
    for arguments, words in (
        ([], "is already on sandbox as ReadWriteOnce"),
        (["--storage-class", "sandbox-blok"], 'did you mean "sandbox-block"'),
        (["--access-mode", "ReadWriteMany"], "offers only ReadWriteOnce"),
        (["--storage-class", "sandbox-block"], "Pass --yes"),
    ):
        assert words in gridwire.refusal("volume", "move", "app", "orders", *arguments)
    assert "is not a kept volume" in gridwire.refusal("volume", "move", "app", "db.0/boot", "-y")
    assert "it has no other" in gridwire.refusal("volume", "use", "app", "orders", "app-other", "-y")
    assert uids(namespace, "vmi") == before

    status = deploy(namespace, application(storageClass="sandbox-block"))["status"]
    assert "keeps its storage class" in str(status["notes"])
    gridwire("volume", "move", "app", "orders", "--yes", "--wait")
    (new,) = orders(gridwire).keys() - {"app-orders"}
    assert orders(gridwire) == {"app-orders": "Retained", new: "InUse"}
    assert replaced(before, uids(namespace, "vmi")) == {"db.0"}
    assert namespace.get("pvc", new)["spec"]["accessModes"] == ["ReadWriteMany"]
    assert disk_file(namespace, new).read_text() == "rows"
    assert "keeps its storage class" not in str(namespace.wait_condition("gwapp", "app")["status"])

    gridwire("volume", "use", "app", "orders", "app-orders", "--yes", "--wait")
    assert orders(gridwire) == {"app-orders": "InUse", new: "Retained"}


def test_a_move_that_fails_or_is_killed_leaves_the_volume_where_it_was(gridwire, namespace):
    deploy(namespace, appliance("plain"), application())
    never = {"name": namespace.name}
    storage_class = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "provisioner": "unknown.example",
    }
    namespace.apply(storage_class | {"metadata": never})
    claims, arguments = (
        uids(namespace, "pvc"),
        ("volume", "move", "app", "orders", "--storage-class", namespace.name, "-y"),
    )
    try:
        assert "CDI could not clone" in gridwire.refusal(*arguments)
    finally:
        namespace.delete("storageclass", namespace.name)
    namespace.wait(
        lambda: "db.0" in uids(namespace, "vmi") and uids(namespace, "pvc") == claims, "all to be as before"
    )
    assert orders(gridwire) == {"app-orders": "InUse"}

    # A killed move leaves its copy under this label.
    metadata = {"name": "half", "labels": {"gridwire.io/copy-for": "app"}}
    spec = {"source": {"blank": {}}, "storage": {"resources": {"requests": {"storage": "1Gi"}}}}
    namespace.apply(
        {"apiVersion": "cdi.kubevirt.io/v1beta1", "kind": "DataVolume", "metadata": metadata, "spec": spec}
    )
    assert gridwire("volume", "release", "app").stdout == "deleted the unfinished copy half\n"
    namespace.wait(
        lambda: uids(namespace, "pvc") == claims and "half" not in uids(namespace, "dv"), "it to go"
    )
