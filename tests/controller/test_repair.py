"""Children that others delete, edit or get in the way of, and writes that the API server refuses."""

import base64
import contextlib

from gridwire.model import labels
from gridwire.sandbox.api import ApiError
from tests.controller import shop


def config_map(name, **metadata):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, **metadata},
        "data": {"a": "b"},
    }


def test_deleted_and_edited_children_are_repaired_without_a_restart(running_shop):
    shop.settle(running_shop, 0.1)
    for kind in ("services", "networkpolicies", "network-attachment-definitions", "configmaps", "secrets"):
        for before in shop.children(running_shop, kind):
            name = before["metadata"]["name"]
            running_shop.delete(kind, name)
            after = running_shop.wait(lambda kind=kind, name=name: running_shop.get(kind, name), name)
            assert after.get("data") == before.get("data")
    running_shop.patch("services", "shop-www", {"spec": {"selector": {"app": "other"}}})
    running_shop.wait(lambda: "app" not in running_shop.get("services", "shop-www")["spec"]["selector"])
    domain = running_shop.get("vm", "shop-store-0")["spec"]["template"]["spec"]["domain"]
    edit = {"domain": {"firmware": {"serial": "edited"}}}
    running_shop.patch("vm", "shop-store-0", {"spec": {"template": {"spec": edit}}})
    running_shop.wait(
        lambda: running_shop.get("vm", "shop-store-0")["spec"]["template"]["spec"]["domain"] == domain
    )
    shop.wait_phase(running_shop, "Running")
    assert sorted(shop.boots(running_shop)) == shop.INSTANCES


def test_a_stripped_label_is_put_back(running_shop):
    for kind, name in (("vm", "shop-store-0"), ("pvc", "shop-orders"), ("configmaps", "shop-ledger")):
        stripped = running_shop.patch(kind, name, {"metadata": {"labels": None}})

        def relabelled(kind=kind, name=name):
            metadata = running_shop.get(kind, name)["metadata"]
            return metadata["labels"][labels.APPLICATION] == "shop" and metadata["uid"]

        assert running_shop.wait(relabelled, name) == stripped["metadata"]["uid"]
    status = shop.wait_phase(running_shop, "Running")["status"]
    assert not {"VolumeMissing", "NameTaken"} & {entry["reason"] for entry in status["history"]}
    assert sorted(shop.boots(running_shop)) == shop.INSTANCES


def test_a_stranger_is_never_touched_whatever_its_name_or_labels(namespace):
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "shop-www"}}
    strangers = [
        namespace.apply(service | {"spec": {"ports": [{"port": 1}]}}),
        namespace.apply(config_map("shop-ledger", labels={labels.APPLICATION: "shop"})),
    ]
    bystander = namespace.apply(config_map("notes", labels={labels.APPLICATION: "shop"}))
    namespace.apply(shop.MANIFEST)
    for stranger in reversed(strangers):
        kind, name = stranger["kind"], stranger["metadata"]["name"]
        namespace.wait(lambda name=name: name in shop.message(shop.wait_phase(namespace, "NameTaken")), name)
        assert namespace.get(kind, name) == stranger
        # Everything needs the ledger, and nothing needs the Service.
        assert len(namespace.list("vm")) == (0 if kind == "ConfigMap" else len(shop.INSTANCES))
        namespace.delete(kind, name)
    shop.wait_phase(namespace, "Running")
    namespace.delete("gwapp", "shop")
    namespace.wait_gone("gwapp", "shop")
    assert namespace.get("configmaps", "notes") == bystander


def test_a_quota_shows_in_status_until_it_is_lifted(namespace):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "tight"}}
    namespace.apply(quota | {"spec": {"hard": {"services": "0"}}})
    namespace.wait(lambda: namespace.get("resourcequotas", "tight")["status"]["hard"])
    namespace.apply(shop.MANIFEST)
    message = shop.message(shop.wait_phase(namespace, "WriteRefused"))
    assert message.startswith("cannot create Service shop-www: ")
    assert "exceeded quota: tight" in message
    namespace.delete("resourcequotas", "tight")
    shop.wait_phase(namespace, "Running")
    assert [event["reason"] for event in namespace.list("events")].count("WriteRefused") == 1


@contextlib.contextmanager
def policy_that_quotes_secrets(namespace):
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": namespace.name}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["secrets"]}
    validation = {
        "expression": "!('values.json' in object.data)",
        "messageExpression": "'quotesEverything ' + string(object.data['values.json'])",
    }
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [validation]}
    selector = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name}}}
    binding = {"policyName": namespace.name, "validationActions": ["Deny"], "matchResources": selector}
    namespace.apply(head | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
    namespace.apply(head | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
    try:
        yield
    finally:
        for kind in ("ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"):
            namespace.delete(kind, namespace.name)


def test_a_refusal_that_quotes_a_secret_is_shown_without_it(namespace):
    encoded = base64.b64encode(b"canary").decode()

    def is_quoted():
        body = {"metadata": {"generateName": "probe-"}, "data": {"values.json": encoded}}
        try:
            namespace.cluster.api.request("POST", f"/api/v1/namespaces/{namespace}/secrets", body)
        except ApiError as error:
            return encoded in str(error)

    with policy_that_quotes_secrets(namespace):
        namespace.wait(is_quoted, "the policy to take effect")
        namespace.apply(shop.MANIFEST)
        message = shop.message(shop.wait_phase(namespace, "WriteRefused"))
    assert message.startswith("cannot create Secret shop-generated: ")
    assert message.partition("quotesEverything ")[2].strip("*=+/") == ""
    assert "quotesEverything ***" in message
