"""A file of a kind that no importer reads is called by its name."""

import pytest
from click.testing import CliRunner

from gridwire.cli.main import main


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\napiVersion: kubevirt.io/v1\nkind: VirtualMachine\n", "is a KubeVirt manifest"),
        ("apiVersion: v1\nitems:\n- apiVersion: kubevirt.io/v1\n", "is a KubeVirt manifest"),
        ('{\n  "apiVersion": "kubevirt.io/v1"\n}', "is a KubeVirt manifest"),
        ("apiVersion: v1\nkind: Pod\n", "is a Kubernetes manifest"),
    ],
)
def test_a_manifest_is_not_taken_for_adl(tmp_path, text, expected):
    (tmp_path / "vm.yaml").write_text(text)
    result = CliRunner().invoke(main, ["import", str(tmp_path / "vm.yaml")])
    assert (result.exit_code, result.stdout) == (1, "")
    assert expected in result.stderr
