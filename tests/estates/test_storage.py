"""Every kind of volume in real guests. One application serves every test, in the order in which they stand."""

from pathlib import Path

import pytest

from gridwire.model.files import read_manifests
from tests.catalog.support import BOOT_TIMEOUT, applied
from tests.support import disks
from tests.support.kubevirt import data_volume

TWINS = ("twin.0", "twin.1")
# Where each instance writes its name. /srv itself is on the boot volume.
KEPT = dict.fromkeys(TWINS, "/srv /srv/copy /srv/scratch /srv/own") | {
    "single.0": "/srv/small /srv/seeded /srv/existing"
}


@pytest.fixture(scope="module")
def storage(guest_cluster):
    seed = disks.seed("seed", {"seed": "sown\n"})
    objects = read_manifests([Path(__file__).with_name("storage.yaml")])
    spec = objects[-1]["spec"]
    if guest_cluster.block_class:
        spec["volumes"]["block"] = {"size": "64Mi", "storageClass": guest_cluster.block_class}
        spec["members"]["single"]["volumes"]["block"] = "block"
    with applied(guest_cluster, objects) as storage:
        storage.namespace.apply(data_volume("made-before", seed, immediate=True))
        storage.wait_ready()
        yield storage


def mounts(storage, instance):
    lines = storage.shell(instance, "grep '^/dev/.* /srv/' /proc/mounts").splitlines()
    return {path.removeprefix("/srv/"): options[:2] for _, path, _, options, *_ in map(str.split, lines)}


def device(storage, instance, path):
    return storage.shell(instance, f"findmnt -nt ext4 -o SOURCE {path}")


def marks(storage, instance):
    return storage.shell(instance, f"for each in {KEPT[instance]}; do cat $each/mark; done").split()


def test_each_volume_is_mounted_as_its_class_says(storage):
    for twin in TWINS:
        assert mounts(storage, twin) == {
            "copy": "rw",
            "scratch": "rw",
            "own": "rw",
            "common": "ro",
            "library": "ro",
        }
    assert mounts(storage, "single.0").items() >= {"small": "rw", "seeded": "rw", "existing": "rw"}.items()


def test_seeded_volumes_hold_their_seed(storage):
    for twin in TWINS:
        assert storage.shell(twin, "cd /srv; cat copy/seed common/seed library/seed").split() == ["sown"] * 3
    assert storage.shell("single.0", "cd /srv; cat seeded/seed existing/seed").split() == ["sown"] * 2


def test_not_even_root_can_write_to_a_shared_disk(storage):
    for path in ("/srv/common", "/srv/library"):
        disk = device(storage, "twin.0", path)
        assert storage.shell("twin.0", f"blockdev --setrw {disk}; blockdev --getro {disk}") == "1"


def test_a_small_blank_volume_has_the_size_that_was_asked_for(storage):
    disk = device(storage, "single.0", "/srv/small")
    size = int(storage.shell("single.0", f"blockdev --getsize64 {disk}"))
    assert size / 2**20 == pytest.approx(128, rel=0.15)


def test_no_instance_sees_anothers_writes(storage):
    for instance, paths in KEPT.items():
        storage.shell(instance, f"for each in {paths}; do echo {instance} >>$each/mark; done")
    for instance, paths in KEPT.items():
        assert marks(storage, instance) == [instance] * len(paths.split())


@pytest.mark.block
def test_a_blank_volume_of_block_storage_is_formatted(storage):
    assert storage.namespace.get("pvc", "storage-block")["spec"]["volumeMode"] == "Block"
    assert mounts(storage, "single.0")["block"] == "rw"
    storage.shell("single.0", "echo block >/srv/block/mark")


def test_kept_volumes_survive_deleting_and_applying_the_application(storage):
    namespace = storage.namespace
    storage.shell("single.0", "echo disposable >/srv/mark")
    namespace.delete("gwapp", storage.name)
    namespace.wait_gone("gwapp", storage.name, BOOT_TIMEOUT)
    namespace.wait(lambda: not namespace.list("vmi"), "the guests to go", BOOT_TIMEOUT)
    storage.apply()
    storage.wait_ready()
    for instance, paths in KEPT.items():
        assert marks(storage, instance) == [instance] * len(paths.split())
    assert not storage.succeeds("single.0", "test -e /srv/mark")


@pytest.mark.block
def test_the_block_volume_has_survived_too(storage):
    assert storage.shell("single.0", "cat /srv/block/mark") == "block"
