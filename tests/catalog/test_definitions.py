"""What can be checked of the catalog and its examples with no guest."""

import hashlib
import json

import pytest

from gridwire import paths
from gridwire.cli.offline import compile_all, offline_settings
from gridwire.compiler.library import Definition
from gridwire.images import datasheet
from gridwire.model.faults import Invalid
from gridwire.model.files import read_manifests
from tests.catalog.support import application

CATALOG = read_manifests([paths.CATALOGS / "system"], "system")


def compiled(*objects):
    for obj in objects:
        obj["metadata"].setdefault("namespace", "default")
    return compile_all(objects, offline_settings("bridge", ()))


def test_the_catalog_is_valid_and_names_each_object_by_its_version():
    compiled(*CATALOG)
    assert [obj["metadata"]["name"] for obj in CATALOG] == [
        f"{obj['spec']['name']}-{obj['spec']['version']}" for obj in CATALOG
    ]


def test_released_versions_keep_shipping_as_they_were():
    released = {obj["metadata"]["name"]: obj["spec"] for obj in CATALOG if obj["spec"]["version"] == "1.0.0"}
    digest = hashlib.sha256(json.dumps(released, sort_keys=True).encode()).hexdigest()[:16]
    assert digest == "0e72e40461cc5d52", "an edit restarts every instance of the class: give it a new version"


@pytest.mark.parametrize("name", ["postgresql", "mariadb", "redis", "nas", "log-collector"])
def test_a_class_whose_replicas_would_hold_unrelated_data_has_none(name):
    with pytest.raises(Invalid, match="cannot replicate"):
        compiled(application({"it": {"class": f"system/{name}", "replicas": 2}}))


def test_no_password_has_a_default_or_travels_in_the_open():
    passwords = [
        field
        for obj in CATALOG
        for name, field in obj["spec"].get("properties", {}).items()
        if "password" in name
    ]
    assert len(passwords) >= 4
    assert all(field["secret"] and "default" not in field for field in passwords)


@pytest.mark.parametrize(
    ("name", "instances"), [("demo", 5), ("figure3", 3), ("figure5", 7), ("wordpress", 5)]
)
def test_the_example_compiles(name, instances):
    (topology,) = compiled(*read_manifests([paths.EXAMPLES / f"{name}.yaml"]))
    assert len(topology.instances) == instances


def test_the_web_tier_starts_with_two_servers_that_its_balancer_knows():
    (topology,) = compiled(application({"tier": {"class": "system/web-tier"}}))
    (balancer,) = [each for each in topology.instances if each.name == "tier.lb.0"]
    assert all(f"server out:tier.web.{index} " in balancer.guest.files[0].content for index in (0, 1))


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("gateway", "tcp_ports", "80; include /etc/shadow"),
        ("gateway", "allowed_sources", "all"),
        ("balancer", "health_path", "/\n  server other 192.0.2.1:80"),
        ("web", "document_root", "/srv/../etc"),
        ("output-gateway", "remote_host", "$host"),
        ("network-gateway", "denied_networks", "10.0.0.0/8 accept"),
        ("port-switch", "out3_ports", "80 }"),
        ("mariadb", "user", "app'@'%"),
        ("postgresql", "password", ""),
    ],
)
def test_a_value_that_would_not_stay_a_value_is_refused(name, field, value):
    with pytest.raises(
        Invalid, match=rf"properties\.{field}: .*must (match|be (empty|a directory|up to 63|at least one))"
    ):
        compiled(application({"it": {"class": f"system/{name}", "properties": {field: value}}}))


def test_the_datasheets_are_up_to_date():
    pages = datasheet.pages()
    assert [path.name for path, text in pages.items() if path.read_text() != text] == [], "run make generate"
    assert set((paths.CATALOGS.resolve().parent / "docs" / "catalog").iterdir()) <= set(pages)


def test_a_datasheet_keeps_any_text_inside_its_cell():
    spec = {"properties": {"rule": {"default": "a|`b`", "description": "Two\nlines."}}}
    definition = Definition({"kind": "Assembly", "metadata": {"name": "x", "namespace": "y"}, "spec": spec})
    assert "| `rule` | string | `` a\\|`b` `` | Two lines. |\n" in datasheet.datasheet(definition)
