"""Who may talk to the server, and what it does to files."""

import base64
import shutil
import socket
import subprocess
import sys
import urllib.parse
import zipfile

import pytest
import urllib3

from gridwire.errors import GridwireError
from gridwire.kube.kubeconfig import Context
from gridwire.ui import server
from gridwire.ui.clusters import Clusters
from gridwire.ui.editing import Editing
from gridwire.ui.files import Files
from tests.ui import browsing
from tests.ui.samples import PASSWORD, SHOP


def status(method, url, **headers):
    return urllib3.request(method, url, body=b"{}", headers=headers, retries=False).status


@pytest.mark.parametrize(("method", "path"), [("GET", ""), ("GET", "page.js"), ("POST", "api/session")])
def test_every_request_needs_the_token_the_host_and_the_origin(offline, method, path):
    address = urllib.parse.urlsplit(offline.url)
    origin, url = f"http://{address.netloc}", offline.url + path
    assert status(method, url) == status(method, url, Origin=origin) == 200
    assert status(method, url, Host=f"localhost:{address.port}") == 200
    for wrong in (f"{origin}/{path}", f"{offline.url[:-2]}/{path}", f"{origin}/{'x' * 32}/{path}"):
        assert status(method, wrong) == 403
    for host in ("shop.example", f"localhost.shop.example:{address.port}", f"shop.example@{address.netloc}"):
        assert status(method, url, Host=host) == 403
    for other in ("http://shop.example", "null", f"http://127.0.0.1:{address.port + 1}"):
        assert status(method, url, Origin=other) == 403


@pytest.mark.parametrize("path", ["console", "site"])
def test_the_console_and_the_way_to_a_site_are_guarded_too(offline, path):
    assert status("GET", offline.url + path) == 400
    assert status("GET", offline.url + path, Origin="http://shop.example") == 403
    assert status("GET", f"{offline.url[:-2]}/{path}") == 403


def test_the_page_may_load_nothing_from_elsewhere_and_cannot_be_framed(offline):
    policy = urllib3.request("GET", offline.url).headers["Content-Security-Policy"]
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))


def test_each_launch_has_its_own_token(offline):
    with browsing.server() as other:
        assert urllib.parse.urlsplit(other.url).path != urllib.parse.urlsplit(offline.url).path


def test_only_files_of_the_command_line_can_be_read_or_written(offline, folder):
    other = folder / "other.yaml"
    other.write_text(SHOP)
    assert "was not named" in offline.refusal("open_file", file=str(other))
    assert "was not named" in offline.refusal("save_file", file=str(other), text="", version="")
    assert status("GET", f"{offline.url}..%2Fserver.py") in (403, 404)


def test_a_bad_request_names_its_field(offline):
    assert offline.refusal("open_file", file=7) == "request: file: must be a string; put quotes around it"


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")], ids=str
)
def test_a_file_is_saved_in_the_form_that_it_had(offline, file, encoding, newline):
    file.write_text(SHOP, encoding, newline=newline)
    file.chmod(0o600)
    opened = offline.call("open_file", file=str(file))
    assert [opened["text"][start:end] for start, end in opened["secrets"]] == [PASSWORD]
    offline.call(
        "save_file", file=str(file), text=opened["text"].replace("1Gi", "2Gi"), version=opened["version"]
    )
    assert file.read_bytes() == SHOP.replace("1Gi", "2Gi").replace("\n", newline).encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o600
    form = {"encoding": opened["encoding"], "has_bom": opened["hasBom"]}
    downloaded = offline.call("download", text=opened["text"].replace("1Gi", "2Gi"), **form)
    assert base64.b64decode(downloaded) == file.read_bytes()


def test_each_line_keeps_its_own_ending(offline, file):
    file.write_bytes(mixed := SHOP.replace("\n", "\r\n", 1).encode())
    opened = offline.call("open_file", file=str(file))
    offline.call("save_file", file=str(file), text=opened["text"], version=opened["version"])
    assert file.read_bytes() == mixed


