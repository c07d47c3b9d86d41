"""The page's edits of the YAML, judged by the compiler and by the lines that they change."""

import difflib
import itertools
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gridwire import paths
from gridwire.compiler.compile import compile_application
from gridwire.compiler.sources import BundledCatalog, FileSources, bundled_catalogs
from gridwire.model.files import parse_manifests
from gridwire.model.settings import Settings
from gridwire.model.yaml_text import load_documents
from gridwire.ui.analysis import describe
from tests.ui.browsing import Refused
from tests.ui.samples import SHOP

OFFLINE = Settings(catalogs=bundled_catalogs())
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


@pytest.fixture(scope="module")
def edit(page_code):
    def run(text, name, *args, root=0):
        analysis = name == "group" and describe(objects(text), BundledCatalog(), OFFLINE, {})
        return page_code("edit", text, name, args, analysis and analysis.model_dump(mode="json"), root)

    return run


def objects(text):
    return parse_manifests(text, "text")


def spec(text):
    return objects(text)[0]["spec"]


def topology(text):
    return compile_application(objects(text)[0], FileSources(objects(text)), OFFLINE)


def changes(before, after):
    lines = difflib.ndiff(before.splitlines(), after.splitlines())
    return [line for line in lines if line[0] in "+-"]


def test_a_new_value_changes_its_own_line_and_keeps_its_comment(edit):
    after = edit(SHOP, "set", ["members", "web", "properties", "title"], "Market")
    assert changes(SHOP, after) == [
        "-         title: 'Corner shop'   # shown in the tab",
        "+         title: 'Market'   # shown in the tab",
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


def test_a_comment_goes_with_its_subject_and_no_other(edit):
    assert changes(SHOP, edit(SHOP, "removeAll", [["members", "balancer"]])) == [
        "-     # In front.",
        "-     balancer: {class: system/balancer}",
        "-     - {from: balancer.out, to: web.in}",
        "-   expose:",
        "-     www: {to: balancer.in}",
    ]


def test_an_emptied_mapping_stays_for_the_sake_of_its_comments(edit):
    line = "        password: {from: db_password}\n"
    text = SHOP.replace(" {password: {from: db_password}}\n", f"\n{line}        # max_connections: 500\n")
    path = ["members", "store", "properties", "password"]
    after = edit(text, "remove", path, 2)
    assert after == text.replace(f"\n{line}", "\n")
    assert edit(after, "set", path, {"from": "db_password"}) == text


def test_a_merged_list_keeps_the_comments_of_the_items_that_stay(edit):
    text = SHOP.replace("to: store.in}", "to: store.in}  # back")
    wires = [{"from": "web.db", "to": "store.in"}, {"from": "web.log", "to": "logs.in"}]
    assert changes(text, edit(text, "set", ["connections"], wires)) == [
        "-     - {from: balancer.out, to: web.in}",
        "+     - {from: web.log, to: logs.in}",
    ]


@pytest.mark.parametrize(
    "written",
    [
        '"Corner\n        shop"',
        "'Corner\n\n  shop''s'",
        '"a\\\nb"',
        "[a, # first\n        b,\n c\n]",
        "{a: 'x\ny',\nb: 1}",
    ],
)
def test_what_continues_at_any_indent_is_read_as_kubectl_reads_it(page_code, edit, written):
    text = SHOP.replace("'Corner shop'", written).replace("standby: no", "standby: false")
    assert page_code("read", text) == load_documents(text, "text")
    assert edit(text, "set", ["volumes", "orders", "size"], "2Gi") == text.replace("1Gi", "2Gi")


def test_text_that_is_not_yaml_is_not_edited(edit):
    with pytest.raises(Refused, match="not valid YAML"):
        edit(SHOP.replace("'Corner shop'", "'Corner shop"), "set", ["description"], "x")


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


@pytest.mark.parametrize("indent", [None, 2])
def test_grouping_in_json_gives_json(edit, indent):
    application, secret = objects(SHOP)
    application["spec"]["properties"]["db_password"] = {"generate": True}
    for document in (application, {"apiVersion": "v1", "kind": "List", "items": [application, secret]}):
        text = json.dumps(document, indent=indent)
        after = edit(text, "group", ["web", "store"], "tier")
        assert json.loads(after)["items"][-1]["kind"] == "Assembly"
        assert behaviour(after) == behaviour(text)


def test_grouping_keeps_a_link_whole_or_says_why_it_cannot(edit):
    text = (paths.EXAMPLES / "pattern.yaml").read_text()
    with pytest.raises(Refused, match="group both"):
        edit(text, "group", ["site"], "tier")
    assert topology(edit(text, "group", ["site", "database"], "tier"))


def test_the_users_of_an_assembly_follow_its_name_and_its_terminals(edit):
    text = edit(SHOP, "group", ["balancer", "web"], "tier")
    after = edit(text, "renameResource", "front", root=1)
    after = edit(after, "renameEntry", "terminals", "in", "http", root=1)
    after = edit(after, "renameEntry", "terminals", "db", "sql", root=1)
    assert spec(after)["members"]["tier"]["class"] == "front"
    assert spec(after)["expose"] == {"www": {"to": "tier.http"}}
    assert behaviour(after) == behaviour(SHOP)


def test_a_secret_is_followed_through_edits_and_into_an_assembly(page_code, edit):
    text = SHOP.replace("{password: {from: db_password}}", "{password: hunter2}")
    spans = [[text.index(each), text.index(each) + len(each)] for each in ("hunter2", "correct horse")]
    for after in (edit(text, "renameMember", "store", "db", True), edit(text, "group", ["store"], "tier")):
        assert [after[start:end] for start, end in page_code("carry", spans, text, after)] == [
            "hunter2",
            "correct horse",
        ]


def test_two_edits_of_a_file_merge_unless_they_meet(page_code):
    mine, theirs = SHOP.replace("1Gi", "2Gi"), "# Theirs.\n" + SHOP.replace("Corner", "Flower")
    assert page_code("mergeTexts", SHOP, mine, theirs) == {
        "text": theirs.replace("1Gi", "2Gi"),
        "conflicts": [],
    }
    assert page_code("mergeTexts", SHOP, mine, mine) == {"text": mine, "conflicts": []}
    assert page_code("mergeTexts", SHOP, mine, theirs.replace("1Gi", "3Gi")) == {
        "text": theirs.replace("1Gi", "2Gi"),
        "conflicts": [12],
    }
