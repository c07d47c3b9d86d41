"""What the list of applications and the running view ask of the server."""

import asyncio
from datetime import UTC, datetime

from gridwire.errors import GridwireError
from gridwire.kube.client import NAMESPACE
from gridwire.kube.errors import Forbidden
from gridwire.manage.applications import reading, targets
from gridwire.manage.applications.endpoints import Endpoint, read_endpoints
from gridwire.manage.applications.events import Event, read_events
from gridwire.manage.applications.statement import Line, read_usage, statement
from gridwire.manage.guests import subresources
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition
from gridwire.ui.answers import Group, Sample, Samples, Sla, Status, Summary, Tone
from gridwire.ui.clusters import Clusters
from gridwire.ui.stored import version_of

_MOST_EVENTS = 200
_MOST_SAMPLED = 12


class Running:
    def __init__(self, clusters: Clusters) -> None:
        self._clusters = clusters

    async def applications(self, context: str) -> list[Summary]:
        """In every namespace or, for a user who may not list those, in the context's own."""
        kube = await self._clusters.client(context)
        try:
            found = await reading.list_applications(kube, "")
        except Forbidden:
            found = await reading.list_applications(kube, kube.namespace)
        return [_summary(obj) for obj in found]

    async def namespaces(self, context: str) -> list[str]:
        kube = await self._clusters.client(context)
        try:
            return [obj["metadata"]["name"] for obj in await kube.list(NAMESPACE)]
        except Forbidden:
            return [kube.namespace]

    async def status(self, context: str, namespace: str, name: str) -> Status | None:
        kube = await self._clusters.client(context)
        obj = await kube.find(kinds.APPLICATION, namespace, name)
        if obj is None:
            return None
        status = obj.get("status", {})
        is_held = status.get("awaitsApproval") or status.get("phase") == "ChangesPending"
        derived = {
            "version": version_of(obj),
            "may_approve": bool(is_held) and reading.is_observed(obj),
            "is_stopped_by_spec": obj["spec"].get("state") == "Stopped",
        }
        return Status.model_validate({**status, **dict(_summary(obj)), **derived})

    async def endpoints(self, context: str, namespace: str, name: str) -> list[Endpoint]:
        return await read_endpoints(await self._clusters.client(context), namespace, name)

    async def groups(self, context: str, namespace: str, name: str) -> dict[str, Group]:
        """What each appliance offers, with whatever its policies have added."""
        topology = await reading.read_topology(await self._clusters.client(context), namespace, name)
        return {
            group.path: Group(
                operations={name: script.description for name, script in group.spec.operations.items()},
                slas=list(map(Sla.model_validate, group.member.scaling.slas if group.member.scaling else ())),
                is_sealed=group.is_sealed,
            )
            for group in topology.groups
        }

    async def events(self, context: str, namespace: str, name: str) -> list[Event]:
        return (await read_events(await self._clusters.client(context), namespace, name))[:_MOST_EVENTS]

    async def usage(self, context: str, namespace: str, name: str) -> list[Line]:
        stored = await read_usage(await self._clusters.client(context), namespace, name)
        return statement(stored, datetime.now(UTC))

    async def watches(self, context: str, namespace: str, name: str, member: str) -> Samples:
        """The latest sample of each replica of a member, or why there is none."""
        kube = await self._clusters.client(context)
        (vmis,) = await reading.read_own(kube, namespace, name, kinds.VMI)
        machines = {
            instance: vmi
            for vmi in vmis
            if (instance := annotation(vmi, labels.INSTANCE)).rpartition(".")[0] == member
        }

        async def sample(instance: str) -> Sample:
            try:
                return Sample(
                    instance=instance,
                    metrics=(await subresources.read_report(kube, machines[instance])).metrics,
                )
            except GridwireError as error:
                return Sample(instance=instance, problem=str(error))

        first = sorted(machines, key=targets.order)[:_MOST_SAMPLED]
        return Samples(samples=await asyncio.gather(*map(sample, first)), count=len(machines))


def _summary(obj: Object) -> Summary:
    metadata, status = obj["metadata"], obj.get("status", {})
    holding = {each["type"]: each for each in status.get("conditions", ()) if each["status"] == "True"}
    phase = status.get("phase", "Pending")
    tone: Tone
    if not reading.is_observed(obj):
        phase, tone = "Pending", "busy"
    elif "Stalled" in holding:
        tone = "bad"
    elif "Reconciling" in holding:
        tone = "busy"
    elif phase in ("Stopped", "Suspended"):
        tone = "off"
    else:
        tone = "good" if "Ready" in holding else "bad"
    return Summary(
        namespace=metadata["namespace"],
        name=metadata["name"],
        phase=phase,
        tone=tone,
        ready=status.get("ready", ""),
        message=condition(obj, "Ready").get("message", ""),
        managed_by=reading.managed_by(obj),
    )
