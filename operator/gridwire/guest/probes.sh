# shellcheck shell=sh disable=SC2034,SC2154,SC2016
# Asks whether a service answers. A cloud image has bash in place of busybox.

# accepts ADDRESS PORT
accepts() {
	if [ -n "$quick" ]; then
		busybox nc -w 2 "$1" "$2" -e busybox true
	else
		timeout 2 bash -c ': <"/dev/tcp/$0/$1"' "$1" "$2"
	fi </dev/null
}

ready_path_answers() {
	printf 'GET %s HTTP/1.0\r\nHost: %s\r\nUser-Agent: gridwire-probe\r\n\r\n' "$ready_path" "$ready_host" >"$run/probe"
	# The request side stays open, since some servers take its end for a client that has left.
	if [ -n "$quick" ]; then
		busybox nc -w 2 "$ready_address" "$ready_port" -e busybox ash -c \
			'while IFS= read -r l; do printf "%s\n" "$l"; done <"$0"; read -t 10 -r l; echo "$l" >"$0"' "$run/probe"
	else
		bash -c 'exec 3<>"/dev/tcp/$1/$2" && cat "$0" >&3 && read -t 10 -r l <&3; echo "$l" >"$0"' \
			"$run/probe" "$ready_address" "$ready_port"
	fi </dev/null
	recall "$run/probe"
	case $value in HTTP/*' '[23][0-9][0-9]*) ;; *) return 1 ;; esac
}

# Sets response_time, in hundredths of a second, and lacking, which says what did not answer.
service_answers() {
	tick
	asked=$centiseconds
	response_time=
	if [ -e "$current/readiness" ]; then
		lacking="the readiness script to succeed"
		run_script readiness "$private/readiness.log" 30
	elif [ -z "$ready_port" ]; then
		return 0
	elif [ -n "$ready_path" ]; then
		lacking="the readiness path to answer on terminal $ready_host, port $ready_port"
		ready_path_answers 2>/dev/null
	else
		lacking="terminal $ready_host to accept connections on port $ready_port"
		accepts "$ready_address" "$ready_port" 2>/dev/null
	fi || return 1
	tick
	response_time=$((centiseconds - asked))
}

# With no TCP port to try, an answer to ARP shows that the peer is up: neighbour_answers ADDRESS DEVICE
neighbour_answers() {
	ip neighbour replace "$1" dev "$2" use
	while read -r neighbour _ flags _; do
		[ "$neighbour $flags" != "$1 0x2" ] || return 0
	done </proc/net/arp
	return 1
}

# peer_answers TERMINAL DEVICE ADDRESSES PORTS
peer_answers() {
	failed=false
	progress "waiting for a peer on terminal $1"
	for peer in $3; do
		[ -n "$4" ] || ! neighbour_answers "$peer" "$2" || return 0
		for port in $4; do
			! accepts "$peer" "$port" 2>/dev/null || return 0
		done
	done
	waiting=yes
	return 1
}

await_peer() {
	once "peer.$1" peer_answers "$@"
}
