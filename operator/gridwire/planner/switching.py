"""Puts a volume on another claim, as a move and a restore do. The claim that it leaves is retained."""

from collections.abc import Iterable, Mapping, Set

from gridwire.manifests.machines import Machine
from gridwire.model.ledger import Ledger, Switch, original_claim
from gridwire.planner.conditions import Verdict
from gridwire.planner.facts import Facts


def switched(ledger: Ledger, claims: Mapping[str, str], with_data: Set[str], switch: Switch) -> Ledger:
    """`claims` has the new claim for each key. Of those, `with_data` must never be formatted."""
    replacements = ledger.allocations.replacements | dict(claims)
    replacements = {key: claim for key, claim in replacements.items() if claim != original_claim(key)}
    if earlier := ledger.switch:
        both = sorted({*earlier.claims, *switch.claims}) if earlier.claims and switch.claims else []
        switch = switch.model_copy(update={"claims": both})
    return ledger.model_copy(
        update={
            "allocations": ledger.allocations.model_copy(update={"replacements": replacements}),
            "initialised": sorted({*ledger.initialised, *with_data}),
            "switch": switch,
            # Otherwise the new claim would pass for a new way to render the old one.
            "rollout": ledger.rollout and ledger.rollout.model_copy(update={"inputs": ""}),
        }
    )


def holds(switch: Switch | None, *renderings: Machine | None) -> bool:
    """Whether the instance must be off. Old data and new must never be served side by side."""
    if switch is None:
        return False
    claims = (disk.claim.name for each in renderings if each for disk in each.instance.disks)
    return not switch.claims or not set(switch.claims).isdisjoint(claims)


def unfinished(switch: Switch | None, facts: Facts, held: Iterable[str]) -> Switch | None:
    """It is over once all that it holds, given by their VirtualMachines' names, are off together."""
    is_on = (name in facts.vmis or (name in facts.vms and facts.vms[name].is_on) for name in held)
    return switch if any(is_on) else None


def verdict(switch: Switch | None) -> Verdict | None:
    if switch is None:
        return None
    return Verdict("Reconciling", "SwitchingVolumes", f"Stopping instances {switch.purpose}")
