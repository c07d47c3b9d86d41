"""No edit boots the wrong disk, shares one between writers or deletes one that is kept."""

import pytest

from gridwire.model import kinds, labels, limits
from tests.core.memory_cluster import disks_of
from tests.core.samples import boot
from tests.planner.support import Edits, V, box, member


@pytest.mark.parametrize("image", ["base:1", "other:1"])
def test_a_kept_boot_disk_outlives_a_class_whose_own_is_disposable(image):
    app = Edits({"a": member("keep")}, [box("keep", disposable=False), box("temp", image)])
    kept = app.disks("a.0")
    assert any(
        line.startswith("retain a.0/boot") for line in app.write(members={"a": member("temp")}).foreseen()
    )
    app.edited()
    assert app.disks("a.0") != kept
    app.ask(labels.RECLONE, app.disks("a.0")[0])
    app.edit(members={"a": member("keep")})
    assert app.disks("a.0") == kept
    app.edit(members={"a": member("temp")})
    app.delete()
    assert list(app.claims().values()) == kept


def test_a_disposable_disk_that_is_declared_kept_stays_in_place():
    app = Edits({"a": member()})
    disk = app.disks("a.0")
    app.objects[0]["spec"]["volumes"]["boot"]["disposable"] = False
    assert (app.edit(), app.disks("a.0")) == ([], disk)
    app.delete()
    assert list(app.claims().values()) == disk


def test_a_kept_application_volume_does_not_turn_disposable():
    app = Edits({"a": member(data="v")}, volumes=V)
    data = app.disks("a.0")[1]
    app.edit(
        volumes={"v": {"size": "1Gi", "disposable": True, "source": {"http": {"url": "https://i.example/1"}}}}
    )
    assert app.disks("a.0")[1] == data
    assert any("stays kept" in note for note in app.status["notes"])
    app.delete()
    assert list(app.claims().values()) == [data]


def test_a_disposable_volume_that_is_named_as_an_existing_claim_is_kept():
    app = Edits({"a": member(data="v")}, volumes={"v": {"size": "1Gi", "disposable": True}})
    data = app.disks("a.0")[1]
    app.edit(volumes={"keep": {"existingClaim": "app-v"}}, members={"a": member(data="keep")})
    app.delete()
    assert list(app.claims().values()) == [data]


def test_a_disposable_disk_grows_in_place_and_shows_the_size_that_the_guest_has():
    app = Edits({"a": member()})
    disk = app.disks("a.0")
    app.says = lambda instance: {"disks": {"v-boot": 2**30}}
    app.objects[0]["spec"]["volumes"]["boot"]["size"] = "2Gi"
    assert (app.edit(), app.disks("a.0")) == ([], disk)
    assert [(each["state"], each["size"]) for each in app.status["volumes"]] == [("Growing", "1Gi")]
    app.says = lambda instance: {"disks": {"v-boot": 2**31}}
    app.settle()
    assert "volumes" not in app.status


def test_a_new_source_replaces_a_disposable_volume_and_is_reported_for_a_kept_one():
    def volumes(url):
        source = {"size": "1Gi", "source": {"http": {"url": f"https://i.example/{url}"}}}
        return {"scratch": source | {"disposable": True}, "kept": source}

    app = Edits({"a": member(data="scratch"), "b": member(data="kept")}, volumes=volumes(1))
    scratch, kept = app.disks("a.0")[1], app.disks("b.0")[1]
    assert any(line.startswith("outdated kept") for line in app.write(volumes=volumes(2)).foreseen())
    assert app.edit() == ["a.0"]
    assert (scratch in app.claims().values(), app.disks("b.0")[1]) == (False, kept)
    assert app.status["volumes"] == [{"name": "kept", "claim": "app-kept", "state": "Outdated"}]


def test_a_source_that_comes_too_late_restarts_nothing():
    app = Edits({"a": member(data="v")}, volumes=V)
    assert app.edit(volumes={"v": {"size": "1Gi", "source": {"pvc": {"name": "yesterday"}}}}) == []
    assert 'volume "v" keeps what it holds: a source fills only a new volume' in app.status["notes"]


