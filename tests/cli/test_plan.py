import json

from tests.cli.running import appliance, as_text, deploy, manifest, replaced, uids


def effects(plan, kind):
    found = {}
    for change in plan["changes"]:
        if change["kind"] == kind:
            found.setdefault(change["effect"], set()).add(change["name"])
    return found


def test_the_operator_does_what_the_plan_says(gridwire, namespace):
    classes = [
        appliance("plain"),
        appliance("alive", delivery="live"),
        appliance("precious", disposable=False),
    ]
    members = {"same": {"class": "plain"}, "cold": {"class": "plain"}, "hot": {"class": "alive"}}
    old = {"old": {"class": "precious"}, "scratch": {"class": "plain"}}
    first = manifest("Application", "app", members=members | old)
    (plan,) = gridwire.json("plan", "-f", "-", input=as_text(*classes, first))["applications"]
    assert plan["new"]
    assert namespace.list("gwapp") == namespace.list("gwclass") == []
    deploy(namespace, *classes, first)
    assert effects(plan, "Instance") == {"create": set(uids(namespace, "vm"))}
    assert effects(plan, "DataVolume") == {"create": set(uids(namespace, "pvc"))}
    assert "no changes" in gridwire("plan", "--exit-code", "-f", "-", input=as_text(*classes, first)).stdout

    edited = {name: members[name] | {"properties": {"word": "two"}} for name in ("cold", "hot")}
    second = manifest("Application", "app", members=members | edited | {"new": {"class": "plain"}})
    (plan,) = gridwire.json("plan", "--exit-code", "-f", "-", input=as_text(second), code=3)["applications"]
    machines, disks = uids(namespace, "vmi"), uids(namespace, "pvc")
    deploy(namespace, second)
    gone = effects(plan, "DataVolume")["delete"]
    namespace.wait(lambda: disks.keys() - uids(namespace, "pvc").keys() == gone, f"only {gone} to go")

    status, now = namespace.get("gwapp", "app")["status"], uids(namespace, "vmi")
    reconfigured = {
        each["message"].split()[0] for each in status["history"] if each["reason"] == "Reconfigured"
    }
    happened = {
        "create": now.keys() - machines.keys(),
        "live": reconfigured,
        "restart": replaced(machines, now),
        "delete": machines.keys() - now.keys(),
    }
    assert effects(plan, "Instance") == happened
    assert happened == {
        "create": {"new.0"},
        "live": {"hot.0"},
        "restart": {"cold.0"},
        "delete": {"old.0", "scratch.0"},
    }
    assert (
        effects(plan, "Volume")
        == {"retain": {each["name"] for each in status["volumes"]}}
        == {"retain": {"old.0/boot"}}
    )


def test_a_class_or_a_secret_alone_shows_the_applications_that_it_reaches(gridwire, namespace):
    def secret(word):
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": "words"},
            "stringData": {"word": word},
        }

    told = {"word": {"secretKeyRef": {"name": "words", "key": "word"}}}
    namespace.apply(appliance("plain"), appliance("other"), secret("first"))
    namespace.apply(manifest("Application", "user", members={"a": {"class": "plain"}}))
    deploy(
        namespace, manifest("Application", "reader", members={"b": {"class": "other", "properties": told}})
    )
    namespace.wait_condition("gwapp", "user")

    text = gridwire("plan", "-f", "-", input=as_text(appliance("plain", hooks={"start": "true"}))).stdout
    assert (
        text.split()
        == f"Application {namespace}/user: 1 restart restart Instance a.0 scripts changed".split()
    )
    result = gridwire("plan", "-f", "-", "-o", "json", input=as_text(secret("hunter2")))
    (plan,) = json.loads(result.stdout)["applications"]
    assert (plan["name"], effects(plan, "Instance")) == ("reader", {"restart": {"b.0"}})
    assert "hunter2" not in result.output


def test_it_keeps_what_kubectl_apply_would_keep(gridwire, namespace):
    text = as_text(appliance("plain"), manifest("Application", "app", members={"a": {"class": "plain"}}))
    namespace.kubectl("apply", "-f", "-", input=text)
    namespace.patch("gwapp", "app", {"spec": {"members": {"a": {"replicas": 2}}}})
    namespace.wait_condition("gwapp", "app")
    assert "no changes" in gridwire("plan", "-f", "-", input=text).stdout


def test_it_says_why_the_operator_would_refuse(gridwire, namespace):
    def refusal(**spec):
        return gridwire.refusal(
            "plan", "-f", "-", input=as_text(appliance("plain"), manifest("Application", "app", **spec))
        )

    assert 'spec.members.a.class: unknown class "plane"; did you mean "plain"?' in refusal(
        members={"a": {"class": "plane"}}
    )
    namespace.kubectl("create", "service", "clusterip", "app-www", "--tcp=80")
    taken = refusal(members={"a": {"class": "system/web"}}, expose={"www": {"to": "a.in"}})
    assert "Service app-www exists and is not Gridwire's" in taken
    assert "holds no Application" in gridwire.refusal("plan", "-f", "-", input="")
