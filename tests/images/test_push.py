"""Pushes to Debian's docker-registry on loopback, which wants a password."""

import base64
import io
import json
import subprocess
import tarfile

import pytest
import urllib3
from click.testing import CliRunner

from gridwire import paths
from gridwire.cli.main import main
from gridwire.errors import GridwireError
from gridwire.images.push import push_disk
from gridwire.sandbox.layout import free_port

LOGIN = base64.b64encode(b"tester:only-here").decode()
# bcrypt of only-here.
HTPASSWD = "tester:$2b$04$abcdefghijklmnopqrstuu/Hf8YJGK4JVkPhY1fqBhGErqAxRIOe."
PATIENT = urllib3.Retry(200, backoff_factor=0.05, backoff_max=0.2)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    directory, address = tmp_path_factory.mktemp("registry"), f"127.0.0.1:{free_port()}"
    (directory / "htpasswd").write_text(HTPASSWD)
    config = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(directory)}},
        "http": {"addr": address},
        "auth": {"htpasswd": {"realm": "test", "path": str(directory / "htpasswd")}},
    }
    (directory / "config.yml").write_text(json.dumps(config))
    with subprocess.Popen(["docker-registry", "serve", directory / "config.yml"]) as server:
        try:
            urllib3.request("GET", f"http://{address}/v2/", retries=PATIENT)
            yield address
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def docker_config(registry, tmp_path, monkeypatch):
    """The login as `docker login` stores it, and no other."""
    monkeypatch.setenv("GRIDWIRE_CACHE", str(paths.cache_dir()))
    monkeypatch.delenv("REGISTRY_AUTH_FILE", raising=False)
    for variable in ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DOCKER_CONFIG"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "config.json").write_text(json.dumps({"auths": {registry: {"auth": LOGIN}}}))
    return tmp_path / "config.json"


def pull(registry, name, tag):
    """The one file of an image, with its header."""
    headers = {"Authorization": f"Basic {LOGIN}", "Accept": "application/vnd.oci.image.manifest.v1+json"}
    base = f"http://{registry}/v2/{name}"
    (layer,) = urllib3.request("GET", f"{base}/manifests/{tag}", headers=headers).json()["layers"]
    blob = urllib3.request("GET", f"{base}/blobs/{layer['digest']}", headers=headers).data
    assert layer["mediaType"].endswith("tar+gzip")
    with tarfile.open(fileobj=io.BytesIO(blob), mode="r|gz") as archive:
        ((header, content),) = [(each, archive.extractfile(each).read()) for each in archive if each.isfile()]
    return header, content


@pytest.mark.guests
def test_a_catalog_image_arrives_as_a_container_disk(registry):
    result = CliRunner().invoke(
        main, ["image", "push", "linux", "--registry", f"{registry}/team/", "--insecure"]
    )
    assert result.stdout == f"docker://{registry}/team/linux:1.0.0\n", result.output
    header, content = pull(registry, "team/linux", "1.0.0")
    assert (header.name, header.uid, header.mode) == ("disk/disk.qcow2", 107, 0o440)
    is_the_disk = content == paths.stored_image("docker://registry.example/gridwire/linux:1.0.0").read_bytes()
    assert is_the_disk


def test_a_tag_is_replaced_only_on_request(registry, tmp_path):
    def push(content, **options):
        (tmp_path / "disk").write_bytes(content)
        return push_disk(tmp_path / "disk", f"docker://{registry}/small:1", insecure=True, **options)

    assert [push(b"first"), push(b"first"), push(b"second", existing="keep")] == [
        "pushed",
        "unchanged",
        "kept",
    ]
    with pytest.raises(GridwireError, match="already holds another disk"):
        push(b"second")
    assert pull(registry, "small", "1")[1] == b"first"
    assert push(b"second", existing="replace") == "pushed"
    assert pull(registry, "small", "1")[1] == b"second"


def test_plain_http_and_a_missing_login_are_refused(registry, docker_config):
    with pytest.raises(GridwireError, match="HTTP response to HTTPS client"):
        push_disk(docker_config, f"docker://{registry}/refused:1")
    docker_config.write_text("{}")
    with pytest.raises(GridwireError, match=r"unauthorized|authentication required"):
        push_disk(docker_config, f"docker://{registry}/refused:1", insecure=True)


def test_the_catalogs_placeholder_registry_is_not_pushed_to():
    result = CliRunner().invoke(main, ["image", "push"])
    assert result.exit_code == 1
    assert "--registry" in result.stderr
