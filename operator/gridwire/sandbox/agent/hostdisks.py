"""What KubeVirt does to a VMI's claims before it boots: it makes, takes over and grows their disk images."""

from gridwire.errors import GridwireError
from gridwire.model.kinds import CLAIM, STORAGE_CLASS, Object
from gridwire.sandbox.agent import claims, inventory, objects
from gridwire.sandbox.agent.disks import NoDisks
from gridwire.sandbox.agent.objects import MIB, dig
from gridwire.sandbox.agent.store import Store

_TOLERATION_PERCENT = 10


async def prepare(store: Store, disks: NoDisks, vmi: Object) -> None:
    for volume in dig(vmi, "spec.volumes", []):
        if name := objects.claim_name(volume):
            if not (claim := store.get(CLAIM, vmi["metadata"]["namespace"], name)):
                raise GridwireError(f"claim {name} has gone")
            if not claims.is_block(claim):
                storage_class = store.get(STORAGE_CLASS, "", dig(claim, "spec.storageClassName", ""))
                is_ext4 = objects.annotations(storage_class).get(inventory.FILESYSTEM) == "ext4"
                await _provide_image(disks, volume, claim, is_ext4)
            await disks.grow(claims.disk_name(claim), claims.grown_size(claim))


async def _provide_image(disks: NoDisks, volume: Object, claim: Object, is_ext4: bool) -> None:
    image = f"/var/run/kubevirt-private/vmi-disks/{volume['name']}/disk.img"
    is_read_only = dig(volume, "persistentVolumeClaim.readOnly")
    if disks.path(claims.disk_name(claim)).exists():
        if is_read_only and is_ext4:
            raise GridwireError(
                f"Failed to change ownership of HostDisk image: chown {image}: read-only file system"
            )
        return
    size = claims.disk_size(claim)
    free = _free_on_ext4(size) if is_ext4 else size
    if free < size * (100 - _TOLERATION_PERCENT) // 100:
        raise GridwireError(
            f"preparing host-disks failed: unable to create {image}, not enough space, demanded size {size} B "
            f"is bigger than available space {free} B, also after taking {_TOLERATION_PERCENT} % toleration "
            "into account"
        )
    if is_read_only:
        raise GridwireError(f"preparing host-disks failed: open {image}: read-only file system")
    await disks.blank(claims.disk_name(claim), free)


def _free_on_ext4(size: int) -> int:
    """Roughly. The journal, inodes and root's reserve take over a tenth of a small file system."""
    return int(size * (0.88 if size < 3072 * MIB else 0.94) / MIB) * MIB
