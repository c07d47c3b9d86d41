import yaml

from tests.cli.running import appliance


def test_the_cluster_offers_its_catalogs_and_the_namespaces_own_classes(gridwire, namespace):
    for version in ("1.9.0", "1.10.0"):
        own = appliance(f"web-{version}", version=version, description=f"Mine at {version}. More.")
        namespace.apply(own | {"spec": own["spec"] | {"name": "web"}})
    rows = [" ".join(line.split()) for line in gridwire("catalog", "list").stdout.splitlines()]
    assert rows[1] == "web ApplianceClass 1.10.0, 1.9.0 Mine at 1.10.0"
    assert any(row.startswith("system/web-tier Assembly") for row in rows)
    assert "Mine at 1.10.0" in gridwire("catalog", "show", "web").stdout
    assert "Mine at 1.9.0" in gridwire("catalog", "show", "web@1.9.0").stdout
    assert "nginx" in gridwire("catalog", "show", "system/web").stdout
    assert "only 1.10.0, 1.9.0" in gridwire.refusal("catalog", "show", "web@2")


def test_the_bundled_catalog_needs_no_cluster(offline):
    assert "--offline" in offline.refusal("catalog", "list")
    assert "system/postgresql" in [
        each["class"] for each in offline.json("catalog", "list", "--offline")["classes"]
    ]
    assert "`password`" in offline("catalog", "show", "postgresql", "--offline").stdout
    assert 'did you mean "system/postgresql"?' in offline.refusal("catalog", "show", "postgres", "--offline")
    copy = offline("catalog", "show", "redis", "--offline", "-o", "yaml").stdout
    assert yaml.safe_load(copy)["spec"]["name"] == "redis"
    assert "is valid" in offline("validate", "-f", "-", input=copy).stdout
