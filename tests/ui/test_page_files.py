"""What the page does to a file, and where it shows the file's faults."""

import pytest
from playwright.sync_api import expect

from tests.ui.samples import SHOP, SMALL, TIERS

pytestmark = pytest.mark.long

KEY = (
    "apiVersion: v1\r\nkind: Secret\nmetadata: {name: tls}\n"
    "stringData:\n  key: |\r\n    hunter2\r\n    hunter2\n  pin: hunter2\r\n---\n"
)


def saved(canvas, file):
    canvas.button("Save").dblclick()
    expect(canvas.page.get_by_text("Edited", exact=True)).to_be_hidden()
    expect(canvas.page.get_by_role("status")).to_contain_text("Saved")
    return file.read_bytes().decode()


def test_a_secret_is_masked_and_never_changed_unseen(canvas, offline, file):
    keys = canvas.page.keyboard
    file.write_bytes((KEY + SMALL).encode())
    canvas.visit(offline, file=file, view="source")
    expect(canvas.source.locator(".mask")).to_have_count(3)
    assert "hunter2" not in canvas.page.content()
    for line in ("key: |", "pin:"):
        canvas.source.locator(".cm-line", has_text=line).click()
        keys.press("End")
        if line == "pin:":
            for key in ("Backspace", "x"):
                keys.press(key)
                expect(canvas.page.get_by_role("alert")).to_contain_text("would change a secret")
        keys.type(" # note")
    expected = KEY.replace("|", "| # note").replace("pin: hunter2", "pin: hunter2 # note")
    assert saved(canvas, file) == expected + SMALL
    canvas.button("Show secrets").click()
    expect(canvas.source).to_contain_text("pin: hunter2 # note")


def test_keys_and_clicks_change_only_what_they_are_aimed_at(canvas, offline, file):
    keys = canvas.page.keyboard
    file.write_text(SHOP)
    canvas.visit(offline, file=file)
    canvas.pick("store")
    canvas.field("data *").focus()
    for key in ("ArrowUp", "ArrowDown", "ArrowDown", "ArrowDown", "Tab"):
        keys.press(key)
    expect(canvas.button("Undo")).to_be_disabled()

    canvas.field("Name").fill("db")
    canvas.pick("balancer")
    keys.press("Delete")
    expect(canvas.box("balancer")).to_be_hidden()
    expect(canvas.box("db")).to_be_visible()

    canvas.page.reload()
    expect(canvas.box("db")).to_be_visible()
    assert file.read_text() == SHOP


def test_a_save_takes_in_what_has_changed_on_disk(canvas, offline, file):
    file.write_text(SMALL)
    canvas.visit(offline, file=file, select="members:web")
    canvas.enter("title", "Mine")
    file.write_text(f"# Theirs.\n{SMALL}")
    assert saved(canvas, file) == f"# Theirs.\n{SMALL}".replace("First", "Mine")

    canvas.enter("title", "Mine again")
    file.write_text(theirs := SMALL.replace("First", "Theirs"))
    canvas.button("Save").click()
    expect(canvas.dialog).to_contain_text("both edited it at line 7")
    canvas.confirm("Save, taking theirs")
    expect(canvas.field("title")).to_have_value("Theirs")
    assert file.read_text() == theirs


def test_a_fault_marks_its_own_box_port_field_and_line(canvas, offline, file):
    file.write_text(TIERS)
    canvas.page.set_viewport_size({"width": 1024, "height": 700})
    canvas.visit(offline, file=file)
    expect(canvas.box("open").locator(".port.faulty")).to_contain_text("out")
    expect(canvas.page.locator(".box.faulty")).to_have_count(1)
    expect(canvas.button("Deploy…")).to_be_in_viewport(ratio=1)
    canvas.faults.get_by_text("is not connected").click()
    expect(canvas.field("Name")).to_have_value("open")
    expect(canvas.page.locator(".field.faulty")).to_contain_text("out (http output)")

    canvas.button("Line 19").click()
    expect(canvas.source).to_be_focused()
    canvas.page.keyboard.type("#")
    assert "\n#    lb:" in saved(canvas, file)
    canvas.page.go_back()
    expect(canvas.field("Name")).to_have_value("open")
