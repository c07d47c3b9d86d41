"""Reads an Application's children into types, for the steps that follow."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from gridwire.manifests.scheduling import BY_THE_OPERATOR, is_pinned
from gridwire.model import kinds, labels, units
from gridwire.model.kinds import Object
from gridwire.model.objects import annotation, condition, epoch, is_terminating
from gridwire.planner.facts import (
    Facts,
    LastStatus,
    LiveConfig,
    Migration,
    Probe,
    Recipe,
    Template,
    Vm,
    Vmi,
    Volume,
)
from gridwire.planner.inventory import (
    Inventory,
    applications_owning,
    claims_used,
    is_active,
    is_halted,
    references,
    running_since,
)
from gridwire.planner.observed import Observed
from gridwire.planner.requests import Requests

_TROUBLES = (("Failure", "True"), ("PodScheduled", "False"), ("Synchronized", "False"))
_LAUNCHER_GRACE_SECONDS = 60
_AWAITING_CONSUMER = ("WaitForFirstConsumer", "PendingPopulation")
_NO_TROUBLE = ("Completed", "Pending", "NotFound", "Populator is running", "Pod is running")


def observe(observed: Observed, now: float) -> Facts:
    inventory = Inventory(observed)
    return Facts(
        inventory=inventory,
        requests=Requests.of(observed.application),
        last_status=_last_status(observed.application.get("status", {})),
        vms={vm.name: vm for vm in map(_vm, inventory.all(kinds.VM))},
        vmis={vmi["metadata"]["name"]: _vmi(vmi, observed) for vmi in inventory.all(kinds.VMI)},
        migrations=_migrations(inventory),
        copies={
            name: dict(claims_used(obj))
            for kind in (kinds.VM, kinds.VMI)
            for name, obj in observed.children.get(kind, {}).items()
            if inventory.is_taken(kind, name) and is_active(obj)
        },
        volumes=volumes_of(inventory),
        live_configs={
            (kind, obj["metadata"]["name"]): LiveConfig(
                annotation(obj, labels.CONFIG_REVISION), aspects, annotation(obj, labels.KIT)
            )
            for kind in (kinds.CONFIG_MAP, kinds.SECRET)
            for obj in inventory.all(kind)
            if (aspects := annotation(obj, labels.ASPECTS))
        },
        now=now,
    )


def _last_status(status: Object) -> LastStatus:
    instances = status.get("instances", ())
    return LastStatus(
        revision=status.get("revision", ""),
        has_revisions="activeRevision" in status,
        pending=frozenset(each["name"] for each in instances if "pending" in each),
        standbys=frozenset(each["name"] for each in instances if each["state"] == "Standby"),
        ready=frozenset(each["name"] for each in instances if each["state"] == "Ready"),
    )


def template_of(machine: Object) -> Template:
    template = machine["spec"].get("template", machine)
    notes, spec = template.get("metadata", {}).get("annotations", {}), template.get("spec", {})
    return Template(
        notes.get(labels.BOOT_REVISION, ""),
        notes.get(labels.ASPECTS, ""),
        dict(claims_used(machine)),
        frozenset(references(machine)),
        is_pinned(spec),
        spec.get("evictionStrategy") == BY_THE_OPERATOR,
    )


def _probe(machine: Object) -> Probe:
    ready = condition(machine, "Ready")
    return Probe(
        {"True": True, "False": False}.get(ready.get("status", "")), epoch(ready.get("lastTransitionTime"))
    )


def _vm(vm: Object) -> Vm:
    metadata, status = vm["metadata"], vm.get("status", {})
    generation = metadata.get("generation", 0)
    troubles = (each for kind, bad in _TROUBLES if (each := condition(vm, kind)).get("status") == bad)
    return Vm(
        body=vm,
        name=metadata["name"],
        uid=metadata["uid"],
        instance=annotation(vm, labels.INSTANCE),
        is_owned="ownerReferences" in metadata,
        serial=vm["spec"]["template"]["spec"]["domain"].get("firmware", {}).get("serial", ""),
        template=template_of(vm),
        digest=annotation(vm, labels.DIGEST),
        is_edited=generation > (_count(vm, labels.GENERATION) or generation),
        is_halted=is_halted(vm),
        is_terminating=is_terminating(vm),
        is_seen=status.get("desiredGeneration", generation) >= generation,
        powered_on=max(epoch(metadata.get("creationTimestamp")), _time(annotation(vm, labels.POWERED_ON))),
        probe=_probe(vm),
        printable_status=status.get("printableStatus", ""),
        trouble=next((each.get("message", "") for each in troubles), ""),
    )


def _vmi(vmi: Object, observed: Observed) -> Vmi:
    metadata, status = vmi["metadata"], vmi.get("status", {})
    is_over, is_running = status.get("phase") in ("Succeeded", "Failed"), status.get("phase") == "Running"
    is_serving = is_running and not is_terminating(vmi)
    interfaces = status.get("interfaces", ()) if is_serving else ()
    grace = vmi["spec"].get("terminationGracePeriodSeconds", 30) + _LAUNCHER_GRACE_SECONDS
    migratable = condition(vmi, "LiveMigratable")
    booted, node, migration = template_of(vmi), status.get("nodeName", ""), status.get("migrationState", {})
    is_migrating = is_running and not (migration.get("completed") or migration.get("failed"))
    return Vmi(
        body=vmi,
        name=metadata["name"],
        instance=annotation(vmi, labels.INSTANCE),
        uid=metadata["uid"],
        booted=booted,
        phase="terminating"
        if is_terminating(vmi)
        else "ended"
        if is_over
        else "running"
        if is_running
        else "starting",
        created=epoch(metadata.get("creationTimestamp")),
        running_since=running_since(vmi),
        stop_deadline=epoch(metadata["deletionTimestamp"]) + grace if is_terminating(vmi) else None,
        probe=_probe(vmi),
        is_paused=condition(vmi, "Paused").get("status") == "True",
        has_kit=vmi["spec"].get("readinessProbe", {}).get("httpGet", {}).get("port") == labels.KIT_PORT,
        is_wired=labels.LAUNCHER_WIRED in metadata.get("labels", ()),
        address=next(
            (each.get("ipAddress", "") for each in interfaces if each.get("name") == "management"), ""
        ),
        node=node,
        not_migratable={"True": "", "False": migratable.get("message") or migratable.get("reason")}.get(
            migratable.get("status", "")
        ),
        launcher_node=next(iter(status.get("activePods", {}).values()), ""),
        is_evicted=booted.leaves_drains_to_us and bool(node) and status.get("evacuationNodeName") == node,
        migrating_to=migration.get("targetNode", "") if is_migrating else "",
        is_outdated="kubevirt.io/outdatedLauncherImage" in metadata.get("labels", ()),
        report=observed.reports.get(metadata["uid"]) if is_serving else None,
        silent_since=observed.silences.get(metadata["uid"]),
    )


def _migrations(inventory: Inventory) -> Mapping[str, Sequence[Migration]]:
    found = defaultdict(list)
    for each in inventory.all(kinds.MIGRATION):
        found[each["spec"].get("vmiName", "")].append(migration_of(each))
    return dict(found)


def migration_of(migration: Object) -> Migration:
    status = migration.get("status", {})
    is_rejected = bool(condition(migration, "migrationRejectedByResourceQuota"))
    return Migration(
        body=migration,
        boot=annotation(migration, labels.BOOT),
        attempt=_count(migration, labels.ATTEMPT),
        created=epoch(migration["metadata"].get("creationTimestamp")),
        phase=status.get("phase", ""),
        trouble=status.get("migrationState", {}).get("failureReason")
        or ("a quota has no room for a second launcher" if is_rejected else ""),
    )


def volumes_of(inventory: Inventory) -> Mapping[str, Volume]:
    claims, data_volumes = (
        {obj["metadata"]["name"]: obj for obj in inventory.all(kind)}
        for kind in (kinds.CLAIM, kinds.DATA_VOLUME)
    )
    return {name: volume_of(claims.get(name), data_volumes.get(name)) for name in {**data_volumes, **claims}}


def volume_of(claim: Object | None, data_volume: Object | None) -> Volume:
    parts = [each for each in (data_volume, claim) if each]
    first, last = parts[0], parts[-1]
    phase = data_volume.get("status", {}).get("phase", "") if data_volume else "Succeeded"
    trouble = _volume_trouble(data_volume)
    asked = first["spec"].get("storage", first["spec"])
    claim_spec, claim_status = (claim["spec"], claim.get("status", {})) if claim else ({}, {})
    is_releasing = data_volume is not None and "orphan" in data_volume["metadata"].get("finalizers", ())
    return Volume(
        claim=claim,
        data_volume=data_volume,
        name=first["metadata"]["name"],
        volume=annotation(first, labels.VOLUME),
        instance=annotation(first, labels.INSTANCE),
        uids=frozenset(each["metadata"]["uid"] for each in parts),
        progress="made"
        if phase == "Succeeded"
        else "awaiting consumer"
        if phase in _AWAITING_CONSUMER
        # A restored DataVolume has no status, whatever its claim holds.
        else "unknown"
        if phase in ("", "Unknown") and (claim or not trouble)
        else "making",
        trouble=trouble,
        is_kept=any(annotation(each, labels.RETAIN) for each in parts),
        is_owned=bool(applications_owning(first)),
        is_deleting=is_terminating(last) or (is_terminating(first) and not is_releasing),
        is_releasing=is_releasing,
        locked_by=annotation(claim, labels.LOCKED_BY),
        cloned_from=first["spec"].get("source", {}).get("pvc", {}).get("name", ""),
        source_digest=annotation(first, labels.SOURCE),
        was_filled=data_volume is not None
        or any(key.startswith("cdi.kubevirt.io/") for key in last["metadata"].get("annotations", ())),
        recipe=recipe_of(first),
        access_modes=frozenset(claim_spec.get("accessModes", ())),
        storage_class=claim_spec.get("storageClassName") or asked.get("storageClassName", ""),
        size=_count(last, labels.SIZE) or _requested(asked),
        grown_from=_count(last, labels.GROWN_FROM),
        request=_requested(claim_spec),
        capacity=amount(claim_status.get("capacity", {}).get("storage"))
        if claim_status.get("phase") == "Bound"
        else 0,
        is_block=claim_spec.get("volumeMode") == "Block",
        persistent_volume=claim_spec.get("volumeName", ""),
        reset_key=annotation(first, labels.RESET_KEY) or annotation(first, labels.VOLUME),
        resets=_count(first, labels.RESETS),
    )


def recipe_of(data_volume: Object) -> Recipe:
    spec = data_volume["spec"]
    storage_class = spec.get("storage", {}).get("storageClassName")
    return Recipe(spec.get("source"), storage_class, annotation(data_volume, labels.DIGEST))


def _volume_trouble(data_volume: Object | None) -> str:
    for kind in ("Running", "Bound"):
        found = condition(data_volume, kind)
        if found.get("status") != "True" and found.get("message") and found.get("reason") not in _NO_TROUBLE:
            return str(found["message"])
    return ""


def _requested(storage: Object) -> int:
    return amount(storage.get("resources", {}).get("requests", {}).get("storage"))


def amount(quantity: str | int | None, scale: int = 1) -> int:
    """0 for what is absent or cannot be read."""
    try:
        return int(units.amount(quantity or 0) * scale)
    except ValueError:
        return 0


def _count(obj: Object, key: str) -> int:
    text = annotation(obj, key)
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else 0


def _time(text: str) -> float:
    try:
        return epoch(text)
    except ValueError:
        return 0
