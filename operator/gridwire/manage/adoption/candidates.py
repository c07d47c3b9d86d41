"""Reads VirtualMachines that are to be adopted."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

import orjson

from gridwire.errors import GridwireError
from gridwire.kube.client import Client, path_of
from gridwire.manage.applications.reading import maker_of, managed_by
from gridwire.model import kinds
from gridwire.model.faults import suggestion
from gridwire.model.kinds import Object


@dataclass(frozen=True, slots=True)
class Candidate:
    vm: Object
    """With its instance type and its preference written out."""
    running: Object | None
    notes: Sequence[str]


async def read_candidates(kube: Client, namespace: str, names: Sequence[str]) -> list[Candidate]:
    return await asyncio.gather(*(_candidate(kube, namespace, name) for name in dict.fromkeys(names)))


async def _candidate(kube: Client, namespace: str, name: str) -> Candidate:
    vm = await kube.find(kinds.VM, namespace, name)
    if vm is None:
        others = [each["metadata"]["name"] for each in await kube.list(kinds.VM, namespace)]
        raise GridwireError(
            f'no VirtualMachine "{name}" in the namespace {namespace}{suggestion(name, others)}'
        )
    check_free(vm)
    notes = [warning] if (warning := deployer_warning(vm)) else []
    if named := [each for each in ("instancetype", "preference") if each in vm["spec"]]:
        notes.append(
            f"the values of its {' and its '.join(named)} are written out, and follow them no longer"
        )
        vm = orjson.loads(
            await kube.request("GET", path_of(kinds.VM_SUBRESOURCES, namespace, name, "expand-spec"))
        )
    assert vm
    return Candidate(vm, await kube.find(kinds.VMI, namespace, name), notes)


def check_free(vm: Object) -> None:
    name = vm["metadata"]["name"]
    if application := maker_of(vm):
        raise GridwireError(f"{name} cannot be adopted: it belongs to the Application {application}")
    for owner in (each for each in vm["metadata"].get("ownerReferences", ()) if each.get("controller")):
        raise GridwireError(
            f"{name} cannot be adopted: the {owner['kind']} {owner['name']} would make it again"
        )


def deployer_warning(vm: Object) -> str | None:
    tool = managed_by(vm)
    return tool and (
        f"{tool} deploys it. Before the handover, have {tool} let go of it and of its disks without deleting them"
    )
