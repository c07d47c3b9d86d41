"""Builds the Dockerfile and runs it as the chart says. Slow and needs root: run it with `make test-image`."""

import contextlib
import json
import os
import ssl
import subprocess

import pytest
import urllib3

from gridwire.sandbox import bootstrap
from tests.deploy.support import CHARTS, ROOT, container_arguments, only, rendered
from tests.support import sandboxes
from tests.wires.site import site, until

pytestmark = pytest.mark.timeout(1800)


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout.strip()


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """The command, with a store of its own that holds localhost/operator."""
    work = tmp_path_factory.mktemp("image")
    command = ["buildah", f"--root={work}/store", f"--runroot={work}/run"]
    mirror = os.environ.get("GRIDWIRE_DEBIAN_MIRROR", "").split()
    run("mmdebstrap", "--variant=apt", "bookworm", work / "base.tar", *mirror)
    try:
        base = run(*command, "from", "scratch")
        run(*command, "add", base, work / "base.tar", "/")
        run(*command, "commit", "--rm", base, "localhost/base")
        authorities = ssl.get_default_verify_paths().cafile
        run(
            *(*command, "build", "--isolation=chroot", "--pull-never", "--tag=localhost/operator"),
            *(f"--volume={authorities}:/run/authorities.crt:ro", "--build-arg=PIP_CERT=/run/authorities.crt"),
            *("--build-arg=PIP_INDEX_URL", "--build-arg=BASE=localhost/base", ROOT),
        )
        yield command
    finally:
        run(*command, "rm", "--all")
        run(*command, "rmi", "--all", "--force")


def container(buildah, workload, *options):
    """The command line that runs a program with the user, capabilities and root that a workload asks for."""
    (wanted,) = workload["spec"]["template"]["spec"]["containers"]
    context = wanted["securityContext"]
    name = run(*buildah, "from", "--pull-never", "--cap-drop=ALL", "localhost/operator")
    root = run(*buildah, "mount", name)
    # buildah has no --read-only, and itself writes to /etc and /run.
    read_only = ("usr", "opt", "var", "tmp", "run/lock") if context["readOnlyRootFilesystem"] else ()
    return [
        *(*buildah, "run", "--isolation=chroot"),
        *(f"--volume={root}/{each}:/{each}:ro" for each in read_only),
        *(f"--cap-add=CAP_{each}" for each in context["capabilities"].get("add", ())),
        *([f"--user={context['runAsUser']}"] if "runAsUser" in context else []),
        *(f"--env={each['name']}={each['value']}" for each in wanted["env"] if "value" in each),
        *(*options, name, "--"),
    ]


@contextlib.contextmanager
def started(*command):
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def sandbox(tmp_path_factory):
    with sandboxes.running(tmp_path_factory.mktemp("sandbox"), operator=False) as cluster:
        bootstrap.install_operator_account(cluster.api, cluster)
        yield cluster


def test_the_operator_runs_the_demo_without_root_on_a_read_only_file_system(buildah, sandbox, tmp_path):
    account = tmp_path / "account"
    account.mkdir()
    (account / "token").write_text(bootstrap.account_token(sandbox.api, "gridwire-system", "gridwire"))
    (account / "ca.crt").write_text((sandbox.pki / "ca.crt").read_text())
    (account / "namespace").write_text("gridwire-system")
    deployment = only(rendered(CHARTS / "gridwire"), "Deployment")
    # It shares the host's network, where the sandbox is, so it must listen on loopback.
    address = f"127.0.0.1:{sandbox.ports.operator}"
    arguments = [*container_arguments(deployment, POD_NAME="gridwire-0"), f"--listen={address}"]
    config = json.loads(run(*buildah, "inspect", "--type=image", "localhost/operator"))["OCIv1"]["config"]
    options = (
        "--env=KUBERNETES_SERVICE_HOST=127.0.0.1",
        f"--env=KUBERNETES_SERVICE_PORT={sandbox.ports.apiserver}",
        f"--volume={account}:/run/secrets/kubernetes.io/serviceaccount:ro",
    )
    inside = container(buildah, deployment, *options)
    assert run(*inside, "id", "--user") == "65532"
    writable = "find /* -regex '/\\(dev\\|proc\\|sys\\)' -prune -o ! -type l -writable -print || true"
    assert run(*inside, "sh", "-c", writable) == ""

    with started(*inside, *config["Entrypoint"], *arguments):
        namespace = sandbox.namespace()
        namespace.apply(ROOT / "examples/demo.yaml")
        assert namespace.wait_condition("gwapp", "demo")["status"]["ready"] == "5/5"
        (pod,) = deployment["spec"]["template"]["spec"]["containers"]
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert urllib3.request("GET", f"http://{address}{pod[probe]['httpGet']['path']}").status == 200


def test_the_node_agent_loads_its_rules_and_again_after_a_flush(buildah, sandbox, tmp_path):
    with site(sandbox, tmp_path, 1) as made:
        (node,) = made.nodes
        (pod,) = made.daemon_set["spec"]["template"]["spec"]["containers"]
        options = (f"--env=NODE_NAME={node.name}", f"--volume={made.kubeconfig}:/run/kubeconfig:ro")
        inside = container(buildah, made.daemon_set, *options)
        # The node's network belongs to a user namespace, and the machine's root has every right in it.
        with started(
            "nsenter", f"--net={node.net.path}", *inside, *pod["command"], "--kubeconfig=/run/kubeconfig"
        ):
            tables = until(lambda: node.net.run("nft", "list", "tables"), "the rules")
            assert "gridwire" in tables
            node.net.nft("flush ruleset")
            until(lambda: node.net.run("nft", "list", "tables") == tables, "the rules to come back")
