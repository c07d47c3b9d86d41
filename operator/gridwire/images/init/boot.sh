#!/bin/sh
# Readies the machine for the guest kit. The initramfs has loaded the drivers that every appliance needs,
# and has mounted / writable, /dev and /proc. Under emulation, static busybox is the cheapest program to start.

busybox mkdir -p /dev/pts /dev/shm
busybox mount -a
busybox mkdir -m 1777 /run/lock
busybox cp -a /usr/lib/gridwire/dev/. /dev
busybox ip link set lo up

while read -r root_device mount_point _ && [ "$mount_point" != / ]; do :; done </proc/mounts
disk=${root_device%2}
read -r sectors <"/sys/block/${disk#/dev/}/size"
read -r grown_to </var/lib/root-disk-sectors

# Less than 160 MiB is not worth the delay, which a 1Gi volume is thus spared.
if [ $((sectors - grown_to)) -ge $((160 * 2048)) ]; then
    echo ,+ | sfdisk --quiet --no-reread --no-tell-kernel -N 2 "$disk" &&
        partx --update --nr 2 "$disk" &&
        resize2fs "$root_device" >/dev/null 2>&1 &&
        echo "$sectors" >/var/lib/root-disk-sectors
fi
