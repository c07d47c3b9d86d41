# shellcheck shell=sh disable=SC2034,SC2154
# Runs a class's scripts. Properties never enter the kit's own shell, where they could replace its variables.

# Replaces the calling shell, so call it in a subshell.
with_properties() {
	unset LC_ALL
	export HOME=/root
	cd / || exit
	# shellcheck source=/dev/null
	. /run/gridwire/profile
	exec "$@"
}

# Output goes to a file, because a daemon would hold a pipe open: run_script KEY LOG [SECONDS]
run_script() (
	recall "$current/$1"
	case $value in
	'#!'*) interpreter=${value#??} ;;
	*) interpreter='/bin/sh -e' ;;
	esac
	: >"$2"
	exec </dev/null >>"$2" 2>&1
	# shellcheck disable=SC2086
	with_properties ${3:+timeout -k 2 $3} $interpreter "$current/$1"
)

# A script that the class does not have succeeds: run_hook KEY WHAT [SECONDS]
run_hook() {
	[ -e "$current/$1" ] || return 0
	progress "running $2"
	run_script "$1" "$logs/$1.log" "${3-}"
	explain $? "$2" "$logs/$1.log" "${3-}"
}

# explain STATUS WHAT LOG [SECONDS]
explain() {
	case $1:${4-} in
	0:*) ;;
	124:?*) fail "$2 timed out after $4 s" "$3" ;;
	*) fail "$2 failed with exit status $1" "$3" ;;
	esac
}

# Once in the life of the boot volume. The mark must not reach the disk before the work does.
install_once() {
	[ -e "$current/$1" ] && [ ! -e "$kept/installed.$1" ] || return 0
	run_hook "$1" "$2" && $quick sync && : >"$kept/installed.$1" && $quick sync
}

# Writers append, so a log can be cut under them.
trim_logs() {
	$quick find "$logs" -name '*.log' -size +2048 | while read -r long; do
		tail -c 262144 "$long" >"$long.cut" && cat "$long.cut" >"$long"
		rm -f "$long.cut"
	done
}
