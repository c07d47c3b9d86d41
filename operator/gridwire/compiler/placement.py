"""Checks that need the whole application: what must be unique, and what the wire backend cannot place."""

from collections import Counter
from collections.abc import Mapping

from gridwire.compiler.context import Context
from gridwire.compiler.topology import End, Group, ToServers


def needs_one_node(group: Group, backend: str) -> bool:
    return backend == "bridge" and bool(group.spec.terminals)


def is_migratable(group: Group) -> bool:
    return group.spec.migratable if group.member.migratable is None else group.member.migratable


def role_of(path: str) -> str:
    """A member's path, whichever copy of an assembly it is in."""
    return ".".join(part for part in path.split(".") if not part.isdecimal())


def balances(client: Group, link: ToServers) -> bool:
    """Whether the client can drop one of these servers for a while without restarting."""
    return client.spec.delivery == "live" and link.replica is None


def check_whole(context: Context) -> None:
    faults = context.faults
    singletons = set(context.resolver.singletons.values())
    per_class: Counter[object] = Counter()
    per_member: Counter[object] = Counter()
    identities: dict[str, str] = {}
    adopters: dict[str, Group] = {}
    for group in context.groups:
        most = max(group.replicas, group.member.scaling.max if group.member.scaling else 0)
        per_class[group.definition] += most
        per_member[group.place] += most
        if group.definition in singletons and per_class[group.definition] > 1:
            message = (
                f'"{group.definition.name}" is a singleton, which has one instance; make it an ApplianceClass'
            )
            faults.add(group.place, message)
        adopted = group.member.adopts
        if adopted and (per_member[group.place] > 1 or adopters.setdefault(adopted, group) is not group):
            faults.add(group.place / "adopts", f'only one instance can adopt "{adopted}"')
        if identity := group.member.identity:
            if per_member[group.place] > 1:
                faults.add(group.place / "identity", "only a member with one instance can keep an identity")
            for value in filter(None, (identity.uuid, identity.management_mac, *identity.macs.values())):
                if value.lower() in identities and per_member[group.place] <= 1:
                    faults.add(group.place / "identity", f'"{identities[value.lower()]}" has {value} too')
                identities[value.lower()] = group.path
        for name, terminal in group.spec.terminals.items():
            if (
                terminal.mandatory
                and terminal.direction != "peer"
                and End(group, name) not in context.settled
            ):
                message = f'mandatory {terminal.direction} "{group.path}.{name}" is not connected outside its assembly'
                faults.add(group.place, message)
    _check_one_node(
        [group for group in context.groups if needs_one_node(group, context.settings.wires)], context
    )


def node_labels(group: Group) -> Mapping[str, str]:
    return group.spec.capabilities | group.member.node_selector


def _check_one_node(groups: list[Group], context: Context) -> None:
    why = "bridge wires keep the application on one node; set spec.wires to vxlan to cross nodes"
    failover: Counter[str] = Counter()
    wanted: dict[str, str] = {}
    for group in groups:
        if name := group.member.failover_group:
            failover[name] += group.replicas
            if failover[name] > 1:
                context.faults.add(
                    group.place / "failoverGroup", f'group "{name}" needs two nodes, and {why}'
                )
        if group.member.migratable:
            context.faults.add(group.place / "migratable", f"migration needs two nodes, and {why}")
        for label, value in node_labels(group).items():
            if wanted.setdefault(label, value) != value:
                context.faults.add(
                    group.place / "nodeSelector", f"another member needs {label}={wanted[label]}, and {why}"
                )
