"""Every class of every catalog runs in a test that `make test-cluster` selects."""

import importlib
import json
import re
from pathlib import Path

from gridwire import paths
from gridwire.model.files import read_manifests

TESTS = Path(__file__).parents[1]
# Also within a plug-in's template, which is text.
_USE = re.compile(r'\bclass"?: "?(?:(\w[\w-]*)/)?([\w-]+)')


def booted():
    """A module's MANIFESTS are what its fixture runs."""
    for file in sorted(TESTS.glob("*/test_*.py")):
        if re.search(r"^MANIFESTS = .*\(guest_cluster", file.read_text(), re.MULTILINE | re.DOTALL):
            module = importlib.import_module(f"tests.{file.parent.name}.{file.stem}")
            if not hasattr(module, "pytestmark"):
                yield from module.MANIFESTS


def uses(obj, catalog=None):
    return {(prefix or catalog, name) for prefix, name in _USE.findall(json.dumps(obj["spec"]))}


def test_each_catalog_class_is_booted_by_a_test_that_runs_on_any_cluster():
    members = {}
    for folder in paths.CATALOGS.iterdir():
        for obj in read_manifests([folder], folder.name):
            members.setdefault((folder.name, obj["spec"]["name"]), set()).update(uses(obj, folder.name))
    used = [name for obj in booted() for name in uses(obj)]
    for name in used:
        used += members.get(name, set()) - set(used)
    assert len(members) >= 20
    assert sorted(members.keys() - set(used)) == []
