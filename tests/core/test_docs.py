"""The manual's examples work, and its links lead somewhere."""

import re
from pathlib import Path

import click
import pytest

from gridwire.cli.main import main
from gridwire.cli.offline import compile_all, offline_settings
from gridwire.model.files import parse_manifests
from tests.core.samples import application

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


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


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_headings():
    assert [
        f"{page.name}: {target}#{anchor}"
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", prose(page))
        if anchor not in anchors(page.parent / (target or page.name))
    ] == []


def test_the_rows_of_each_table_have_the_same_cells():
    assert [
        f"{page.name}: {row}"
        for page in PAGES
        for table in re.findall(r"^\|.*(?:\n.+)*", prose(page), re.MULTILINE)
        for cells in [len(re.findall(r"(?<!\\)\|", table.partition("\n")[0]))]
        for row in table.splitlines()
        if len(re.findall(r"(?<!\\)\|", row)) != cells
    ] == []


def test_every_verb_and_every_flag_of_the_operator_is_documented():
    context = click.Context(main)
    verbs, flags = main.list_commands(context), main.get_command(context, "operator").params
    cli, operator = ((ROOT / "docs" / name).read_text() for name in ("cli.md", "operator.md"))
    assert [verb for verb in verbs if not re.search(rf"[` ]{verb}[` ]", cli)] == []
    spellings = [[*flag.opts, *flag.secondary_opts] for flag in flags]
    assert [each for each in spellings if not any(f"`{name}" in operator for name in each)] == []
