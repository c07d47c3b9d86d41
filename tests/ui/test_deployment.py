"""What the server writes to a real API server, and what it will not."""

import base64
import contextlib
import json

import pytest

from tests.support.cluster import Namespace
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
    assert plan["writes"] == [
        {
            "kind": "Application",
            "namespace": namespace.name,
            "name": "small",
            "isNew": False,
            "isUnseen": True,
        }
    ]
    namespace.patch("gwapp", "small", NEWER)
    assert "has changed" in online.refusal("deploy", text=text, planned=plan["versions"], **target)
    assert "has changed" in online.refusal("deploy", text=text, planned={}, **target)
    assert "Mine" not in json.dumps(namespace.get("gwapp", "small")["spec"])


def test_status_and_requests_make_no_edit_stale_and_outlive_it(online, target, namespace):
    seen = deploy(online, target, SMALL)
    namespace.wait_condition("gwapp", "small")
    online.call("power", name="small", verb="stop", instances=["spare.0"], **target)
    text = SMALL.replace("First", "Second")
    assert online.call("plan", text=text, seen=seen, **target)["stale"] == []
    deploy(online, target, text, seen)
    assert "spare.0" in namespace.get("gwapp", "small")["metadata"]["annotations"]["gridwire.io/power"]
    online.call("power", name="small", verb="start", instances=["spare.0"], **target)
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


def test_a_secret_is_masked_where_it_is_written_and_the_clusters_never_come_back(online, target, namespace):
    literal = "written-in-place"
    deploy(
        online,
        target,
        SHOP.replace("        db_password: {from: db_password}", f"        db_password: {literal}"),
    )
    assert base64.b64decode(namespace.get("secret", "shop-db")["data"]["password"]).decode() == PASSWORD
    namespace.wait_condition("gwapp", "shop")
    opened = online.call("open_application", name="shop", **target)
    assert [opened["text"][start:end] for start, end in opened["secrets"]] == [literal]
    edited = opened["text"].replace(literal, f"{literal}-2")
    plan = online.call("plan", text=edited, seen=opened["versions"], **target)
    assert [line[0] for line in plan["difference"] if "db_password: •" in line] == ["-", "+"]
    deploy(online, target, edited, opened["versions"])
    namespace.wait_condition("gwapp", "shop")
    answers = [
        plan,
        online.call("applications", context=target["context"]),
        online.call("analyse", text=edited, **target),
        online.call("compare", name="shop", older=1, newer=2, **target),
        online.call("plan_rollback", name="shop", number=1, **target),
        *(
            online.call(call, name="shop", **target)
            for call in ("status", "groups", "events", "usage", "revisions")
        ),
    ]
    assert literal not in json.dumps(answers)
    for value in (PASSWORD, base64.b64encode(PASSWORD.encode()).decode()):
        assert value not in json.dumps([opened, answers])


def test_a_missing_namespace_is_created_only_as_planned(online, target, namespace):
    assert "namespace: must be" in online.refusal(
        "plan", text=SMALL, seen={}, **target | {"namespace": "My Shop"}
    )
    target["namespace"] += "-new"
    text = f"{SMALL}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: other}}\n"
    plan = online.call("plan", text=text, seen={}, **target)
    assert [(each["kind"], each["name"]) for each in plan["writes"]] == [
        ("Namespace", target["namespace"]),
        ("Application", "small"),
    ]
    assert (plan["passedOver"], plan["refusals"]) == (["ConfigMap/other"], [])
    assert "does not exist" in online.refusal("deploy", text=text, planned=plan["versions"], **target)
    online.call("deploy", text=text, planned=plan["versions"], new_namespaces=[target["namespace"]], **target)
    with contextlib.closing(Namespace(namespace.cluster, target["namespace"])) as created:
        assert created.get("gwapp", "small")


def test_a_rollback_is_refused_after_an_edit_that_its_plan_did_not_see(online, target, namespace):
    for title in ("First", "Second"):
        namespace.apply(SMALL.replace("First", title))
        namespace.wait_condition("gwapp", "small")
    asked = {"name": "small", "number": 1, **target}
    basis = online.call("plan_rollback", **asked)["basis"]
    namespace.patch("gwapp", "small", NEWER)
    assert "has been edited" in online.refusal("roll_back", basis=basis, **asked)
    assert "Second" in json.dumps(namespace.get("gwapp", "small")["spec"])


def test_a_restart_of_an_instance_that_is_stopping_is_refused(online, target, namespace):
    namespace.rules({"instance": "spare.0", "shutdownSeconds": 60})
    namespace.apply(SMALL)
    namespace.wait_condition("gwapp", "small")
    asked = {"name": "small", **target}
    online.call("power", verb="stop", instances=["spare.0"], **asked)
    assert online.call("affected", verb="restart", **asked) == ["web.0"]
    assert online.call("affected", verb="start", **asked) == ["spare.0"]
    assert "spare.0 is stopping" in online.refusal("power", verb="restart", instances=["spare.0"], **asked)


def test_it_has_only_the_users_own_rights(built_page, cluster, namespace):
    with browsing.server("--kubeconfig", cluster.account_kubeconfig(namespace.name, "nobody")) as server:
        target = {"context": server.call("session")["contexts"][0]["name"], "namespace": namespace.name}
        assert "forbidden" in server.refusal("plan", text=SMALL, seen={}, **target)
        analysis = server.call("analyse", text=SMALL, **target)
        assert analysis["faults"] == []
        assert "bundled catalog" in analysis["notes"][0]
