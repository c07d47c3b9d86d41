"""The conformance check of a live migration."""

import secrets

from gridwire.errors import GridwireError
from gridwire.kube.errors import Forbidden
from gridwire.manage.applications import migrating
from gridwire.manage.diagnosis.findings import Finding
from gridwire.manage.diagnosis.wires import usable_nodes
from gridwire.manage.guests.ssh import Shell
from gridwire.manage.guests.temporary import TemporaryApplication

_CHECK = "migration"
_PROMISE = "an instance moves to another node, and keeps a connection on its wire open"
_OTHERWISE = "A drain restarts the instances that cannot migrate."
_FIX = "See `kubectl get events`. KubeVirt's handlers must reach each other, and the wires must cross nodes."

# The server answers one request only once it is given the word, which is after the move.
_HOLD = """mkdir -p /srv/www/cgi-bin
cat >/srv/www/cgi-bin/hold <<'END'
#!/bin/sh
touch /run/holding
until [ -s /run/word ]; do sleep 1; done
printf 'Content-Type: text/plain\\r\\n\\r\\n'
cat /run/word
END
chmod +x /srv/www/cgi-bin/hold"""
_ASK = "setsid wget -qO /run/answer http://out/cgi-bin/hold </dev/null >/dev/null 2>&1 &"


def _until(test: str) -> str:
    return f"timeout 60 sh -c 'until [ {test} ]; do sleep 1; done'"


async def check_migration(job: TemporaryApplication, client: Shell) -> Finding:
    """`client` is wired to the member `server`, which serves /srv/www."""
    if await _has_one_node(job):
        return Finding(_CHECK, "warning", "not tried: there is only one node to run VMs on", _OTHERWISE)
    server, word = await job.shell("server"), secrets.token_hex(8)
    await server.run(_HOLD)
    await client.run(_ASK)
    await server.run(_until("-e /run/holding"))
    try:
        migration = await migrating.request(job.kube, job.namespace, job.name, "server")
        await migrating.until_moved(job.kube, migration, job.seconds, job.progress)
    except migrating.CannotMigrate as why:
        return Finding(_CHECK, "warning", f"not tried: {why}", _OTHERWISE)
    except GridwireError as error:
        return Finding(_CHECK, "failed", str(error), _FIX)
    await (await job.shell("server")).run(f"echo {word} >/run/word")
    if await client.run(f"{_until('-s /run/answer')}; cat /run/answer || true") == word:
        return Finding(_CHECK, "ok", _PROMISE)
    return Finding(_CHECK, "failed", f"not so: {_PROMISE}", _FIX)


async def _has_one_node(job: TemporaryApplication) -> bool:
    try:
        return await usable_nodes(job.kube) < 2
    except Forbidden:
        return False
