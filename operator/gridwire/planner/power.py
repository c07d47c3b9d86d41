"""The writes that bring one instance's configuration and VirtualMachine to where they should be."""

import functools
from collections.abc import Set
from datetime import UTC, datetime

from gridwire.manifests import configs
from gridwire.manifests.machines import HALTED, RUNNING, merged
from gridwire.model import kinds, labels
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation
from gridwire.planner.actions import Action, Effect
from gridwire.planner.inventory import Inventory, is_halted, removal
from gridwire.planner.views import View, is_intact


def timestamp(now: float) -> str:
    return datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def config_actions(view: View, may_change: bool, inventory: Inventory, initialised: Set[str]) -> list[Action]:
    config, instance = view.machine.config, view.machine.instance
    actions = []
    objects = functools.cache(config.objects)
    for kind in config.kinds:
        live = inventory.want(kind, config.name)
        if live is None:
            # One that is named after its content is made only when the instance's turn comes.
            if config.is_live or may_change or not view.boot_changes or view.vm is None:
                actions.append(inventory.create(objects()[kind]))
        elif annotation(live, labels.CONFIG_REVISION) != config.revision and config.is_live and may_change:
            effect: Effect = "live" if view.is_on and not view.needs_boot else "update"
            actions += inventory.ensure(objects()[kind], effect, view.cause)
        elif config.is_live and not view.live_changes and not is_intact(live):
            actions += inventory.ensure(objects()[kind], "update", "it was edited")
        else:
            actions += inventory.mend(live)
    if permit := configs.permit_name(instance, config.names):
        actions += inventory.ensure(
            configs.format_permit(permit, instance, config.names, initialised), "record"
        )
    return actions


def machine_actions(view: View, may_change: bool, inventory: Inventory, now: float) -> list[Action]:
    """`may_change` says whether a change that costs a boot may reach it now."""
    wanted, live = view.machine.vm, view.vm
    turn_on = view.is_on if view.blocker else view.wanted
    strategy = RUNNING if turn_on else HALTED
    powered_on = {labels.POWERED_ON: timestamp(now)} if turn_on and not view.is_on else {}
    if live is None:
        return [inventory.create(_with(wanted, strategy, powered_on))]

    stopping = not turn_on and view.vmi is not None
    if (view.boot_changes and not may_change) or stopping:
        # It keeps its template, so a crash boots the configuration that is known to work.
        wanted = _with(live, strategy, powered_on)
        is_right = live["spec"].get("runStrategy") == strategy
    else:
        wanted = _with(wanted, strategy, powered_on)
        is_right = inventory.matches(live, wanted)

    if not is_right:
        effect, reason = _effect(view, turn_on)
        return inventory.replace(
            live, {"spec": _as_kubevirt_pinned(wanted["spec"], live)}, wanted["metadata"], effect, reason
        )
    return inventory.mend(live, wanted["metadata"])


def restart_actions(view: View, inventory: Inventory) -> list[Action]:
    """Once KubeVirt has seen the new template: sooner, it might boot the old one again."""
    vm, vmi = view.vm, view.current_vmi
    if not (vm and vmi and view.needs_boot and inventory.matches(vm, _with(view.machine.vm, RUNNING, {}))):
        return []
    generation = vm["metadata"].get("generation", 0)
    if vm.get("status", {}).get("desiredGeneration", generation) < generation:
        return []
    return removal(vmi, "restart", view.cause)


def halt(vm: Object, inventory: Inventory, reason: str) -> list[Action]:
    if is_halted(vm):
        return []
    return inventory.replace(vm, {"spec": _with(vm, HALTED, {})["spec"]}, None, "stop", reason)


def _with(vm: Object, strategy: str, notes: dict[str, str]) -> Object:
    spec = {key: value for key, value in vm["spec"].items() if key != "running"} | {"runStrategy": strategy}
    metadata = vm["metadata"] | {"annotations": vm["metadata"]["annotations"] | notes}
    return vm | {"kind": kinds.VM.name, "metadata": metadata, "spec": spec}


def _as_kubevirt_pinned(spec: Object, live: Object) -> Object:
    """KubeVirt fixes a VM's machine type and PCI layout at creation. Without them an upgrade could move its NICs."""
    template, before = spec["template"], live["spec"]["template"]
    notes = before.get("metadata", {}).get("annotations", {})
    pinned = {
        "metadata": {
            "annotations": {key: value for key, value in notes.items() if key.startswith("kubevirt.io/pci-")}
        },
        "spec": _only(before["spec"], "architecture")
        | {"domain": _only(before["spec"]["domain"], "machine")},
    }
    return spec | {"template": merged(pinned, template)}


def _only(fields: Object, key: str) -> Object:
    return {key: fields[key]} if key in fields else {}


def _effect(view: View, turn_on: bool) -> tuple[Effect, str]:
    if turn_on != view.is_on:
        return ("start", "") if turn_on else ("stop", "")
    if view.boot_changes:
        return ("restart" if turn_on else "update"), view.cause
    return "update", "it differs from what the Application says"
