"""What the server writes to a real API server, and what it will not."""

import base64
import json

import pytest

from tests.ui import browsing
from tests.ui.samples import PASSWORD, SHOP, SMALL

NEWER = {"spec": {"description": "newer"}}


def deploy(server, target, text, seen=None):
    plan = server.call("plan", text=text, seen=seen or {}, **target)
    return server.call("deploy", text=text, planned=plan["versions"], **target)


def test_a_plan_shows_a_removed_member_and_writes_nothing(online, target, namespace):
    seen = deploy(online, target, SMALL)
    generation = namespace.wait_condition("gwapp", "small")["metadata"]["generation"]
    text = SMALL.replace("    spare: {class: system/linux}\n", "")
    plan = online.call("plan", text=text, seen=seen, **target)
    instances = [each for each in plan["applications"][0]["changes"] if each["kind"] == "Instance"]
    assert {(each["effect"], each["name"]) for each in instances} == {("delete", "spare.0")}
    assert [line for line in plan["difference"] if line[0] in "+-"] == [
        "-    spare:",
        "-      class: system/linux",
    ]
    assert namespace.get("gwapp", "small")["metadata"]["generation"] == generation
    deploy(online, target, text, seen)
    assert list(namespace.get("gwapp", "small")["spec"]["members"]) == ["web"]


def test_an_edit_made_after_the_plan_is_not_overwritten(online, target, namespace):
    namespace.apply(SMALL)
    text = SMALL.replace("First", "Mine")
    plan = online.call("plan", text=text, seen={}, **target)
    assert len([line for line in plan["difference"] if line[0] in "+-"]) == 2
    assert plan["writes"] == [{"title": "Application/small", "isNew": False, "isUnseen": True}]
    namespace.patch("gwapp", "small", NEWER)
    assert "has changed" in online.refusal("deploy", text=text, planned=plan["versions"], **target)
    assert "has changed" in online.refusal("deploy", text=text, planned={}, **target)
    assert "Mine" not in json.dumps(namespace.get("gwapp", "small")["spec"])


def test_status_and_requests_make_no_edit_stale_and_outlive_it(online, target, namespace):
    seen = deploy(online, target, SMALL)
    namespace.wait_condition("gwapp", "small")
    online.call("power", name="small", verb="stop", target="spare", **target)
    text = SMALL.replace("First", "Second")
    assert online.call("plan", text=text, seen=seen, **target)["stale"] == []
    deploy(online, target, text, seen)
    assert "spare.0" in namespace.get("gwapp", "small")["metadata"]["annotations"]["gridwire.io/power"]
    online.call("power", name="small", verb="start", target="spare.0", **target)
    assert "gridwire.io/power" not in namespace.get("gwapp", "small")["metadata"].get("annotations", {})


@pytest.mark.parametrize(
    ("tool", "annotation"),
    [("Argo CD", "argocd.argoproj.io/tracking-id"), ("Helm", "meta.helm.sh/release-name")],
)
def test_a_managed_application_is_not_written(online, target, namespace, tool, annotation):
    namespace.apply(SMALL.replace("{name: small}", f"{{name: small, annotations: {{{annotation}: x}}}}"))
    text = SMALL.replace("First", "Mine")
    plan = online.call("plan", text=text, seen={}, **target)
    assert plan["managedBy"] == tool
    assert f"{tool} manages" in online.refusal("deploy", text=text, planned=plan["versions"], **target)


def test_a_faulty_source_writes_none_of_its_objects(online, target, namespace):
    text = SHOP.replace("to: store.in", "to: balancer.in")
    plan = online.call("plan", text=text, seen={}, **target)
    assert "protocol mismatch" in online.refusal("deploy", text=text, planned=plan["versions"], **target)
    assert namespace.get("secret", "shop-db") is None


def test_secret_values_are_deployed_and_never_come_back(online, target, namespace):
    literal = "written-in-place"
    source = SHOP.replace("        db_password: {from: db_password}", f"        db_password: {literal}")
    uploaded = online.call("upload", file="shop.yaml", data=base64.b64encode(source.encode()).decode())
    deploy(online, target, uploaded["text"])
    assert base64.b64decode(namespace.get("secret", "shop-db")["data"]["password"]).decode() == PASSWORD
    namespace.wait_condition("gwapp", "shop")
    opened = online.call("open_application", name="shop", **target)
    edited = opened["text"].replace("Corner shop", "Market")
    answers = [
        uploaded,
        opened,
        online.call("applications", context=target["context"]),
        online.call("analyse", text=edited, **target),
        online.call("plan", text=edited, seen=opened["versions"], **target),
        *(online.call(call, name="shop", **target) for call in ("status", "groups", "events", "usage")),
    ]
    for value in (literal, PASSWORD, base64.b64encode(PASSWORD.encode()).decode()):
        assert value not in json.dumps(answers)
    deploy(online, target, edited, opened["versions"])
    properties = namespace.get("gwapp", "shop")["spec"]["members"]["web"]["properties"]
    assert properties == {"title": "Market", "db_password": literal}


def test_it_has_only_the_users_own_rights(built_page, cluster, namespace):
    with browsing.server("--kubeconfig", cluster.account_kubeconfig(namespace.name, "nobody")) as server:
        target = {"context": server.call("session")["contexts"][0]["name"], "namespace": namespace.name}
        assert "forbidden" in server.refusal("plan", text=SMALL, seen={}, **target)
        analysis = server.call("analyse", text=SMALL, **target)
        assert analysis["faults"] == []
        assert "bundled catalog" in analysis["notes"][0]
