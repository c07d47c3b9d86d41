import functools
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from gridwire.cli.main import main
from gridwire.cli.offline import compile_all, offline_settings
from gridwire.model.files import parse_manifests


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str

    @functools.cached_property
    def objects(self):
        assert self.exit_code == 0, self.stderr
        return parse_manifests(self.stdout, "output")

    def spec(self, kind, name=None):
        (found,) = [o for o in self.objects if o["kind"] == kind and name in (None, o["metadata"]["name"])]
        return found["spec"]

    @property
    def instances(self):
        (topology,) = compile_all(self.objects, offline_settings("bridge", ()))
        return {instance.name: instance for instance in topology.instances}

    @property
    def refusal(self):
        assert (self.exit_code, self.stdout) == (1, "")
        return self.stderr


@pytest.fixture(scope="session")
def run_import(tmp_path_factory):
    """Imports a path, or text or bytes that it first writes to a file."""
    scratch = tmp_path_factory.mktemp("import") / "descriptor"

    def run(source, *options):
        if isinstance(source, str | bytes):
            scratch.write_bytes(source.encode() if isinstance(source, str) else source)
            source = scratch
        result = CliRunner().invoke(main, ["import", str(source), *map(str, options)], catch_exceptions=False)
        return Result(result.exit_code, result.stdout, result.stderr)

    return run
