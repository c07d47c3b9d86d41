"""Readiness probes, on the kubelet's schedule."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Callable

from gridwire.model.kinds import Object
from gridwire.sandbox.agent import relay
from gridwire.sandbox.agent.guests.netns import Netns

# KubeVirt adds this to every probe's initial delay.
_STARTUP_SECONDS = 10


async def verdicts(
    probe: Object, node: Netns, ip: str, agent_connected: Callable[[], bool]
) -> AsyncIterator[bool]:
    """Yields each time that enough probes in a row have agreed."""
    await asyncio.sleep(_STARTUP_SECONDS + probe.get("initialDelaySeconds", 0))
    needed = {True: probe.get("successThreshold") or 1, False: probe.get("failureThreshold") or 3}
    last, streak = None, itertools.count(1)
    while True:
        passed = agent_connected() if "guestAgentPing" in probe else await _passes(probe, node, ip)
        if passed != last:
            last, streak = passed, itertools.count(1)
        if next(streak) == needed[passed]:
            yield passed
        await asyncio.sleep(probe.get("periodSeconds") or 10)


async def _passes(probe: Object, node: Netns, ip: str) -> bool:
    handler = probe.get("httpGet") or probe["tcpSocket"]
    with contextlib.suppress(OSError, ValueError, IndexError):
        async with asyncio.timeout(probe.get("timeoutSeconds") or 1):
            reader, writer = await relay.connect(node.tcp(), ip, handler["port"])
            with contextlib.closing(writer):
                if "tcpSocket" in probe:
                    return True
                headers = f"Host: {ip}:{handler['port']}\r\nUser-Agent: kube-probe\r\nConnection: close"
                writer.write(f"GET {handler.get('path', '/')} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
                return 200 <= int((await reader.readline()).split()[1]) < 400
    return False
