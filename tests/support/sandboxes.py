"""Starts sandboxes for tests."""

import contextlib
import os
import shutil

from gridwire.sandbox.layout import Options
from tests.support.cluster import Cluster


@contextlib.contextmanager
def running(directory, **options):
    """A sandbox of its own, for tests that disturb it. Takes the fields of Options; guests are off."""
    defaults = {
        "guests": False,
        "operator": not os.environ.get("GRIDWIRE_TEST_NO_OPERATOR"),
        "upstream_crds": os.environ.get("GRIDWIRE_UPSTREAM_CRDS") or None,
    }
    cluster = Cluster(directory)
    cluster.up(Options(**defaults | options))
    try:
        yield cluster
    finally:
        cluster.down(graceful=False)
        # pytest keeps the last runs' directories, of which only the logs are worth the space.
        for bulky in (cluster.volumes, cluster.dir / "etcd"):
            shutil.rmtree(bulky, ignore_errors=True)


def shared(variable, tmp_path_factory, **options):
    """The running sandbox that an environment variable names, or else a new one."""
    if directory := os.environ.get(variable):
        return contextlib.nullcontext(Cluster(directory))
    return running(tmp_path_factory.mktemp("sandbox"), **options)
