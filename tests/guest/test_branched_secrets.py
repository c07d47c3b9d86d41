"""A branched image holds none of its parent's secret files, however the parent was stopped."""

import pytest

from gridwire.images.build import build_images
from gridwire.images.selection import catalog_recipes
from tests.catalog.support import BOOT_TIMEOUT, application
from tests.cli.running import Gridwire, appliance, deploy
from tests.guest.blocks import READ_NOTED_BLOCKS, note_blocks

pytestmark = pytest.mark.long


def parent_class():
    box = appliance(
        "box",
        files={
            "/etc/key": {"template": "{{ properties.password }}"},
            "/etc/login.conf": {"markup": True},
        },
        hooks={"install": """echo 'x y # $$prop: x:word, y:password' >/etc/login.conf"""},
    )
    box["spec"]["properties"]["password"] = {"secret": True}
    return box


def test_secret_files_that_a_stop_has_left_behind_do_not_reach_the_image(guest_namespace):
    def run(class_, password):
        member = {"class": class_, "properties": {"password": password}}
        deploy(guest_namespace, application({class_: member}), timeout=BOOT_TIMEOUT)

    build_images(catalog_recipes("linux"))
    guest_namespace.apply(parent_class())
    run("box", "parents-secret")
    guest_namespace.shell("test-box-0", note_blocks("/etc/key", "/etc/login.conf"))
    assert guest_namespace.shell("test-box-0", READ_NOTED_BLOCKS).count("parents-secret") == 3
    # Without its marks the kit erases nothing, like one that is older or has lost its power.
    guest_namespace.shell("test-box-0", "rm /run/gridwire/done/filed /var/lib/gridwire/secret-files")

    Gridwire(guest_namespace)("branch", "test", "box", "twig", "--yes")

    guest_namespace.patch("applianceclass", "twig-1.0.0", {"spec": {"files": None}})
    run("twig", "another")
    assert guest_namespace.shell("test-twig-0", "[ ! -e /etc/key ] && cut -d'#' -f1 /etc/login.conf") == "one"
    assert "parents-secret" not in guest_namespace.shell("test-twig-0", READ_NOTED_BLOCKS)
