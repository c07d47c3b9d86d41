"""Whether a namespace's ResourceQuotas would admit an instance's next launcher."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from gridwire.model import units
from gridwire.model.kinds import Object
from gridwire.planner.observe import amount
from gridwire.planner.reasons import Cause, Reason
from gridwire.planner.surroundings import Needs, Quota, Surroundings

_LAUNCHER_OVERHEAD = 256 * 2**20
_MEMORY_LIMIT_PER_REQUEST = 2
"""Where a quota counts limits, KubeVirt adds them: by default this, and a core for each vCPU."""
_ALWAYS = ("NotTerminating", "NotBestEffort")
_ALIASES = {"cpu": "requests.cpu", "memory": "requests.memory", "count/pods": "pods"}


@dataclass(frozen=True, slots=True)
class _Launcher:
    charges: Counter[str]
    priority_class: str

    @classmethod
    def of(cls, machine: Object) -> "_Launcher":
        spec = machine["spec"].get("template", machine)["spec"]
        domain, resources = spec["domain"], spec["domain"].get("resources", {})
        requests, limits = resources.get("requests", {}), resources.get("limits", {})
        memory = amount(requests.get("memory") or domain.get("memory", {}).get("guest")) + _LAUNCHER_OVERHEAD
        most = amount(limits["memory"]) + _LAUNCHER_OVERHEAD if "memory" in limits else 0
        vcpus = math.prod(domain.get("cpu", {}).get(each, 1) for each in ("sockets", "cores", "threads"))
        charges = Counter(f"requests.{name}" for name in Needs.of(machine).devices)
        charges.update(
            {
                "pods": 1,
                "requests.cpu": amount(requests.get("cpu"), 1000),
                "requests.memory": memory,
                "limits.cpu": amount(limits.get("cpu"), 1000) or 1000 * vcpus,
                "limits.memory": most or memory * _MEMORY_LIMIT_PER_REQUEST,
            }
        )
        return cls(charges, spec.get("priorityClassName", ""))

    def charge(self, quota: Quota) -> int:
        resource = _ALIASES.get(quota.resource, quota.resource)
        return self.charges[resource] if all(map(self._is_in, quota.scopes)) else 0

    def _is_in(self, scope: Object) -> bool:
        if scope["scopeName"] != "PriorityClass":
            return scope["scopeName"] in _ALWAYS
        if (operator := str(scope["operator"])) in ("In", "NotIn"):
            return (self.priority_class in scope.get("values", ())) == (operator == "In")
        return bool(self.priority_class) == (operator == "Exists")


def shortages(wanted: Object, stopping: Object, surroundings: Surroundings) -> Iterator[Reason]:
    """The launcher that stops gives back what it was charged."""
    new, old = _Launcher.of(wanted), _Launcher.of(stopping)
    for quota in surroundings.quotas():
        if (charge := new.charge(quota)) and (short := charge - old.charge(quota) - quota.left) > 0:
            resource = quota.resource.rpartition(".")[2]
            spelled = {"cpu": units.format_millicores, "memory": units.rounded_bytes}.get(resource, str)
            yield Reason(Cause.QUOTA, quota.name, f"{quota.resource} is {spelled(short)} short")
