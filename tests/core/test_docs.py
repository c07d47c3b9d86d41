"""The manual's examples work, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from gridwire.cli.offline import compile_all, offline_settings
from gridwire.model.files import parse_manifests
from tests.core.samples import application

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def example(page):
    return parse_manifests(
        re.search(r"```yaml\n(apiVersion.*?)```", (ROOT / page).read_text(), re.DOTALL)[1], page
    )


@pytest.mark.parametrize(
    ("page", "member", "instances"),
    [
        ("README.md", None, 4),
        ("docs/application.md", None, 4),
        ("docs/applianceclass.md", {"class": "greeter"}, 1),
        ("docs/assembly.md", {"class": "site"}, 3),
        ("docs/plugins.md", {"class": "system/web", "policies": [{"class": "cached"}]}, 2),
    ],
)
def test_the_example_compiles(page, member, instances):
    objects = example(page) + ([application({"it": member})] if member else [])
    (topology,) = compile_all(objects, offline_settings("bridge", ()))
    assert len(topology.instances) == instances


def test_links_lead_to_files():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert [f"{page.name}: {target}" for page, target in links if not (page.parent / target).exists()] == []
