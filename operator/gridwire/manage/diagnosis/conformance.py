"""Proves on a real cluster what Gridwire promises, with a server and two clients."""

import asyncio
import secrets
from collections.abc import AsyncGenerator
from shlex import quote

from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.manage.applications import requests
from gridwire.manage.diagnosis import wires as wire_checks
from gridwire.manage.diagnosis.findings import Finding
from gridwire.manage.diagnosis.migration import check_migration
from gridwire.manage.guests import temporary
from gridwire.manage.guests.ssh import Shell
from gridwire.manage.guests.temporary import temporary_application
from gridwire.manage.waiting import Progress
from gridwire.model import kinds
from gridwire.model.kinds import Object

_MEMBERS = ("server", "left", "right")
_PAGE = {"/srv/www/index.html": {"template": "{{ properties.word }}"}}
_SPARE_PORT = 8080
_DOWNLOAD_BYTES = 65536
_MASQUERADE_ROUTER = "10.0.2.1"
_WIRE_ADDRESS = "ip -4 -o address show dev t-out | awk '{sub(/\\/.*/, \"\", $4); print $4}'"


def _fetch(host: str, seconds: int = 20) -> str:
    return f"timeout {seconds} wget -qO- {quote(f'http://{host}/')} 2>/dev/null || true"


def _application(bare: Object, words: dict[str, str], spreads: bool) -> Object:
    page = {"properties": {"word": {}}, "files": _PAGE}
    server = {
        "terminals": {"in": {"direction": "input", "protocol": "http"}},
        "volumes": bare["volumes"] | {"data": {"type": "placeholder", "mount": "/srv/data"}},
        "hooks": {"start": "httpd -p 80 -h /srv/www"},
        "readiness": {"terminal": "in"},
    }
    client = {"terminals": {"out": {"direction": "output", "protocol": "http"}}}
    members: Object = {name: {"class": name, "properties": {"word": words[name]}} for name in _MEMBERS}
    members["server"]["volumes"] = {"data": "data"}
    for name in _MEMBERS[1:] if spreads else ():
        members[name]["failoverGroup"] = "clients"
    return {
        "classes": {name: bare | page | (server if name == "server" else client) for name in _MEMBERS},
        "volumes": {"data": {"size": "128Mi", "disposable": True}},
        "members": members,
        "connections": [{"from": f"{name}.out", "to": "server.in"} for name in _MEMBERS[1:]],
    }


async def check_conformance(
    kube: Client, namespace: str, seconds: float, progress: Progress
) -> AsyncGenerator[Finding]:
    words = {name: secrets.token_hex(8) for name in _MEMBERS}
    spreads = await wire_checks.can_cross_nodes(kube)
    spec = _application(await temporary.bare_class(kube), words, spreads)
    name = temporary.unique_name("conformance")
    async with temporary_application(kube, namespace, name, spec, seconds, progress) as job:
        step = "boot"
        try:
            await job.until_running()
            trial = _Trial(job, words, *await asyncio.gather(*map(job.shell, _MEMBERS)))
            yield Finding(step, "ok", "three guests booted and answer through the API server")
            for check in (
                trial.wires,
                *([trial.nodes] if spreads else []),
                trial.clones,
                trial.isolation,
                trial.management,
                trial.properties,
                trial.restart,
            ):
                step = check.__name__
                holds, promise, fix = await check()
                yield (
                    Finding(step, "ok", promise)
                    if holds
                    else Finding(step, "failed", f"not so: {promise}", fix)
                )
            step = "migration"
            yield await check_migration(job, await job.shell("left"))
        except GridwireError as error:
            yield Finding(step, "failed", str(error), "Run `gridwire doctor`.")


_Outcome = tuple[bool, str, str]
"""Whether the promise holds, the promise, and what to do if it does not."""


