"""The page and one real guest: its site, an operation, its console and its log."""

import contextlib

import pytest
from playwright.sync_api import expect

from gridwire.images.build import build_images
from gridwire.images.selection import catalog_recipes
from tests.cli.running import appliance, deploy, manifest
from tests.ui import browsing

pytestmark = [pytest.mark.long, pytest.mark.sandbox]

BOOT_SECONDS = 300
SITE = {
    "terminals": {"in": {"direction": "input", "protocol": "http"}},
    "roles": {
        "main": {
            "start": "mkdir -p /tmp/www; echo 'A small site' >/tmp/www/index.html; busybox httpd -h /tmp/www"
        }
    },
    "operations": {"count": {"run": r"seq 3000; printf '\033[31mred\033[0m\n'"}},
}


def test_a_guest_is_reached_from_the_page(canvas, built_page, guest_cluster):
    page = canvas.page
    build_images(catalog_recipes("linux"))
    application = manifest(
        "Application", "app", members={"box": {"class": "box"}}, expose={"www": {"to": "box.in"}}
    )
    with (
        contextlib.closing(guest_cluster.namespace()) as namespace,
        browsing.server("--kubeconfig", guest_cluster.kubeconfig) as server,
    ):
        deploy(namespace, appliance("box", **SITE), application, timeout=BOOT_SECONDS)
        context = server.call("session")["contexts"][0]["name"]
        canvas.visit(server, context=context, namespace=namespace.name, name="app")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Open www").click()
        expect(opened.value.locator("body")).to_have_text("A small site")
        opened.value.close()

        canvas.button("Run count").click()
        canvas.confirm("Run")
        canvas.button("Source").click()
        canvas.button("Show", canvas.activity).click()
        output = page.get_by_role("region", name="Output")
        expect(output.locator(".xterm-fg-1")).to_have_text("red")
        expect(output).to_contain_text("only the end of the output")
        expect(canvas.panel("Events")).to_contain_text("operation count on box.0 exited with 0")

        console = canvas.panel("Console")
        canvas.button("Attach to box.0").click()
        expect(console.get_by_role("status")).to_contain_text("Attached")
        page.keyboard.type("\necho $((6 * 7))th\n")
        expect(console).to_contain_text("42th")
        expect(canvas.panel("Serial log")).to_contain_text("42th")
        expect(canvas.panel("Console")).to_contain_text("42th")
        console.locator(".xterm").click()
        page.keyboard.press("Control+]")
        expect(canvas.button("Attach to box.0")).to_be_focused()

        canvas.power("Stop", "box.0")
        expect(canvas.box("box")).to_contain_text("Stopped")
        log = canvas.panel("Serial log")
        expect(log).to_contain_text("the last output that was seen")
        expect(log).to_contain_text("Power down")