def test_a_file_that_changed_on_disk_is_not_overwritten(offline, file):
    file.write_text(SHOP)
    opened = offline.call("open_file", file=str(file))
    file.write_text(SHOP + "# newer\n")
    assert "has changed since" in offline.refusal(
        "save_file", file=str(file), text=opened["text"], version=opened["version"]
    )
    assert file.read_text().endswith("# newer\n")


def test_a_file_that_is_not_yaml_opens_to_be_mended_and_is_not_saved_so(offline, file):
    file.write_text(SHOP.replace(PASSWORD, f'"{PASSWORD}'))
    opened = offline.call("open_file", file=str(file))
    assert opened["secrets"] is None
    message = offline.refusal("save_file", file=str(file), text=opened["text"], version=opened["version"])
    assert "line " in message
    assert PASSWORD not in message


def test_a_file_that_is_not_text_is_refused(offline, file):
    file.write_text(SHOP, "latin-1")
    assert "is not UTF-8 text" in offline.refusal("open_file", file=str(file))


@pytest.mark.parametrize(
    "spec", ["{members: 3}", "{members: {a: 3, b: {class: []}}}", "{classes: {c: {guest: 1}}}"]
)
def test_a_misshapen_spec_has_faults_and_still_a_catalog(offline, spec):
    text = f"apiVersion: gridwire.io/v1alpha1\nkind: Application\nmetadata: {{name: a}}\nspec: {spec}"
    analysis = offline.call("analyse", text=text, context="", namespace="default")
    assert analysis["faults"]
    assert "system/web" in [entry["ref"] for entry in analysis["drawing"]["palette"]]


def test_contexts_are_listed_current_first_and_without_credentials(tmp_path):
    kubeconfig = tmp_path / "config"
    kubeconfig.write_text(
        "current-context: public\nclusters: []\nusers: [{name: me, user: {token: hunter2}}]\ncontexts:\n"
        "- {name: private, context: {cluster: a, user: me, namespace: shop}}\n"
        "- {name: public, context: {cluster: b, user: me}}\n"
    )
    assert Clusters(kubeconfig, None).contexts() == [
        Context("public", "default"),
        Context("private", "shop"),
    ]


async def test_drawing_goes_on_while_the_cluster_is_down(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        (tmp_path / "config").write_text(
            f"clusters: [{{name: a, cluster: {{server: 'http://127.0.0.1:{deaf.getsockname()[1]}'}}}}]\n"
            "users: [{name: me, user: {}}]\ncontexts: [{name: down, context: {cluster: a, user: me}}]\n"
        )
        clusters = Clusters(tmp_path / "config", None)
        editing = Editing(clusters, Files([]))
        first = await editing.analyse(SHOP, "down", "default")
        # A closed client fails any request, so the second answer has not waited for one.
        await clusters.close()
        assert await editing.analyse(SHOP, "down", "default") == first
    assert first.faults == []
    assert "bundled catalog" in first.notes[0]


async def test_without_a_built_page_it_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "PAGE", tmp_path)
    with pytest.raises(GridwireError, match=r"Node\.js 18"):
        await server.serving(0, None, None, []).__aenter__()


@pytest.mark.parametrize("has_page", [True, False])
def test_a_wheel_builds_without_node_and_holds_the_page_if_there_is_one(built_page, tmp_path, has_page):
    for name in ("pyproject.toml", "hatch_build.py", "README.md"):
        shutil.copy(browsing.ROOT / name, tmp_path)
    (tmp_path / ".gitignore").write_text("static/\n")
    (tmp_path / "web").mkdir()
    ignored = shutil.ignore_patterns("__pycache__", *([] if has_page else ["static"]))
    shutil.copytree(server.PAGE.parent, tmp_path / "operator/gridwire/ui", ignore=ignored)
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel"]
    built = subprocess.run(
        command, cwd=tmp_path, env={"PATH": ""}, capture_output=True, text=True, check=True
    )
    assert "needs Node.js" in built.stderr + built.stdout
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert "gridwire/ui/server.py" in wheel.namelist()
        assert ("gridwire/ui/static/page.js" in wheel.namelist()) == has_page
