"""The claim in which KubeVirt keeps a VMI's TPM and EFI variables. It is found by a label, or else made blank."""

from gridwire.model.kinds import CLAIM, Object
from gridwire.model.labels import STATE_OF_VM
from gridwire.sandbox.agent import objects
from gridwire.sandbox.agent.objects import dig
from gridwire.sandbox.agent.store import Store


def is_needed(vmi: Object) -> bool:
    domain = vmi["spec"]["domain"]
    return bool(dig(domain, "devices.tpm.persistent") or dig(domain, "firmware.bootloader.efi.persistent"))


def find(store: Store, vmi: Object) -> Object | None:
    namespace, name = objects.address(vmi)
    claims = (
        each
        for each in store.all(CLAIM)
        if objects.address(each)[0] == namespace and not objects.deleting(each)
    )
    return next((each for each in claims if objects.labels(each).get(STATE_OF_VM) == name), None)


async def provide(store: Store, vmi: Object) -> Object:
    namespace, name = objects.address(vmi)
    if claim := find(store, vmi):
        return claim
    owners = dig(vmi, "metadata.ownerReferences") or objects.child_metadata(vmi, {})["ownerReferences"]
    metadata = {"labels": {STATE_OF_VM: name}, "ownerReferences": owners}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Mi"}}}
    claim = objects.new(CLAIM, f"{STATE_OF_VM}-{name}-{objects.uid(vmi)[:5]}", metadata, spec=spec)
    return await store.create(CLAIM, namespace, claim)
