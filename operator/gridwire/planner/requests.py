"""What is read live from the Application, outside its revisions: the switches of its spec, and its annotations."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from gridwire.model import labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation


@dataclass(frozen=True, slots=True)
class Requests:
    is_stopped: bool
    is_suspended: bool
    is_manual: bool
    power: Mapping[str, bool]
    restart: frozenset[str]
    reclone: frozenset[str]
    approved: str
    new_ledger: str

    @classmethod
    def of(cls, application: Object) -> "Requests":
        def uids(key: str) -> frozenset[str]:
            return frozenset(annotation(application, key).replace(",", " ").split())

        power = {}
        with contextlib.suppress(ValueError, AttributeError, RecursionError):
            asked = json.loads(annotation(application, labels.POWER) or "{}").items()
            power = {name: state == "Running" for name, state in asked if state in ("Running", "Stopped")}
        spec = application["spec"]
        return cls(
            is_stopped=spec.get("state") == "Stopped",
            is_suspended=bool(spec.get("suspend")),
            is_manual=spec.get("updatePolicy") == "Manual",
            power=power,
            restart=uids(labels.RESTART),
            reclone=uids(labels.RECLONE),
            approved=annotation(application, labels.APPROVED),
            new_ledger=annotation(application, labels.NEW_LEDGER),
        )

    def wants_running(self, instance: str, is_standby: bool = False) -> bool:
        return not self.is_stopped and self.power.get(instance, not is_standby)


def power_annotation(power: Mapping[str, bool]) -> str:
    states = {name: "Running" if is_on else "Stopped" for name, is_on in power.items()}
    return json.dumps(states, sort_keys=True, separators=(",", ":")) if states else ""
