"""Leads a port of this machine to a guest behind a Service, through KubeVirt's portforward."""

import asyncio
import contextlib
import functools
import random

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.guests import subresources
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.objects import condition


async def backend(kube: Client, namespace: str, service: str, port: int) -> tuple[Object, int]:
    """A VirtualMachineInstance that the Service would send a connection to, and its port."""
    spec = (await kube.get(kinds.SERVICE, namespace, service))["spec"]
    targets = [
        each["targetPort"] for each in spec["ports"] if (each["protocol"], each["port"]) == ("TCP", port)
    ]
    if not targets or not spec.get("selector"):
        raise GridwireError(f"the Service {service} has no TCP port {port} that leads to a guest")
    selector = ",".join(map("=".join, spec["selector"].items()))
    serving = [
        vmi
        for vmi in await kube.list(kinds.VMI, namespace, labels=selector)
        if vmi.get("status", {}).get("phase") == "Running"
        and (spec.get("publishNotReadyAddresses") or condition(vmi, "Ready").get("status") == "True")
    ]
    if not serving:
        raise GridwireError(f"no instance behind the Service {service} is ready")
    return random.choice(serving), targets[0]


async def forward(kube: Client, namespace: str, service: str, port: int) -> asyncio.Server:
    """It listens on a free port of 127.0.0.1, and chooses a guest anew for each connection."""

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def write(data: bytes) -> None:
            writer.write(data)
            await writer.drain()

        # The client sees a closed connection, as it would from the Service.
        with contextlib.closing(writer), contextlib.suppress(GridwireError):
            async with subresources.tunnel(kube, *await backend(kube, namespace, service, port)) as socket:
                await subresources.relay(
                    socket, functools.partial(reader.read, subresources.CHUNK_BYTES), write
                )

    return await asyncio.start_server(carry, "127.0.0.1", 0)
