"""Turns an instance into a class whose image is a copy of the instance's disks."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

from gridwire.compiler.library import Definition, Library
from gridwire.compiler.names import object_name
from gridwire.compiler.topology import Disk
from gridwire.errors import GridwireError
from gridwire.kube.client import Client
from gridwire.kube.sources import DEFINING
from gridwire.manage.applications import requests, targets
from gridwire.manage.applications.reading import read_topology
from gridwire.manage.guests.temporary import unique_name
from gridwire.manage.volumes import copies, locks
from gridwire.manage.volumes.scrubbing import Scrub
from gridwire.manage.volumes.stopping import stopped
from gridwire.manage.waiting import Progress
from gridwire.manifests.volumes import BIND_AT_ONCE
from gridwire.model import kinds, labels
from gridwire.model.base import Model
from gridwire.model.faults import Invalid, Place
from gridwire.model.fields import DnsLabel
from gridwire.model.kinds import Object
from gridwire.model.parsing import parse
from gridwire.planner.inventory import references

IMAGE_OF = f"{labels.GROUP}/image-of"
"""The label of a branched class's images. Its value is the class's name."""


@dataclass(frozen=True, slots=True)
class Branch:
    namespace: str
    application: str
    instance: str
    is_running: bool
    has_secrets: bool
    manifest: Object
    images: list[Object]
    """The DataVolumes to create."""
    written: list[str]
    """The claims that the instance may write to, which must stand still."""
    scrub: Scrub | None


class _Naming(Model):
    name: DnsLabel


async def prepare_branch(
    kube: Client, namespace: str, application: str, target: str, name: str, version: str, create: bool
) -> Branch:
    """Changes nothing."""
    parse(_Naming, {"name": name}, Place("the new class"))
    topology = await read_topology(kube, namespace, application)
    instances = {each.name: each for each in topology.instances}
    instance = instances[targets.select_one(instances, target)]
    fleet = await requests.Fleet.read(kube, namespace, application)
    machine = fleet.vmis.get(instance.name) or fleet.vms.get(instance.name)
    definition, volumes = instance.group.definition, instance.group.spec.volumes
    # A class may clone only claims of its own namespace.
    disks = [
        disk
        for disk in instance.disks
        if volumes[disk.volume].type == "instance"
        or (disk.claim.role == "class" and disk.claim.source_namespace not in ("", namespace))
    ]
    if not disks:
        raise GridwireError(f"{instance.name} has no instance volume to branch from")
    images = {}
    for disk in disks:
        if machine is None or (kinds.CLAIM, disk.claim.name) not in references(machine):
            raise GridwireError(
                f'a change to volume "{disk.volume}" is pending for {instance.name}; branch after it'
            )
        images[disk.volume] = await _image(kube, namespace, disk, name, version)
    manifest = _class(definition, name, version, images, f"{application}/{instance.name}")
    if faults := Definition(manifest).faults:
        raise Invalid(faults)
    if create:
        await _refuse_if_defined(kube, manifest)
    written = [disk.claim.name for disk in disks if not disk.read_only]
    is_running = instance.name in fleet.vmis
    has_secrets = any(each.secret for each in instance.guest.properties)
    scrub = Scrub.of(instance, {volume: image["metadata"]["name"] for volume, image in images.items()})
    return Branch(
        namespace,
        application,
        instance.name,
        is_running,
        has_secrets,
        manifest,
        [*images.values()],
        written,
        scrub,
    )


async def _refuse_if_defined(kube: Client, manifest: Object) -> None:
    namespace, name = manifest["metadata"]["namespace"], manifest["spec"]["name"]
    if Library([obj for kind in DEFINING for obj in await kube.list(kind, namespace)]).find(namespace, name):
        raise GridwireError(
            f'the namespace has a class "{name}" already, and a newer version would roll out to its users. '
            "Choose another name, or pass --version and --no-create, and check the manifest with `gridwire plan`."
        )


async def _image(kube: Client, namespace: str, disk: Disk, name: str, version: str) -> Object:
    """With no owner and no Application's label, so that it outlives the instance."""
    claim = await kube.find(kinds.CLAIM, namespace, disk.claim.name)
    if claim is None or claim.get("status", {}).get("phase") != "Bound":
        raise GridwireError(f'volume "{disk.claim.volume}" has not been filled yet; start the instance first')
    image = object_name(name, "image", disk.volume, revision=version)
    if await kube.find(kinds.DATA_VOLUME, namespace, image) or await kube.find(kinds.CLAIM, namespace, image):
        raise GridwireError(f"{name} {version} has an image already ({image}); choose another --version")
    # CDI takes the size from the source, and clones fastest within one storage class and volume mode.
    storage = {
        key: claim["spec"][key]
        for key in ("storageClassName", "volumeMode", "accessModes")
        if key in claim["spec"]
    }
    return {
        "apiVersion": kinds.DATA_VOLUME.api_version,
        "kind": kinds.DATA_VOLUME.name,
        "metadata": {"name": image, "labels": {IMAGE_OF: name}, "annotations": {BIND_AT_ONCE: "true"}},
        "spec": {"source": {"pvc": {"namespace": namespace, "name": disk.claim.name}}, "storage": storage},
    }


def _class(parent: Definition, name: str, version: str, images: Mapping[str, Object], origin: str) -> Object:
    volumes = dict(parent.obj["spec"]["volumes"])
    for volume, image in images.items():
        kept = {key: value for key, value in volumes[volume].items() if key != "build"}
        volumes[volume] = kept | {"source": {"pvc": {"name": image["metadata"]["name"]}}}
    own = {
        "name": name,
        "version": version,
        "description": f"Branched from {origin} ({parent.name} {parent.version}).",
    }
    namespace = next(iter(images.values()))["spec"]["source"]["pvc"]["namespace"]
    return {
        "apiVersion": labels.API_VERSION,
        "kind": kinds.APPLIANCE_CLASS.name,
        "metadata": {"name": f"{name}-{version.lower()}", "namespace": namespace},
        "spec": own | parent.obj["spec"] | own | {"volumes": volumes},
    }


async def make_branch(kube: Client, branch: Branch, create: bool, seconds: float, progress: Progress) -> None:
    """Only a guest that is off has consistent disks, so a running one is stopped and started again."""
    namespace, holder = branch.namespace, unique_name("branch")
    async with contextlib.AsyncExitStack() as images:
        async with contextlib.AsyncExitStack() as stack:
            for claim in branch.written:
                await stack.enter_async_context(locks.locked(kube, namespace, claim, holder, progress))
            if branch.instance in (await requests.Fleet.read(kube, namespace, branch.application)).vmis:
                if not branch.is_running:
                    raise GridwireError(f"{branch.instance} has been started meanwhile; nothing was changed")
                await stack.enter_async_context(
                    stopped(kube, namespace, branch.application, [branch.instance], seconds, progress)
                )
            for claim in branch.written:
                await locks.ensure_free(kube, namespace, claim, holder, to_write=False)
            await images.enter_async_context(copies.made(kube, namespace, branch.images, seconds, progress))
        if branch.scrub:
            progress("erasing secret files from the images")
            await branch.scrub.run(kube, namespace, seconds, progress)
        if create:
            await kube.create(kinds.APPLIANCE_CLASS, namespace, branch.manifest)
