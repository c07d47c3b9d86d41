"""A member takes over a VirtualMachine, and the claim with a TPM is kept like any other."""

import pytest

from gridwire.model import kinds, labels
from tests.planner.support import Edits, box, member

WINDOWS = box(guest="none", machine={"firmware": "efi", "tpm": True})


def states(app):
    claims = app.children[kinds.CLAIM].values()
    return {
        each["metadata"]["labels"][labels.STATE_OF_VM]: each["metadata"]["uid"]
        for each in claims
        if labels.STATE_OF_VM in each["metadata"].get("labels", ())
    }


def adopting(is_stopped=False):
    app = Edits({"other": member("plain")}, [WINDOWS, box("plain")])
    app.cluster.add_claim("disk")
    app.cluster.add_stranger("old", "disk")
    old = app.children[kinds.VM]["old"]
    old["spec"]["template"]["spec"]["domain"]["devices"]["tpm"] = {"persistent": True}
    app.settle()
    old["spec"]["runStrategy"] = "Halted" if is_stopped else "Always"
    app.settle()
    app.new_boots()
    members = {"other": member("plain"), "a": member(data="v", adopts="old")}
    return app.write(members=members, volumes={"v": {"existingClaim": "disk"}})


@pytest.mark.parametrize("is_stopped", [False, True])
def test_it_starts_only_once_the_old_machine_is_gone_and_with_its_tpm(is_stopped):
    app = adopting(is_stopped)
    state = states(app)["old"]
    assert (
        "a.0 stays off for now: waits for `gridwire handover app` to end the VirtualMachine old"
        in app.foreseen()
    )
    assert (app.edit(), app.instance("a.0")["awaitsHandover"], states(app)) == ([], True, {"old": state})
    assert "app-a-0" not in app.children[kinds.VM]

    app.cluster.delete(kinds.VM, "old", orphan=True)
    app.settle()
    assert (app.new_boots(), app.phase, states(app)) == (["a.0"], "Running", {"app-a-0": state})


def test_no_handover_is_asked_for_while_its_successor_would_be_refused():
    app = adopting()
    app.cluster.refuses = lambda verb, kind, obj: kind is kinds.VM and verb == "create"
    app.edit()
    assert "awaitsHandover" not in app.instance("a.0")
    assert "denied by a policy" in app.instance("a.0")["message"]


def test_a_tpm_outlives_its_machine_a_rename_its_member_and_the_application():
    app = Edits({"a": member(), "b": member()}, [WINDOWS])
    first = states(app)
    assert app.remove(kinds.VM, "app-a-0") == ["a.0"]
    assert states(app) == first

    assert app.edit(members={"c": member(formerName="a"), "b": member()}) == ["c.0"]
    assert states(app) == {"app-c-0": first["app-a-0"], "app-b-0": first["app-b-0"]}

    app.edit(members={"b": member()})
    assert [(each["name"], each["state"]) for each in app.status["volumes"]] == [("a.0:tpm", "Retained")]

    app.delete()
    app.write(members={"a": member(), "b": member()}).create()
    app.settle()
    assert (states(app), app.phase, app.status.get("volumes")) == (first, "Running", None)


def test_a_newcomer_under_the_old_name_does_not_get_the_renamed_ones_tpm():
    app = Edits({"a": member()}, [WINDOWS])
    state = states(app)["app-a-0"]
    app.edit(members={"c": member(formerName="a"), "a": member(formerName="x")})
    assert states(app)["app-c-0"] == state != states(app)["app-a-0"]
    assert app.phase == "Running"


def test_a_lost_tpm_is_an_error_and_not_a_blank_one():
    app = Edits({"a": member()}, [WINDOWS])
    app.edit(state="Stopped")
    (name,) = (name for name in app.children[kinds.CLAIM] if name.startswith(labels.STATE_OF_VM))
    app.remove(kinds.CLAIM, name)
    assert (app.edit(state="Running"), app.phase, states(app)) == ([], "VolumeMissing", {})
    assert 'volume "a.0:tpm" held data' in app.message


def test_the_claim_that_a_migration_leaves_is_taken_over():
    app = Edits({"a": member()}, [WINDOWS])
    claims = app.children[kinds.CLAIM]
    del claims[next(name for name in claims if name.startswith(labels.STATE_OF_VM))]
    target = app.cluster.add_state_claim("app-a-0")["metadata"]["name"]
    status = app.running["a.0"]["status"] | {"migrationState": {"targetPersistentStatePVCName": target}}
    app.running["a.0"]["status"] = status
    app.reconcile()
    assert "ownerReferences" not in claims[target]["metadata"]
    app.settle()
    assert (app.phase, app.new_boots()) == ("Running", [])
