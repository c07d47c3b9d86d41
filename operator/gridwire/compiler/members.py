"""A member's settings: what it inherits, what hardware it gets, and what it may not ask for."""

import math
from decimal import Decimal

from gridwire.compiler import user_metadata
from gridwire.compiler.topology import Hardware
from gridwire.model import units
from gridwire.model.appliance import ApplianceClassSpec
from gridwire.model.faults import Faults, Place
from gridwire.model.scaling import BUILT_IN_WATCHES, Scaling
from gridwire.model.structure import Member

_INHERITED = ("migratable", "on_drain", "egress", "failover_group", "start_timeout", "stop_timeout")
_MERGED = ("node_selector", "labels", "annotations", "pod_labels")
_FOR_APPLIANCES = (
    "resources",
    "post_start",
    "scaling",
    "identity",
    "virtual_machine",
    "adopts",
    "pod_network",
)
_DEFAULTS = {"cpu": "1", "memory": "512Mi"}
_MOST_CORES = 240
_FLOORS = {"cpu": "1m", "memory": "16Mi", "bandwidth": "8k"}


def inherit(member: Member, outer: Member | None) -> Member:
    if outer is None:
        return member
    taken = {
        name: value
        for name in _INHERITED
        if getattr(member, name) is None and (value := getattr(outer, name)) is not None
    }
    taken |= {name: given | getattr(member, name) for name in _MERGED if (given := getattr(outer, name))}
    if outer.standby:
        taken["standby"] = True
    return member.model_copy(update=taken) if taken else member


def is_autoscaled(member: Member) -> bool:
    return member.scaling is not None and any(sla.handler == "scale" for sla in member.scaling.slas)


def replica_count(member: Member, autoscaled: int | None = None) -> int:
    scaling = member.scaling
    if scaling is None:
        return 1 if member.replicas is None else member.replicas
    return max(scaling.min, min(scaling.max, autoscaled or member.replicas or scaling.min))


def check_assembly_member(member: Member, place: Place, faults: Faults) -> None:
    for name in _FOR_APPLIANCES:
        field = Member.model_fields[name]
        if getattr(member, name) != field.default:
            faults.add(
                place / (field.alias or name), f'applies to appliances, and "{member.class_}" is an assembly'
            )


def check_appliance_member(member: Member, spec: ApplianceClassSpec, place: Place, faults: Faults) -> None:
    if member.former_names:
        faults.add(place / "formerNames", f'applies to assemblies, and "{member.class_}" is an appliance')
    for name in (
        name for name in (member.identity.macs if member.identity else ()) if name not in spec.terminals
    ):
        faults.unknown(place / "identity" / "macs", "terminal", name, spec.terminals)
    if member.identity and member.identity.management_mac == "02:00:00:00:00:00":
        faults.add(place / "identity" / "managementMac", "KubeVirt keeps this MAC for itself")
    user_metadata.check(member, place, faults)
    if member.pod_network == "Open" and spec.guest != "none":
        faults.add(place / "podNetwork", "is for sealed guests: the kit's own firewall would stay closed")
    if member.post_start and spec.guest == "none":
        faults.add(place / "postStart", "needs the kit, which a sealed guest does not run")
    for label, value in spec.capabilities.items():
        if member.node_selector.get(label, value) != value:
            faults.add(place / "nodeSelector" / label, f'the class needs "{value}" here')
    if member.scaling:
        _check_scaling(member.scaling, spec, place / "scaling", faults)
        if member.replicas is not None and not member.scaling.min <= member.replicas <= member.scaling.max:
            faults.add(place / "replicas", "must be between scaling.min and scaling.max")
    if spec.max_replicas is not None:
        _check_replicas(member, spec.max_replicas, place, faults)


def _check_replicas(member: Member, most: int, place: Place, faults: Faults) -> None:
    reach = "replicate" if most == 1 else f"replicate beyond {most} instances"
    message = f'must be at most {most}, because class "{member.class_}" cannot {reach}'
    if member.replicas is not None and member.replicas > most:
        faults.add(place / "replicas", message)
    if member.scaling and member.scaling.max > most:
        faults.add(place / "scaling" / "max", message)


def _check_scaling(scaling: Scaling, spec: ApplianceClassSpec, place: Place, faults: Faults) -> None:
    if scaling.min > scaling.max:
        faults.add(place / "min", "min is above max")
    watches = () if spec.guest == "none" else (*BUILT_IN_WATCHES, *spec.watches)
    for index, sla in enumerate(scaling.slas):
        here = place / "slas" / index
        if sla.metric not in watches:
            faults.unknown(here / "metric", "metric", sla.metric, watches)
        if sla.low is None and sla.high is None:
            faults.add(here, "set low, high or both")
        if sla.low is not None and sla.high is not None and sla.low > sla.high:
            faults.add(here / "low", "low is above high")
        if (sla.handler == "operation") != (sla.operation is not None):
            faults.add(here, "operation and handler: operation go together")
        elif sla.operation and sla.operation not in spec.operations:
            faults.unknown(here / "operation", "operation", sla.operation, spec.operations)


def hardware(member: Member, spec: ApplianceClassSpec, place: Place, faults: Faults) -> Hardware:
    amounts: dict[str, Decimal] = {}
    for resource, limits in spec.resources:
        lowest, highest = limits.min or _FLOORS[resource], limits.max
        asked = getattr(member.resources, resource)
        chosen = limits.default if asked is None else asked
        if chosen is None:
            # Bandwidth has no default of its own: it is the class's max, or unlimited.
            usual = (
                max(_DEFAULTS[resource], lowest, key=units.amount) if resource in _DEFAULTS else highest or 0
            )
            chosen = min(usual, highest or usual, key=units.amount)
        elif units.amount(chosen) < units.amount(lowest):
            faults.add(place / "resources" / resource, f"must be at least {lowest}, not {chosen}")
        elif highest is not None and units.amount(chosen) > units.amount(highest):
            faults.add(place / "resources" / resource, f"must be at most {highest}, not {chosen}")
        amounts[resource] = units.amount(chosen)
    if amounts["cpu"] > _MOST_CORES:
        faults.add(
            place / "resources" / "cpu", f"must be at most {_MOST_CORES}; is the m of millicores missing?"
        )
    if (sockets := spec.machine.sockets) and (vcpus := math.ceil(amounts["cpu"])) % sockets:
        faults.add(
            place / "resources" / "cpu",
            f"its {vcpus} vCPUs do not divide among the class's {sockets} sockets",
        )
    most_cpu = spec.resources.cpu.max
    granted = Hardware(
        millicores=math.ceil(amounts["cpu"] * 1000),
        max_millicores=math.ceil(units.amount(most_cpu) * 1000) if most_cpu else None,
        memory=math.ceil(amounts["memory"] / 2**20) * 2**20,
        bandwidth=math.ceil(amounts["bandwidth"]),
    )
    if member.virtual_machine:
        # Few applications have a patch, and its models take long to import.
        from gridwire.compiler.vm_patch import check_patch

        check_patch(member.virtual_machine, granted, place, faults)
    return granted
