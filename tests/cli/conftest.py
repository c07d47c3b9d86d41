import pytest

from tests.cli.running import Gridwire


@pytest.fixture
def offline():
    return Gridwire()


@pytest.fixture
def gridwire(namespace):
    return Gridwire(namespace)
