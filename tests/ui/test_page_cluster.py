"""Every button that changes a cluster does what its dialog says."""

import json

import pytest
from playwright.sync_api import expect

from tests.cli.running import appliance, deploy, manifest, replaced, uids
from tests.ui import browsing
from tests.ui.samples import SEATS, SMALL

pytestmark = pytest.mark.long

DESKS = ["seat.desk.0", "seat.1.desk.0", "seat.2.desk.0"]


def deployed(namespace, text, name):
    namespace.apply(text)
    return namespace.wait_condition("gwapp", name)


def title(namespace):
    return namespace.get("gwapp", "small")["spec"]["members"]["web"]["properties"]["title"]


def test_power_reaches_the_instances_that_it_names_and_the_address_keeps_them(
    canvas, online, target, namespace
):
    deployed(namespace, SEATS, "seats")
    before = uids(namespace, "vmi")
    canvas.visit(online)
    canvas.page.get_by_role("row", name=namespace.name).get_by_role("button").click()
    expect(canvas.state).to_contain_text("NodePort 3")
    expect(canvas.button("Start")).to_be_disabled()
    canvas.box("seat").dblclick()
    canvas.pick("desk")
    canvas.button("Stop").click()
    expect(canvas.dialog.get_by_role("definition")).to_have_text([target["context"], namespace.name, "seats"])
    canvas.confirm("Cancel")
    canvas.power("Stop", *DESKS)
    namespace.wait(lambda: uids(namespace, "vmi") == {"web.0": before["web.0"]})
    expect(canvas.button("Restart")).to_be_disabled()
    expect(canvas.panel("Events")).to_contain_text("PoweredOff")

    canvas.state.get_by_role("radio", name=DESKS[1]).check()
    canvas.page.reload()
    canvas.power("Start", DESKS[1])
    namespace.wait(lambda: uids(namespace, "vmi").keys() == {"web.0", DESKS[1]})

    canvas.page.go_back()
    running = uids(namespace, "vmi")
    canvas.pick("web")
    expect(canvas.panel("Events")).to_contain_text("Created")
    expect(canvas.panel("Events")).not_to_contain_text("PoweredOff")
    canvas.power("Restart", "web.0")
    namespace.wait(lambda: replaced(running, uids(namespace, "vmi")) == {"web.0"})
    canvas.page.go_back()
    expect(canvas.page.get_by_role("heading", name="Applications")).to_be_visible()


def test_a_file_goes_where_the_plan_says_and_merges_with_later_edits(
    canvas, cluster, built_page, namespace, tmp_path
):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: pw}\nstringData: {a: b}\n---\n"
    text = secret + SMALL.replace("{name: small}", f"{{name: small, namespace: {namespace.name}}}")
    (file := tmp_path / "small.yaml").write_text(text)
    deployed(namespace, SMALL, "small")
    with browsing.server("--kubeconfig", cluster.kubeconfig, file) as server:
        canvas.visit(server, file=file, select="members:web")
        with canvas.page.expect_response(lambda each: "Application/small" in (each.request.post_data or "")):
            canvas.button("Deploy…").click()
        expect(canvas.plan.get_by_role("row", name="Secret pw")).to_contain_text(namespace.name)
        canvas.confirm("Cancel")

        namespace.patch("gwapp", "small", {"spec": {"description": "Theirs"}})
        canvas.page.reload()
        canvas.enter("title", "Mine")
        canvas.button("Deploy…").click()
        expect(canvas.plan).to_contain_text("They changed description")
        canvas.button("Merge").click()
        canvas.deploy()
        assert (title(namespace), namespace.get("gwapp", "small")["spec"]["description"]) == (
            "Mine",
            "Theirs",
        )
        assert namespace.get("secret", "pw")
        assert canvas.download() == text.replace("First", "Mine") + "  description: Theirs\n"

        canvas.button("Canvas").click()
        canvas.pick("web")
        canvas.enter("title", "Mine again")
        namespace.patch("gwapp", "small", {"spec": {"members": {"web": {"properties": {"title": "Theirs"}}}}})
        canvas.button("Deploy…").click()
        expect(canvas.plan).to_contain_text("You both changed members.web.properties.title")
        canvas.button("Merge, taking theirs").click()
        expect(canvas.plan).to_contain_text("already in the cluster")
        canvas.confirm("Cancel")
        canvas.button("Undo").click()
        canvas.button("Deploy…").click()
        canvas.button("Merge, keeping mine").click()
        canvas.deploy()
        assert title(namespace) == "Mine again"


