# shellcheck shell=sh disable=SC2034,SC2154
# Keeps the power-off away from the virtiofs shares. Their server ends when the pod's deletion begins, and
# whatever touches a share after that hangs beyond the reach of any signal.
# So one process alone, the mirror, reads them, and nothing waits for it. Everything else reads the mirror's
# copies, which stand where the shares were mounted. That includes the image's bootstrap, which runs `kit stop`.

# An unmount would hang too, and systemd unmounts nothing under /dev.
shares=/dev/gridwire

# set_share_aside NAME MOUNT_POINT FIRST_COPY
set_share_aside() {
	$quick mkdir -p "$shares/$1" && $quick mount -o bind "$2" "$shares/$1" && $quick umount -l "$2" &&
		$quick rmdir "$2" && $quick ln -s "$3" "$2"
}

start_mirror() {
	[ -d "$shares" ] || $quick mkdir -m 700 "$shares"
	set_share_aside config "$run/config" "$source"
	[ -z "$has_secrets" ] || set_share_aside secret "$private/secret" "$private/copy.$generation"
	if [ "$kind" = kit ]; then
		$quick setsid sh "$current/kit" mirror </dev/null >/dev/null 2>&1 &
	else
		# systemd would wait for it in the kit's unit, and never stops one without default dependencies.
		systemd-run --quiet --unit gridwire-mirror --property DefaultDependencies=no /bin/sh "$current/kit" mirror
	fi
}

# mirror_share NAME LINK
mirror_share() {
	recall "$shares/$1/revision"
	offered=$value
	[ -n "$offered" ] && ! is_offered "$2" || return 0
	copies=$((copies + 1))
	if copy_delivery "$shares/$1" "$2.$copies" && is_offered "$2.$copies" && is_offered "$shares/$1"; then
		relink "$2.$copies" "$2"
		for copy in "$2".*; do
			[ "$copy" = "$2.$copies" ] || $quick rm -rf "$copy"
		done
	else
		$quick rm -rf "$2.$copies"
	fi
}

mirror() {
	echo $$ >"$run/mirror"
	copies=0
	while :; do
		$quick sleep 1
		mirror_share config "$run/config"
		mirror_share secret "$private/secret"
	done
}

# Either init waits for each process that it can read in /proc, systemd for three minutes.
abandon_mirror() {
	recall "$run/mirror"
	mirror_group=$value
	[ -z "$mirror_group" ] || ! kill -s STOP -- "-$mirror_group" || each_process cover_mirror_process
}

cover_mirror_process() {
	[ "$2" != "$mirror_group" ] || $quick mount -t tmpfs -o ro mirror "/proc/$1"
}
