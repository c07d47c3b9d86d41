# shellcheck shell=sh disable=SC2034,SC2154,SC2086
# Mounts, formats and grows volumes. In any doubt it leaves a disk as it is and says why.

# Sets found to the type of what the disk holds. Fails, with probed set to 2, if it has no signature at all.
# That is all that shows of a new disk: storage may hand one out with what its last user left there.
probe_volume() {
	found=$(blkid -p -o value -s TYPE "$device")
	probed=$?
	# blkid says the same of a disk that it cannot read.
	[ "$probed" != 2 ] || dd "if=$device" of=/dev/null bs=64k count=16 2>/dev/null || probed=4
	[ "$probed" = 0 ] && [ -n "$found" ]
}

has_no_signature() {
	! probe_volume && [ "$probed" = 2 ] && [ "$device" = "/dev/$disk" ]
}

mount_permits() {
	$quick mkdir -p "$run/format" && mount_delivery gridwire-format "$run/format"
}

# The permit is made when the VM starts, and outlasts a reboot from inside. Its time tells one from the next.
is_permitted() {
	once permits mount_permits && $quick grep -qxF -e "$1" "$run/format/permit" || return
	permit=$($quick stat -c %Y "$run/format/permit")
	recall "$kept/spent-permit.$1"
	[ "$value" != "$permit" ]
}

# may_format SERIAL FORMAT
may_format() {
	case $2 in when-blank) ;; when-permitted) is_permitted "$1" ;; *) return 1 ;; esac
}

# mkfs.xfs writes its signature first, so a mark says that a power cut has interrupted it.
# format_disk SERIAL PATH FILESYSTEM
format_disk() {
	progress "formatting the volume for $2"
	true >"$kept/formatting.$1"
	$quick sync
	if [ "$3" = xfs ]; then force=-f; else force=-F; fi
	must "format the volume for $2" "mkfs.$3" -q "$force" "$device" || return
	$quick rm -f "$kept/formatting.$1"
	$quick sync
	owner_and_mode=$($quick stat -c '%u:%g %a' "$2")
	found=$3 probed=0
}

is_half_formatted() {
	[ -e "$kept/formatting.$1" ] && [ "$found" = xfs ] && xfs_db -r -c sb -c 'print inprogress' "$device" | grep -q '= 1$'
}

# Sets disk and device. A disk image may hold its file system in its only partition.
find_volume() {
	find_disk "$1" || fail "the disk for $2 is missing (serial $1)" || return
	device=/dev/$disk
	[ ! -e "/sys/block/$disk/${disk}1" ] || [ -e "/sys/block/$disk/${disk}2" ] || device=${device}1
}

# An empty, read-only file system lies under each volume, so that nothing meant for it lands on another disk.
cover_mount_point() {
	[ ! -e "$run/done/mounted.$1" ] && [ -w "$2" ] || return 0
	$quick mount -t tmpfs -o "ro,$($quick stat -L -c 'uid=%u,gid=%g,mode=%a' "$2")" no-volume "$2"
}

# refuse_volume SERIAL PATH FILESYSTEM ro|rw FORMAT [LOG]
refuse_volume() {
	if [ "$probed" = 2 ]; then
		fail "the volume for $2 has no known file system although it should hold data; it is left untouched"
	else
		advice=
		! may_format "$1" "$5" || advice=". If it should be empty, run wipefs -a /dev/$disk in the guest"
		fail "the volume for $2 is damaged, or holds ${found:-data} that cannot be mounted; it is left untouched$advice" "${6-}"
	fi
}

check_volume() {
	case $4:$found in
	rw:ext[234]) e2fsck -p "$device" || [ $? -lt 4 ] ;;
	*:) return 1 ;;
	esac
}

# mount_volume SERIAL PATH FILESYSTEM ro|rw FORMAT
mount_volume() {
	[ -d "$2" ] || must "create $2" $quick mkdir -p "$2" || return
	must "guard $2" cover_mount_point "$@" || return
	find_volume "$1" "$2" || return
	owner_and_mode=
	if has_no_signature || is_half_formatted "$1"; then
		[ "$4" = rw ] || { say "the read-only volume for $2 has no file system, so it shows as empty" && return; }
		{ [ "$3" != none ] && may_format "$1" "$5"; } || refuse_volume "$@" || return
		format_disk "$@" || return
	else
		check_volume "$@" >"$private/refusal" 2>&1 || refuse_volume "$@" "$private/refusal" || return
	fi
	[ ! -e "$kept/formatting.$1" ] || rm "$kept/formatting.$1"
	$quick mount -t "$found" -o "$4" "$device" "$2" >"$private/refusal" 2>&1 ||
		refuse_volume "$@" "$private/refusal" || return
	[ "$5" != when-permitted ] || ! is_permitted "$1" || echo "$permit" >"$kept/spent-permit.$1"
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

mount_volumes() {
	each_mount ensure_mounted && return
	each_mount cover_later_mount_point
	return 1
}

cover_later_mount_point() {
	{ $quick mkdir -p "$2" && cover_mount_point "$@"; } 2>/dev/null || :
}

# Inner mounts first. What another unit or a terminal's shell still holds is left to init.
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