def test_a_correction_is_approved_and_a_revision_is_compared_and_rolled_back(
    canvas, online, target, namespace
):
    manual = f"{SMALL}  updatePolicy: Manual\n"
    namespace.rules({"config": "Broken", "crash": True, "message": "no room", "bootSeconds": 0.1})
    deployed(namespace, manual, "small")
    canvas.visit(online, name="small", **target)
    for word, state in (("Broken", "Failed"), ("Mended", "Ready")):
        namespace.apply(
            manual.replace("title: First", f"title: {word}, workers: {len(state)}").replace(
                "system/web,", f"system/web, resources: {{memory: {len(state)}00Mi}},"
            )
        )
        canvas.button("Review and approve…").click()
        expect(canvas.dialog.get_by_role("row", name="Instance")).to_contain_text(["web.0"])
        canvas.confirm("Approve")
        expect(canvas.box("web")).to_contain_text(state)
        expect(canvas.button("Review and approve…")).to_be_hidden()

    revisions = canvas.panel("Revisions")
    canvas.button("Compare", revisions.get_by_role("row", name="Revision 3")).click()
    expect(revisions.locator('[data-sign="+"]', has_text="title")).to_contain_text("Mended")
    canvas.button("Roll back…", revisions.get_by_role("row", name="Revision 1").last).click()
    expect(canvas.dialog.locator('[data-sign="+"]', has_text="title")).to_contain_text("First")
    assert "First" not in json.dumps(namespace.get("gwapp", "small")["spec"])
    canvas.confirm("Roll back")
    expect(canvas.activity).to_contain_text("that of revision 1")
    assert title(namespace) == "First"


def test_a_snapshot_is_taken_restored_undone_cloned_and_deleted(canvas, online, target, namespace):
    def application(word):
        member = {"class": "plain", "volumes": {"data": "orders"}, "properties": {"word": word}}
        return manifest("Application", "app", members={"db": member}, volumes={"orders": {"size": "1Gi"}})

    def word(name):
        return namespace.wait_condition("gwapp", name)["spec"]["members"]["db"]["properties"]["word"]

    deploy(namespace, appliance("plain"), application("monday"))
    canvas.visit(online, name="app", panel="snapshots", **target)
    canvas.button("Take a snapshot…").click()
    canvas.dialog.get_by_label("Name").fill("first")
    canvas.confirm("Take")
    expect(canvas.page.get_by_role("listitem", name="first")).to_contain_text("Ready")
    deploy(namespace, application("tuesday"))

    for button, told, expected in (
        ("Restore…", "snapshot first", "monday"),
        ("Undo the last restore…", "before", "tuesday"),
    ):
        canvas.button(button).click()
        expect(canvas.dialog.get_by_role("listitem")).to_have_text(["db.0"])
        canvas.confirm("Restore")
        expect(canvas.activity).to_contain_text(told)
        assert word("app") == expected

    canvas.button("Clone…").click()
    canvas.confirm("Clone")
    expect(canvas.activity).to_contain_text("app-copy is made")
    assert word("app-copy") == "monday"
    canvas.button("Delete…").click()
    canvas.confirm("Delete")
    namespace.wait_gone("gwsnap", "first")
    canvas.button("Show", canvas.activity).click()
    expect(canvas.state.get_by_role("heading", name="app-copy")).to_be_visible()