def test_a_volume_that_nothing_has_used_is_not_growing():
    assert "volumes" not in Edits({"a": member()}, volumes=V).status


@pytest.mark.parametrize("first_is_per_replica", [False, True])
def test_replica_0_keeps_the_data_when_per_replica_is_turned_on_or_off(first_is_per_replica):
    def form(is_per_replica):
        members = {"z": member(data="v", replicas=1 + is_per_replica)}
        members |= {"a": member(data="v")} if is_per_replica and not first_is_per_replica else {}
        return {"members": members, "volumes": {"v": {"size": "1Gi", "perReplica": is_per_replica}}}

    app = Edits(**form(first_is_per_replica))
    data = app.disks("z.0")[1]
    for is_per_replica in (not first_is_per_replica, first_is_per_replica):
        app.edit(**form(is_per_replica))
        assert [name for name in app.running if app.disks(name)[1] == data] == ["z.0"]


def test_a_kept_class_volume_that_has_gone_is_an_error():
    app = Edits({"a": member()}, [box(disposable=False)])
    app.edit(state="Stopped")
    app.remove(kinds.CLAIM, "app-a-0-boot")
    assert (app.edit(state="Running"), app.phase) == ([], "VolumeMissing")
    assert "app-a-0-boot" not in app.claims()


def test_a_mistyped_image_is_named_and_can_be_corrected_and_leaves_no_import_behind():
    app = Edits({}, [box(image="typo:1", disposable=False)])
    app.cluster.has_image = lambda url: "typo" not in url
    app.edit(members={"a": member()})
    assert "cannot pull docker://registry.example/typo:1" in app.message
    app.delete()
    assert app.children[kinds.DATA_VOLUME] == app.children[kinds.CLAIM] == {}

    app.create()
    app.settle()
    app.objects[0]["spec"]["volumes"]["boot"] = boot("base:1")
    assert (app.edit(), app.phase) == (["a.0"], "Running")
    assert "volumes" not in app.status


def test_two_members_swap_their_volumes():
    app = Edits({"a": member(data="v"), "b": member(data="w")}, volumes=V | {"w": {"size": "1Gi"}})
    before = [app.disks(name)[1] for name in ("a.0", "b.0")]
    assert sorted(app.edit(members={"a": member(data="w"), "b": member(data="v")})) == ["a.0", "b.0"]
    assert [app.disks(name)[1] for name in ("b.0", "a.0")] == before


@pytest.mark.parametrize(
    ("reads", "stranger_writes", "waits"), [(False, False, True), (True, True, True), (True, False, False)]
)
def test_a_stranger_on_a_claim_is_waited_for(reads, stranger_writes, waits):
    kind = box()
    kind["spec"]["volumes"]["data"]["readOnly"] = reads
    app = Edits({"z": member()}, [kind])
    app.cluster.add_claim("theirs")
    app.cluster.add_stranger("crm", "theirs", stranger_writes)
    app.write(members={"a": member(data="v")}, volumes={"v": {"existingClaim": "theirs"}})
    assert ('waits for crm to let go of volume "v"' in str(app.foreseen())) == waits
    assert app.edit().count("a.0") == (not waits)
    assert ("waits for crm" in app.message) == waits
    app.remove(kinds.VM, "crm")
    assert list(app.running) == ["a.0"]


def test_plan_tells_of_a_volume_that_loses_its_user_and_of_a_new_password_for_old_data():
    kind = box()
    kind["spec"]["properties"]["password"] = {"secret": True, "generate": True}
    app = Edits({"a": member(data="v"), "z": member()}, [kind], volumes=V)
    assert (
        "retain v: claim app-v is kept, with nothing using it"
        in app.write(members={"z": member()}).foreseen()
    )
    assert 'b gets a newly generated "password"' in str(app.write(members={"b": member(data="v")}).foreseen())
    assert "generated" not in str(app.write(members={"b": member(data="v", formerName="a")}).foreseen())


