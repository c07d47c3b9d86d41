"""No edit costs a disk."""

from gridwire.model import labels
from tests.core.samples import boot

KEPT = ("app-db-0-boot", "app-rows")


def kept_uids(app):
    claims = app.uids("pvc")
    return [claims[name] for name in KEPT]


def test_a_new_image_replaces_disposable_volumes_and_only_reports_the_others(app):
    app.start()
    kept = kept_uids(app)
    disposable = {name for name in app.uids("dv") if name.startswith("app-web")}
    app.web["volumes"]["boot"] = boot("base:2", disposable=True)
    app.db["volumes"]["boot"] = boot("db:2")
    app.apply()
    app.ns.wait(lambda: not disposable & app.uids("dv").keys(), "the old clones to go")
    app.until(
        "Running",
        lambda status: status["volumes"] == [{"name": "db.0/boot", "claim": KEPT[0], "state": "Outdated"}],
    )
    assert (app.new_boots(), kept_uids(app)) == (["web.0", "web.1"], kept)

    app.ask(labels.RECLONE, app.uids("pvc")[KEPT[0]])
    app.ns.wait_gone("pvc", KEPT[0])
    app.until("Running", lambda status: "volumes" not in status)
    assert (app.new_boots(), app.uids("pvc")["app-rows"]) == (["db.0"], kept[1])


def test_data_outlives_a_rename_a_prune_and_the_application(app):
    app.spec["properties"] = {"pw": {"generate": True}}
    app.members["db"]["properties"]["password"] = {"from": "pw"}
    app.start()
    kept, generated = kept_uids(app), app.ns.get("secret", "app-generated")["data"]

    app.members["store"] = app.members.pop("db") | {"formerName": "db"}
    app.spec["connections"][1]["to"] = "store.in"
    app.change()
    story = [(each["event"], each["instance"]) for each in app.ns.power_events("off", "boot")]
    assert story.index(("off", "db.0")) < story.index(("boot", "store.0"))
    assert KEPT[0] in str(app.ns.get("vm", "app-store-0")["spec"])

    whole = dict(app.spec)
    app.spec |= {
        "members": {"lb": {"class": "lb"}},
        "connections": [{"from": "lb.out", "to": "lb.in"}],
    }
    del app.spec["volumes"]
    app.change(holds=lambda status: sorted(each["claim"] for each in status["volumes"]) == list(KEPT))

    app.ns.delete("gwapp", "app", propagation="Foreground")
    app.ns.wait_gone("gwapp", "app")
    app.spec |= whole
    app.change()
    assert (kept_uids(app), app.ns.get("secret", "app-generated")["data"]) == (kept, generated)


def test_a_lost_volume_is_an_error_and_is_not_made_again_blank(app):
    app.start()
    assert app.ns.get("cm", "app-db-0-format")["data"] == {"permit": ""}
    app.spec["state"] = "Stopped"
    app.apply()
    app.until("Stopped")
    app.ns.delete("pvc", "app-rows")
    app.ns.wait_gone("pvc", "app-rows")
    app.spec["state"] = "Running"
    app.apply()
    app.until("VolumeMissing")
    assert 'volume "rows" held data' in app.message
    assert (app.ns.get("pvc", "app-rows"), app.ns.get("vm", "app-db-0")["spec"]["runStrategy"]) == (
        None,
        "Halted",
    )


def test_a_volume_grows_with_no_restart_and_never_shrinks(app):
    def size(name):
        return app.ns.get("pvc", name)["spec"]["resources"]["requests"]["storage"]

    app.start()
    app.spec["volumes"]["rows"]["size"] = app.db["volumes"]["boot"]["size"] = "3Gi"
    app.change()
    # A file system keeps 6% of its claim.
    app.ns.wait(lambda: [size(name) for name in KEPT] == ["3269Mi", "3269Mi"])
    app.spec["volumes"]["rows"]["size"] = "2Gi"
    app.change(holds=lambda status: 'volume "rows" stays at 3Gi: a claim cannot shrink' in status["notes"])
    assert app.new_boots() == []


def test_a_seeded_volume_ends_as_a_plain_claim(app):
    app.spec["volumes"]["rows"]["source"] = {"http": {"url": "https://images.example/rows.qcow2"}}
    app.start()
    app.ns.wait_gone("dv", "app-rows")
    app.ns.wait(lambda: "ownerReferences" not in app.ns.get("pvc", "app-rows")["metadata"])
    claim = app.uids("pvc")["app-rows"]
    app.members["web"]["replicas"] = 1
    app.change()
    assert (app.uids("pvc")["app-rows"], app.ns.get("dv", "app-rows"), app.new_boots()) == (claim, None, [])


def test_a_claim_that_another_application_writes_is_not_mounted(app):
    app.start()
    member = {"class": "db", "properties": {"password": "x"}, "volumes": {"data": "theirs"}}
    spec = {"members": {"db": member}, "volumes": {"theirs": {"existingClaim": "app-rows"}}}
    app.ns.apply(app.objects[-1] | {"metadata": {"name": "second"}, "spec": spec})
    app.ns.wait(
        lambda: (
            'waits for app-db-0 to let go of volume "theirs"' in str(app.ns.get("gwapp", "second")["status"])
        )
    )
    assert app.new_boots() == []

    app.ns.delete("gwapp", "app")
    app.ns.wait_condition("gwapp", "second")


def test_two_applications_applied_together_do_not_both_write_one_claim(app):
    app.spec["state"] = "Stopped"
    app.change("Stopped")
    member = {"class": "db", "properties": {"password": "x"}, "volumes": {"data": "theirs"}}
    spec = {"members": {"db": member}, "volumes": {"theirs": {"existingClaim": "app-rows"}}}
    app.ns.apply(*(app.objects[-1] | {"metadata": {"name": name}, "spec": spec} for name in ("x", "z")))
    app.spec["state"] = "Running"
    app.apply()
    app.ns.wait(
        lambda: sum("to let go of volume" in str(each["status"]) for each in app.ns.list("gwapp")) == 2
    )
    databases = [vm for vm in app.ns.list("vm") if vm["metadata"]["name"].endswith("-db-0")]
    assert sorted(vm["spec"]["runStrategy"] for vm in databases) == ["Always", "Halted", "Halted"]
