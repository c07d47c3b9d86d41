"""What `adopt` and `handover` refuse. The manual's page covers the rest."""

from tests.support.kubevirt import data_volume, machine, mount


def legacy(namespace, run):
    namespace.apply(
        data_volume("root", {"blank": {}}, immediate=True), machine("old", mount("root"), run=run)
    )


def test_a_mistyped_name_gets_a_suggestion(gridwire, namespace):
    legacy(namespace, "Halted")
    assert 'did you mean "old"?' in gridwire.refusal("adopt", "olde", "--name", "app")


def test_a_running_machine_is_not_handed_to_a_member_that_would_stay_off(gridwire, namespace):
    legacy(namespace, "Halted")
    namespace.apply(gridwire("adopt", "old", "--name", "app").stdout)
    namespace.patch("vm", "old", {"spec": {"runStrategy": "Always"}})
    namespace.wait(lambda: namespace.get("vmi", "old")["status"]["phase"] == "Running")
    assert "would stay off" in gridwire.refusal("handover", "app", "--yes")
    assert namespace.get("vm", "old")["spec"]["runStrategy"] == "Always"


def test_an_undo_does_not_go_back_to_a_claim_that_the_data_has_left(gridwire, namespace):
    legacy(namespace, "Always")
    namespace.apply(gridwire("adopt", "old", "--name", "app").stdout)
    gridwire("handover", "app", "--yes", "--wait")
    gridwire("volume", "move", "app", "root", "--storage-class", "sandbox-block", "--yes")
    assert "the data of root is on the claim" in gridwire.refusal("handover", "app", "--undo", "--yes")
    assert namespace.get("gwapp", "app")
