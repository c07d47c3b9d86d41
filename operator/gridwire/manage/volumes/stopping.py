"""Keeps instances off while their disks are copied."""

import contextlib
from collections.abc import AsyncIterator, Collection, Mapping

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.applications import requests
from gridwire.manage.waiting import Progress

_Decision = tuple[Mapping[str, str | None], requests.Request]


@contextlib.asynccontextmanager
async def stopped(
    kube: Client,
    namespace: str,
    application: str,
    instances: Collection[str],
    seconds: float,
    progress: Progress,
) -> AsyncIterator[None]:
    """Afterwards each has the power request that it had before."""
    address = kube, namespace, application
    before = (await requests.Fleet.read(*address)).requests.power

    def off(fleet: requests.Fleet) -> _Decision:
        if instances and fleet.requests.is_suspended:
            raise GridwireError(
                f"{', '.join(instances)} cannot be stopped while the Application is Suspended"
            )
        power = {**fleet.requests.power, **dict.fromkeys(instances, False)}
        return fleet.annotations(power), requests.Request(list(instances), goal="stopped")

    def as_before(fleet: requests.Fleet) -> _Decision:
        power = {name: is_on for name, is_on in fleet.requests.power.items() if name not in instances}
        power |= {name: before[name] for name in instances if name in before}
        return fleet.annotations(power), requests.Request(list(instances))

    try:
        await requests.until_met(*address, await requests.ask(*address, off), seconds, progress)
        yield
    finally:
        await requests.ask(*address, as_before)
