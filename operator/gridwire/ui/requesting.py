"""Start, stop, restart and approve. Each is asked about first, and then does what the answer said."""

from collections.abc import Callable, Sequence

from gridwire.kube.client import Client
from gridwire.manage.applications import requests
from gridwire.manage.applications.preview import plan_objects
from gridwire.manage.applications.reading import read_application
from gridwire.ui.answers import Preview
from gridwire.ui.clusters import Clusters

BeforeStop = Callable[[Client, str, str, str, Sequence[str]], None]


class Requesting:
    def __init__(self, clusters: Clusters, before_stop: BeforeStop) -> None:
        self._clusters = clusters
        self._before_stop = before_stop

    async def affected(
        self,
        context: str,
        namespace: str,
        name: str,
        verb: requests.Verb,
        member: str = "",
        instance: str = "",
    ) -> list[str]:
        """The instances that the verb would change, of one member in every copy of its assemblies."""
        fleet = await requests.Fleet.read(await self._clusters.client(context), namespace, name)
        return fleet.affected(verb, member, instance)

    async def power(
        self, context: str, namespace: str, name: str, verb: requests.Verb, instances: list[str]
    ) -> list[str]:
        """Returns the request's notes, as `approve` does."""
        kube = await self._clusters.client(context)
        if verb == "stop":
            self._before_stop(kube, context, namespace, name, instances)
        request = {"start": requests.start, "stop": requests.stop, "restart": requests.restart}[verb]
        return (await request(kube, namespace, name, instances)).notes

    async def plan_approval(self, context: str, namespace: str, name: str) -> Preview:
        kube = await self._clusters.client(context)
        application = await read_application(kube, namespace, name)
        plans = await plan_objects(kube, [application], as_given=True)
        return Preview(applications=plans[:1], basis=application.get("status", {}).get("revision", ""))

    async def approve(self, context: str, namespace: str, name: str, basis: str) -> list[str]:
        return (await requests.approve(await self._clusters.client(context), namespace, name, basis)).notes
