"""One Application serves every test here, in the order in which they stand."""

import asyncio
import contextlib
import os
import pty
import random
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from gridwire.images.build import build_images
from gridwire.images.selection import catalog_recipes
from gridwire.kube.client import Client
from gridwire.manage.guests import ssh, subresources
from tests.cli.running import SCRIPTS, Gridwire, appliance, deploy, manifest, remove, uids

BOOT_SECONDS = 300
OPERATIONS = {
    "greet": {"run": 'echo "$word from $GRIDWIRE_INSTANCE"'},
    "fail": {"run": "echo sorry; exit 7"},
}


@pytest.fixture(scope="module")
def key():
    with ssh.throwaway_key() as key:
        yield key


def application(key, **volumes):
    return manifest(
        "Application",
        "app",
        members={"box": {"class": "box", "volumes": volumes}},
        volumes={"site": {"size": "256Mi"}, "notes": {"size": "64Mi"}},
        ssh={"authorizedKeys": [key.public]},
    )


@pytest.fixture(scope="module")
def namespace(guest_cluster, key):
    build_images(catalog_recipes("linux"))
    with contextlib.closing(guest_cluster.namespace()) as namespace:
        deploy(namespace, appliance("box", operations=OPERATIONS), application(key), timeout=BOOT_SECONDS)
        yield namespace


@pytest.fixture
def login(namespace, key):
    def run(application, command, input=""):
        process = Gridwire(namespace).spawn("ssh", application, "box", "-i", key.file, "--", command)
        output, errors = process.communicate(input)
        return process.returncode, output + errors

    return run


def test_run_gives_an_operations_output_and_exit_code(gridwire):
    assert gridwire("run", "app", "box", "greet").stdout == "one from box.0\n"
    (result,) = gridwire.json("run", "app", "box.0", "fail", code=7)["results"]
    assert (result["instance"], result["exitCode"], result["output"].strip()) == ("box.0", 7, "sorry")
    assert 'has no operation "grete"' in gridwire.refusal("run", "app", "box", "grete")


def test_the_kits_report_comes_through_the_api_server(namespace):
    async def read():
        async with Client.from_kubeconfig(namespace.cluster.kubeconfig) as kube:
            return await subresources.read_report(
                kube, await subresources.running_instance(kube, namespace.name, "app", None)
            )

    assert asyncio.run(read()).ready


def test_ssh_carries_input_output_and_the_exit_code(login):
    assert login("app", "tr a-z A-Z; exit 5", input="hello\n") == (5, "HELLO\n")


