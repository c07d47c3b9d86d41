from tests.support.cluster import condition
from tests.support.kubevirt import claim, data_volume, machine, mount

IMAGE = {"registry": {"url": "docker://images.example/disk:1"}}


def wait_phase(namespace, kind, name, phase):
    namespace.wait(lambda: namespace.get(kind, name)["status"]["phase"] == phase, f"{name} to be {phase}")


def clone_of(namespace, name):
    return {"pvc": {"namespace": namespace.name, "name": name}}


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
    namespace.apply(claim("data"), machine("a", mount("data")))
    namespace.wait_condition("vm", "a")
    namespace.apply(data_volume("copy", clone_of(namespace, "data"), immediate=True))
    wait_phase(namespace, "dv", "copy", "CloneScheduled")
    namespace.apply(machine("a", run="Halted"))
    wait_phase(namespace, "dv", "copy", "Succeeded")


def test_a_claim_grows_and_is_protected_while_in_use(namespace):
    namespace.apply(machine("a", mount("data")))
    namespace.wait(lambda: namespace.get("vm", "a")["status"]["printableStatus"] == "ErrorPvcNotFound")
    namespace.apply(claim("data"))
    namespace.wait_condition("vm", "a")
    namespace.delete("pvc", "data")
    namespace.apply(claim("other"), machine("b", mount("other")))
    namespace.wait_condition("vm", "b")
    namespace.apply(claim("other", "1Gi"))
    namespace.wait(lambda: namespace.get("pvc", "other")["status"]["capacity"]["storage"] == "1Gi")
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
