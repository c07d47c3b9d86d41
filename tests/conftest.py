import contextlib
import os

import hypothesis
import pytest

from tests.support import sandboxes

hypothesis.settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("quick")

# Under emulation these would take `make test` past its 15 minutes.
_LONG = (
    "tests/catalog/test_demo.py::test_the_row_survives_stop_and_start",
    "tests/catalog/test_figure",
    "tests/catalog/test_gateways.py",
    "tests/catalog/test_wordpress.py",
    "tests/cli/test_guests.py",
    "tests/estates/test_classroom.py",
    "tests/estates/test_etcd.py",
    "tests/estates/test_ova.py",
)


def pytest_configure(config):
    # Set for the whole process, so that fixtures of every scope and their children see it.
    os.environ["KUBECONFIG"] = str(config.rootpath / "tests" / "no-such-kubeconfig")
    os.environ.pop("KUBERNETES_SERVICE_HOST", None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "guest_cluster" in item.fixturenames:
            item.add_marker("guests")
        if item.nodeid.startswith(_LONG):
            item.add_marker("long")
        if {"cluster", "guest_cluster"} & set(item.fixturenames):
            item.add_marker("cluster")


def _fail_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails the run: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The operator and the node agent on a real API server, with no guests."""
    with sandboxes.shared("GRIDWIRE_TEST_CLUSTER", tmp_path_factory) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def guest_cluster(tmp_path_factory):
    """The same, with guests in QEMU."""
    with sandboxes.shared("GRIDWIRE_TEST_GUEST_CLUSTER", tmp_path_factory, guests=True) as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    with contextlib.closing(cluster.namespace()) as namespace:
        yield namespace


@pytest.fixture
def guest_namespace(guest_cluster):
    with contextlib.closing(guest_cluster.namespace()) as namespace:
        yield namespace
