"""Follows the task pages as a reader would, with the manifests and commands that they show.

A `yaml` block after "Save this as `NAME`" is written to that file, and each line of an `sh` block is run. Every line
of a `text` block must be in the output of the commands before it, where `...` stands for anything.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.cli.running import Gridwire

DOCS = Path(__file__).parents[2] / "docs"
NEEDS_GUESTS = "<!-- These commands need guests. -->\n"
BLOCK = re.compile(r"(?P<prose>.*?)^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.DOTALL | re.MULTILINE)


@pytest.fixture
def reader(namespace, tmp_path, monkeypatch):
    """An empty folder, and a context whose namespace is the test's."""
    cluster = namespace.cluster
    context = yaml.safe_load(cluster.kubeconfig.read_text())["contexts"][0]["context"]
    own = {"name": "reader", "context": context | {"namespace": namespace.name}}
    config = {"apiVersion": "v1", "kind": "Config", "current-context": "reader", "contexts": [own]}
    (tmp_path / "kubeconfig").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'kubeconfig'}{os.pathsep}{cluster.kubeconfig}")
    monkeypatch.setenv("KUBECACHEDIR", str(cluster.run / "kubectl"))
    monkeypatch.setenv("PATH", str(cluster.bin), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return namespace


def run(line, namespace):
    words = shlex.split(line, comments=True)
    # A page waits as long as real guests may take. Here that would only hide the cause behind pytest's timeout.
    if "--wait" in words or words[:2] == ["kubectl", "wait"]:
        words.append("--timeout=120s")
    if words[0] == "gridwire" and words[-2] == ">":
        result = Gridwire()(*words[1:-2])
        Path(words[-1]).write_text(result.stdout)
        return result.stderr
    if words[0] == "gridwire":
        return Gridwire()(*words[1:]).stdout
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{line}\n{result.stderr}\n{namespace.describe()}"
    return result.stdout


def is_shown(expected, output):
    pattern = ".*".join(re.escape(" ".join(part.split())) for part in expected.split("..."))
    return any(re.match(rf"{pattern}(?!\S)", " ".join(line.split())) for line in output.splitlines())


@pytest.mark.parametrize(
    "page",
    [
        "tutorial.md",
        "lifecycle.md",
        "volumes.md",
        "backup.md",
        "adoption.md",
        "windows.md",
        "cluster-rules.md",
    ],
)
def test_the_page_works_as_it_says(page, reader):
    output, compared = "", 0
    for prose, language, body in BLOCK.findall((DOCS / page).read_text()):
        if language == "yaml" and (name := re.search(r"Save this as `(.+?)`", prose)):
            Path(name[1]).write_text(body)
        elif language == "sh" and not prose.endswith(NEEDS_GUESTS):
            output = "".join(run(line, reader) for line in body.splitlines())
        elif language == "text":
            assert [line for line in body.splitlines() if not is_shown(line, output)] == [], output
            compared += 1
    assert compared
