"""Which of someone else's edits the editor's text takes."""

import copy
import functools

import pytest

from gridwire.ui.merging import their_edits

A, B, C = ({"from": f"{name}.out", "to": "web.in"} for name in "abc")
A_MINE, A_THEIRS = A | {"to": "mine.in"}, A | {"to": "theirs.in"}
SECRET, GENERATED = {"secretKeyRef": {"name": "s"}}, {"generate": True}

# The base, mine and theirs, and then the result when mine wins and when theirs does.
CASES = {
    "other fields": (
        {"a": 1, "b": 1},
        {"a": 2, "b": 1},
        {"a": 1, "b": 2},
        {"a": 2, "b": 2},
        {"a": 2, "b": 2},
    ),
    "the same edit": ({"a": 1}, {"a": 2}, {"a": 2}, {"a": 2}, {"a": 2}),
    "one field": ({"a": 1}, {"a": 2}, {"a": 3, "b": 1}, {"a": 2, "b": 1}, {"a": 3, "b": 1}),
    "a removal": ({"a": 1}, {"a": 1, "b": 1}, {}, {"b": 1}, {"b": 1}),
    "a removal and an edit": ({"a": {"b": 1}}, {"a": {"b": 2}}, {}, {"a": {"b": 2}}, {}),
    "two sources": (1, SECRET, GENERATED, SECRET, GENERATED),
    "added wires": ([A], [A, B], [A, C], [A, B, C], [A, B, C]),
    "a removed wire": ([A, B], [A, B, C], [B], [B, C], [B, C]),
    "one wire": ([A], [A_MINE, B], [A_THEIRS, C], [A_MINE, B, C], [B, A_THEIRS, C]),
    "one item": ([{"port": 1}], [{"port": 2}], [{"port": 3}], [{"port": 2}], [{"port": 3}]),
}


def merged(mine, edits):
    result = copy.deepcopy(mine)
    for edit in edits:
        parent = functools.reduce(dict.get, edit.path[:-1], result)
        parent[edit.path[-1]] = edit.value
        if edit.value is None:
            del parent[edit.path[-1]]
    return result


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_both_edits_stand_and_the_user_decides_where_they_meet(case):
    base, mine, theirs, keeping_mine, taking_theirs = ({"field": each} for each in case)
    edits = list(their_edits(base, mine, theirs))
    assert merged(mine, [each for each in edits if not each.is_conflict]) == keeping_mine
    assert merged(mine, edits) == taking_theirs
    assert any(each.is_conflict for each in edits) == (keeping_mine != taking_theirs)
