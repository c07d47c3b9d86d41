"""An Application stays on its wire backend, and moves by one field."""

import itertools
import json

import pytest

from gridwire.model import kinds, labels
from gridwire.model.settings import BACKENDS, Settings
from gridwire.model.wires import NICS
from tests.core import world
from tests.core.samples import wire
from tests.planner.support import Edits, member


@pytest.fixture
def default(monkeypatch):
    return lambda backend: monkeypatch.setattr(world, "Settings", lambda: Settings(wires=backend))


def shop(**spec):
    return Edits({"a": member(), "b": member()}, connections=[wire("b.out", "a.in")], **spec)


def backend(app):
    (found,) = {each["enforced"].partition(":")[0] for each in app.status["wires"]}
    return found


def forget_revisions(app):
    secrets = app.children[kinds.SECRET]
    for name in [name for name, each in secrets.items() if labels.REVISION in each["metadata"]["labels"]]:
        del secrets[name]


@pytest.mark.parametrize("has_revisions", [True, False])
@pytest.mark.parametrize(("first", "later"), [*itertools.pairwise((*BACKENDS, BACKENDS[0]))])
def test_a_new_default_moves_nothing(default, first, later, has_revisions):
    default(first)
    app = shop()
    if not has_revisions:
        forget_revisions(app)

    default(later)

    assert not app.edit(description="edited")
    assert backend(app) == first
    assert backend(shop()) == later


def test_the_field_moves_an_application_as_planned_and_taking_it_out_moves_it_back(default):
    default("bridge")
    app = shop()
    default("vxlan")
    assert not app.edit(wires="bridge")

    foreseen = app.write(wires="vxlan").foreseen()
    assert [
        each.partition(":")[0] for each in foreseen if each.startswith("restart") and "wires" in each
    ] == ["restart a.0", "restart b.0"]
    assert sorted(app.edit()) == ["a.0", "b.0"]
    assert all(json.loads(vmi["metadata"]["annotations"][NICS])["tunnel"] for vmi in app.running.values())

    del app.spec["wires"]
    assert sorted(app.edit()) == ["a.0", "b.0"]
    assert backend(app) == "bridge"


def test_an_application_that_began_with_the_field_stays_there_without_it(default):
    default("vxlan")
    app = shop(wires="bridge")

    del app.spec["wires"]

    assert not app.edit()
    assert backend(app) == "bridge"
