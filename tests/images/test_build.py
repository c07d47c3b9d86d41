import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from gridwire import paths
from gridwire.cli.main import main
from gridwire.errors import GridwireError
from gridwire.images import staging
from gridwire.images.build import build_image
from gridwire.images.selection import catalog_recipes, recipes_for
from gridwire.model.faults import Invalid
from gridwire.model.files import parse_manifests, read_manifests
from gridwire.model.recipe import Recipe, RecipeFile

CLASS = """
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: %s}
spec:
  volumes:
    boot: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/one:1"}}, build: %s}
"""


def names(recipes):
    return sorted(url.rpartition("/")[2].partition(":")[0] for url in recipes)


def test_an_application_needs_the_images_of_its_classes_and_of_those_that_policies_add():
    needed = recipes_for(read_manifests([paths.EXAMPLES / "pattern.yaml"]))
    assert names(needed) == ["haproxy", "postgresql", "web"]


def test_an_assembly_needs_its_members_images_once_each():
    assert names(catalog_recipes("system/web-switch")) == ["haproxy", "nginx"]


def test_a_misspelt_class_is_named():
    result = CliRunner().invoke(main, ["image", "build", "postgres"])
    assert result.exit_code == 1
    assert 'unknown class "postgres"; did you mean "postgresql"?' in result.stderr


def test_one_url_cannot_have_two_recipes():
    objects = parse_manifests(CLASS % ("a", "{}") + CLASS % ("b", "{packages: [curl]}"), "test")
    with pytest.raises(Invalid, match=r"ApplianceClass/b.*volumes\.boot\.build.*different recipe"):
        recipes_for(objects)


@pytest.mark.parametrize(
    ("recipe", "field"),
    [
        ("{packages: [--allow-unauthenticated]}", "packages"),
        ("{packages: ['curl; reboot']}", "packages"),
        ("{files: [{path: /../../outside, content: x}]}", "path"),
        ("{files: [{path: relative, content: x}]}", "path"),
    ],
)
def test_a_recipe_cannot_pass_options_or_leave_the_image(recipe, field):
    with pytest.raises(Invalid, match=field):
        recipes_for(parse_manifests(CLASS % ("a", recipe), "test"))


def test_the_cache_key_follows_what_the_image_holds():
    def key(**recipe):
        return staging.fingerprint(staging.staged_files(Recipe(**recipe)))

    file = RecipeFile(path="/etc/motd", content="hello")
    assert key(packages=["curl", "jq"]) == key(packages=["jq", "curl", "nftables"])
    different = [key(), key(init="cloud-init"), key(packages=["jq"]), key(script="true"), key(files=[file])]
    different.append(key(files=[file.model_copy(update={"mode": "0600"})]))
    assert len(set(different)) == len(different)


@pytest.mark.guests
def test_builds_of_one_recipe_share_one_disk_that_fits_its_volume():
    urls = [f"docker://registry.example/tests/twin:{tag}" for tag in range(3)]
    with ThreadPoolExecutor() as pool:
        (disk,) = set(pool.map(lambda url: build_image(url, Recipe()), urls))
    assert {paths.stored_image(url).resolve() for url in urls} == {disk}
    info = json.loads(subprocess.check_output(["qemu-img", "info", "-U", "--output=json", disk]))
    assert info["virtual-size"] < 2**30 / 1.06


@pytest.mark.guests
def test_a_failed_build_says_why_and_leaves_nothing():
    url = "docker://registry.example/tests/broken:1"
    recipe = Recipe(packages=["no-such-package"])
    with pytest.raises(GridwireError, match="Unable to locate package no-such-package"):
        build_image(url, recipe)
    assert not paths.stored_image(url).exists()
    assert not (
        paths.cache_dir() / "images/work" / staging.fingerprint(staging.staged_files(recipe))
    ).exists()
