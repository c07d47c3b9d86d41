import json
import os
import pty

from tests.cli.running import appliance, deploy, manifest, remove, uids


def application(**members):
    properties, volumes = {"password": {"generate": True}}, {"orders": {"size": "1Gi"}}
    members["db"] = {
        "class": "plain",
        "volumes": {"data": "orders"},
        "properties": {"word": {"from": "password"}},
    }
    return manifest("Application", "app", members=members, volumes=volumes, properties=properties)


def initialised(namespace):
    return json.loads(namespace.get("configmap", "app-ledger")["data"]["ledger.json"]).get("initialised", [])


def test_a_retained_volume_is_reattached_under_a_new_name_and_then_purged(gridwire, namespace):
    deploy(
        namespace,
        appliance("plain"),
        appliance("precious", disposable=False),
        application(old={"class": "precious"}),
    )
    claim = gridwire.volumes("app")["old.0/boot"]["claim"]
    uid = uids(namespace, "pvc")[claim]
    assert "is in use by app/old.0" in gridwire.refusal("volume", "purge", "app", "old.0/boot", "--yes")
    deploy(namespace, application())
    assert gridwire.volumes()["old.0/boot"]["state"] == "Retained"

    deploy(namespace, application(new={"class": "precious", "formerName": "old"}))
    assert gridwire.volumes()["old.0/boot"]["users"] == ["app/new.0"]
    assert uids(namespace, "pvc")[claim] == uid
    gridwire("stop", "app", "new", "--wait")
    assert "is in use by app/new.0" in gridwire.refusal("volume", "purge", "app", claim, "--yes")

    deploy(namespace, application())
    namespace.wait_gone("vm", "app-new-0")
    assert "Pass --yes" in gridwire.refusal("volume", "purge", "app", "--all")
    gridwire("volume", "purge", "app", code=2)
    assert claim in initialised(namespace) and uids(namespace, "pvc")[claim] == uid
    assert (
        gridwire("volume", "purge", "app", "--all", "-y").stdout
        == f"purged volume old.0/boot (Retained, claim {claim})\n"
    )
    assert claim not in uids(namespace, "pvc") | uids(namespace, "dv")
    assert initialised(namespace) == ["app-orders"]


def test_purging_a_missing_volume_accepts_its_loss(gridwire, namespace):
    deploy(namespace, appliance("plain"), application())
    gridwire("stop", "app", "--wait")
    namespace.delete("pvc", "app-orders")
    namespace.wait_condition("gwapp", "app", "Stalled")
    assert gridwire.volumes()["orders"]["state"] == "Missing"
    assert "no Retained volume" in gridwire("volume", "purge", "app", "--all", "-y").stderr
    gridwire("volume", "purge", "app", "orders", "--yes")
    gridwire("start", "app", "--wait")
    assert gridwire.volumes()["orders"]["state"] == "InUse"


def test_all_that_a_deleted_application_leaves_is_purged_once_the_user_agrees(gridwire, namespace):
    def answer(word, meanwhile=lambda: None):
        keyboard, terminal = pty.openpty()
        with gridwire.spawn("volume", "purge", "app", "--all", stdin=terminal) as process:
            question = [process.stderr.readline() for _ in range(4)]
            meanwhile()
            os.write(keyboard, f"{word}\n".encode())
            said = "".join(question) + process.stderr.read()
        os.close(keyboard), os.close(terminal)
        return process.returncode, said

    deploy(namespace, appliance("plain"), application())
    remove(namespace, "app")
    stranger = {"name": "stranger", "labels": {"gridwire.io/application": "app"}}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    namespace.apply({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": stranger, "spec": spec})
    assert {name: each["state"] for name, each in gridwire.volumes().items()} == {"orders": "Retained"}

    code, said = answer("n")
    assert code == 1 and all(name in said for name in ("app-orders", "app-ledger", "app-generated"))
    code, said = answer("y", meanwhile=lambda: deploy(namespace, application()))
    assert code == 1 and "is in use by app/db.0" in said
    remove(namespace, "app")
    assert "app-orders" in uids(namespace, "pvc")

    gridwire("volume", "purge", "app", "--all", "--yes")
    assert list(uids(namespace, "pvc")) == ["stranger"]
    assert not namespace.get("configmap", "app-ledger") and not namespace.get("secret", "app-generated")
    assert "nothing is left" in gridwire.refusal("volume", "purge", "app", "--all", "--yes")


def test_a_killed_copy_keeps_a_second_writer_off_until_the_volume_is_released(gridwire, namespace, tmp_path):
    def copying():
        process = gridwire.spawn("volume", "cp", tmp_path, "app/orders:/")
        namespace.wait(lambda: "copier.0" in uids(namespace, "vmi"), "the copier to be powered on")
        return process

    deploy(namespace, appliance("plain"), application())
    gridwire("stop", "app", "--wait")
    namespace.rules({"instance": r"copier\.0", "ready": False})
    with copying() as process:
        process.terminate()
        assert process.wait() == 143 and "Traceback" not in process.stderr.read()
    assert list(uids(namespace, "gwapp")) == ["app"] and not uids(namespace, "vmi")
    assert [name for name in uids(namespace, "configmap") if name.startswith("gridwire-cp")] == []

    with copying() as process:
        process.kill()
    assert "is locked by gridwire-cp-" in gridwire.refusal("start", "app", "--wait", "--timeout", "1")
    assert list(uids(namespace, "vmi")) == ["copier.0"]
    assert gridwire("volume", "release", "app").stdout == "released the claim app-orders\n"
    namespace.wait(lambda: list(uids(namespace, "vmi")) == ["db.0"], "its owner to have the volume back")
