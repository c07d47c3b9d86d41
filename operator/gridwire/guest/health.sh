# shellcheck shell=sh disable=SC2034,SC2154
# Keeps readiness up to date, and starts a dead service again.

misses=0 lost_at=0 heal_at=0 heal_pause=10 healed_at=0

# Sets dead to the roles whose check fails. A check that times out shows load, not death.
run_checks() {
	dead=
	for role in $roles; do
		[ -e "$current/role.$role.check" ] || continue
		run_script "role.$role.check" "$private/check.log" 30
		verdict=$?
		case $verdict in 0 | 124) continue ;; esac
		dead="$dead $role"
		ready=false
		set_state "$role" FAILED
		explain "$verdict" "the check hook of role $role" "$private/check.log"
	done
}

# Roles with a check of their own are judged by that alone.
blame_unchecked_roles() {
	for role in $roles; do
		[ -e "$current/role.$role.check" ] || [ ! -e "$current/role.$role.start" ] || dead="$dead $role"
	done
}

heal() {
	# A quiesce hook may have stopped the service while its check ran.
	[ ! -e "$private/snapshot" ] || return 0
	tick
	[ -n "$dead" ] && [ "$now" -ge "$heal_at" ] || return 0
	[ $((now - healed_at)) -lt $((heal_pause + 120)) ] || heal_pause=10
	for role in $dead; do
		say "starting role $role again"
		start_service "$role"
	done
	tick
	healed_at=$now heal_at=$((now + heal_pause)) heal_pause=$((heal_pause < 300 ? heal_pause * 2 : 600))
	hurry
}

mark_running() {
	for role in $roles; do set_state "$role" RUNNING; done
	failed=false message=
}

# One miss is forgiven, so that a moment of load does not take the instance out of service.
# A new revision is acknowledged with the first verdict, so that it is never called ready on the old one's word.
supervise() {
	[ "$now" -lt "$check_at" ] || { run_checks && check_at=$((now + 5)); }
	if service_answers; then
		# A service that is back is checked at once, so that it is not kept out for nothing.
		[ -z "$dead" ] || run_checks
		[ -n "$dead" ] || { misses=0 ready=true revision=$wanted && mark_running && return; }
	else
		misses=$((misses + 1))
		[ "$misses" != 1 ] || { lost_at=$now && hurry; }
		[ "$misses" -lt 2 ] || { ready=false && progress "waiting for $lacking"; }
		[ -n "$dead" ] || [ $((now - lost_at)) -lt 15 ] || { blame_unchecked_roles && heal && dead=; }
	fi
	[ "$ready" = true ] || revision=$wanted
	heal
}

# Before a service has ever answered, it may only be slow: its check gets a long start.
await_service() {
	if service_answers; then
		mark_running
		return
	fi
	waiting=yes
	progress "waiting for $lacking"
	if [ "$now" -ge "$check_at" ]; then
		run_checks
		heal
		check_at=$((now + 5))
	fi
	return 1
}
