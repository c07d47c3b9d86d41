import itertools
import json
import pkgutil
import re
import subprocess
import sys
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

from gridwire import paths
from gridwire.cli import commands
from gridwire.cli.main import main
from tests.cli.running import appliance, as_text, manifest

SVG = "{http://www.w3.org/2000/svg}"
DEMO = paths.EXAMPLES / "demo.yaml"


@pytest.mark.parametrize("flags", [[], ["--class"], ["--package", "g++", "--package", "redis"]])
@pytest.mark.parametrize("name", ["blog", "no"])
def test_init_writes_a_valid_manifest_and_overwrites_nothing(offline, tmp_path, monkeypatch, name, flags):
    monkeypatch.chdir(tmp_path)
    offline("init", name, *flags)
    assert f"Application/{name} is valid" in offline("validate", "-f", f"{name}.yaml").stdout
    assert (tmp_path / f"{name}.yaml").read_text() == offline("init", name, *flags, "-f", "-").stdout
    assert "File exists; nothing was written" in offline.refusal("init", name)


def test_init_refuses_what_is_no_name(offline):
    assert "lower-case" in offline("init", "../Blog", code=2).stderr
    assert "Debian package" in offline("init", "blog", "--package", 'a"]', code=2).stderr


def test_the_schema_accepts_the_catalog_and_finds_typos(offline):
    schema = json.loads(offline("schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    for file in (DEMO, *(paths.CATALOGS / "system").glob("*.yaml")):
        for document in yaml.load_all(file.read_text(), yaml.CSafeLoader):
            validator.validate(document)
    validator.validate(
        {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": {"project": "x"}}
    )
    alone = jsonschema.Draft7Validator(json.loads(offline("schema", "application").stdout))
    for member in (
        {"replica": 2},
        {"replicas": "two"},
        {"resources": {"memory": "1GB"}},
        {"startTimeout": True},
    ):
        document = manifest("Application", "app", members={"a": {"class": "web", **member}})
        assert not validator.is_valid(document) and not alone.is_valid(document)


def test_mermaid_has_every_member_and_wire(offline):
    lines = [line.split(maxsplit=1) for line in offline("graph", "-f", DEMO).stdout.splitlines()[1:]]
    names = {
        line[0].split("[")[0].strip("("): line[0].split('"')[1].split("<")[0]
        for line in lines
        if "[" in line[0]
    }
    wires = {(names[line[0]], names[line[1].split()[-1]]) for line in lines if line[0] in names}
    assert wires == set(itertools.pairwise(["www", "gateway", "balancer", "web", "database"]))


def bounds(shape):
    """The least and the most, in x and in y."""
    if points := shape.get("points"):
        axes = zip(*(map(float, point.split(",")) for point in points.split()), strict=True)
        return [(min(axis), max(axis)) for axis in axes]
    axes = [(float(shape.get(f"c{axis}")), float(shape.get(f"r{axis}"))) for axis in "xy"]
    return [(centre - radius, centre + radius) for centre, radius in axes]


def test_svg_draws_cycles_networks_and_outside_hosts_with_no_box_on_another(offline):
    terminals = {"in": {"direction": "input"}} | {name: {"direction": "output"} for name in ("x", "z", "far")}
    connections = [{"from": f"{a}.x", "to": f"{b}.in"} for a, b in ("ab", "bc", "ca")] + [
        {"from": "a.z", "to": "c.in"},
        {"from": "b.z", "network": "lan"},
        {"from": "c.far", "external": {"host": "db.example", "port": 80, "protocol": "http"}},
    ]
    members = {name: {"class": "box"} for name in "abcd"}
    application = manifest(
        "Application",
        "ring",
        members=members,
        connections=connections,
        networks={"lan": {"subnet": "10.1.0.0/24"}},
    )
    text = as_text(appliance("box", terminals=terminals), application)
    picture = ElementTree.fromstring(offline("graph", "-o", "svg", "-f", "-", input=text).stdout)
    assert {*"abcd", "lan", "db.example"} <= {each.text for each in picture.iter(f"{SVG}text")}
    assert len(picture.findall(f".//{SVG}g[@class='edge']")) == len(connections)
    boxes = [bounds(node[1]) for node in picture.findall(f".//{SVG}g[@class='node']")]
    assert len(boxes) == 6
    for one, other in itertools.combinations(boxes, 2):
        assert any(a[1] <= b[0] or b[1] <= a[0] for a, b in zip(one, other, strict=True))
    # Graphviz draws upwards from the bottom left.
    *_, width, height = map(float, picture.get("viewBox").split())
    assert all(x[0] >= 0 and x[1] <= width and y[0] >= -height and y[1] <= 0 for x, y in boxes)


def test_help_lists_every_verb_as_it_describes_itself_and_imports_none():
    modules = {module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__)}
    assert commands.SUMMARIES.keys() == modules
    for verb, summary in commands.SUMMARIES.items():
        assert main.get_command(None, verb).help.startswith(summary.rstrip("."))
    command = [sys.executable, "-X", "importtime", "-m", "gridwire", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Restart instances" in result.stdout
    assert not re.search(r"kubernetes|pydantic|aiohttp", result.stderr)


def test_graph_wants_one_application(offline):
    two = [manifest("Application", name, members={"a": {"class": "system/linux"}}) for name in ("one", "two")]
    assert "in the files: one, two" in offline.refusal("graph", "-f", "-", input=as_text(*two))
    assert "<title>two</title>" in offline("graph", "two", "-o", "svg", "-f", "-", input=as_text(*two)).stdout
    offline("graph", code=2)
