"""Argo CD's view of Gridwire: its health script, its diff and its tracking marks."""

import contextlib
import json
import shutil

import pytest
from lupa import lua51

from gridwire.model import kinds
from gridwire.sandbox import bootstrap
from tests.deploy.support import ROOT

ARGO = ROOT / "examples/argocd"
OVERLAY = ROOT / "examples/kustomize/production"
ARGO_LACKS = ("string", "math", "io", "debug", "coroutine")
"""Unless useOpenLibs is set, Argo CD opens only the base, table and package libraries and part of os."""

TRACKED = """
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [kustomize/production]
labels: [{pairs: {app.kubernetes.io/instance: tracked-by-argo}}]
commonAnnotations: {argocd.argoproj.io/tracking-id: "tracked-by-argo:gridwire.io/Application:x/notes"}
"""


@pytest.fixture(scope="module")
def health(cluster, tmp_path_factory):
    """Judges an object with the script that the component puts into argocd-cm, in Lua 5.1 as Argo CD does."""
    site = tmp_path_factory.mktemp("argocd")
    shutil.copytree(ARGO, site / "gridwire")
    settings = {"metadata": {"name": "argocd-cm"}, "data": {"url": "https://argo.test"}}
    (site / "argocd-cm.json").write_text(json.dumps({"apiVersion": "v1", "kind": "ConfigMap", **settings}))
    (site / "kustomization.yaml").write_text("{resources: [argocd-cm.json], components: [gridwire]}")
    (config_map,) = bootstrap.parse(cluster.kubectl("kustomize", site))
    assert config_map["metadata"]["name"] == "argocd-cm"
    assert config_map["data"]["url"] == "https://argo.test"

    def judge(obj):
        lua = lua51.LuaRuntime()
        lua.execute("getmetatable('').__index = nil")
        for library in ARGO_LACKS:
            lua.globals()[library] = None
        lua.globals().obj = lua.table_from(obj, recursive=True)
        verdict = lua.execute(config_map["data"][f"resource.customizations.health.gridwire.io_{obj['kind']}"])
        return verdict.status, verdict.message

    return judge


def application(**spec):
    body = {"metadata": {"name": "one"}, "spec": {"members": {"box": {"class": "system/linux"}}} | spec}
    return {"apiVersion": "gridwire.io/v1alpha1", "kind": "Application", **body}


def in_phase(namespace, phase):
    def found():
        body = namespace.get("gwapp", "one")
        is_current = body["status"]["observedGeneration"] == body["metadata"]["generation"]
        return is_current and body["status"]["phase"] == phase and body

    return namespace.wait(found, f"the phase {phase}")


def test_health_follows_an_applications_life(health, namespace):
    assert health(namespace.apply(application()))[0] == "Progressing"
    assert health(in_phase(namespace, "Running")) == ("Healthy", "1 of 1 instances are ready")

    stale = namespace.apply(application(state="Stopped"))
    assert stale["status"]["phase"] == "Running"
    assert health(stale)[0] == "Progressing"
    assert health(in_phase(namespace, "Stopped"))[0] == "Healthy"

    namespace.apply(application(members={"box": {"class": "system/linux", "standby": True}}))
    assert health(in_phase(namespace, "Stopped"))[0] == "Healthy"

    namespace.rules({"name": ".*", "ready": False})
    namespace.apply(application())
    status, message = health(in_phase(namespace, "Starting"))
    assert (status, message.partition(":")[0]) == ("Progressing", "box.0")

    namespace.apply(application(members={"box": {"class": "system/linus"}}))
    status, message = health(in_phase(namespace, "Invalid"))
    assert status == "Degraded"
    assert "system/linus" in message

    namespace.apply(application(suspend=True))
    assert health(in_phase(namespace, "Suspended"))[0] == "Suspended"


@pytest.mark.parametrize(
    ("kind", "file", "fault"),
    [
        ("gwclass", "linux.yaml", {"readiness": {"terminal": "absent"}}),
        ("gwasm", "web-tier.yaml", {"connections": [{"from": "absent.out", "to": "web.in"}]}),
    ],
)
def test_a_definition_is_healthy_while_it_is_valid(health, namespace, kind, file, fault):
    catalog = ROOT / "catalogs/system"
    name = namespace.apply(catalog / "balancer.yaml", catalog / "web.yaml", catalog / file)["metadata"][
        "name"
    ]
    assert health(namespace.wait_condition(kind, name))[0] == "Healthy"

    assert health(namespace.patch(kind, name, {"spec": fault}))[0] == "Progressing"
    status, message = health(namespace.wait_condition(kind, name, "Stalled"))
    assert status == "Degraded"
    assert "absent" in message


@pytest.fixture(scope="module")
def synced(cluster, tmp_path_factory):
    """The example overlay, marked and applied as Argo CD does it."""
    repository = tmp_path_factory.mktemp("repository")
    shutil.copytree(OVERLAY.parent, repository / "kustomize")
    (repository / "kustomization.yaml").write_text(TRACKED)
    with contextlib.closing(cluster.namespace()) as namespace:
        namespace.kubectl("apply", "--kustomize", repository)
        assert namespace.wait_condition("gwapp", "notes")["status"]["ready"] == "5/5"
        yield namespace, repository


@pytest.mark.parametrize("side", ["--server-side=false", "--server-side=true"])
def test_nothing_differs_after_a_reconcile(synced, side):
    namespace, repository = synced

    assert namespace.kubectl("diff", side, "--kustomize", repository) == ""


def test_no_child_carries_argos_marks(synced):
    namespace, _ = synced
    children = [
        each for kind in set(kinds.CHILDREN) - {kinds.HTTP_ROUTE} for each in namespace.list(kind.plural)
    ]

    assert "tracked-by-argo" in str(namespace.get("gwapp", "notes")["metadata"]["labels"])
    assert len(children) > 30
    assert [each["metadata"]["name"] for each in children if "tracked-by-argo" in str(each)] == []


def test_the_argo_application_names_the_overlay():
    (example,) = bootstrap.parse((ARGO / "application.yaml").read_text())

    assert ROOT / example["spec"]["source"]["path"] == OVERLAY
