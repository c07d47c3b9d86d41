"""`gridwire validate` reads scripts, and runs none."""

import pytest
from click.testing import CliRunner

from gridwire import paths
from gridwire.cli.main import main
from gridwire.manage.applications.script_checks import check_scripts
from gridwire.model.files import read_manifests
from gridwire.model.yaml_text import dump_documents
from tests.core.samples import appliance, application, compiled

BROKEN = 'true\necho "open'


def validate(*objects):
    return CliRunner().invoke(main, ["validate", "-f", "-"], input=dump_documents(objects))


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"hooks": {"start": BROKEN}}, "hooks.start"),
        ({"hooks": {"stop": "#!/bin/sh\nif true; then"}}, "hooks.stop"),
        ({"roles": {"r": {"check": BROKEN}}}, "roles.r.check"),
        ({"nodeParts": {"p": {"install": BROKEN}}}, "nodeParts.p.install"),
        ({"operations": {"dump": {"run": BROKEN}}}, "operations.dump.run"),
        ({"watches": {"w": {"exec": BROKEN}}}, "watches.w.exec"),
        ({"readiness": {"exec": BROKEN}}, "readiness.exec"),
    ],
)
def test_bad_shell_is_refused_by_validate_and_not_by_the_compiler(spec, field):
    objects = [appliance("one", **spec), application({"a": {"class": "one"}})]
    result = validate(*objects)
    assert result.exit_code == 1
    assert f"ApplianceClass/one: spec.{field}: line 2 is not valid shell" in result.stderr
    assert compiled(objects).instances


def test_scripts_in_an_application_are_read_too():
    member = {"class": "only", "postStart": {"seed": {"run": BROKEN}}}
    singleton = appliance("only", hooks={"start": BROKEN})["spec"]
    said = validate(application({"a": member}, classes={"only": singleton})).stderr
    assert "spec.members.a.postStart.seed.run: line 2" in said
    assert "spec.classes.only.hooks.start: line 2" in said


@pytest.mark.parametrize(
    ("script", "exit_code", "said"),
    [
        ("echo {{ properties.title }}", 1, "{{ properties.title }} stays as it is"),
        ("echo '{{title}}'", 1, "{{title}} stays as it is"),
        ("echo '{{ inventory_hostname }}' >play.yml", 0, "warning: {{ inventory_hostname }} stays"),
    ],
)
def test_a_script_is_not_a_template(script, exit_code, said):
    result = validate(appliance("one", properties={"title": {"default": ""}}, hooks={"start": script}))
    assert (result.exit_code, said in result.stderr) == (exit_code, True)


def test_good_scripts_pass_without_being_run(tmp_path):
    hooks = {
        "start": f"touch {tmp_path}/ran; docker ps --format '{{{{.Names}}}}'",
        "stop": "#!/usr/bin/python3\nprint('it is')",
    }
    result = validate(appliance("one", hooks=hooks))
    assert (result.exit_code, result.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_the_bundled_scripts_pass():
    for folder in (*paths.CATALOGS.iterdir(), paths.EXAMPLES, paths.EXAMPLES / "estates"):
        for file in folder.glob("*.yaml"):
            assert check_scripts(read_manifests([file])) == ([], [])
