import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gridwire.compiler.sources import BundledCatalog
from gridwire.ui.secret_values import find_secrets, masked

APPLICATION = "apiVersion: gridwire.io/v1alpha1\nkind: Application\nmetadata: {name: é漢😀}\nspec:\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
WRITTEN = {
    "in a Secret": SECRET + "stringData: {a: hunter2, b: 'hunter2 too'}\ndata:\n  c: hunter2= # note\n",
    "in a block": SECRET + "stringData:\n  key: |\n    hunter2\n    hunter2\n\n  other: hunter2\n",
    "of a mistyped kind": "kind: secret\ndata: {a: hunter2}\n---\nkind: Secert\nstringData: {a: hunter2}\n",
    "in a List": "kind: List\nitems:\n- {kind: Secret, stringData: {a: hunter2}}\n",
    "by kubectl": "metadata:\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: hunter2\n",
    "on a member": APPLICATION + "  members: {a: {class: system/web, properties: {db_password: hunter2}}}\n",
    "handed down": APPLICATION + "  properties: {x: hunter2}\n"
    "  members: {a: {class: system/web-tier@1.0.0, properties: {db_password: {from: x}}}}\n",
    "at an anchor": APPLICATION + "  description: &word hunter2\n"
    "  members: {a: {class: system/web, properties: {<<: {db_password: *word}}}}\n",
    "as a default": APPLICATION + "  classes: {c: {properties: {x: {secret: true, default: hunter2}}}}\n",
    "for a singleton": APPLICATION + "  classes: {c: {properties: {x: {secret: yes}}}}\n"
    "  members: {a: {class: c, properties: {x: hunter2}}}\n",
    "for an unknown class": APPLICATION
    + "  members: {a: {class: theirs, properties: {api_token: hunter2}}}\n",
}


def found(text):
    units = text.encode("utf-16-le")
    spans = find_secrets(text, BundledCatalog(), "default")
    return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in spans]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", WRITTEN.values(), ids=WRITTEN)
def test_every_secret_is_found_and_nothing_beside_it(text, newline):
    text = text.replace("\n", newline)
    assert "".join(found(text)).count("hunter2") == text.count("hunter2")
    assert all(re.fullmatch(r"'?hunter2(=| too'|\s+hunter2)?", each) for each in found(text))
    shown = masked(text, BundledCatalog(), "default")
    assert "hunter2" not in shown
    assert shown.count("\n") == text.count("\n")


def test_other_values_stay_in_sight():
    members = "  members: {a: {class: system/web, properties: {title: Hi, db_password: {generate: true}}}}\n"
    assert found(APPLICATION + members) == []


@given(st.text(), st.sampled_from([None, '"', "'", "|", ">"]))
def test_a_secret_is_covered_from_end_to_end_in_any_style(value, style):
    secret = {"before": value, "kind": "Secret", "stringData": {"a": f"first{value}last"}}
    (written,) = found(yaml.safe_dump(secret, default_style=style, allow_unicode=True))
    assert written.strip("'\"").startswith("first")
    assert written.strip("'\"").endswith("last")


def test_nothing_can_be_said_of_text_that_is_not_yaml():
    assert find_secrets(SECRET + "stringData: {a: 'hunter2", BundledCatalog(), "default") is None
