#!/bin/sh
# Turns ./root into ./disk.qcow2 with no loop device: a FAT partition holds syslinux and the kernel,
# and the ext4 root comes last so that it can grow.
set -eu
# The least size leaves room for what a file system takes from a 1Gi claim.
boot_mib=32 spare_mib=128 least_mib=928
uuid=$(cat /proc/sys/kernel/random/uuid)

# no_timer_check: the kernel's timer test panics on a busy emulator. cryptomgr.notests saves boot time.
cat >syslinux.cfg <<END
DEFAULT linux
LABEL linux
LINUX vmlinuz
INITRD initrd.img
APPEND root=UUID=$uuid rootfstype=ext4 rw console=ttyS0,115200 quiet panic=10 net.ifnames=0 no_timer_check cryptomgr.notests
END
echo "UUID=$uuid / ext4 defaults 0 1" >>root/etc/fstab

truncate --size="${boot_mib}M" boot.raw
mformat -i boot.raw -T $((boot_mib * 2048)) -h 64 -s 32 -H 2048 -c 32 -v BOOT ::
syslinux --install boot.raw
mcopy -i boot.raw "root/$(readlink root/vmlinuz)" ::vmlinuz
mcopy -i boot.raw "root/$(readlink root/initrd.img)" ::initrd.img
mcopy -i boot.raw syslinux.cfg ::

used_mib=$(du --summarize --block-size=1M root | cut -f1)
disk_mib=$((1 + boot_mib + used_mib * 11 / 10 + spare_mib))
disk_mib=$((disk_mib > least_mib ? disk_mib : least_mib))
root_mib=$((disk_mib - 1 - boot_mib))
[ ! -d root/usr/lib/gridwire ] || echo $((disk_mib * 2048)) >root/var/lib/root-disk-sectors
truncate --size="${disk_mib}M" disk.raw
printf 'start=1MiB, size=%sMiB, type=e, bootable\ntype=83\n' "$boot_mib" | sfdisk --quiet --no-tell-kernel disk.raw
dd if=/usr/lib/syslinux/mbr/mbr.bin of=disk.raw conv=notrunc status=none
dd if=boot.raw of=disk.raw bs=1M seek=1 conv=notrunc,sparse status=none

# The image's own mke2fs.conf, since a newer host would turn on features that its e2fsprogs lacks.
MKE2FS_CONFIG=root/etc/mke2fs.conf mke2fs -q -F -t ext4 -T default -U "$uuid" -L root -d root \
    -E "offset=$(((1 + boot_mib) * 1048576)),lazy_itable_init=0" disk.raw "${root_mib}M"
qemu-img convert -f raw -O qcow2 disk.raw disk.qcow2
