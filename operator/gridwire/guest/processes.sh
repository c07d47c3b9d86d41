# shellcheck shell=sh disable=SC2034,SC2154,SC2086
# Ends what the stop hooks have left running, while its volumes are still mounted.

# Calls a function with the PID, group, session and terminal of each process but the kernel's.
each_process() {
	visit=$1
	for process in /proc/[0-9]*; do
		[ -e "$process/exe" ] || continue
		read -r facts 2>/dev/null <"$process/stat" || continue
		set -- ${facts##*) }
		"$visit" "${process#/proc/}" "$3" "$4" "$5"
	done
}

# The last line names the unit under systemd, with either version of cgroups.
find_unit() {
	unit=
	while read -r line; do unit=$line; done 2>/dev/null <"/proc/$1/cgroup"
}

# Init ends the shells of terminals, and systemd the processes of other units.
note_service() {
	case $1 in 1 | "$$" | "$PPID") return ;; esac
	[ "$1" != "$3" ] || [ "$4" = 0 ] || return 0
	find_unit "$1"
	[ "$unit" != "$own_unit" ] || services="$services $1"
}

services_remain() {
	services=
	each_process note_service
	[ -n "$services" ]
}

end_services() {
	find_unit $$
	own_unit=$unit
	services_remain || return 0
	kill $services 2>/dev/null
	tick
	patience_ends=$((now + 25))
	while $quick sleep 0.2 && services_remain; do
		tick
		[ "$now" -ge "$patience_ends" ] || continue
		say "killing the processes that have not ended:$services"
		kill -s KILL $services 2>/dev/null
		return 0
	done
}
