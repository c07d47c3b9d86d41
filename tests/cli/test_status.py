import contextlib
import os
import signal
import subprocess

import pytest
import yaml

from gridwire.cli.status_view import application_tree
from tests.cli.running import SCRIPTS, appliance, as_text, deploy, manifest

SHOP = [
    appliance("server", terminals={"in": {"direction": "input", "protocol": "http"}}),
    appliance("client", terminals={"out": {"direction": "output", "protocol": "http"}}),
    manifest(
        "Application",
        "shop",
        members={
            "back": {"class": "server", "volumes": {"data": "orders"}},
            "front": {"class": "client", "replicas": 2},
        },
        volumes={"orders": {"size": "2Gi"}},
        wires="bridge",
        connections=[{"from": "front.out", "to": "back.in"}],
        expose={"www": {"to": "back.in"}},
    ),
]


@pytest.fixture(scope="module")
def namespace(cluster):
    with contextlib.closing(cluster.namespace()) as namespace:
        deploy(namespace, *SHOP)
        yield namespace


def test_the_tree_shows_instances_wires_volumes_endpoints_and_history(gridwire, namespace):
    lines = [" ".join(line.strip("│├└─ ").split()) for line in gridwire("status", "shop").stdout.splitlines()]
    assert lines[0].startswith("shop Running 3/3 ready")
    assert {
        "back.0 Ready node-1 cannot migrate: bridge wires",
        "front.1 Ready node-1 cannot migrate: bridge wires",
        "orders 2Gi",
        f"www http shop-www.{namespace}.svc:80",
    } <= set(lines)
    assert lines[lines.index("wires") + 1].startswith("back.in 198.18.")
    assert lines[-1].endswith("Running 3 of 3 instances are ready")


def test_lists_and_formats(gridwire, namespace):
    assert gridwire("status").stdout.splitlines()[1].split()[:3] == ["shop", "Running", "3/3"]
    assert [namespace.name, "shop"] in [
        line.split()[:2] for line in gridwire("status", "-A").stdout.splitlines()
    ]
    assert gridwire.json("status")["items"][0]["status"]["ready"] == "3/3"
    assert yaml.safe_load(gridwire("status", "shop", "-o", "yaml").stdout)["status"]["phase"] == "Running"


def test_a_guests_words_cannot_steer_the_terminal(namespace):
    application = namespace.get("gwapp", "shop")
    application["status"]["instances"][0] |= {
        "message": "hook failed\x1b[2J\r\nline two",
        "roles": {"main": "FAILED"},
    }
    tree = application_tree(application)
    assert "hook failed[2J\n" in tree and "line two" in tree and "main=" in tree


def test_the_cluster_and_the_files_give_one_graph(gridwire):
    drawn = gridwire("graph", "shop").stdout
    assert drawn == gridwire("graph", "-f", "-", input=as_text(*SHOP)).stdout
    assert "out → in" in drawn


def test_the_kubeconfig_is_read_as_kubectl_reads_it(offline, namespace, tmp_path, monkeypatch):
    config = yaml.safe_load(namespace.kubectl("config", "view", "--raw", "--flatten"))
    here = config["contexts"][0]["context"] | {"namespace": namespace.name}
    config["contexts"].append({"name": "shop", "context": here})
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    assert "cannot use the kubeconfig" in offline.refusal("status")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    assert 'no Application "none" in the namespace default' in offline.refusal("status", "none")
    assert "3/3" in offline("status", "shop", "--context", "shop").stdout
    assert "3/3" in offline("-n", namespace, "status", "shop").stdout
    assert "nowhere" in offline.refusal("status", "--context", "nowhere")


def test_it_is_a_kubectl_plugin_that_completes_names(namespace):
    def kubectl(*words):
        environment = {"PATH": f"{SCRIPTS}:{os.defpath}", "KUBECONFIG": namespace.cluster.kubeconfig}
        command = [namespace.cluster.bin / "kubectl", *words]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True
        ).stdout.split()

    assert "3/3" in kubectl("gridwire", "status", "-n", namespace.name)
    words = ["__complete", "gridwire", "stop", "-n", namespace.name, "shop", "fr"]
    assert kubectl(*words) == ["front", "front.0", "front.1", ":4"]


def test_the_shell_completes_names(offline, gridwire, monkeypatch):
    assert "_GRIDWIRE_COMPLETE" in offline("completion", "zsh").stdout
    words = ["gridwire", "status", *map(str, gridwire.flags), "s"]
    asked = {
        "_GRIDWIRE_COMPLETE": "bash_complete",
        "COMP_WORDS": " ".join(words),
        "COMP_CWORD": str(len(words) - 1),
    }
    assert offline.spawn(env=os.environ | asked).communicate()[0] == "plain,shop\n"


def test_watch_shows_each_change_until_it_is_interrupted(gridwire):
    with gridwire.spawn("status", "shop", "--watch") as process:
        assert "3/3 ready" in process.stdout.readline()
        gridwire("stop", "shop", "front.1")
        assert any(line.split()[-2:] == ["front.1", "Stopped"] for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("", 130)
    gridwire("start", "shop", "--wait")


def test_a_kubeconfig_with_no_authority_trusts_the_systems_and_no_other(cluster, tmp_path):
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    del config["clusters"][0]["cluster"]["certificate-authority-data"]
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    command = [SCRIPTS / "gridwire", "status", "--kubeconfig", tmp_path / "config"]

    def run(**variables):
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    assert run(SSL_CERT_FILE=str(cluster.pki / "ca.crt")).returncode == 0
    assert "CERTIFICATE_VERIFY_FAILED" in run().stderr
