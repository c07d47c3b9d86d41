"""The writes to a VirtualMachine and to its configuration."""

import functools
from collections.abc import Callable, Set

from gridwire.compiler.names import digest
from gridwire.manifests import configs, guestconfig
from gridwire.manifests.machines import HALTED, Machine, merged
from gridwire.model import labels
from gridwire.model.kinds import Kind, Object
from gridwire.model.objects import annotation, timestamp
from gridwire.planner import writes
from gridwire.planner.actions import Action, Effect
from gridwire.planner.facts import Facts, Vm


def is_written(vm: Vm, machine: Machine) -> bool:
    """Judged by what Gridwire last wrote, until someone else edits it."""
    return vm.digest == annotation(machine.vm, labels.DIGEST) and (
        not vm.is_edited or writes.covers(vm.body["spec"]["template"], machine.vm["spec"]["template"])
    )


def write(
    facts: Facts, vm: Vm | None, wanted: Object, strategy: str, effect: Effect, reason: str
) -> list[Action]:
    """Gives it a whole new template."""
    generation = vm.body["metadata"].get("generation", 0) + 1 if vm else 1
    notes = wanted["metadata"]["annotations"] | _power_notes(facts, vm, strategy)
    metadata = wanted["metadata"] | {"annotations": notes | {labels.GENERATION: str(generation)}}
    spec = wanted["spec"] | {"runStrategy": strategy}
    if vm is None:
        return [writes.create(facts.inventory, wanted | {"metadata": metadata, "spec": spec})]
    content = {"spec": _as_kubevirt_pinned(spec, vm.body)}
    return writes.replace(facts.inventory, vm.body, content, metadata, effect, reason)


def set_power(facts: Facts, vm: Vm, strategy: str, reason: str = "") -> list[Action]:
    """It keeps its template, so that a crash boots the configuration which is known to work."""
    generation, spec = vm.body["metadata"].get("generation", 0), vm.body["spec"]
    is_right = spec.get("runStrategy") == strategy
    # A write that changed nothing has left the generation lower than was noted.
    notes = {} if vm.is_edited else {labels.GENERATION: str(generation + (not is_right))}
    if is_right:
        return writes.mend(facts.inventory, vm.body, {"annotations": notes})
    spec = {key: value for key, value in spec.items() if key != "running"} | {"runStrategy": strategy}
    metadata = {"annotations": notes | _power_notes(facts, vm, strategy)}
    effect: Effect = "stop" if strategy == HALTED else "update" if vm.is_on else "start"
    return writes.replace(facts.inventory, vm.body, {"spec": spec}, metadata, effect, reason)


def _power_notes(facts: Facts, vm: Vm | None, strategy: str) -> dict[str, str]:
    if strategy == HALTED:
        return {labels.POWERED_ON: ""} if vm and vm.is_on else {}
    return {} if vm and vm.is_on else {labels.POWERED_ON: timestamp(facts.now)}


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


def _objects(facts: Facts, machine: Machine) -> Callable[[], dict[Kind, Object]]:
    return functools.cache(lambda: machine.config.objects(str(facts.inventory.owner["uid"])))


def config_disks(facts: Facts, machine: Machine, is_needed: bool) -> list[Action]:
    """They are named after their content, so they are only ever made, and only once a template names them."""
    config, inventory = machine.config, facts.inventory
    objects = _objects(facts, machine)
    actions = []
    for kind in config.kinds:
        if live := inventory.get(kind, config.name):
            actions += writes.mend(inventory, live)
        elif is_needed:
            actions.append(writes.create(inventory, objects()[kind]))
    return actions


def live_config(
    facts: Facts, machine: Machine, change: tuple[Effect, str] | None, boots: bool
) -> list[Action]:
    """`change` says that it may be brought up to date, and why. A boot always brings the current kit."""
    config, inventory = machine.config, facts.inventory
    objects = _objects(facts, machine)
    actions = []
    for kind in config.kinds:
        live, found = inventory.get(kind, config.name), facts.live_configs.get((kind, config.name))
        is_current = found is not None and found.revision == config.revision
        if live is None or found is None:
            actions += writes.ensure(inventory, objects()[kind])
        elif change and not is_current:
            actions += writes.ensure(inventory, objects()[kind], *change)
        elif boots and (found.kit != guestconfig.kit_digest() or not is_current):
            actions += writes.ensure(inventory, objects()[kind], "update", "it boots with the current kit")
        elif is_current and annotation(live, labels.DIGEST) != digest(live.get("data", {})):
            actions += writes.ensure(inventory, objects()[kind], "update", "it was edited")
        else:
            actions += writes.mend(inventory, live)
    return actions


def format_permit(facts: Facts, machine: Machine, initialised: Set[str]) -> list[Action]:
    instance, names = machine.instance, facts.inventory.names
    name = configs.permit_name(instance, names)
    return (
        writes.ensure(facts.inventory, configs.format_permit(name, instance, names, initialised), "record")
        if name
        else []
    )


def halt(facts: Facts, vm: Vm, reason: str) -> list[Action]:
    return [] if vm.is_halted else set_power(facts, vm, HALTED, reason)
