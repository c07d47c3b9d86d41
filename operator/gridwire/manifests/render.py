"""All the objects of a Topology."""

from dataclasses import dataclass

from gridwire.compiler.topology import Instance, Topology
from gridwire.manifests import configs, machines, networks, policies, records, routes, services, volumes
from gridwire.manifests.user_metadata import UserMetadata
from gridwire.model.kinds import Object
from gridwire.model.ledger import Ledger


@dataclass(frozen=True, slots=True)
class Manifests:
    machines: tuple[machines.Machine, ...]
    shared: tuple[Object, ...]
    """What belongs to no one instance and holds no data."""


def manifests_of(topology: Topology) -> Manifests:
    names = topology.names
    backend = networks.networks_of(topology.settings)
    nics = {
        backend.attachment_name(nic, names): nic
        for instance in topology.instances
        for nic in instance.nics
        if not networks.existing_attachment(nic.wire)
    }
    shared = [
        *(networks.attachment(nic, backend, names) for nic in nics.values()),
        *(policy for wire in topology.wires for policy in backend.policies(wire, names)),
        *policies.network_policies(topology),
        *(services.service(endpoint, names) for endpoint in topology.endpoints),
        *(route for endpoint in topology.endpoints for route in routes.routes(endpoint, names)),
        *services.disruption_budgets(topology),
    ]
    if any(group.spec.guest == "cloud-init" for group in topology.groups):
        shared.append(configs.cloud_init_secret(names))
    return Manifests(
        tuple(machines.machine(instance, topology) for instance in topology.instances), tuple(shared)
    )


def retained_claims(instance: Instance) -> list[str]:
    return [disk.claim.name for disk in instance.disks if disk.claim.retain]


def stop_levels(topology: Topology) -> dict[str, int]:
    return {group.path: group.level for group in topology.groups}


def render(topology: Topology) -> list[Object]:
    """The converged state, without the owner references that only a cluster can give."""
    names, built = topology.names, manifests_of(topology)
    started = (each.instance for each in built.machines if each.vm["spec"]["runStrategy"] == machines.RUNNING)
    initialised = {name for instance in started for name in retained_claims(instance)}
    ledger = Ledger(
        allocations=topology.allocations, initialised=sorted(initialised), stop_levels=stop_levels(topology)
    )
    objects = [records.ledger_object(ledger, names)]
    if topology.generated:
        objects.append(records.generated_object(topology.generated, names))
    objects += built.shared
    objects += (volumes.data_volume(claim, names) for claim in topology.claims if claim.role != "existing")
    for machine in built.machines:
        objects += machine.config.objects().values()
        if permit := configs.permit_name(machine.instance, names):
            objects.append(configs.format_permit(permit, machine.instance, names, initialised))
        objects.append(machine.vm)
    return list(map(metadata.on, objects)) if (metadata := UserMetadata(topology)) else objects
