#!/bin/sh
# Readies the machine for the guest kit. The initramfs has mounted / writable, /dev and /proc.
# Starting a program is costly under emulation, and busybox, being static, is the cheapest.

busybox mkdir -p /dev/pts /dev/shm
busybox mount -a
busybox mkdir -m 1777 /run/lock
busybox ln -s /proc/self/fd /dev/fd
busybox ln -s /proc/self/fd/0 /dev/stdin
busybox ln -s /proc/self/fd/1 /dev/stdout
busybox ln -s /proc/self/fd/2 /dev/stderr
busybox ip link set lo up

# There is no udev to load drivers for the devices that are present.
set -- button evdev
for device in /sys/bus/virtio/devices/*; do
    read -r modalias <"$device/modalias"
    [ -e "$device/driver" ] || set -- "$@" "$modalias"
done
modprobe --all --quiet "$@"

# Grow the root file system whenever the disk has another size than at the last boot.
read -r root_device _ _ <<END
$(busybox grep '^/dev/[a-z]*2 / ' /proc/mounts)
END
disk=${root_device%2}
read -r sectors <"/sys/block/${disk#/dev/}/size"
read -r known_sectors </var/lib/root-disk-sectors
if [ "$sectors" != "$known_sectors" ]; then
    echo ,+ | sfdisk --quiet --no-reread --no-tell-kernel -N 2 "$disk" &&
        partx --update --nr 2 "$disk" &&
        resize2fs "$root_device" >/dev/null 2>&1 &&
        echo "$sectors" >/var/lib/root-disk-sectors
fi
