"""The page in headless Chromium."""

import itertools

import yaml
from playwright.sync_api import expect

from gridwire import paths
from tests.ui.samples import PASSWORD, SHOP, SMALL

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def draw_the_demo(canvas):
    canvas.enter("Name", "demo")
    canvas.enter("New property", "db_password")
    canvas.field("Source of db_password").select_option("Generated")
    canvas.enter("New volume", "notes")
    for name in ("gateway", "balancer", "web", "postgresql"):
        canvas.drop(f"system/{name}")
    canvas.enter("Name", "database")
    expect(canvas.box("database").get_by_role("img", name='mandatory property "password"')).to_be_visible()
    canvas.field("password *").select_option("From db_password")
    canvas.field("data *").select_option("notes")

    canvas.hold_wire("balancer.out", "database.in")
    expect(canvas.page.get_by_text("Protocol mismatch: http to postgresql")).to_be_visible()
    canvas.page.mouse.up()
    for ends in (("gateway.out", "balancer.in"), ("balancer.out", "web.in"), ("web.db", "database.in")):
        canvas.draw_wire(*ends)

    canvas.pick("web")
    canvas.enter("Replicas", "2")
    canvas.enter("title", "Gridwire demo")
    canvas.field("db_password").select_option("From db_password")
    canvas.pick("gateway")
    canvas.button("Expose in").click()
    canvas.enter("Name", "www")
    canvas.button("Add port").click()
    canvas.enter("Port", "80")


def test_draw_the_demo_deploy_change_and_stop_it(canvas, online, namespace):
    page, state = canvas.page, canvas.state
    canvas.visit(online)
    canvas.button("New application").click()
    page.get_by_label("Namespace").fill(namespace.name)
    draw_the_demo(canvas)
    expect(canvas.faults).to_have_text("No faults")
    assert canvas.objects() == [yaml.safe_load((paths.EXAMPLES / "demo.yaml").read_text())]

    canvas.button("Deploy…").click()
    expect(canvas.plan.get_by_role("row", name="create Instance")).to_have_count(5)
    assert namespace.list("gwapp") == []
    canvas.deploy()
    expect(state).to_contain_text("5 of 5 instances are ready")
    expect(canvas.box("web")).to_contain_text("Ready")
    expect(page.get_by_role("region", name="Events").get_by_role("row").first).to_be_visible()

    canvas.button("Canvas").click()
    canvas.pick("web")
    canvas.enter("title", "Changed")
    canvas.button("Deploy…").click()
    expect(canvas.plan.get_by_role("row", name="Instance")).to_contain_text(["web.0", "web.1"])
    canvas.deploy()
    application = namespace.wait_condition("gwapp", "demo")
    assert application["spec"]["members"]["web"]["properties"]["title"] == "Changed"

    canvas.power("Stop", "balancer.0", "database.0", "gateway.0", "web.0", "web.1")
    for member in ("gateway", "balancer", "web", "database"):
        expect(canvas.box(member)).to_contain_text("Stopped")
    namespace.wait(lambda: namespace.list("vmi") == [], "every guest to be off")
    canvas.button("Usage").click()
    expect(page.get_by_role("region", name="Usage")).to_contain_text("database.0")
    canvas.button("Gridwire").click()
    expect(page.get_by_role("row", name=f"{namespace.name} demo")).to_contain_text("Stopped")


def test_a_stale_or_managed_application_offers_its_yaml(canvas, online, target, namespace):
    namespace.apply(SMALL)
    canvas.visit(online, name="small", view="canvas", **target)
    canvas.pick("web")
    canvas.enter("title", "Mine")
    namespace.patch("gwapp", "small", {"spec": {"description": "Theirs"}})
    canvas.button("Deploy…").click()
    expect(canvas.plan).to_contain_text("has changed in the cluster")
    expect(canvas.button("Deploy", canvas.plan)).to_have_count(0)
    canvas.button("Discard mine and load the newer").click()
    expect(canvas.field("title")).to_have_value("First")
    expect(canvas.button("Undo")).to_be_disabled()

    namespace.patch("gwapp", "small", {"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "x"}}})
    canvas.enter("title", "Mine")
    canvas.button("Deploy…").click()
    expect(canvas.plan).to_contain_text("Argo CD manages this application")
    expect(canvas.button("Deploy", canvas.plan)).to_have_count(0)
    spec = yaml.safe_load(canvas.download(canvas.button("Download YAML")))["spec"]
    assert (spec["description"], spec["members"]["web"]["properties"]) == ("Theirs", {"title": "Mine"})


def test_a_file_is_edited_both_ways_with_no_cluster(canvas, offline, file):
    page = canvas.page
    file.write_text(SHOP)
    canvas.visit(offline, file=file)
    expect(canvas.box("store")).to_be_visible()
    boxes = [canvas.box(name).bounding_box() for name in ("balancer", "web", "store")]
    assert all(one["x"] + one["width"] < other["x"] for one, other in itertools.pairwise(boxes))

    canvas.pick("balancer", "web")
    canvas.enter("Name of the assembly", "front")
    expect(canvas.box("front")).to_contain_text("postgresql")
    canvas.box("front").dblclick()
    expect(canvas.wire("web.db", "db")).to_be_attached()
    canvas.button("shop").click()
    canvas.button("Undo").click()

    canvas.button("Source").click()
    source = page.get_by_label("YAML source")
    source.get_by_text("to: store.in").click()
    page.keyboard.press("End")
    page.keyboard.insert_text("\n    - {from: web.log, to: store.in}")
    expect(page.locator(".cm-lint-marker-error")).to_have_count(1)
    source.press("Control+End")
    expect(source).to_contain_text("password: ••••••••")
    assert PASSWORD not in page.content()

    canvas.button("Canvas").click()
    expect(page.locator(".wire-mark").get_by_role("img", name="protocol mismatch")).to_be_visible()
    canvas.wire("web.log", "store.in").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Delete")
    expect(canvas.faults).to_have_text("No faults")
    canvas.box("web").focus()
    page.keyboard.press("Enter")
    canvas.field("Class").focus()
    page.keyboard.press("Tab")
    page.keyboard.type("3")
    page.keyboard.press("Control+s")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert file.read_text() == SHOP.replace("\n\n    # Behind", "\n      replicas: 3\n\n    # Behind")


def test_names_and_descriptions_stay_text(canvas, offline, tmp_path):
    upload = tmp_path / "markup.yaml"
    singleton = {"description": MARKUP, "properties": {"p": {"default": MARKUP, "description": MARKUP}}}
    application = yaml.safe_load(SMALL)
    application["spec"] = {
        "classes": {"c": singleton},
        "members": {MARKUP: {"class": "c"}, "constructor": {}},
    }
    upload.write_text(yaml.safe_dump(application))
    canvas.visit(offline)
    canvas.page.locator("input[type=file]").set_input_files(upload)
    canvas.pick(MARKUP)
    expect(canvas.page.locator(".about")).to_have_text(MARKUP)
    expect(canvas.faults).to_contain_text(MARKUP)
    expect(canvas.page.locator("main :is(img, b)")).to_have_count(0)

    def background():
        return canvas.page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    canvas.page.emulate_media(color_scheme="dark")
    assert background() != light
    canvas.button("Switch between light and dark").click()
    expect(canvas.page.locator("body")).to_have_css("background-color", light)
