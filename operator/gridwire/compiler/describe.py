"""A Topology for people to read, stage by stage. It shows no property value of an instance."""

from typing import Any

from gridwire.compiler.topology import Topology


def describe(topology: Topology) -> dict[str, Any]:
    def changes(kind: str) -> list[dict[str, object]]:
        stages = (stage for stage in topology.stages if stage.kind == kind)
        return [
            {"plugin": stage.plugin, "usedAt": stage.used_at, "changes": stage.changes} for stage in stages
        ]

    return {
        "application": topology.names.application,
        "components": {name: member.class_ for name, member in topology.spec.members.items()},
        "links": changes("link"),
        "policies": changes("policy"),
        "instances": {
            instance.name: {
                "class": f"{instance.group.definition.name}@{instance.group.definition.version}",
                "virtualMachine": instance.vm_name,
                "roles": list(instance.guest.roles),
                "volumes": {disk.volume: disk.claim.name for disk in instance.disks},
            }
            for instance in topology.instances
        },
        "wires": {
            wire.name: {
                "subnet": wire.subnet and str(wire.subnet),
                "servers": [str(end) for end in wire.servers],
                "clients": [str(end) for end in wire.clients],
            }
            for wire in topology.wires
        },
    }
