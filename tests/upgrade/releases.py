"""Two releases of Gridwire: the last one, from the repository's history, and this checkout."""

import dataclasses
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from unittest import mock

from tests.deploy.support import IMAGE, ROOT, helm
from tests.deploy.test_releases import operator_pod

RELEASED = "9c7fdd6"
OPERATOR = ("gridwire", "--namespace=gridwire-system")


@dataclasses.dataclass(frozen=True)
class Release:
    root: Path

    @classmethod
    def from_history(cls, directory):
        folders = ("operator", "charts", "crds", "catalogs", "examples")
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASED, *folders], capture_output=True)
        assert archive.returncode == 0, (
            f"this test needs the whole history (git fetch --unshallow): {archive.stderr}"
        )
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extraction_filter = lambda member, _: member
            files.extractall(directory)
        return cls(directory)

    def install(self, cluster):
        """Installs or upgrades the three charts, as docs/install.md says to."""
        charts, upgrade = self.root / "charts", ("upgrade", "--install", "--reset-then-reuse-values")
        helm(
            *upgrade, *OPERATOR, charts / "gridwire", IMAGE, "--set=catalogs={system,webapp}", cluster=cluster
        )
        cluster.kubectl("wait", "--for=condition=Established", "--filename", self.root / "crds")
        registry = "--set=registry=images.test/gridwire"
        helm(*upgrade, "system", "--namespace=system", charts / "gridwire-catalog", registry, cluster=cluster)
        helm(*upgrade, "webapp", "--namespace=webapp", charts / "gridwire-webapp", cluster=cluster)

    def start_operator(self, cluster):
        with mock.patch.dict(os.environ, PYTHONPATH=str(self.root / "operator")):
            code = subprocess.check_output(
                [sys.executable, "-c", "import gridwire; print(gridwire.__file__)"]
            )
            assert Path(code.decode().strip()).is_relative_to(self.root)
            operator_pod(cluster).start()


CURRENT = Release(ROOT)
