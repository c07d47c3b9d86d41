"""What one namespace's objects may cost another, and what the operator may do."""

import contextlib
import subprocess

import pytest

from gridwire import paths
from gridwire.sandbox import bootstrap
from gridwire.sandbox.layout import OPERATOR_NAMESPACE, OPERATOR_USER
from tests.controller import shop
from tests.support.cluster import condition

ENDLESS = "{% for a in range(999) %}{% for b in range(999) %}{{ a * b % 1 or '' }}{% endfor %}{% endfor %}"


def may(cluster, user, verb, resource, namespace):
    resource, _, subresource = resource.partition("/")
    resource, _, group = resource.partition(".")
    attributes = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
    review = {"spec": {"user": user, "resourceAttributes": attributes | {"namespace": namespace}}}
    return cluster.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)[
        "status"
    ]["allowed"]


def helm(cluster, *arguments):
    command = [cluster.bin / "helm", "--kubeconfig", cluster.kubeconfig, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_one_tenants_costly_templates_do_not_stall_another(cluster, namespace):
    with contextlib.closing(cluster.namespace("costly")) as costly:
        for number in range(60):
            costly.apply(shop.single(f"bomb{number}", files={"/etc/slow": {"template": ENDLESS}}))
        namespace.apply(shop.single())
        shop.wait_phase(namespace, "Running", "solo")
        # In one line with them, it would have come last.
        assert not all(condition(bomb, "Stalled") for bomb in costly.list("gwapp"))
        assert "steps" in condition(costly.wait_condition("gwapp", "bomb0", "Stalled"), "Stalled")["message"]


def test_a_change_wakes_only_those_that_use_it(running_shop):
    cluster = running_shop.cluster
    shop.settle(running_shop, 0.1)
    mark = cluster.audit_mark()
    running_shop.apply(
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "other"}, "data": {"a": "Yg=="}}
    )
    running_shop.apply(shop.objects()["web"] | {"metadata": {"name": "unused"}})
    running_shop.wait_condition("gwclass", "unused")
    shop.settle(running_shop, 0.2)
    # A compile would have read shop-keys.
    requests = cluster.requests(mark, namespace=running_shop.name)
    assert {event["objectRef"]["name"] for event in requests} == {"unused"}


def test_a_consumer_follows_its_provider(cluster, namespace):
    consumer = shop.single(terminals={"out": {"direction": "output", "protocol": "http"}})
    provider = shop.single("api", terminals={"in": {"direction": "input", "protocol": "http"}})
    provider["spec"]["expose"] = {"www": {"to": "box.in", "shareWith": [{"namespace": namespace.name}]}}
    with contextlib.closing(cluster.namespace("provider")) as elsewhere:
        service = {"namespace": elsewhere.name, "application": "api", "expose": "www"}
        consumer["spec"]["connections"] = [{"from": "box.out", "service": service}]
        namespace.apply(consumer)
        shop.wait_phase(namespace, "Waiting", "solo")
        elsewhere.apply(provider)
        shop.wait_phase(namespace, "Running", "solo")


@pytest.mark.parametrize(
    ("verb", "resource", "where", "allowed"),
    [
        ("create", "datavolumes.cdi.kubevirt.io/source", "system", True),
        ("create", "datavolumes.cdi.kubevirt.io/source", "default", False),
        # CDI takes this right as leave to clone, too.
        ("create", "pods", "default", False),
        ("create", "applications.gridwire.io", "default", False),
        ("delete", "applications.gridwire.io", "default", False),
        ("update", "applianceclasses.gridwire.io", "system", False),
        ("create", "virtualmachineinstances.kubevirt.io", "default", False),
        ("create", "leases.coordination.k8s.io", "kube-system", False),
        # It looks for a node before it stops a guest.
        ("list", "nodes", "", True),
        ("patch", "nodes", "", False),
        ("get", "pods/log", "default", False),
        ("delete", "persistentvolumes", "", False),
    ],
)
def test_the_operators_rights(cluster, verb, resource, where, allowed):
    assert may(cluster, OPERATOR_USER, verb, resource, where) == allowed


def test_a_confined_operator_needs_and_touches_nothing_outside(bare_cluster, bare_namespace):
    cluster, inside = bare_cluster, bare_namespace
    home, outside, catalog = (cluster.namespace(prefix) for prefix in ("home", "outside", "catalog"))
    rbac = helm(
        cluster,
        *("template", "gridwire", (paths.CHARTS / "gridwire").resolve(), "-s", "templates/rbac.yaml"),
        *("-n", home.name, "--set", f"namespaces={{{inside}}},catalogs={{{catalog}}}"),
    )
    assert {body["kind"] for body in bootstrap.parse(rbac)} == {"ServiceAccount", "Role", "RoleBinding"}
    home.apply(rbac)
    user = f"system:serviceaccount:{home}:gridwire"
    for namespace in (outside.name, catalog.name, OPERATOR_NAMESPACE):
        assert not may(cluster, user, "get", "secrets", namespace)

    application = shop.single()
    box = application["spec"].pop("classes")["box"]
    application["spec"]["members"]["box"]["class"] = f"{catalog}/box"
    catalog.apply(application | {"kind": "ApplianceClass", "metadata": {"name": "box"}, "spec": box})
    for namespace in (inside, outside, catalog):
        namespace.apply(application)
    mark = cluster.audit_mark()
    operator = cluster.operator_replica(
        "operator-confined", kubeconfig=cluster.account_kubeconfig(home.name, "gridwire")
    )
    try:
        # The sandbox adds its own catalogs. This account may not read them, nor the last namespace.
        places = ("--namespace", inside.name, "--namespace", "revoked", "--catalog", catalog.name)
        operator.start(*places, "--operator-namespace", home.name)
        shop.wait_phase(inside, "Running", "solo")
        catalog.wait_condition("gwclass", "box")
    finally:
        operator.stop()
    requests = cluster.requests(mark, user=user)
    refused = {
        event["objectRef"]["namespace"] for event in requests if event["responseStatus"]["code"] == 403
    }
    assert refused == {"revoked", *bootstrap.catalogs()}
    asked = {event["objectRef"]["namespace"] for event in requests}
    assert asked - refused == {inside.name, home.name, catalog.name}
    for namespace in (outside, catalog):
        assert not condition(namespace.get("gwapp", "solo"), "Ready")
        namespace.close()
