"""The page has the faults of `gridwire validate`, each at its line."""

import pytest
from click.testing import CliRunner

from gridwire import paths
from gridwire.cli.commands import validate
from gridwire.model.faults import Invalid, Place
from gridwire.ui.clusters import Clusters
from gridwire.ui.editing import Editing
from gridwire.ui.files import Files
from tests.ui.samples import SHOP, SMALL, TIERS

HERE = " # here"
KEY = "apiVersion: v1\nkind: Secret\nmetadata: {name: tls}\nstringData:\n  key: |\n    one\n    two\n---\n"
CLASS = "---\napiVersion: gridwire.io/v1alpha1\nkind: Assembly\nmetadata: {name: a}\nspec:\n  members:\n"
FAULTY = {
    "a value": SHOP.replace("standby: no", f"replicas: many{HERE}"),
    "a wire": SHOP.replace("to: store.in}", f"to: balancer.in}}{HERE}"),
    "a kind": KEY + SMALL.replace("kind: Application", f"kind: Aplication{HERE}"),
    "a kind in a List": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap}\n"
    f"- apiVersion: gridwire.io/v1alpha1\n  kind: Asembly{HERE}\n",
    "syntax below a secret": KEY + SMALL.replace("spec:", f"spec: a: b{HERE}"),
    "an open quote": SHOP.replace("standby: no", f'standby: "no{HERE}'),
    "a script": f"{SMALL}    sh:\n      class: system/linux\n      postStart:\n        a: {{run: 'if'}}{HERE}\n",
    "a twin": SMALL + "---\n" + SMALL.replace("First", "Second").replace("\n", f"{HERE}\n", 1),
    "a namesake": SMALL
    + "---\n"
    + SMALL.replace("small}", "small, namespace: b}").replace("linux}", f"linus}}{HERE}"),
    "an assembly": SMALL.replace("system/linux", "a") + CLASS + f"    m: {{class: system/linus}}{HERE}\n",
    "one use of an assembly": TIERS,
}


async def analyse(text):
    return await Editing(Clusters(None, None), Files([])).analyse(text, "", "default")


@pytest.mark.parametrize("text", FAULTY.values(), ids=FAULTY)
async def test_a_fault_is_that_of_validate_and_stands_at_its_line(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "source").write_text(text)
    refusal = CliRunner().invoke(validate.command, ["-f", "source"]).exception
    assert isinstance(refusal, Invalid)
    faults = (await analyse(text)).faults
    assert sorted(f"{Place(each.origin, each.path)}: {each.message}" for each in faults) == sorted(
        map(str, refusal.faults)
    )
    assert all(text.splitlines()[each.line - 1].endswith(HERE) for each in faults)


async def test_a_fault_of_one_use_names_its_member():
    (fault,) = (await analyse(TIERS)).faults
    assert (fault.scope, fault.user, fault.about) == (
        "default/Assembly/tier",
        "default/Application/tiers",
        "open.lb.out",
    )


@pytest.mark.parametrize("example", ["demo.yaml", "pattern.yaml"])
async def test_an_example_has_no_faults(example):
    assert (await analyse((paths.EXAMPLES / example).read_text())).faults == []
