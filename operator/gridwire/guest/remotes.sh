# shellcheck shell=sh disable=SC2034,SC2154
# Points each remote output at the address that its host has now.

# A host that does not resolve keeps its last address: point_remote TERMINAL HOST PORT
point_remote() {
	resolved=$(timeout 5 getent ahostsv4 "$2")
	resolved=${resolved%% *}
	if [ -z "$resolved" ]; then
		unresolved="$2, the host of terminal $1, does not resolve"
		return 0
	fi
	recall "$run/done/remote.$1"
	[ "$value" != "$generation $resolved" ] || return 0
	must "connect terminal $1" nft "flush chain ip gridwire remote_$1;" \
		"add rule ip gridwire remote_$1 meta l4proto { tcp, udp } dnat to $resolved:$3" &&
		echo "$generation $resolved" >"$run/done/remote.$1"
}

follow_remotes() {
	[ "$now" -ge "${resolve_at:-0}" ] || return 0
	unresolved=
	each_remote point_remote || return
	resolve_at=$((now + 30))
	[ -z "$unresolved" ] || { say "$unresolved" && resolve_at=$((now + 5)); }
}
