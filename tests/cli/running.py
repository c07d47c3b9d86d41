"""Runs the command, and builds small manifests for it."""

import json
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from gridwire.cli.main import main

SCRIPTS = Path(sys.executable).parent


class Gridwire:
    """Calls go through the entry point in this process, which saves a second each. `spawn` starts the program."""

    def __init__(self, namespace=None):
        self.namespace = namespace
        self.flags = ["--kubeconfig", namespace.cluster.kubeconfig, "-n", namespace.name] if namespace else []

    def _words(self, arguments):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return [str(word) for word in (*arguments[:end], *self.flags, *arguments[end:])]

    def __call__(self, *arguments, input=None, code=0):
        __tracebackhide__ = True
        result = CliRunner().invoke(main, self._words(arguments), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "-o", "json", **options).stdout)

    def refusal(self, *arguments, **options):
        return self(*arguments, code=1, **options).stderr

    def spawn(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([SCRIPTS / "gridwire", *self._words(arguments)], text=True, **pipes | options)

    def volumes(self, *application):
        return {each["name"]: each for each in self.json("volume", "list", *application)["volumes"]}


def manifest(kind, name, /, **spec):
    return {"apiVersion": "gridwire.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def appliance(name, disposable=True, **spec):
    source = {"registry": {"url": "docker://registry.example/gridwire/linux:1.0.0"}}
    volumes = {
        "boot": {"boot": True, "disposable": disposable, "size": "1Gi", "source": source},
        "data": {"type": "placeholder", "mount": "/srv/data"},
    }
    return manifest("ApplianceClass", name, volumes=volumes, properties={"word": {"default": "one"}}, **spec)


def as_text(*objects):
    return "\n---\n".join(map(json.dumps, objects))


def deploy(namespace, *objects, timeout=90):
    """The last object is the Application."""
    namespace.apply(*objects)
    return namespace.wait_condition("gwapp", objects[-1]["metadata"]["name"], timeout=timeout)


def uids(namespace, kind):
    """Of machines by instance, and of anything else by name."""
    metadata = (each["metadata"] for each in namespace.list(kind))
    by_instance = kind in ("vm", "vmi")
    return {
        each["annotations"]["gridwire.io/instance"] if by_instance else each["name"]: each["uid"]
        for each in metadata
    }


def replaced(before, after):
    return {name for name in before.keys() & after.keys() if before[name] != after[name]}


def remove(namespace, application):
    """Returns once the garbage collector has taken all that goes with it."""
    namespace.delete("gwapp", application)
    selector = f"gridwire.io/application={application}"

    def is_kept(child):
        return "gridwire.io/retain" in child["metadata"]["annotations"]

    def owned():
        left = (each for kind in ("vm", "vmi", "dv", "pvc") for each in namespace.list(kind, selector))
        return [each for each in left if "ownerReferences" in each["metadata"] and not is_kept(each)]

    namespace.wait(lambda: not namespace.get("gwapp", application) and not owned(), "its children to go")
