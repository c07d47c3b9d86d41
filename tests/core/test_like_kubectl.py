"""A manifest means to Gridwire what it means to kubectl, or is refused. kubectl runs here with no server."""

import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridwire.model.faults import Invalid
from gridwire.model.yaml_text import dump_documents, load_documents
from gridwire.sandbox import programs

HEAD = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: sample}\n"
_WORDS = """y Y n N yes No ON off oN tRue ~ null Null 0b101 0B11 0b-1 -0b11 0X1F 0x_f 0o17 0O17 017 089 1e3 1e100 1e999
1_000 1_000.5 2.0 -0.0 .5 ._5 .5_0 .5e1 1. +1 1__0 _1 12:30 2027-01-02 2027-01-02T03:04:05Z = 9223372036854775807
9223372036854775808 +9223372036854775808 18446744073709551616 0xFFFFFFFFFFFFFFFFF 1.2345678e18 1e-7 0.1 1.10"""
KNOWN = _WORDS.split()
SCALARS = st.sampled_from(KNOWN) | st.lists(
    st.sampled_from([*"0011789_.+-eEfy", "0x", "0b", "0o"]), min_size=1, max_size=5
).map("".join)
TAGS = st.sampled_from(["", "", "", "", "!!str ", "!!int ", "!!bool "])
ENTRIES = st.sampled_from(
    ["a: 1", "b: 2", "c: null", "<<: *p", "<<: *q", "<<: [*p, *q]", "<<: [*q, *p]", "<<: *r"]
)
SPECS = st.one_of(
    st.builds("  value: {}{}\n".format, TAGS, SCALARS),
    st.builds("  {}: value\n".format, SCALARS),
    st.lists(ENTRIES, min_size=1, max_size=3, unique=True).map(
        lambda entries: (
            "  p: &p {a: 3, c: 4}\n  q: &q {a: null, b: 2}\n  r: &r [*p]\n"
            + f"  merged: {{{', '.join(entries)}}}\n"
        )
    ),
)


def read_by_kubectl(texts, home):
    command = [
        programs.prefix() / "bin" / "kubectl",
        "--kubeconfig=/dev/null",
        "label",
        "--local",
        "-f-",
        "a=b",
    ]
    result = subprocess.run(
        [*command, "-o", "jsonpath={.spec}{'\\n'}"],
        input="---\n".join(texts),
        capture_output=True,
        text=True,
        env={"HOME": str(home)},
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return [json.loads(line, object_hook=without_nulls) for line in result.stdout.splitlines()]


def without_nulls(mapping):
    return {key: value for key, value in mapping.items() if value is not None}


def typed(value):
    """1 and true differ. Beyond 64 bits every number is a float."""
    if isinstance(value, dict):
        return {key: typed(each) for key, each in value.items()}
    if type(value) is int and abs(value) >= 2**63:
        return typed(float(value))
    return [typed(each) for each in value] if isinstance(value, list) else (type(value), value)


def test_what_is_accepted_is_what_kubectl_reads(tmp_path):
    accepted = {}

    def collect(spec):
        text = f"{HEAD}spec:\n{spec}"
        try:
            accepted[text] = load_documents(text, "f")[0]["spec"]
        except Invalid as invalid:
            assert str(invalid).startswith("f: line ")

    for scalar in KNOWN:
        collect(f"  value: {scalar}\n")
        collect(f"  {scalar}: value\n")
    settings(max_examples=600)(given(SPECS)(collect))()
    assert len(accepted) > 250
    theirs = dict(zip(accepted, read_by_kubectl(accepted, tmp_path), strict=True))
    assert {
        text: (ours, theirs[text]) for text, ours in accepted.items() if typed(ours) != typed(theirs[text])
    } == {}


def test_kubectl_reads_what_is_dumped(tmp_path):
    spec = {text: text for text in [*KNOWN, ".inf", ".NaN"]}
    assert read_by_kubectl([HEAD + dump_documents([{"spec": spec}])], tmp_path) == [spec]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n: 1", 'kubectl reads n as a boolean; write "n"'),
        ("0x10: 1", 'kubectl reads 0x10 as a number; write "0x10"'),
        ("~: 1", "kubectl reads ~ as null"),
        ("a: .inf", "kubectl cannot send .inf"),
        (
            "a: &a {replicas: 3}\nb: {replicas: 1, <<: *a}",
            'line 2: kubectl lets this << replace the "replicas"',
        ),
    ],
)
def test_what_kubectl_would_misread_is_refused_with_the_cause(text, cause):
    with pytest.raises(Invalid) as caught:
        load_documents(text, "f")
    assert cause in str(caught.value)
