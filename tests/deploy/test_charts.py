"""What the charts render, with no cluster."""

import json
import shutil

import pytest

from gridwire.controller.command import command
from gridwire.model.files import read_manifests
from gridwire.sandbox import bootstrap
from scripts import chart_copies
from tests.deploy.support import (
    CHARTS,
    ROOT,
    container_arguments,
    editable_copy,
    helm,
    only,
    refusal,
    rendered,
)

OPERATOR, CATALOG = CHARTS / "gridwire", CHARTS / "gridwire-catalog"


@pytest.fixture(scope="module")
def defaults():
    return rendered(OPERATOR)


def specs(objects):
    return {each["metadata"]["name"]: each["spec"] for each in objects}


def test_no_chart_holds_a_link():
    """Flux drops links when it reads a chart from Git."""
    assert [path for path in CHARTS.rglob("*") if path.is_symlink()] == []


def test_the_copies_in_the_charts_are_current():
    copies = {path: path.read_bytes() for path in chart_copies.present()}

    assert copies == chart_copies.wanted(), "edit the original, and run `make generate`"


@pytest.mark.parametrize("crd", sorted(path.name for path in (ROOT / "crds").iterdir()))
def test_a_chart_that_lacks_a_crd_does_not_install(crd, tmp_path):
    chart = editable_copy("gridwire", tmp_path)
    (chart / "files/crds" / crd).unlink()

    assert f"files/crds/{crd} is missing" in refusal("template", chart)


@pytest.mark.parametrize("name", ["gridwire-catalog", "gridwire-webapp"])
def test_a_chart_that_lacks_its_catalog_does_not_install(name, tmp_path):
    chart = editable_copy(name, tmp_path)
    shutil.rmtree(chart / "files")

    assert "holds no catalog" in refusal("template", chart)


def test_the_packaged_chart_holds_every_crd_as_generated(tmp_path):
    helm("package", OPERATOR, "--destination", tmp_path)
    (package,) = tmp_path.glob("*.tgz")
    crds = [each for each in rendered(package) if each["kind"] == "CustomResourceDefinition"]

    assert specs(crds) == specs(bootstrap.parse(path.read_text())[0] for path in (ROOT / "crds").iterdir())


def test_the_catalog_differs_from_its_files_only_in_the_registry():
    source = json.dumps(specs(read_manifests([ROOT / "catalogs/system"], "system")))
    assert "{{ properties." in source

    objects = rendered(CATALOG, "--set=registry=images.test:5000/a/b/", namespace="system")

    assert specs(objects) == json.loads(source.replace("registry.example/gridwire/", "images.test:5000/a/b/"))


def test_a_private_registry_is_named_in_every_source():
    objects = rendered(CATALOG, "--set=registry=images.test,secretRef=login,certConfigMap=authority")

    volumes = [volume for spec in specs(objects).values() for volume in spec.get("volumes", {}).values()]
    sources = [volume["source"]["registry"] for volume in volumes if "source" in volume]
    assert {(each["secretRef"], each["certConfigMap"]) for each in sources} == {("login", "authority")}


def test_argo_cd_prunes_nothing_that_helm_keeps(defaults):
    objects = [*defaults, *rendered(CATALOG, "--set=registry=images.test")]
    notes = [each["metadata"].get("annotations", {}) for each in objects]

    kept = [each for each in notes if each.get("helm.sh/resource-policy") == "keep"]
    assert {each["argocd.argoproj.io/sync-options"] for each in kept} == {"Prune=false,Delete=false"}


def test_the_agent_probes_the_mtu_that_the_operator_gives_wires():
    objects = rendered(OPERATOR, "--set=wires=ovn,nodeRules.always=true,vxlanMtu=8950,vxlanPort=9000")

    assert container_arguments(only(objects, "DaemonSet"), NODE_NAME="a") == ["--port=9000", "--mtu=8950"]
    assert "--vxlan-mtu=8950" in container_arguments(only(objects, "Deployment"), POD_NAME="a")


def test_ovn_needs_nothing_privileged():
    assert "DaemonSet" not in {each["kind"] for each in rendered(OPERATOR, "--set=wires=ovn")}


def test_a_confined_release_has_nothing_cluster_wide_but_its_namespaces_and_the_agent():
    objects = rendered(OPERATOR, "--set=installCRDs=false,namespaces={team},catalogs=null")

    cluster_wide = [each["kind"] for each in objects if "namespace" not in each["metadata"]]
    assert sorted(cluster_wide) == ["ClusterRole", "ClusterRoleBinding", "Namespace"]
    assert [each["name"] for each in only(objects, "ClusterRoleBinding")["subjects"]] == [
        "gridwire-system-node"
    ]
    (container,) = only(objects, "Deployment")["spec"]["template"]["spec"]["containers"]
    assert {"--namespace=team", "--no-catalogs"} <= set(container["args"])


def test_the_operator_takes_the_clusters_network_from_the_chart():
    objects = rendered(OPERATOR, "--set=wires=ovn,ovnMtu=8901,clusterRanges={10.244.0.0/16,10.96.0.0/12}")
    arguments = container_arguments(only(objects, "Deployment"), POD_NAME="gridwire-0")

    options = command.make_context("operator", arguments).params

    assert options["ovn_mtu"] == 8901
    assert list(map(str, options["cluster_ranges"])) == ["10.244.0.0/16", "10.96.0.0/12"]


def test_the_service_monitor_leads_to_the_operators_port(defaults):
    assert "ServiceMonitor" not in {each["kind"] for each in defaults}
    objects = rendered(
        OPERATOR, "--set=metrics.serviceMonitor.enabled=true,metrics.serviceMonitor.labels.a=b"
    )
    monitor, service, deployment = (
        only(objects, kind) for kind in ("ServiceMonitor", "Service", "Deployment")
    )
    pod = deployment["spec"]["template"]

    assert monitor["metadata"]["labels"]["a"] == "b"
    assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    assert service["spec"]["ports"][0]["targetPort"] == pod["spec"]["containers"][0]["ports"][0]["name"]


@pytest.mark.parametrize(
    ("chart", "setting", "named"),
    [
        ("gridwire", "wires=macvlan", "wires"),
        ("gridwire", "ovnMtu=100", "ovnMtu"),
        ("gridwire", "clusterRanges={10.0.0.1}", "clusterRanges"),
        ("gridwire", "replicaCount=3", "replicaCount"),
        ("gridwire", "catalogs={My_Catalog}", "catalogs"),
        ("gridwire", "image.repository=images.test/operator:1", "repository"),
        ("gridwire-catalog", "registry=", "gridwire image push"),
        ("gridwire-catalog", "registry=https://images.test", "registry"),
        ("gridwire-example", "dataSize=big", "dataSize"),
    ],
)
def test_a_bad_value_is_named(chart, setting, named):
    assert named in refusal("template", CHARTS / chart, "--set", setting).partition("Error:")[2]
