"""The sandbox is no KubeVirt installation, so one is described to an API server of this module's own."""

import pytest

from gridwire.manage.diagnosis import doctor
from gridwire.model import kinds
from gridwire.sandbox import bootstrap
from tests.cli.running import Gridwire
from tests.support import sandboxes
from tests.support.cluster import Namespace


def results(gridwire, *flags, code):
    found = {}
    for each in gridwire.json("doctor", *flags, code=code)["findings"]:
        assert each["result"] == "ok" or each["fix"], each
        found.setdefault(each["check"], []).append(f"{each['result']}: {each['detail']}. {each['fix']}")
    return {check: "\n".join(lines) for check, lines in found.items()}


def test_the_sandbox_fails_nothing_and_claims_only_what_it_sees(gridwire):
    found = results(gridwire, code=0)
    assert found["Operator"].startswith("ok") and found["KubeVirt"].startswith("unknown")
    assert "failed: wires=ovn needs OVN-Kubernetes" in results(gridwire, "--wires", "ovn", code=1)["Wires"]


def test_a_tenant_is_told_what_it_may_not_see(namespace):
    tenant = Gridwire()
    tenant.flags = ["--kubeconfig", namespace.cluster.account_kubeconfig(namespace.name, "tenant")]
    assert "Run this as a cluster administrator" in tenant("doctor").stdout


@pytest.fixture
def bare(tmp_path):
    with sandboxes.running(tmp_path, operator=False, agent=False) as cluster:
        yield Namespace(cluster, "default")


def definition(kind, scope):
    group, version = kind.api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    spec = {
        "group": group,
        "scope": scope,
        "names": {"kind": kind.name, "plural": kind.plural},
        "versions": versions,
    }
    metadata = {"name": f"{kind.plural}.{group}"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": metadata,
        "spec": spec,
    }


def test_it_names_each_lack_until_that_is_mended(bare):
    def put(kind, name, metadata=None, **body):
        bare.apply(
            {
                "apiVersion": kind.api_version,
                "kind": kind.name,
                "metadata": {"name": name, **(metadata or {})},
                **body,
            }
        )

    def kubevirt(version, *gates):
        spec = {"configuration": {"developerConfiguration": {"featureGates": gates}}}
        put(
            doctor.KUBEVIRT,
            "kubevirt",
            spec=spec,
            status={"phase": "Deployed", "observedKubeVirtVersion": version},
        )
        return results(gridwire, code=1)

    gridwire = Gridwire(bare)
    bare.delete("crd", "network-attachment-definitions.k8s.cni.cncf.io")
    bare.wait_gone("crd", "network-attachment-definitions.k8s.cni.cncf.io")
    found = results(gridwire, code=1)
    assert "Install Multus" in found["Multus"] and "no default storage class" in found["Storage"]
    assert all(found[check].startswith("failed") for check in ("Nodes", "Operator"))
    assert found["NetworkPolicy"].startswith("warning")

    scopes = {doctor.KUBEVIRT: "Namespaced", doctor.CDI: "Cluster", doctor.STORAGE_PROFILE: "Cluster"}
    bootstrap.install_definitions(bare.cluster.api, [definition(*each) for each in scopes.items()])
    default = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    put(kinds.STORAGE_CLASS, "fast", default, provisioner="example.test/csi", allowVolumeExpansion=True)
    put(doctor.STORAGE_PROFILE, "fast", status={"cloneStrategy": "copy"})
    put(doctor.CDI, "cdi", status={"phase": "Deploying"})
    pods = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    put(doctor.DAEMON_SET, "cilium", spec={"selector": {"matchLabels": {"a": "b"}}, "template": pods})
    found = kubevirt("v1.7.2")
    assert "add EnableVirtioFsConfigVolumes" in found["KubeVirt"]
    assert "claimPropertySets" in found["Storage"] and "its phase is Deploying" in found["CDI"]
    assert found["NetworkPolicy"].startswith("failed: cilium runs on 0")

    modes = [{"accessModes": ["ReadWriteMany"], "volumeMode": "Block"}]
    put(doctor.STORAGE_PROFILE, "fast", status={"cloneStrategy": "csi-clone", "claimPropertySets": modes})
    put(doctor.CDI, "cdi", status={"phase": "Deployed", "observedVersion": "v1.66.0"})
    for found in (kubevirt("v1.7.2", "EnableVirtioFsConfigVolumes"), kubevirt("v1.10.0")):
        assert all(
            found[check].startswith("ok") and "\n" not in found[check]
            for check in ("KubeVirt", "CDI", "Storage")
        )