def test_a_revision_cannot_name_a_claim_that_its_catalog_does_not_offer():
    offered = box() | {"metadata": {"name": "box", "namespace": "system"}}
    offered["spec"]["volumes"]["boot"]["source"] = {"pvc": {"name": "golden"}}
    app = Edits({}, [offered])
    app.cluster.add_claim("golden")
    app.edit(members={"a": member("system/box")})
    (clone,) = app.children[kinds.DATA_VOLUME]
    del app.objects[0]
    app.restart_operator()
    app.edit(state="Stopped")
    app.remove(kinds.DATA_VOLUME, clone)
    app.edit(state="Running")
    assert app.children[kinds.DATA_VOLUME] == {}
    assert "no class offers the claim golden any more" in app.instance("a.0")["message"]


def test_a_copy_of_a_vm_that_still_has_the_label_counts_as_a_writer():
    app = Edits({"a": member(data="v")}, volumes=V)
    app.edit(state="Stopped")
    app.cluster.add_stranger("debug", "app-v")
    app.children[kinds.VM]["debug"]["metadata"]["labels"] = {labels.APPLICATION: "app"}
    app.edit(state="Running")
    assert "a.0" not in app.running


def test_a_webhook_that_changes_data_volumes_does_not_make_them_loop():
    app = Edits({"z": member()})
    admit = app.cluster._admit

    def with_a_class(verb, kind, body):
        obj = admit(verb, kind, body)
        if kind is kinds.DATA_VOLUME and verb == "create":
            obj["spec"]["storage"].setdefault("storageClassName", "team")
        return obj

    app.cluster._admit = with_a_class
    deleted = []
    app.after_write = lambda action: action.verb == "delete" and deleted.append(action.name)
    app.write(members={"z": member(), "a": member()}).edited(settle=False)
    for _ in range(8):
        app.step()
    assert deleted == []


def test_a_password_outlives_the_history_while_its_declared_volume_holds_data():
    kind = box()
    kind["spec"]["properties"]["password"] = {"secret": True, "generate": True}
    app = Edits({"a": member(data="v"), "z": member("plain")}, [kind, box("plain")], volumes=V)
    before = app.children[kinds.SECRET]["app-generated"]["data"]
    for count in range(limits.REVISIONS + 1):
        app.edit(members={"z": member("plain", word=f"w{count}")})
    app.edit(members={"a": member(data="v"), "z": member("plain")})
    assert app.children[kinds.SECRET]["app-generated"]["data"] == before


@pytest.mark.parametrize(
    "path", [("z", True, "y", False, "y", True), ("z", False, "z", True, "y", False, "y", True)]
)
def test_replica_0_keeps_a_volume_that_has_changed_hands(path):
    steps = list(zip(path[::2], path[1::2], strict=True))

    def form(user, is_per_replica):
        members = {"y": member(), "z": member(), user: member(data="v")}
        return {"members": members, "volumes": {"v": {"size": "1Gi", "perReplica": is_per_replica}}}

    app = Edits(**form(*steps[0]))
    if len(steps) == 3:
        app.edit(**form("z", False))
    for step in steps[1:-1]:
        app.edit(**form(*step))
    data = app.disks("y.0")[1]
    app.edit(**form(*steps[-1]))
    assert app.disks("y.0")[1] == data


def test_a_member_moves_to_a_clone_of_the_volume_that_it_has():
    """On storage that binds at once, CDI starts no clone while its source is mounted."""
    app = Edits({"a": member(data="v")}, volumes=V)
    set_status = app.cluster._set_status

    def waiting_for_its_source(obj, status):
        is_mounted = any("app-v" in disks_of(vmi) for vmi in app.children[kinds.VMI].values())
        if (obj["kind"], obj["metadata"]["name"]) == ("DataVolume", "app-w"):
            status = {"phase": "CloneScheduled" if is_mounted else "Succeeded"}
        set_status(obj, status)

    app.cluster._set_status = waiting_for_its_source
    clone = {"size": "1Gi", "storageClass": "fast", "source": {"pvc": {"name": "app-v"}}}
    assert app.edit(members={"a": member(data="w")}, volumes={"w": clone}) == ["a.0"], app.instance("a.0")
