from tests.cli.running import appliance, deploy, manifest, replaced, uids


def app(word, **spec):
    return manifest(
        "Application", "app", members={"a": {"class": "plain", "properties": {"word": word}}}, **spec
    )


def word_of(namespace):
    return namespace.get("gwapp", "app")["spec"]["members"]["a"]["properties"]["word"]


def test_a_rollback_shows_its_plan_and_becomes_a_new_revision(gridwire, namespace):
    deploy(namespace, appliance("plain"), app("hunter1"))
    assert "has no earlier revision" in gridwire.refusal("rollback", "app", "--yes")
    tracked = {"name": "app", "annotations": {"argocd.argoproj.io/tracking-id": "shop"}}
    deploy(namespace, app("hunter2") | {"metadata": tracked})
    listed = gridwire("history", "app").stdout
    assert "members.a.properties.word" in listed and "hunter" not in listed
    assert "it keeps 1, 2" in gridwire.refusal("rollback", "app", 7, "--yes")

    machines = uids(namespace, "vmi")
    asked = gridwire("rollback", "app", code=1)
    assert "restart   Instance   a.0" in asked.stdout
    assert "Argo CD manages Application app, and will undo this" in asked.stdout
    assert ("Pass --yes" in asked.stderr, word_of(namespace)) == (True, "hunter2")

    gridwire("rollback", "app", "--yes", "--wait")
    assert (word_of(namespace), replaced(machines, uids(namespace, "vmi"))) == ("hunter1", {"a.0"})
    first, _, third = gridwire.json("history", "app")["revisions"]
    assert (third["number"], third["digest"], third["instances"]) == (3, first["digest"], 1)


def test_a_rollback_undoes_an_invalid_edit_and_brings_a_class_back(gridwire, namespace):
    deploy(namespace, appliance("plain"), app("one"))
    machines = uids(namespace, "vmi")
    namespace.delete("gwclass", "plain")
    namespace.apply(app("two", state="Running"))
    namespace.wait_condition("gwapp", "app", "Stalled")
    assert "ApplianceClass plain goes back too" in gridwire("rollback", "app", "--yes", "--wait").stdout
    assert (word_of(namespace), uids(namespace, "vmi")) == ("one", machines)
    assert [each["number"] for each in gridwire.json("history", "app")["revisions"]] == [1]
