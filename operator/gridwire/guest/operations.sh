# shellcheck shell=sh disable=SC2034,SC2154
# Runs a named operation for a caller who proves the token. serve.sh hands the request over.

octal_bytes() {
	hex=$1
	while [ -n "$hex" ]; do
		printf '\\0%o' $((0x${hex%"${hex#??}"} ^ $2))
		hex=${hex#??}
	done
}

sha256() {
	digest=$(sha256sum)
	echo "${digest%% *}"
}

# hmac KEY_FILE MESSAGE
hmac() {
	key=$(od -An -v -tx1 "$1" | tr -d ' \n')
	[ ${#key} -le 128 ] || key=$(sha256 <"$1")
	while [ ${#key} -lt 128 ]; do key=${key}00; done
	inner=$(printf '%b%s' "$(octal_bytes "$key" 54)" "$2" | sha256)
	printf '%b%b' "$(octal_bytes "$key" 92)" "$(octal_bytes "$inner" 0)" | sha256
}

# A challenge names this boot and the second of its issue. Only a proven one is recorded, as spent.
is_authorized() {
	key_file=$1
	shift
	[ -s "$key_file" ] || return
	# Comparing digests keeps the time taken from telling how much of a guess was right.
	[ "$(hmac "$key_file" "$2 $1" | sha256)" = "$(echo "$3" | sha256)" ] || return
	read -r boot </proc/sys/kernel/random/boot_id
	issued=${2#"$boot".}
	[ "$issued" != "$2" ] || return
	tick
	[ $((now - ${issued%%.*})) -le 60 ] && mkdir "$private/spent/$2" 2>/dev/null
}

note_time_limit() {
	[ "$1" != "$operation" ] || time_limit=$2
}

answer() {
	printf 'HTTP/1.0 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s' "$1" ${#2} "$2"
	exit
}

# demand_proof KEY_FILE NAME CHALLENGE PROOF
demand_proof() {
	mkdir -p "$private/spent"
	is_authorized "$@" || answer '403 Forbidden' '{"error":"the proof is wrong, stale or already used"}'
	find "$private/spent" -mindepth 1 -mmin +5 -delete
}

# operate NAME CHALLENGE PROOF
operate() {
	case $1 in snapshot.*) ! has take_snapshot_step || take_snapshot_step "$@" ;; esac
	operation=$1 time_limit=
	demand_proof "$private/current/token" "$@"
	each_operation note_time_limit
	[ -n "$time_limit" ] || answer '404 Not Found' '{"error":"no such operation"}'
	mkdir "$private/running.$1" 2>/dev/null || answer '409 Conflict' '{"error":"the operation is already running"}'
	while $quick sleep 1 && [ -d "$private/running.$1" ]; do trim_logs; done </dev/null >/dev/null &
	tick
	began=$now
	run_script "operation.$1" "$logs/operation.$1.log" "$time_limit"
	exit_code=$?
	tick
	timed_out=false
	case $exit_code in 124 | 137) [ $((now - began)) -lt "$time_limit" ] || timed_out=true ;; esac
	output=$(excerpt "$logs/operation.$1.log" 32768 2000)
	rmdir "$private/running.$1"
	answer '200 OK' "{\"exit_code\":$exit_code,\"timed_out\":$timed_out,\"output\":\"$output\"}"
}
