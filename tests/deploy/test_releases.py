"""Real Helm releases under a running application. The sandbox has no kubelet, so the test starts the operator."""

import contextlib
import json
import os
import sys
from pathlib import Path

import pytest
import urllib3

from gridwire.sandbox import bootstrap, credentials
from gridwire.sandbox.processes import Daemon
from tests.deploy.support import (
    CHARTS,
    IMAGE,
    ROOT,
    container_arguments,
    editable_copy,
    helm,
    identities,
    refusal,
)
from tests.support import sandboxes
from tests.support.cluster import Namespace

pytestmark = pytest.mark.cluster

OPERATOR = ("gridwire", "--namespace=gridwire-system")
CATALOG = ("system", "--namespace=system")
VALUES = (IMAGE, "--set=catalogs={system,webapp}")
REGISTRY = "--set=registry=images.test/gridwire"
PRECIOUS = ("vm", "vmi", "dv", "pvc", "secret")


def operator_pod(cluster):
    """The Deployment's own command line, with the rights of its ServiceAccount."""
    home, address = Namespace(cluster, "gridwire-system"), f"127.0.0.1:{cluster.ports.operator}"

    def command():
        deployment = home.get("deployment", "gridwire")
        account = deployment["spec"]["template"]["spec"]["serviceAccountName"]
        token = bootstrap.account_token(cluster.api, home.name, account)
        credentials.write_kubeconfig(cluster, cluster.operator_kubeconfig, token)
        arguments = container_arguments(deployment, POD_NAME="gridwire-0")
        outside = [f"--kubeconfig={cluster.operator_kubeconfig}", f"--listen={address}"]
        return [sys.executable, "-m", "gridwire.controller", *arguments, *outside]

    def is_ready():
        with contextlib.suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", f"http://{address}/readyz", retries=False).status == 200

    return Daemon(cluster, "operator", command, is_ready)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A cluster that had nothing of Gridwire until Helm installed both charts."""
    with sandboxes.running(tmp_path_factory.mktemp("releases"), operator=False) as cluster:
        cluster.kubectl("delete", "--filename", ROOT / "crds")
        cluster.kubectl("label", "namespace/gridwire-system", "pod-security.kubernetes.io/enforce=restricted")
        helm("install", *OPERATOR, CHARTS / "gridwire", *VALUES, cluster=cluster)
        cluster.kubectl("wait", "--for=condition=Established", "--filename", ROOT / "crds")
        helm("install", *CATALOG, CHARTS / "gridwire-catalog", REGISTRY, cluster=cluster)
        operator_pod(cluster).start()
        yield cluster


@pytest.fixture(scope="module")
def demo(site):
    namespace = site.namespace()
    namespace.apply(ROOT / "examples/demo.yaml")
    namespace.wait_condition("gwapp", "demo")
    namespace.wait_gone("dv", "demo-notes")
    return namespace


@pytest.fixture
def undisturbed(demo):
    """Fails the test if an instance restarted or a volume went."""
    before = identities(demo, *PRECIOUS)
    assert {kind for kind, _ in before} == set(PRECIOUS)
    yield
    # A new generation proves that an operator has compiled the application since.
    generation = demo.get("gwapp", "demo")["metadata"]["generation"]
    demo.patch("gwapp", "demo", {"spec": {"description": f"after {generation}"}})
    demo.wait_condition("gwapp", "demo")
    # That edit is one more revision.
    after = identities(demo, *PRECIOUS)
    assert {key: after[key] for key in after if key in before or "-revision-" not in key[1]} == before
    assert demo.power_events("shutdown", "off", "crash") == []


def try_pod(site, namespace, workload):
    pod = {"apiVersion": "v1", "kind": "Pod", **workload["spec"]["template"]}
    pod["metadata"]["name"] = "trial"
    arguments = ("create", "--namespace", namespace, "--dry-run=server", "--filename=-")
    return site.kubectl(*arguments, input=json.dumps(pod), check=False)


def test_the_operators_pods_pass_restricted_admission(site):
    deployment = Namespace(site, "gridwire-system").get("deployment", "gridwire")
    node_rules = Namespace(site, "kube-system").get("daemonset", "gridwire-system-node-rules")

    assert deployment["spec"]["replicas"] == 2
    assert try_pod(site, "gridwire-system", deployment).returncode == 0
    assert "violates PodSecurity" in try_pod(site, "gridwire-system", node_rules).stderr
    assert try_pod(site, "kube-system", node_rules).returncode == 0


def test_guests_admit_the_operators_pods(site, demo):
    pod = Namespace(site, "gridwire-system").get("deployment", "gridwire")["spec"]["template"]
    peer = demo.get("networkpolicy", "demo-management")["spec"]["ingress"][0]["from"][0]

    assert peer["podSelector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()
    assert peer["namespaceSelector"]["matchLabels"] == {"kubernetes.io/metadata.name": "gridwire-system"}


@pytest.mark.parametrize(("role", "verbs"), [("view", {"list"}), ("edit", {"list", "create", "delete"})])
def test_the_usual_roles_cover_the_three_kinds(site, demo, role, verbs):
    demo.kubectl("create", "rolebinding", role, f"--clusterrole={role}", f"--user={role}")

    def may(verb, resource, subresource=""):
        wish = {"namespace": demo.name, "group": "gridwire.io", "resource": resource, "verb": verb}
        review = {"spec": {"user": role, "resourceAttributes": wish | {"subresource": subresource}}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return site.api.request("POST", path, review)["status"]["allowed"]

    demo.wait(lambda: all(may(verb, "applications") for verb in verbs), "the roles to aggregate")
    for resource in ("applications", "assemblies", "applianceclasses"):
        assert {verb for verb in ("list", "create", "delete") if may(verb, resource)} == verbs
        assert not may("update", resource, "status")


def test_the_operator_upgrades_with_its_crds_and_rolls_back(site, undisturbed, tmp_path):
    def short_names():
        crd = site.api.request("GET", site.api.resource("crd").path(None, "assemblies.gridwire.io"))
        return crd["spec"]["names"]["shortNames"]

    newer = editable_copy("gridwire", tmp_path)
    crd = newer / "files/crds/assemblies.gridwire.io.yaml"
    crd.write_text(crd.read_text().replace("- gwasm", "- gwnewer"))

    helm("upgrade", *OPERATOR, newer, *VALUES, "--set=image.tag=next,logLevel=debug", cluster=site)
    assert short_names() == ["gwnewer"]
    operator_pod(site).restart()

    helm("rollback", *OPERATOR, cluster=site)
    assert short_names() == ["gwasm"]


def test_uninstalling_keeps_everything_and_installing_again_resumes(site, demo, undisturbed):
    classes = identities(Namespace(site, "system"), "gwclass", "gwasm")

    helm("uninstall", *CATALOG, cluster=site)
    helm("uninstall", *OPERATOR, cluster=site)
    operator_pod(site).stop()

    assert Namespace(site, "gridwire-system").list("deployment") == []
    assert identities(Namespace(site, "system"), "gwclass", "gwasm") == classes
    assert site.kubectl("get", "namespace/webapp", "--output=jsonpath={.status.phase}") == "Active"
    assert Namespace(site, "kube-system").list("daemonset")
    assert "deletionTimestamp" not in demo.get("gwapp", "demo")["metadata"]

    helm("install", *OPERATOR, CHARTS / "gridwire", *VALUES, cluster=site)
    helm("install", *CATALOG, CHARTS / "gridwire-catalog", REGISTRY, cluster=site)
    operator_pod(site).start()


def test_a_catalog_keeps_its_versions_through_upgrade_and_rollback(site, demo, undisturbed, tmp_path):
    def web_versions():
        classes = Namespace(site, "system").list("gwclass")
        return [each["spec"]["version"] for each in classes if each["spec"]["name"] == "web"]

    shipped = web_versions()
    newer = editable_copy("gridwire-catalog", tmp_path)
    web = newer / "files/system/web.yaml"
    web.write_text(web.read_text().replace(shipped[-1], "9.0.0"))

    helm("upgrade", *CATALOG, newer, REGISTRY, cluster=site)
    assert web_versions() == [*shipped, "9.0.0"]
    demo.wait(lambda: "system/web@9.0.0" in str(demo.get("gwapp", "demo")["status"]["notes"]), "the note")

    helm("rollback", *CATALOG, cluster=site)
    assert web_versions() == [*shipped, "9.0.0"]


def test_upgrades_that_would_restart_instances_need_consent(site, demo, undisturbed):
    rewiring = ("upgrade", *OPERATOR, CHARTS / "gridwire", *VALUES, "--set=vxlanMtu=8950")
    moving = ("upgrade", *CATALOG, CHARTS / "gridwire-catalog", "--set=registry=elsewhere.test")

    assert "vxlanMtu: going from 1450 to 8950" in refusal(*rewiring, cluster=site)
    assert "ovnMtu: going from 1400 to 1342" in refusal(*rewiring[:-1], "--set=ovnMtu=1342", cluster=site)
    assert "web-1.0.0" in refusal(*moving, cluster=site)
    for upgrade in (rewiring, moving):
        helm(*upgrade, "--set=allowRestarts=true", "--dry-run=server", cluster=site)


def test_a_pattern_pack_installs_only_with_its_prerequisites(site):
    install = ("install", "webapp", CHARTS / "gridwire-webapp", "--namespace=webapp")
    system, pack = Namespace(site, "system"), Namespace(site, "webapp")
    collectors = [each for each in system.list("gwclass") if each["spec"]["name"] == "log-collector"]
    for collector in collectors:
        system.delete("gwclass", collector["metadata"]["name"])

    assert "this catalog needs system/log-collector. Install" in refusal(*install, cluster=site)
    assert pack.list("gwasm") == []

    for collector in collectors:
        del collector["metadata"]["resourceVersion"]
        system.kubectl("create", "--field-manager=helm", "--filename=-", input=json.dumps(collector))
    helm(*install, cluster=site)
    with contextlib.closing(site.namespace()) as namespace:
        name = namespace.apply(ROOT / "examples/pattern.yaml")["metadata"]["name"]
        namespace.wait_condition("gwapp", name)


def test_the_placeholder_image_is_refused(site):
    assert "image.repository" in refusal(
        "upgrade", *OPERATOR, CHARTS / "gridwire", "--reset-values", cluster=site
    )


def argo_crd():
    if directory := os.environ.get("GRIDWIRE_UPSTREAM_CRDS"):
        return bootstrap.parse(Path(directory, "applications.argoproj.io.yaml").read_text())[0]
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "applications.argoproj.io"},
        "spec": {
            "group": "argoproj.io",
            "scope": "Namespaced",
            "names": {"kind": "Application", "plural": "applications", "shortNames": ["app", "apps"]},
            "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}],
        },
    }


def test_applications_still_means_argos(site, demo, tmp_path):
    def get(name):
        arguments = ("--all-namespaces", "--output=name", f"--cache-dir={tmp_path}")
        return site.kubectl("get", name, *arguments).split()

    bootstrap.install_definitions(site.api, [argo_crd()])
    site.api.apply(bootstrap.namespace("argocd"))
    site.kubectl("create", "--filename", ROOT / "examples/argocd/application.yaml", f"--cache-dir={tmp_path}")

    assert get("applications") == get("app") == ["application.argoproj.io/notes"]
    assert get("gwapp") == ["application.gridwire.io/demo"]
