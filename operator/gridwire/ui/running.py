"""What the list of applications and the running view ask of the server."""

import asyncio
from datetime import UTC, datetime
from typing import Literal

from gridwire.errors import GridwireError
from gridwire.guest.protocol import OperationResult
from gridwire.kube.client import NAMESPACE
from gridwire.kube.errors import Forbidden
from gridwire.manage.applications import reading, requests, targets
from gridwire.manage.applications.statement import Line, read_usage, statement
from gridwire.manage.guests import subresources
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition
from gridwire.ui.answers import Event, Group, Sample, Samples, Sla, Status, Summary, Tone
from gridwire.ui.clusters import Clusters
from gridwire.ui.stored import version_of

_MOST_EVENTS = 200
_MOST_SAMPLED = 12
_LOG_LINES = 2000
_LOG_BYTES = 1_000_000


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
        return Status.model_validate(
            {**obj.get("status", {}), **dict(_summary(obj)), "version": version_of(obj)}
        )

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
        kube = await self._clusters.client(context)
        about = f"involvedObject.kind={kinds.APPLICATION.name},involvedObject.name={name}"
        found = [
            Event.model_validate(
                event | {"time": event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]}
            )
            for event in await kube.list(kinds.EVENT, namespace, fields=about)
        ]
        return sorted(found, key=lambda event: event.time)[::-1][:_MOST_EVENTS]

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

    async def power(
        self,
        context: str,
        namespace: str,
        name: str,
        verb: Literal["start", "stop", "restart"],
        target: str = "",
    ) -> list[str]:
        """Returns the request's notes, as `approve` does."""
        request = {"start": requests.start, "stop": requests.stop, "restart": requests.restart}[verb]
        return (await request(await self._clusters.client(context), namespace, name, target or None)).notes

    async def approve(self, context: str, namespace: str, name: str, revision: str) -> list[str]:
        return (await requests.approve(await self._clusters.client(context), namespace, name, revision)).notes

    async def operation(
        self, context: str, namespace: str, name: str, instance: str, operation: str
    ) -> OperationResult:
        kube = await self._clusters.client(context)
        vmi = await subresources.running_instance(kube, namespace, name, instance)
        return await subresources.run_operation(kube, vmi, operation)

    async def serial_log(self, context: str, namespace: str, name: str, instance: str) -> str:
        kube = await self._clusters.client(context)
        vmi = await subresources.running_instance(kube, namespace, name, instance)
        log = bytearray()
        async for chunk in subresources.serial_log(kube, vmi, tail=_LOG_LINES):
            log += chunk
            del log[:-_LOG_BYTES]
        return log.decode(errors="replace")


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
