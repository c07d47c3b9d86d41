"""The page's edits of the YAML, judged by the compiler and by the lines that they change."""

import difflib
import itertools
import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gridwire.compiler.compile import compile_application
from gridwire.compiler.sources import BundledCatalog, FileSources
from gridwire.model.files import parse_manifests
from gridwire.model.settings import Settings
from gridwire.ui.analysis import analyse
from tests.ui.browsing import ROOT
from tests.ui.samples import SHOP

ANCHORED = """\
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata:
    name: farm
spec:
    members:
        one: &web
            class: system/web
            properties:
                title: Shared
        two: *web
        three:
            <<: *web
            requires:
            - one
"""


class Refused(Exception):
    pass


@pytest.fixture(scope="module")
def edit(built_page, tmp_path_factory):
    script = tmp_path_factory.mktemp("edits") / "edits.cjs"
    esbuild = ROOT / "web/node_modules/.bin/esbuild"
    options = ["--bundle", "--platform=node", "--log-level=error", f"--outfile={script}"]
    subprocess.run([esbuild, Path(__file__).with_name("edits.mjs"), *options], check=True)
    with subprocess.Popen(["node", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def run(text, name, *args):
            needs_classes = name == "group"
            analysis = needs_classes and analyse(objects(text), BundledCatalog(), Settings(), "default", {})
            request = {
                "text": text,
                "analysis": analysis and analysis.model_dump(mode="json"),
                "edit": name,
                "args": args,
            }
            print(json.dumps(request), file=node.stdin, flush=True)
            answer = json.loads(node.stdout.readline())
            if "error" in answer:
                raise Refused(answer["error"])
            return answer["text"]

        yield run


def objects(text):
    return parse_manifests(text, "text")


def spec(text):
    return objects(text)[0]["spec"]


def topology(text):
    return compile_application(objects(text)[0], FileSources(objects(text)), Settings())


def changes(before, after):
    lines = difflib.ndiff(before.splitlines(), after.splitlines())
    return [line for line in lines if line[0] in "+-"]


def test_a_new_value_changes_its_own_line_and_keeps_its_comment(edit):
    after = edit(SHOP, "set", ["members", "web", "properties", "title"], "Market")
    assert changes(SHOP, after) == [
        "-         title: 'Corner shop'   # shown in the tab",
        "+         title: Market # shown in the tab",
    ]


def test_a_new_member_or_wire_only_adds_lines(edit):
    after = edit(SHOP, "set", ["members", "logs"], {"class": "system/log-collector"})
    after = edit(after, "connect", "web.log", {"to": "logs.in"})
    assert changes(SHOP, after) == [
        "+     logs: {class: system/log-collector}",
        "+     - {from: web.log, to: logs.in}",
    ]


@given(st.text(st.characters(codec="ascii", min_codepoint=9, max_codepoint=126) | st.sampled_from("é漢😀")))
@example("no")
@example("0644")
@example("1_000")
@example("1e3")
@example("~")
@example("a: b # c")
@example("two\n  lines\n")
def test_whatever_is_typed_reaches_the_compiler_as_that_text(edit, typed):
    for member, name in (("web", "title"), ("store", "user")):
        expected = objects(SHOP)
        expected[0]["spec"]["members"][member]["properties"][name] = typed
        assert objects(edit(SHOP, "set", ["members", member, "properties", name], typed)) == expected


def test_renaming_follows_every_mention_and_keeps_the_disks(edit):
    after = edit(SHOP, "renameMember", "store", "orders_db", True)
    assert list(spec(after)["members"]) == ["balancer", "web", "orders_db"]
    assert {claim.name for claim in topology(after).claims} == {claim.name for claim in topology(SHOP).claims}
    assert edit(after, "renameMember", "orders_db", "store", True) == SHOP
    with pytest.raises(Refused, match="already a member"):
        edit(SHOP, "renameMember", "store", "web", True)


def test_a_member_may_have_a_name_that_yaml_reads_as_a_boolean(edit):
    assert "on" in spec(edit(SHOP, "renameMember", "store", "on", False))["members"]


def test_removing_members_takes_their_wires_and_leaves_their_volumes(edit):
    after = spec(edit(SHOP, "removeAll", [["members", "balancer"], ["members", "store"]]))
    assert list(after["members"]) == ["web"]
    assert after.keys() == {"description", "properties", "volumes", "members"}


@pytest.mark.parametrize("member", ["two", "three"])
def test_editing_an_alias_leaves_its_other_users_alone(edit, member):
    after = edit(ANCHORED, "set", ["members", member, "properties", "workers"], 9)
    expected = spec(ANCHORED)
    expected["members"][member]["properties"]["workers"] = 9
    assert spec(after) == expected
    assert "            - one\n" in after


def test_an_edit_that_would_orphan_an_alias_is_refused(edit):
    with pytest.raises(Refused, match="alias"):
        edit(ANCHORED, "removeAll", [["members", "one"]])


def test_json_stays_json(edit):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects(SHOP)}, indent=2)
    after = json.loads(edit(text, "set", ["members", "web", "replicas"], 3))
    assert after["items"][0]["spec"]["members"]["web"]["replicas"] == 3


def behaviour(text):
    """Who talks to whom, with which values and disks, whatever assembly they are in."""
    compiled = topology(text)

    def short(name):
        return str(name).removeprefix("tier.")

    return (
        {short(end): [short(server) for server in link.ends] for end, link in compiled.links.items()},
        {short(group.path): (group.values, group.slots) for group in compiled.groups},
        [[short(end) for end in endpoint.ends] for endpoint in compiled.endpoints],
    )


@pytest.mark.parametrize(
    "chosen",
    [each for size in (1, 2, 3) for each in itertools.combinations(("balancer", "web", "store"), size)],
    ids="+".join,
)
def test_grouping_changes_no_wire_value_or_volume(edit, chosen):
    after = edit(SHOP, "group", chosen, "tier")
    assert behaviour(after) == behaviour(SHOP)
    assert tuple(objects(after)[-1]["spec"]["members"]) == chosen
    for comment in ("Ask Zoë", "never shrink", "In front", "shown in the tab", "Behind"):
        assert comment in after


def test_grouping_refuses_to_hide_a_wire_to_one_replica(edit):
    text = SHOP.replace("to: web.in}", "to: web.in, replica: 0}")
    with pytest.raises(Refused, match="one replica"):
        edit(text, "group", ["web"], "tier")
