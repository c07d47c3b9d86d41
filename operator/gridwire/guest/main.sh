# shellcheck shell=sh disable=SC2034,SC2154
# The supervisor: one loop that does whatever is still to do, and then watches.
# Steps remember their success, so a failed one is simply tried again, or corrected by a live change.

ready=false failed=false message='' metrics='' generation=0 put_off='' dead=''
prepared='' started='' settled='' check_at=0 retry_at=0 retry_pause=5 look_at=0 sample_at=0

# Optional parts of the kit are left out for a guest that does not need them.
has() {
	command -v "$1" >/dev/null
}

# use_configuration DIRECTORY SECRET_DIRECTORY
use_configuration() {
	if [ -n "$has_secrets" ]; then
		# A hook may still print a secret that has been replaced.
		$quick sort -u "$private/masks" "$2/masks" >"$private/masks-draft" &&
			$quick mv -f "$private/masks-draft" "$private/masks"
		relink "$2" "$private/current"
	fi
	relink "$1" "$current"
}

load_plan() {
	# shellcheck source=/dev/null
	. "$1/plan"
	read -r wanted <"$1/revision"
	recall "$run/management"
	management=$value
}

listen() {
	# Each further l lengthens the queue of connections.
	if [ -n "$quick" ]; then
		busybox nc -llllllllllllllll -p 9470 -e busybox ash "$current/serve.sh" -t 10
	else
		python3 -IS "$current/listen.py"
	fi
}

write_profile() {
	printf '%s\n' "export GRIDWIRE_MANAGEMENT_DEVICE=$management" ". $current/environment" \
		"[ ! -r $private/current/environment ] || . $private/current/environment" >"$run/profile"
	[ -e /etc/profile.d/gridwire.sh ] || echo "[ ! -r $run/profile ] || . $run/profile" >/etc/profile.d/gridwire.sh
}

start() {
	echo $$ >"$run/pid"
	$quick mkdir -p "$run/done" "$run/roles" "$private/secret" "$kept" "$logs" /etc/profile.d
	$quick chmod 700 "$private" "$logs"
	: >"$private/masks"
	load_plan "$run/config"
	until [ -z "$has_secrets" ] || mount_delivery gridwire-secret "$private/secret"; do
		say "waiting for the Secret"
		sleep 1
	done
	if has take_copy; then
		until take_copy; do sleep 1; done
		source=$run/copy.$generation
		load_plan "$source"
	else
		source=$run/config
		use_configuration "$source" "$private/secret"
	fi
	revision=$wanted
	printf '#!/bin/sh\n. %s\n' "$current/dhcp.sh" >"$kept/dhcp"
	[ -x "$kept/dhcp" ] || $quick chmod +x "$kept/dhcp"
	progress "starting"
	while :; do
		listen
		sleep 1
	done </dev/null &
	# This shell has its script open on the share, and could not even close it once that is dead.
	! has take_copy || exec sh "$current/kit" resume "$generation" "$revision" false '' ''
}

# resume GENERATION REVISION READY ROLES METRICS
resume() {
	generation=$1 revision=$2 ready=$3 metrics=$5 source=$run/copy.$1
	load_plan "$source"
	# The kit that came before may not have had a mirror.
	once mirror start_mirror
	retire_roles "$4"
}

prepare() {
	once management start_management || return
	once profile write_profile
	# A node part may be what installs nft. The wires are still down.
	has nft || start_node_parts || return
	apply_network || return
	if has allow_ssh; then
		allow_ssh || return
	elif [ -e "$kept/authorized" ]; then
		rm -f /root/.ssh/authorized_keys "$kept/authorized"
	fi
	! has mount_volumes || mount_volumes || return
	[ -d "$logs" ] || mkdir -p "$logs" "$kept"
	if [ -e "$run/done/started" ]; then apply_files strict; else apply_files; fi
}

# Fails with waiting set when it is only too early.
advance() {
	waiting=
	[ -n "$prepared" ] || { prepare && prepared=yes; } || return
	! has follow_remotes || follow_remotes || return
	if [ -z "$started" ]; then
		start_node_parts && tell_roles || return
		# A change to a service that has served is acknowledged by supervise.
		[ -e "$run/done/served" ] || revision=$wanted
		[ -e "$run/done/started" ] || each_wait await_peer || return
		start_roles && apply_shaping || return
		: >"$run/done/started"
		hurry
		started=yes failed=false check_at=$((now + 30))
	fi
	[ -e "$run/done/served" ] || { once answered await_service && each_post_start post_start; } || return
	settled=yes check_at=$((now + 2))
	[ -e "$run/done/served" ] || { ready=true && say ready; }
	: >"$run/done/served"
	mark_running
}

# For a while after something has happened, the kit looks more often.
hurry() {
	tick
	hurried_at=$now
}

step() {
	if [ -n "$settled" ]; then
		! has follow_remotes || follow_remotes
		supervise
	elif [ "$now" -lt "$retry_at" ]; then
		# A failed change leaves the service running, and its readiness must stay true to it.
		[ ! -e "$run/done/served" ] || if service_answers; then ready=true; else ready=false; fi
	elif advance; then
		[ "$revision" = "$wanted" ] || supervise
	elif [ -z "$waiting" ]; then
		tick
		retry_at=$((now + retry_pause)) retry_pause=$((retry_pause < 150 ? retry_pause * 2 : 300))
	fi
}

run_forever() {
	hurry
	# The first sample can wait until the guest serves.
	sample_at=$((now + 3))
	while :; do
		while has is_in_snapshot && is_in_snapshot; do $quick sleep 0.5; done
		! has follow_changes || follow_changes
		tick
		if [ "$now" -ge "$look_at" ]; then
			step
			tick
			look_at=$((now + 5)) pause=5
			if [ -n "$waiting" ] || { [ -n "$settled" ] && { [ "$ready" = false ] || [ "$misses" != 0 ]; }; }; then
				look_at=$now pause=1
				[ $((now - hurried_at)) -gt 20 ] || [ -n "$settled" ] || pause=0.2
			fi
			report
		fi
		if [ "$now" -ge "$sample_at" ]; then
			sample_at=$((now + 5))
			each_mount grow_volume
			sample
			report
		fi
		! has follow_changes || [ "$pause" != 5 ] || pause=1
		$quick sleep "$pause"
	done
}

stop() {
	recall "$run/pid"
	[ -n "$value" ] && [ -e "$current/plan" ] || exit 0
	# The bootstrap runs the kit on offer, which may not have been taken up.
	! has take_copy || [ "$0" = "$current/kit" ] || exec sh "$current/kit" stop
	kill "$value" 2>/dev/null
	load_plan "$current"
	revision=$wanted
	progress "stopping"
	! has is_in_snapshot || is_in_snapshot end
	! has abandon_mirror || abandon_mirror
	stop_roles
	end_services
	withdraw_secrets
	! has unmount_volumes || unmount_volumes
	say stopped
}

case $1 in
start) start; run_forever ;;
resume) shift && resume "$@"; run_forever ;;
mirror) mirror ;;
stop) stop ;;
snapshot-timer) load_plan "$current" && snapshot_timer "$2" ;;
operate)
	shift
	load_plan "$current"
	has operate || { printf 'HTTP/1.0 404 Not Found\r\n\r\n{"error":"no such operation"}\n' && exit; }
	operate "$@"
	;;
esac
