"""A guest that is only reported, and that a test's rules can make slow or broken."""

import asyncio
import contextlib
import json
import re

from gridwire.errors import GridwireError
from gridwire.model.kinds import CONFIG_MAP, Object
from gridwire.model.labels import INSTANCE
from gridwire.sandbox.agent import launcher, objects
from gridwire.sandbox.agent.objects import dig

RULES = "sandbox-rules"


class Simulated(launcher.Launcher):
    async def run(self) -> None:
        rules = json.loads(dig(self.store.get(CONFIG_MAP, self.namespace, RULES), "data.rules", "[]"))
        self.rule = next(filter(self._matches, rules), None)
        self.interfaces = [
            {"name": nic["name"], "infoSource": "domain"}
            | ({"mac": nic["macAddress"]} if "macAddress" in nic else {})
            for nic in dig(self.vmi, "spec.domain.devices.interfaces", [])
        ]
        if self.source:
            self.prepared = True
            self.changed()
        else:
            await self._boot(self.rule or {})
        await self.stopping.wait()
        await asyncio.sleep(dig(self.rule, "shutdownSeconds", 0))

    async def transfer(self) -> None:
        await asyncio.sleep(dig(self.rule, "migrationSeconds", 0))
        if dig(self.rule, "migrationFails"):
            self._record("abort")
            raise GridwireError(f"Live migration failed by a rule in ConfigMap {RULES}")

    def resume(self) -> None:
        self.rule = self.source.rule if self.source else None
        self.set_ready(dig(self.rule, "ready", True))

    async def _boot(self, rule: Object) -> None:
        if rule.get("crash") and "message" in rule:
            self.start_seconds = rule.get("bootSeconds", 1)
            raise GridwireError(rule["message"])
        self.set_running()
        # A crash takes a moment, as it does in life, or the restarts would be a busy loop.
        if seconds := rule.get("bootSeconds", 1 if rule.get("crash") else 0):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), seconds)
        if rule.get("crash"):
            raise GridwireError(f"crashed by a rule in ConfigMap {RULES}")
        self.agent_connected = rule.get("ready", True) and "guestAgentPing" in dig(
            self.vmi, "spec.readinessProbe", {}
        )
        self.set_ready(rule.get("ready", True))

    def _matches(self, rule: Object) -> bool:
        subjects = {"name": self.name, "instance": objects.annotations(self.vmi).get(INSTANCE, "")}
        if not all(re.fullmatch(rule.get(key, ".*"), subject) for key, subject in subjects.items()):
            return False
        return "config" not in rule or any(
            rule["config"].encode() in content
            for volume in dig(self.vmi, "spec.volumes", [])
            for content in launcher.files(self.store, self.namespace, volume).values()
        )