def test_stdio_serves_as_a_proxy_command(gridwire, key):
    proxy = shlex.join(map(str, [SCRIPTS / "gridwire", "ssh", "app", "--stdio", *gridwire.flags]))
    options = [f"-oProxyCommand={proxy}", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]
    command = ["ssh", "-F", "/dev/null", "-i", key.file, *options, "root@guest", "hostname"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "app-box-0\n"


def test_what_is_typed_on_the_console_shows_in_the_log(gridwire):
    keyboard, terminal = pty.openpty()
    with (
        gridwire.spawn("logs", "app", "-f") as log,
        gridwire.spawn("console", "app", stdin=terminal) as console,
    ):
        try:
            assert "Ctrl-]" in console.stderr.readline()
            os.write(keyboard, b"\r")
            assert any("#" in character for character in iter(lambda: console.stdout.read(1), ""))
            os.write(keyboard, b"echo answer-$((6 * 7))\r")
            assert any("answer-42" in line for line in console.stdout)
            os.write(keyboard, b"\x1d")
            assert console.wait() == 0
            assert any("answer-42" in line for line in log.stdout)
        finally:
            log.terminate(), console.terminate()
    os.close(keyboard), os.close(terminal)
    whole, tail = (gridwire("logs", "app", *flags).stdout for flags in ([], ["--tail", "3"]))
    assert "answer-42" in tail and len(tail) < len(whole)


def test_a_blank_volume_is_filled_before_its_first_use_and_read_back(
    gridwire, namespace, key, login, tmp_path
):
    site, noise = tmp_path / "site", random.Random(1).randbytes(1 << 20)
    (site / "a b").mkdir(parents=True)
    (site / "a b" / "$(noise)'é").write_bytes(noise)
    (site / "index.html").write_text("Hello\n")
    (site / "home").symlink_to("index.html")
    (site / "passwords").symlink_to("/etc/passwd")
    (site / "index.html").chmod(0o750)
    (site / "a b").chmod(0o700)

    def at_once(*copies):
        processes = [gridwire.spawn("volume", "cp", *each) for each in copies]
        return [(each.communicate()[1], each.returncode) for each in processes]

    results = at_once([site, "app/site:/www/it's", "--owner", "33"], [site / "index.html", "app/notes:/old/"])
    assert [code for _, code in results] == [0, 0], results
    assert list(uids(namespace, "gwapp")) == ["app"]
    assert "app-site" in namespace.get("configmap", "app-ledger")["data"]["ledger.json"]

    results = at_once(["app/site:/www/it's", tmp_path], ["app/notes:old/index.html", tmp_path / "page"])
    assert [code for _, code in results] == [0, 0], results
    assert (tmp_path / "page").read_text() == "Hello\n" and (
        tmp_path / "page"
    ).stat().st_mode & 0o777 == 0o750
    copy = tmp_path / "it's"
    assert sorted(path.name for path in copy.iterdir()) == ["a b", "home", "index.html", "passwords"]
    assert (copy / "passwords").readlink() == Path("/etc/passwd")
    assert (copy / "a b" / "$(noise)'é").read_bytes() == noise and (copy / "home").readlink() == Path(
        "index.html"
    )

    gridwire("volume", "cp", copy / "a b", "app/site:/back")
    deploy(namespace, application(key, data="site"), timeout=BOOT_SECONDS)
    assert login("app", "cd /srv/data/www/it*; stat -c %u index.html; cat home") == (0, "33\nHello\n")
    # Only root can keep another's ownership on this machine.
    owner = 0 if os.geteuid() else 33
    assert login("app", "stat -c '%u %a' /srv/data/back") == (0, f"{owner} 700\n")


def test_a_change_made_in_an_instance_appears_in_the_class_branched_from_it(gridwire, namespace, key, login):
    assert login("app", "echo carved >/etc/initials") == (0, "")
    printed = yaml.safe_load(gridwire("branch", "app", "box", "twig", "--yes").stdout)
    assert "gridwire.io/power" not in namespace.get("gwapp", "app")["metadata"].get("annotations", {})
    namespace.wait(lambda: "box.0" in uids(namespace, "vmi"), "the instance to be started again")
    image = printed["spec"]["volumes"]["boot"]["source"]["pvc"]["name"]
    remove(namespace, "app")
    assert set(uids(namespace, "pvc")) == {"app-site", "app-notes", image}

    keys = {"authorizedKeys": [key.public]}
    deploy(
        namespace,
        manifest("Application", "child", members={"box": {"class": "twig"}}, ssh=keys),
        timeout=BOOT_SECONDS,
    )
    assert gridwire("run", "child", "box", "greet").stdout == "one from box.0\n"
    assert login("child", "cat /etc/initials; hostname") == (0, "carved\nchild-box-0\n")


def test_the_cluster_conforms_and_is_left_as_it_was(guest_namespace):
    build_images(catalog_recipes("linux"))
    findings = Gridwire(guest_namespace).json("conformance")["findings"]
    checks = ["boot", "wires", "clones", "isolation", "management", "properties", "restart"]
    assert [(each["check"], each["result"]) for each in findings] == [
        *((check, "ok") for check in checks),
        ("migration", "warning"),
    ]
    kinds = ("vm", "vmi", "dv", "pvc", "configmap", "secret", "nad", "networkpolicy")
    guest_namespace.wait(
        lambda: not any(guest_namespace.list(kind, "gridwire.io/application") for kind in kinds), "all to go"
    )
