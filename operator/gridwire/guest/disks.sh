# shellcheck shell=sh disable=SC2034,SC2154,SC2086
# Mounts, formats and grows volumes. In any doubt it leaves a disk as it is and says why.

# Zeros at the start alone could be damage, so the places of ext4's first spare superblocks count too.
is_blank() {
	recall "/sys/block/$disk/size"
	cmp -s -n $((value < 18432 ? value * 512 : 9437184)) "$device" /dev/zero &&
		{ [ "$value" -lt 264192 ] || cmp -s -i 134217728:0 -n 65536 "$device" /dev/zero; }
}

mount_permits() {
	$quick mkdir -p "$run/format" && mount_delivery gridwire-format "$run/format"
}

# may_format SERIAL FORMAT
may_format() {
	[ "$2" != when-blank ] || return 0
	[ "$2" = when-permitted ] && once permits mount_permits && $quick grep -qxF -e "$1" "$run/format/permit"
}

# The mark lets a format that a power cut has interrupted be done again: format_disk SERIAL PATH FILESYSTEM
format_disk() {
	progress "formatting the volume for $2"
	: >"$kept/formatting.$1"
	$quick sync
	if [ "$3" = xfs ]; then force=-f; else force=-F; fi
	must "format the volume for $2" "mkfs.$3" -q "$force" "$device" || return
	$quick rm "$kept/formatting.$1"
	$quick sync
	owner_and_mode=$($quick stat -c '%u:%g %a' "$2")
	found=$3
}

# Sets disk and device. A disk image may hold its file system in its only partition.
find_volume() {
	find_disk "$1" || fail "the disk for $2 is missing (serial $1)" || return
	device=/dev/$disk
	[ ! -e "/sys/block/$disk/${disk}1" ] || [ -e "/sys/block/$disk/${disk}2" ] || device=${device}1
}

# mount_volume SERIAL PATH FILESYSTEM ro|rw FORMAT
mount_volume() {
	find_volume "$1" "$2" || return
	[ -d "$2" ] || must "create $2" $quick mkdir -p "$2" || return
	owner_and_mode=
	found=$(blkid -p -o value -s TYPE "$device")
	probed=$?
	case $probed:$found in
	0:ext[234])
		[ "$4" = ro ] || e2fsck -p "$device" >"$private/output" 2>&1 || [ $? -lt 4 ] ||
			fail "the volume for $2 is damaged" "$private/output" || return
		;;
	0:?*) ;;
	*)
		{ [ "$probed" = 2 ] && { [ -e "$kept/formatting.$1" ] || is_blank; }; } ||
			fail "the volume for $2 holds data but no known file system; it is left untouched" || return
		[ "$4" = rw ] || return 0
		{ [ "$3" != none ] && may_format "$1" "$5"; } ||
			fail "the volume for $2 is blank although it should hold data; it is not formatted" || return
		format_disk "$@" || return
		;;
	esac
	[ ! -e "$kept/formatting.$1" ] || rm "$kept/formatting.$1"
	must "mount the volume for $2" $quick mount -t "$found" -o "$4" "$device" "$2" || return
	echo "$found" >"$run/done/mounted.$1"
	if [ -n "$owner_and_mode" ]; then
		$quick chown "${owner_and_mode% *}" "$2"
		$quick chmod "${owner_and_mode#* }" "$2"
		recall "/sys/block/$disk/size"
		echo "$value" >"$run/done/size.$1"
	fi
	grow_volume "$@"
}

# A volume that cannot grow still serves, so that is no failure.
grow_volume() {
	[ "$4" = rw ] && [ -e "$run/done/mounted.$1" ] && find_volume "$1" "$2" || return 0
	read -r sectors <"/sys/block/$disk/size"
	recall "$run/done/size.$1"
	[ "$value" != "$sectors" ] || return 0
	echo "$sectors" >"$run/done/size.$1"
	recall "$run/done/mounted.$1"
	case $value in
	ext[34]) resize2fs "$device" ;;
	xfs) xfs_growfs "$2" ;;
	esac >"$private/output" 2>&1 || say "cannot grow $2: $(excerpt "$private/output" 300 3)"
}

ensure_mounted() {
	once "mount.$1" mount_volume "$@"
}

# Inner mounts first. What a process still holds is left to init, which ends the processes first.
unmount_volumes() {
	mounted=
	each_mount note_mounted
	while read -r path; do
		[ -z "$path" ] || $quick umount "$path" 2>/dev/null
	done <<-END
		$mounted
	END
}

note_mounted() {
	[ ! -e "$run/done/mounted.$1" ] || mounted=$2$newline$mounted
}
