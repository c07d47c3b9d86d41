# shellcheck shell=sh disable=SC2034,SC2154,SC1091
# Erases the kit's secret files from copies of an instance's disks. It is no part of an instance's kit:
# `gridwire branch` runs it in a guest of its own, from a directory that also holds the instance's plan.
# Usage: scrub.sh BOOT_SERIAL SERIAL...

job=/run/scrub image=/mnt/image
. "$job/state.sh"
. "$job/disks.sh"
. "$job/files.sh"
. "$job/plan"
current=$job private=$job

# The driver finds its disks in the background.
await_disk() {
	for _ in $(seq 120); do
		! find_disk "$1" || [ ! -b "/dev/$disk" ] || { blockdev --rereadpt "/dev/$disk" && return; }
		sleep 1
	done
	echo "the disk $1 is missing" >&2
	exit 1
}

mount_root() {
	for device in "/dev/$disk"*; do
		probe_volume
		case $found in ext[234] | xfs) mount -t "$found" "$device" "$image" || exit ;; *) continue ;; esac
		[ ! -e "$image/etc/passwd" ] || return 0
		umount "$image" || exit
	done
	return 1
}

# The image's links mean something only inside it.
mount_copy() {
	case " $serials " in *" $1 "*) ;; *) return 0 ;; esac
	await_disk "$1"
	find_volume "$1" "$2"
	probe_volume || return 0
	target=$(chroot "$image" realpath -m "$2") && { [ ! -d "$image$target" ] || mount -t "$found" "$device" "$image$target"; }
}

erase_secret_file() {
	case $1 in private/*) erase "$2" ;; *) blank_secrets "$@" ;; esac
}

if [ "$1" = inside ]; then
	each_file erase_secret_file && keep_secret_files ''
	exit
fi

serials=$*
modprobe -a virtio_scsi sd_mod && mkdir -p "$image" || exit
await_disk "$1"
mount_root || { echo "no root" && exit; }
mount -o bind /dev "$image/dev" && mount -t tmpfs scrub "$image/run" && cp -R "$job" "$image$job" &&
	each_mount mount_copy && chroot "$image" sh "$job/scrub.sh" inside || exit
# The guest's own stop unmounts them.
sync
