"""What people have asked for through the Application's annotations."""

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from gridwire.model import labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation


@dataclass(frozen=True, slots=True)
class Requests:
    power: Mapping[str, bool]
    restart: frozenset[str]
    reclone: frozenset[str]
    approved: str

    @classmethod
    def of(cls, application: Object) -> "Requests":
        def uids(key: str) -> frozenset[str]:
            return frozenset(annotation(application, key).replace(",", " ").split())

        power = {}
        with contextlib.suppress(ValueError, AttributeError, RecursionError):
            asked = json.loads(annotation(application, labels.POWER) or "{}").items()
            power = {name: state == "Running" for name, state in asked if state in ("Running", "Stopped")}
        return cls(
            power, uids(labels.RESTART), uids(labels.RECLONE), annotation(application, labels.APPROVED)
        )
