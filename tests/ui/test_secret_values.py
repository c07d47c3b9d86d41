import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gridwire.compiler.sources import BundledCatalog
from gridwire.errors import GridwireError
from gridwire.model.yaml_text import load_documents
from gridwire.ui.secret_values import Vault

APPLICATION = "apiVersion: gridwire.io/v1alpha1\nkind: Application\nmetadata: {name: é漢😀}\nspec:\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
WRITTEN = {
    "in a Secret": SECRET + "stringData: {a: hunter2, b: 'hunter2 too'}\ndata:\n  c: hunter2= # note\n",
    "in a block": SECRET + "stringData:\n  key: |\n    hunter2\n    hunter2\n\n  other: hunter2\n",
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


def hide(vault, text):
    return vault.hide(text, "text", BundledCatalog(), "default")


@pytest.mark.parametrize("text", WRITTEN.values(), ids=WRITTEN)
def test_a_secret_is_hidden_and_comes_back_as_it_was_written(text):
    vault = Vault()
    shown = hide(vault, text)
    assert "hunter2" not in shown
    assert load_documents(shown, "shown")
    assert vault.restore(shown) == text


def test_other_values_stay_in_sight():
    text = (
        APPLICATION
        + "  members: {a: {class: system/web, properties: {title: Hi, db_password: {generate: true}}}}\n"
    )
    assert hide(Vault(), text) == text


@given(st.text(min_size=1), st.sampled_from([None, '"', "'", "|", ">"]))
def test_a_secret_keeps_its_value_wherever_the_editor_moves_it(value, style):
    vault = Vault()
    text = yaml.safe_dump(
        {"kind": "Secret", "stringData": {"a": value}}, default_style=style, allow_unicode=True
    )
    (shown,) = load_documents(hide(vault, text), "shown")
    moved = json.dumps({"deeper": shown})
    assert load_documents(vault.restore(moved), "moved") == [{"deeper": load_documents(text, "text")[0]}]


def test_a_stand_in_from_another_launch_is_not_taken_for_a_value():
    with pytest.raises(GridwireError, match="has not read"):
        Vault().restore(hide(Vault(), WRITTEN["in a Secret"]))
