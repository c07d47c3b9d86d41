"""Faults that users of neighbouring projects met, where no other test covers them."""

import json

import pytest

from tests.core.samples import appliance
from tests.lifecycle.conftest import Deployed
from tests.support import sandboxes


@pytest.fixture(scope="module")
def two_nodes(tmp_path_factory):
    with sandboxes.running(tmp_path_factory.mktemp("ovn"), wires="ovn", nodes=2) as cluster:
        yield cluster


def test_a_macvlan_attachment_is_refused(app):
    config = json.dumps({"cniVersion": "0.3.1", "plugins": [{"type": "macvlan"}]})
    kind = {"apiVersion": "k8s.cni.cncf.io/v1", "kind": "NetworkAttachmentDefinition"}
    app.ns.apply(kind | {"metadata": {"name": "site"}, "spec": {"config": config}})
    app.spec["networks"] = {"site": {"attachment": "site"}}
    app.spec["connections"].append({"from": "web.log", "network": "site"})
    app.apply()
    app.until("Invalid")
    assert 'attachment "site" of network "site" is macvlan, which cannot carry a VM' in app.message
    assert app.ns.list("vm") == []


def test_ovn_wires_cross_nodes_and_a_failover_group_shares_none(two_nodes):
    app = Deployed(two_nodes.namespace())
    app.members["web"]["failoverGroup"] = "apart"
    app.start()
    assert len({app.ns.get("vmi", f"app-web-{index}")["status"]["nodeName"] for index in (0, 1)}) == 2
    assert len(app.ns.list("multi-networkpolicies")) == 3


def test_a_missing_clone_grant_is_named(two_nodes):
    roles = "/apis/rbac.authorization.k8s.io/v1/namespaces/system/roles"
    for role in two_nodes.api.request("GET", roles)["items"]:
        rules = [rule for rule in role["rules"] if "datavolumes/source" not in rule["resources"]]
        two_nodes.api.request("PUT", f"{roles}/{role['metadata']['name']}", role | {"rules": rules})
    golden = appliance("golden", volumes={"boot": {"boot": True, "source": {"pvc": {"name": "golden"}}}})
    two_nodes.api.apply(golden | {"metadata": {"name": "golden"}}, "system")
    app = Deployed(two_nodes.namespace())
    app.members["clone"] = {"class": "system/golden"}
    app.apply()
    app.until("WriteRefused")
    assert "cannot create DataVolume app-clone-0-boot" in app.message
    assert "`create` on datavolumes/source in system" in app.message
