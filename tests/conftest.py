import contextlib
import os
from pathlib import Path

import hypothesis
import pytest

from tests.support import sandboxes
from tests.support.cluster import take_idle_rules
from tests.support.kubevirt_cluster import KubeVirtCluster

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
    "tests/catalog/test_figure",
    "tests/catalog/test_gateways.py",
    "tests/catalog/test_web_tier.py",
    "tests/catalog/test_wordpress.py",
    "tests/cli/test_guests.py",
    "tests/estates/test_classroom.py",
    "tests/estates/test_etcd.py",
    "tests/estates/test_ova.py",
    "tests/estates/test_storage.py",
    "tests/lifecycle/test_real_guests.py",
    "tests/upgrade/",
)


def pytest_addoption(parser):
    add = parser.getgroup("gridwire", "the tests of guest behaviour on a KubeVirt cluster").addoption
    add("--kubeconfig", type=Path, help="run them, and no others, on this cluster instead of in a sandbox")
    add("--registry", metavar="HOST/PATH", help="where to push their disk images")
    add(
        "--pull-registry", metavar="HOST/PATH", help="the same place as the cluster names it, if that differs"
    )
    add("--insecure-registry", action="store_true", help="push by plain HTTP or without verifying")
    add("--block-class", metavar="NAME", help="a storage class of block volumes; its tests need it")


def pytest_configure(config):
    # Set for the whole process, so that fixtures of every scope and their children see it.
    os.environ["KUBECONFIG"] = str(config.rootpath / "tests" / "no-such-kubeconfig")
    os.environ.pop("KUBERNETES_SERVICE_HOST", None)
    if config.option.kubeconfig and not config.option.kubeconfig.is_file():
        raise pytest.UsageError(f"--kubeconfig: {config.option.kubeconfig} is not a file")


def _runs_on_any_cluster(item):
    return (
        "guest_cluster" in item.fixturenames
        and not item.get_closest_marker("sandbox")
        and bool(item.config.option.block_class or not item.get_closest_marker("block"))
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "guest_cluster" in item.fixturenames:
            item.add_marker("guests")
        if item.nodeid.startswith(_LONG):
            item.add_marker("long")
        if {"cluster", "guest_cluster"} & set(item.fixturenames):
            item.add_marker("cluster")
        if item.nodeid.startswith("tests/sandbox/"):
            item.add_marker("sandbox")
    # The slowest files go first, so that no process is left with one at the end.
    slow = {item.path for item in items if item.get_closest_marker("guests")}
    items.sort(key=lambda item: item.path not in slow)
    if config.option.kubeconfig:
        config.hook.pytest_deselected(items=[item for item in items if not _runs_on_any_cluster(item)])
        items[:] = filter(_runs_on_any_cluster, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        yield
    finally:
        idle = take_idle_rules()
    assert not idle, f"These sandbox rules matched no instance: {idle}"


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
def guest_cluster(tmp_path_factory, pytestconfig):
    """The same, with guests in QEMU, or else the KubeVirt cluster of --kubeconfig."""
    option = pytestconfig.option
    if option.kubeconfig:
        registry = option.registry, option.pull_registry, option.insecure_registry
        cluster = KubeVirtCluster(option.kubeconfig.resolve(), *registry, option.block_class)
        cluster.check()
        opened = contextlib.closing(cluster)
    else:
        opened = sandboxes.shared("GRIDWIRE_TEST_GUEST_CLUSTER", tmp_path_factory, guests=True)
    with opened as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    with contextlib.closing(cluster.namespace()) as namespace:
        yield namespace


@pytest.fixture
def guest_namespace(guest_cluster):
    with contextlib.closing(guest_cluster.namespace()) as namespace:
        yield namespace
