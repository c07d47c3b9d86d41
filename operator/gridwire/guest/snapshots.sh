# shellcheck shell=sh disable=SC2034,SC2154,SC2086
# The guest's part of a snapshot: quiesce, freeze, thaw and resume. A timer does the last two if nobody asks.
# From the freeze to the thaw nothing here may write outside /run.

# The link exists from the quiesce to the resume, and leads to the session's directory.
in_snapshot=$private/snapshot

set_deadline() {
	tick
	echo $((now + $1 + 1)) >"$session/deadline"
}

# Sets file_systems to a mount point of each writable one, those mounted last first.
find_file_systems() {
	file_systems='' devices=' '
	while read -r device path type options _; do
		case $type:$options in ext[234]:rw* | xfs:rw* | btrfs:rw* | f2fs:rw*) ;; *) continue ;; esac
		case $devices in *" $device "*) continue ;; esac
		devices="$devices$device " file_systems="$path $file_systems"
	done </proc/mounts
}

# Fails if one was not frozen any more.
unfreeze() {
	recall "$session/frozen"
	intact=true
	for path in $value; do
		fsfreeze --unfreeze "$(printf %b "$path")" 2>/dev/null || intact=false
	done
	$intact
}

# Only the first to call it succeeds, so a thaw by the timer cannot pass for one on request.
thaw() {
	$quick mkdir "$session/thawed" 2>/dev/null && unfreeze
}

freeze() {
	find_file_systems
	echo "$file_systems" >"$session/frozen"
	for path in $file_systems; do
		fsfreeze --freeze "$(printf %b "$path")" 2>/dev/null && [ ! -e "$session/thawed" ] && continue
		# The timer may have come and gone while this one was being frozen.
		thaw || unfreeze
		return 1
	done
}

# snapshot_hook ROLE HOOK
snapshot_hook() {
	[ -e "$current/role.$1.$2" ] || return 0
	recall "$session/hook-seconds"
	run_script "role.$1.$2" "$logs/role.$1.$2.log" "$value"
}

quiesce() {
	reversed='' quiesced=''
	[ "$1" != 1 ] || for role in $roles; do reversed="$role $reversed"; done
	for role in $reversed; do
		quiesced="$role $quiesced"
		echo "$quiesced" >"$session/quiesced"
		snapshot_hook "$role" quiesce || return
	done
	# What is written now need not be written while frozen.
	$quick sync
}

resume_roles() {
	recall "$session/quiesced"
	outcome=0
	for role in $value; do
		snapshot_hook "$role" resume || outcome=$?
	done
	return $outcome
}

end_snapshot() {
	thaw
	$quick mkdir "$session/resumed" 2>/dev/null || return 0
	resume_roles
	outcome=$?
	$quick rm -rf "$in_snapshot"
	return $outcome
}

is_overdue() {
	recall "$session/deadline"
	tick
	[ -n "$value" ] && [ "$now" -ge "$value" ]
}

# The supervisor cannot be the timer: a check hook may have left it waiting for a frozen disk.
snapshot_timer() {
	session=$1
	while [ ! -e "$session/resumed" ] && ! is_overdue; do $quick sleep 1; done
	end_snapshot
}

# While it succeeds, the supervisor leaves the roles alone, and stands in for a timer that has died.
# is_in_snapshot [end]
is_in_snapshot() {
	[ -e "$in_snapshot" ] || return
	session=$(cd -P "$in_snapshot" && pwd) || return
	if [ "${1-}" = end ] || is_overdue; then end_snapshot; fi
}

conclude() {
	case $1 in 124 | 137) timed_out=true ;; *) timed_out=false ;; esac
	answer '200 OK' "{\"exit_code\":$1,\"timed_out\":$timed_out,\"output\":\"\"}"
}

# begin_snapshot SECONDS HOOK_SECONDS RUNS_HOOKS
begin_snapshot() {
	[ ! -e "$in_snapshot" ] || answer '409 Conflict' '{"error":"another snapshot is being taken"}'
	find "$private" -maxdepth 1 -name 'snapshot.*' -mmin +60 -exec rm -rf {} +
	$quick mkdir "$session" 2>/dev/null || answer '410 Gone' '{"error":"the snapshot is over"}'
	echo "$2" >"$session/hook-seconds"
	set_deadline "$1"
	$quick ln -sn "$session" "$in_snapshot" || answer '409 Conflict' '{"error":"another snapshot is being taken"}'
	$quick setsid sh "$current/kit" snapshot-timer "$session" </dev/null >/dev/null 2>&1 &
	quiesce "$3"
	verdict=$?
	# A resume that came while the hook ran has had nothing to undo.
	if [ -e "$session/resumed" ]; then
		resume_roles
		verdict=124
	fi
	conclude $verdict
}

name_fields() {
	step=$2 name=${3-} seconds=${4-} hook_seconds=${5-} runs_hooks=${6-}
}

# Only the first step needs the proof, which is slow. The later ones need the session's name, which it covered.
# take_snapshot_step snapshot.STEP.SESSION[.SECONDS[.HOOK_SECONDS.RUNS_HOOKS]] CHALLENGE PROOF
take_snapshot_step() {
	# Some shells would write a here-document to the frozen disk.
	IFS=.
	name_fields $1
	unset IFS
	session=$private/snapshot.$name
	case $seconds$hook_seconds in *[!0-9]*) answer '400 Bad Request' '{"error":"malformed request"}' ;; esac
	if [ "$step" = quiesce ]; then
		key_file=$current/snapshot-key
		[ ! -s "$private/current/token" ] || key_file=$private/current/token
		demand_proof "$key_file" "$@"
		begin_snapshot "$seconds" "$hook_seconds" "$runs_hooks"
	fi
	[ -d "$session" ] || answer '410 Gone' '{"error":"no such snapshot"}'
	case $step in
	freeze) [ ! -e "$session/thawed" ] && set_deadline "$seconds" && freeze ;;
	thaw) thaw ;;
	resume) end_snapshot ;;
	*) answer '404 Not Found' '{"error":"no such step"}' ;;
	esac
	conclude $?
}
