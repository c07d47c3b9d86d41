"""Helm, and what a cluster would make of the operator's chart."""

import re
import shutil
import subprocess
from pathlib import Path

from gridwire.sandbox import bootstrap, programs

ROOT = Path(__file__).parents[2]
CHARTS = ROOT / "charts"
IMAGE = "--set=image.repository=images.test/gridwire/operator"


def helm(*arguments, cluster=None, check=True):
    """Returns standard output, or with check=False the whole CompletedProcess."""
    options = [f"--kubeconfig={cluster.kubeconfig}"] if cluster else []
    command = [programs.prefix() / "bin/helm", *options, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if not check:
        return result
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(*arguments, cluster=None):
    result = helm(*arguments, cluster=cluster, check=False)
    assert result.returncode != 0, "Helm accepted it"
    return result.stderr


def rendered(chart, *options, namespace="gridwire-system"):
    return bootstrap.parse(helm("template", "gridwire", chart, "--namespace", namespace, *options))


def only(objects, kind):
    (found,) = [each for each in objects if each["kind"] == kind]
    return found


def editable_copy(chart, directory):
    return Path(shutil.copytree(CHARTS / chart, directory / chart))


def container_arguments(workload, **variables):
    """As the kubelet expands them."""
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    known = {each["name"]: variables[each["name"]] for each in container["env"]}
    return [re.sub(r"\$\((\w+)\)", lambda match: known[match[1]], each) for each in container["args"]]


def identities(namespace, *kinds):
    """A restart or a lost volume changes these."""
    return {
        (kind, each["metadata"]["name"]): (each["metadata"]["uid"], each["metadata"].get("deletionTimestamp"))
        for kind in kinds
        for each in namespace.list(kind)
    }
