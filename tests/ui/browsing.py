"""Starts `gridwire ui` and Chromium, and works the page as a user would. The benchmark uses it too."""

import contextlib
import json
import shutil
import subprocess
import sys
import urllib.parse
from pathlib import Path

import urllib3
import yaml
from playwright.sync_api import expect, sync_playwright

import hatch_build

ROOT = Path(__file__).parents[2]
GRIDWIRE = Path(sys.executable).with_name("gridwire")
PATIENCE_MS = 60_000
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def build_page():
    problem = hatch_build.build_page(ROOT / "web")
    assert problem is None, problem


class Refused(Exception):
    pass


@contextlib.contextmanager
def page_code(folder):
    """A function that calls the page's own code in Node.js."""
    script = folder / "edits.cjs"
    options = ["--bundle", "--platform=node", "--log-level=error", f"--outfile={script}"]
    esbuild = ROOT / "web/node_modules/.bin/esbuild"
    subprocess.run([esbuild, Path(__file__).with_name("edits.mjs"), *options], check=True)
    with subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:

        def call(*request):
            node.stdin.write(json.dumps(request).encode() + b"\n")
            node.stdin.flush()
            answer = json.loads(node.stdout.readline())
            if "error" in answer:
                raise Refused(answer["error"])
            return answer["result"]

        yield call


class Server:
    def __init__(self, url):
        self.url = url

    def request(self, call, **arguments):
        return urllib3.request("POST", f"{self.url}api/{call}", json=arguments, retries=False, timeout=60)

    def call(self, call, **arguments):
        response = self.request(call, **arguments)
        assert response.status == 200, response.data
        return response.json()

    def refusal(self, call, **arguments):
        response = self.request(call, **arguments)
        assert response.status == 422, response.data
        return response.json()["error"]


@contextlib.contextmanager
def server(*arguments):
    with subprocess.Popen(
        [GRIDWIRE, "ui", *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            yield Server(url)
        finally:
            process.terminate()


@contextlib.contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "the page's tests need Chromium on PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_FLAGS)


class Canvas:
    def __init__(self, browser, **options):
        self.page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options)
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors, self.requested = [], []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.faults = self.page.get_by_role("region", name="Faults")
        self.plan = self.page.get_by_role("dialog", name="Plan")
        self.state = self.page.get_by_role("complementary", name="State")
        self.activity = self.page.get_by_role("region", name="Activity")
        self.dialog = self.page.get_by_role("dialog")
        self.source = self.page.get_by_label("YAML source")

    def visit(self, server, **link):
        self.page.goto(f"{server.url}#{urllib.parse.urlencode(link)}")

    def panel(self, name):
        self.button(name, self.page.get_by_role("navigation", name="Records")).click()
        return self.page.get_by_role("region", name=name, exact=True)

    def power(self, verb, *instances):
        """Presses the button, and confirms once the dialog names just these instances."""
        self.button(verb, self.state).click()
        expect(self.dialog.get_by_role("listitem")).to_have_text(list(instances))
        self.confirm(verb)

    def confirm(self, verb):
        self.button(verb, self.dialog).click()
        expect(self.dialog).to_be_hidden()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.locator(".inspector").get_by_label(label, exact=True)

    def enter(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Enter")

    def box(self, name, section="members"):
        return self.page.locator(f'.react-flow__node[data-id="{section}:{name}"]')

    def pick(self, *names):
        for index, name in enumerate(names):
            self.box(name).locator(".box-head").click(modifiers=["Control"] if index else [])

    def pick_nothing(self):
        self.page.locator(".react-flow__pane").click(position={"x": 8, "y": 70})

    def drop(self, class_ref):
        self.button(f"Add {class_ref}").drag_to(self.page.locator(".react-flow__pane"))
        expect(self.box(class_ref.rpartition("/")[2])).to_be_visible()

    def hold_wire(self, source, destination):
        """Drags from one terminal to another, and does not let go."""
        self._port(source).hover()
        self.page.mouse.down()
        spot = self._port(destination).bounding_box()
        self.page.mouse.move(spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2, steps=3)

    def draw_wire(self, source, destination):
        self.hold_wire(source, destination)
        self.page.mouse.up()
        expect(self.wire(source, destination)).to_be_attached()

    def wire(self, source, destination):
        return self.page.get_by_label(f"Wire from {source} to {destination}", exact=True)

    def download(self, button=None):
        with self.page.expect_download() as download:
            (button or self.button("Download")).click()
        return download.value.path().read_bytes().decode()

    def objects(self):
        return list(yaml.safe_load_all(self.download()))

    def deploy(self):
        self.confirm("Deploy")

    def _port(self, ref):
        member, terminal = ref.split(".")
        return self.box(member).locator(f'[data-handleid="{terminal}"]')
