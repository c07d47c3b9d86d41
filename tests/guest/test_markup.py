"""The markup program, run on the host."""

import os
import subprocess
from importlib import resources

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

PROGRAM = resources.files("gridwire.guest") / "markup.awk"
TRICKY = [
    "",
    "t",
    "=",
    "2",
    " ",
    '"',
    "\\",
    "\\x22",
    ",",
    ":",
    "-",
    "$$",
    "$$prop:",
    "$$propN:",
    "*/",
    "é雪",
    "&",
]
values = st.lists(st.sampled_from(TRICKY) | st.text("abt=0129. ", max_size=3), max_size=3).map("".join)


def run(text, secret=(), **properties):
    names = " ".join(f"{name}:{name}{':secret' * (name in secret)}" for name in properties)
    return subprocess.run(
        ["awk", "-v", f"names={names}", "-f", PROGRAM],
        input=text.encode(),
        env={"PATH": os.environ["PATH"], "LC_ALL": "C", **properties},
        capture_output=True,
    )


def patched(text, **properties):
    result = run(text, **properties)
    assert result.returncode in (0, 10), result.stderr
    assert (result.returncode == 10) == (result.stdout.decode() != text)
    return result.stdout.decode()


def test_the_three_documented_forms():
    text = "Listen 8080   # $$prop: 8080:port\n# $$propN: 30:timeout\ntimeout=30\nnode2 = 2 # $$prop: 2:-, 2:weight\n"
    assert patched(text, port="81", timeout="5", weight="7") == (
        "Listen 81   # $$prop: 81:port\n# $$propN: 5:timeout\ntimeout=5\nnode2 = 7 # $$prop: 2:-, 7:weight\n"
    )


@given(st.lists(st.tuples(values, values), min_size=1, max_size=4))
@example([("1", "1"), ("1.0", "01"), ("", ""), ("t", "t")])
def test_values_stand_in_the_right_place_however_often_they_change(changes):
    text = "timeout=30 t=2; # $$prop: 30:a, 2:b\r\n<!-- $$propN: 30:a, 2:b $$ -->\r\n<t a='30' b='2'/>"
    for a, b in changes:
        text = patched(text, a=a, b=b)
        same_line, comment, next_line = text.split("\r\n")
        assert same_line.startswith(f"timeout={a} t={b}; # $$prop:")
        assert next_line == f"<t a='{a}' b='{b}'/>"
        assert comment.endswith(" $$ -->") and comment.count("--") == 2 and "*/" not in comment
    assert patched(text, a=a, b=b) == text


def test_an_anchor_places_an_empty_value():
    assert patched('name= # $$prop: "name=":-, "":a\n', a="x y") == 'name=x y # $$prop: "name=":-, "x y":a\n'


def test_a_secret_shows_in_the_exit_status():
    assert run("p=1 # $$prop: 1:a\n", secret=["a"], a="2").returncode == 30


@pytest.mark.parametrize(
    ("text", "value", "cause"),
    [
        ("\nx=1 # $$prop: 1:a", "two\nlines", "line 2: the value of a has a line break"),
        ("x=1 # $$prop: 9:a", "2", "line 1: the text that the markup gives for a is not there"),
        ("x=1 # $$prop: 1:PATH", "2", "line 1: there is no property PATH"),
        ("x=1 # $$prop: nonsense", "2", "line 1: expected TEXT:PROPERTY"),
        ("# $$propN: 1:a", "2", "line 1: no line follows"),
    ],
)
def test_a_fault_names_its_line_and_writes_nothing(text, value, cause):
    result = run(text, a=value)
    assert (result.returncode, result.stdout) == (1, b"")
    assert cause in result.stderr.decode()
