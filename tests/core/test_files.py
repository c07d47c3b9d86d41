"""Manifests as people save them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridwire.model.faults import Invalid
from gridwire.model.files import parse_manifests, read_manifests
from gridwire.model.yaml_text import dump_documents, load_documents
from tests.core.samples import Tiers

CLEAN = dump_documents(Tiers())
DATA = st.recursive(
    st.booleans()
    | st.integers(-(2**62), 2**62)
    | st.text()
    | st.sampled_from(["no", "1e3", "0o7", "12:30", "2027-01-02"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n# nothing\n---\n{CLEAN}\n---\n---\n".encode(),
        json.dumps({"apiVersion": "v1", "kind": "List", "items": list(Tiers())}).encode(),
        CLEAN.replace("  members:\n", "  properties:\n  members:\n").encode(),
        f"{CLEAN}---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application}}".encode(),
    ],
    ids=["crlf", "bom", "utf-16", "empty documents", "json list", "empty field", "other kinds"],
)
def test_the_way_a_file_is_saved_changes_nothing(saved):
    assert parse_manifests(saved, "f") == list(Tiers())


def test_anchors_and_merges_are_expanded():
    text = "a: &a {x: 1, z: 2}\nb: *a\nc: {<<: *a, z: 3}"
    assert load_documents(text, "f") == [
        {"a": {"x": 1, "z": 2}, "b": {"x": 1, "z": 2}, "c": {"x": 1, "z": 3}}
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a: 1\nb: 2\na: 3", 'f: line 3: the key "a" is repeated'),
        ("a:\n\tb: 1", "f: line 2: a tab, `, @ or % cannot stand here; indent with spaces"),
        ("a:\u00a01\nb: 2", "f: line 2: a key cannot stand here"),
        ("a: 1\nb: 'open\nc: 3", "the quote that opens on line 2 is not closed"),
        ("a: 1\nb: {c: 1\nd: 2", "the { on line 2 needs a comma or a }"),
        ("a:\n    b: 1\n  c: 2", "f: line 3: this does not line up"),
        ("on: 1", 'kubectl reads on as a boolean; write "on"'),
        ("a: {{ x }}", "a key must be text"),
        ("a: !!python/object:os.system x", "cannot be read"),
        ("a: &a [*a]", "too large or too deep"),
        ("- " * 100_000, "nests deeper than 64"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "too large"),
        ("a: caf\xe9 x".encode("latin-1"), "is not UTF-8 text"),
        ("- 1", "is not a Kubernetes object"),
        ("{apiVersion: gridwire.io/v1alpha1, kind: Asembly}", 'did you mean "Assembly"?'),
        ("{apiVersion: gridwire.io/v1, kind: Assembly}", "apiVersion: must be gridwire.io/v1alpha1"),
        (
            "{apiVersion: gridwire.io/v1alpha1, kind: Assembly, metadata: {name: A}, spec: {}}",
            "metadata.name: must be",
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_text_names_its_cause(text, expected):
    with pytest.raises(Invalid) as caught:
        parse_manifests(text, "f")
    assert expected in str(caught.value)


def test_two_different_objects_of_one_name_are_refused(tmp_path):
    (tmp_path / "a.yaml").write_text(CLEAN)
    (tmp_path / "b.yaml").write_text(CLEAN.replace("Hello", "Hi"))
    with pytest.raises(Invalid, match="ApplianceClass/web is defined twice"):
        read_manifests([tmp_path])


@given(st.lists(DATA, max_size=3))
def test_what_is_dumped_loads_again(documents):
    assert load_documents(dump_documents(documents), "f") == documents


@given(st.integers(0, len(CLEAN)), st.integers(0, 40), st.text("{}[]&*!:-,#|>'\"\n\t <%a1", max_size=5))
def test_damaged_text_gives_objects_or_a_fault(start, length, insert):
    try:
        objects = parse_manifests(CLEAN[:start] + insert + CLEAN[start + length :], "f")
    except Invalid as invalid:
        assert str(invalid).startswith("f")
    else:
        assert all(obj["metadata"]["namespace"] for obj in objects)
