"""Moves a running instance to another node, with the caller's rights."""

import secrets
from dataclasses import dataclass

from gridwire.compiler.names import Names
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.errors import Forbidden
from gridwire.manage.applications import targets
from gridwire.manage.applications.requests import Fleet
from gridwire.manage.waiting import Progress, until_clear
from gridwire.manifests import scheduling
from gridwire.model import kinds
from gridwire.model.kinds import Object
from gridwire.model.objects import condition, is_terminating
from gridwire.planner.observe import migration_of


@dataclass(frozen=True, slots=True)
class Migration:
    namespace: str
    name: str
    instance: str
    vm: str
    source: str


class CannotMigrate(GridwireError):
    """Nothing was tried: the instance cannot move, or the caller may not move it."""


async def request(
    kube: Client, namespace: str, application: str, target: str, node: str | None = None
) -> Migration:
    fleet = await Fleet.read(kube, namespace, application)
    instance = targets.select_one(fleet.names, target)
    vmi = fleet.vmis.get(instance)
    if not vmi or vmi.get("status", {}).get("phase") != "Running" or is_terminating(vmi):
        raise GridwireError(f"{instance} is not running; see `gridwire status {application}`")
    status, source = fleet.statuses.get(instance, {}), vmi["status"]["nodeName"]
    if why := status.get("notMigratable") or _kubevirts_objection(vmi):
        raise CannotMigrate(f"{instance} cannot migrate: {why}")
    if "migration" in status:
        raise GridwireError(f"{instance} is already migrating: {status['migration']}")
    wanted = scheduling.migration(instance, vmi, Names(namespace, application), request=secrets.token_hex(8))
    if node == source:
        raise GridwireError(f"{instance} is already on {node}")
    if node:
        wanted["spec"]["addedNodeSelector"] = {scheduling.NODE_LABEL: await _host_name(kube, node)}
    try:
        await kube.create(kinds.MIGRATION, namespace, wanted)
    except Forbidden as error:
        raise CannotMigrate(f"{error}; KubeVirt's ClusterRole kubevirt.io:migrate gives that right") from None
    return Migration(namespace, wanted["metadata"]["name"], instance, vmi["metadata"]["name"], source)


def _kubevirts_objection(vmi: Object) -> str:
    found = condition(vmi, "LiveMigratable")
    return str(found.get("message") or found.get("reason")) if found.get("status") == "False" else ""


async def _host_name(kube: Client, name: str) -> str:
    """Most nodes have their name as this label, and most users may not read nodes."""
    try:
        node = await kube.find(kinds.NODE, "", name)
    except Forbidden:
        return name
    if node is None:
        raise GridwireError(f'--to: there is no node "{name}"')
    if node.get("spec", {}).get("unschedulable"):
        raise GridwireError(f"--to: {name} is cordoned")
    return str(node["metadata"].get("labels", {}).get(scheduling.NODE_LABEL, name))


async def until_moved(kube: Client, migration: Migration, seconds: float, progress: Progress) -> str:
    """Returns the node that the instance is on."""
    namespace, instance = migration.namespace, migration.instance

    async def obstacle() -> str:
        found = await kube.find(kinds.MIGRATION, namespace, migration.name)
        if found is None:
            raise GridwireError(f"the migration of {instance} was cancelled, or the instance has stopped")
        seen = migration_of(found)
        if seen.phase == "Failed":
            why = seen.trouble or "no node took it in time"
            raise GridwireError(f"{instance} stays on {migration.source}, as its migration failed: {why}")
        return "" if seen.is_over else f"{instance}: {seen.trouble or seen.phase or 'Pending'}"

    await until_clear(obstacle, seconds, progress)
    return str((await kube.get(kinds.VMI, namespace, migration.vm))["status"]["nodeName"])
