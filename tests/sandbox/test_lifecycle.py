"""One sandbox of its own, in a deep directory, started through the command line."""

import click.testing
import pytest

from gridwire.cli.main import main
from gridwire.sandbox.api import Api, ApiError
from tests.support.cluster import Cluster, Namespace
from tests.support.kubevirt import config_map, machine


def gridwire(*arguments):
    return click.testing.CliRunner().invoke(main, ["sandbox", *map(str, arguments)])


def test_data_outlives_the_api_server_and_the_whole_sandbox(tmp_path):
    directory = tmp_path / ("deep, with spaces " * 8).strip() / "sandbox"
    up = ("up", "--dir", directory, "--no-guests", "--no-operator", "--nodes", 2)
    try:
        assert (result := gridwire(*up)).exit_code == 0, result.output
        assert "other options" in gridwire(*up, "--wires", "ovn").output
        cluster = Cluster(directory)
        namespace = Namespace(cluster, "default")
        mark = cluster.audit_mark()
        namespace.apply(config_map("kept", a="1"), config_map("lost", a="1"))
        namespace.wait(lambda: len(cluster.writes(mark, user="sandbox:admin")) == 2)
        namespace.apply(machine("a", nodeSelector={"kubernetes.io/hostname": "node-2"}))
        namespace.wait_condition("vm", "a")
        cluster.apiserver.kill()
        cluster.delete_in_etcd("ConfigMap", "default", "lost")
        assert gridwire("down", "--dir", directory).exit_code == 0
        assert [cluster.etcd.pid, cluster.agent.pid, cluster.controller_manager.pid] == [None] * 3

        assert (result := gridwire(*up)).exit_code == 0, result.output
        namespace = Namespace(Cluster(directory), "default")
        assert [each["metadata"]["name"] for each in namespace.list("ConfigMap")] == ["kept"]
        namespace.wait(lambda: len(namespace.power_events("ready")) == 2)
        assert namespace.wait(lambda: namespace.get("vmi", "a")["status"]["nodeName"]) == "node-2"
    finally:
        gridwire("down", "--dir", directory)


def test_a_directory_with_someone_elses_files_is_left_alone(tmp_path):
    (tmp_path / "kubeconfig").write_text("mine")
    result = gridwire("up", "--dir", tmp_path, "--no-guests")
    assert (result.exit_code, (tmp_path / "kubeconfig").read_text()) == (1, "mine")
    assert "is no sandbox" in result.output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["up", "--no-guests", "--upstream-crds", "."], "has no CRD for"), (["url", "x"], "no running node")],
)
def test_mistakes_are_named(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = gridwire(*arguments, "--dir", "sandbox")
    assert result.exit_code == 1
    assert cause in result.output


def test_the_operator_has_only_the_charts_rights(cluster):
    operator = Api(cluster.operator_kubeconfig)
    assert "items" in operator.request("GET", "/apis/kubevirt.io/v1/virtualmachines")
    with pytest.raises(ApiError, match="403"):
        operator.request("GET", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings")