class _Trial:
    """Each check builds on those before it."""

    def __init__(self, job: temporary.TemporaryApplication, words: dict[str, str], *shells: Shell) -> None:
        self._job = job
        self._address = job.kube, job.namespace, job.name
        self._words = words
        self._server, self._left, self._right = shells
        self._mark = secrets.token_hex(8)

    async def wires(self) -> _Outcome:
        pages = await asyncio.gather(self._left.run(_fetch("out")), self._right.run(_fetch("out")))
        return (
            set(pages) == {self._words["server"]},
            "both clients reach the server by their output's name",
            await wire_checks.advice(self._job.kube),
        )

    async def nodes(self) -> _Outcome:
        """The clients are on two nodes, so one is not on the server's. A download fills its frames."""
        await self._server.run(f"head -c {_DOWNLOAD_BYTES} /dev/zero >/srv/www/large")
        download = "timeout 60 wget -qO- http://out/large 2>/dev/null | wc -c"
        sizes = await asyncio.gather(self._left.run(download), self._right.run(download))
        return (
            set(sizes) == {str(_DOWNLOAD_BYTES)},
            "frames that fill the MTU cross from one node to another",
            await wire_checks.advice(self._job.kube),
        )

    async def clones(self) -> _Outcome:
        write = f"echo {self._mark} | tee /mark /srv/data/mark; sync"
        written = await self._server.run(write)
        seen = await self._right.run("cat /mark 2>/dev/null || true")
        return (
            written == self._mark and not seen,
            "a write to one instance's boot volume does not reach another's",
            "The storage class does not make independent clones.",
        )

    async def isolation(self) -> _Outcome:
        listen = f"nft flush ruleset; httpd -p {_SPARE_PORT} -h /srv/www </dev/null >/dev/null 2>&1"
        address = await self._right.run(f"{listen}; {_WIRE_ADDRESS}")
        target = f"{address}:{_SPARE_PORT}"
        route = f"nft flush ruleset; ip route replace {quote(address)} dev t-out"
        # Silence proves something only if the listener is there and the wire still works.
        own, seen = await asyncio.gather(
            self._right.run(_fetch(target)), self._left.run(f"{route}; {_fetch('out')}; {_fetch(target, 4)}")
        )
        return (
            own == self._words["right"] and seen == self._words["server"],
            "with their own firewalls dropped, two clients of one input cannot reach each other",
            "The node agent's DaemonSet must run. With ovn, MultiNetworkPolicy must be enabled.",
        )

    async def management(self) -> _Outcome:
        address = self._right.vmi["status"]["interfaces"][0]["ipAddress"]
        route = f"ip route replace {quote(address)} via {_MASQUERADE_ROUTER} dev eth0"
        seen = await self._left.run(f"{route}; {_fetch(f'{address}:{_SPARE_PORT}', 4)}")
        return (
            not seen,
            "two instances cannot reach each other over the pod network",
            "The cluster's network plug-in does not enforce NetworkPolicy.",
        )

    async def properties(self) -> _Outcome:
        kube, namespace, name = self._address
        word = secrets.token_hex(8)
        edit = {"spec": {"members": {"server": {"properties": {"word": word}}}}}
        await kube.patch(kinds.APPLICATION, namespace, name, edit)
        await self._job.until_running()
        self._words["server"] = word
        return (
            await self._left.run(_fetch("out")) == word
            and await self._have_not_rebooted(self._left, self._right),
            "a changed property reaches its instance, and no other restarts",
            "See the operator's log.",
        )

    async def restart(self) -> _Outcome:
        job = self._job
        request = await requests.restart(*self._address, "server")
        await requests.until_met(*self._address, request, job.seconds, job.progress)
        server = await job.shell("server")
        marks, page = await asyncio.gather(
            server.run("cat /mark /srv/data/mark 2>/dev/null || true"), self._right.run(_fetch("out"))
        )
        return (
            marks.split() == [self._mark] * 2 and page == self._words["server"],
            "a restarted instance keeps its disks and its place on the wire",
            "Check that the storage class keeps data between pods.",
        )

    async def _have_not_rebooted(self, *shells: Shell) -> bool:
        fleet = await requests.Fleet.read(*self._address)
        return all(shell.vmi["metadata"]["uid"] in fleet.uids for shell in shells)
