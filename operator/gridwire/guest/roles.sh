# shellcheck shell=sh disable=SC2034,SC2154
# Takes node parts and roles through their life.

set_state() {
	echo "$2" >"$run/roles/$1"
}

# role_hook ROLE HOOK [SECONDS]
role_hook() {
	run_hook "role.$1.$2" "the $2 hook of role $1" "${3-}" || role_failed "$1"
}

role_failed() {
	set_state "$1" FAILED
	report
	return 1
}

start_node_part() {
	install_once "part.$1.install" "the install script of node part $1" &&
		run_hook "part.$1.start" "the start script of node part $1"
}

start_node_parts() {
	for part in $node_parts; do
		once "part.$part" start_node_part "$part" || return
	done
}

install_role() {
	[ ! -e "$current/role.$1.install" ] || [ -e "$kept/installed.role.$1.install" ] || put_off=yes
	install_once "role.$1.install" "the install hook of role $1" || role_failed "$1" || return
	set_state "$1" INSTALLED
}

# A start that failed may have left half a service behind.
start_service() {
	[ ! -e "$run/done/begun.$1" ] || stop_service "$1" 60
	: >"$run/done/begun.$1"
	set_state "$1" STARTING
	role_hook "$1" start
}

# stop_service ROLE [SECONDS]
stop_service() {
	[ ! -e "$current/role.$1.stop" ] || run_script "role.$1.stop" "$logs/role.$1.stop.log" "${2-}" ||
		say "the stop hook of role $1 failed: $(excerpt "$logs/role.$1.stop.log" 500 5)"
}

start_role() {
	set_state "$1" CONFIGURING
	role_hook "$1" configure && start_service "$1" && : >"$run/done/told.$generation.$1"
}

start_roles() {
	for role in $roles; do
		once "install.$role" install_role "$role" || return
	done
	[ -z "$put_off" ] || apply_files strict || { put_off=yes && return 1; }
	for role in $roles; do
		once "start.$role" start_role "$role" || return
	done
}

# A role that starts after a change needs no telling.
tell_roles() {
	for role in $roles; do
		[ ! -e "$run/done/start.$role" ] || once "told.$generation.$role" role_hook "$role" changed 300 || return
	done
}

stop_roles() {
	reversed=
	for role in $roles; do reversed="$role $reversed"; done
	for role in $reversed; do
		[ ! -e "$run/done/begun.$role" ] || stop_service "$role"
		set_state "$role" TERMINATED
		report
	done
}

post_start() {
	once "post-start.$1" run_hook "post-start.$1" "the post-start script $1" "$2"
}
