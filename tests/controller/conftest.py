import contextlib

import pytest

from tests.chaos.replica import Replica, sandbox_without_operator
from tests.controller import shop


@pytest.fixture
def running_shop(namespace):
    namespace.apply(shop.MANIFEST)
    shop.wait_phase(namespace, "Running")
    return namespace


@pytest.fixture(scope="session")
def bare_cluster(tmp_path_factory):
    """For tests that run operators of their own."""
    with sandbox_without_operator(tmp_path_factory.mktemp("bare")) as cluster:
        yield cluster


@pytest.fixture
def bare_namespace(bare_cluster):
    with contextlib.closing(bare_cluster.namespace()) as namespace:
        yield namespace


@pytest.fixture
def new_replica(bare_cluster):
    with contextlib.ExitStack() as stack:

        def make(name, *flags):
            replica = stack.enter_context(
                contextlib.closing(Replica(bare_cluster, f"operator-{name}", *flags))
            )
            stack.callback(replica.process.stop)
            return replica

        yield make
