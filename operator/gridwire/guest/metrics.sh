# shellcheck shell=sh disable=SC2034,SC2154
# Takes the watches. It gathers raw readings; metrics.awk does the arithmetic.

samples=0 fullest='' requests=0 packets_seen=0

count_traffic() {
	for direction in rx tx; do
		recall "/sys/class/net/$1/statistics/${direction}_bytes"
		bytes=$((bytes + ${value:-0}))
	done
	[ "${3-}" = input ] || return 0
	recall "/sys/class/net/$1/statistics/rx_packets"
	packets=$((packets + ${value:-0}))
}

# take_watch NAME TYPE
take_watch() {
	tick
	asked=$centiseconds
	run_script "watch.$1" "$private/watch.$1" 10 || { echo "missing $1" && return; }
	tick
	echo "$2 $1 $((centiseconds - asked)) $private/watch.$1"
}

note_writable() {
	[ "$4" = ro ] || writable=$writable$newline$2
}

measure_disks() {
	writable=/
	each_mount note_writable
	fullest=$(
		IFS=$newline
		set -f
		# shellcheck disable=SC2086
		$quick stat -f -c 'disk %b %f %a' $writable 2>/dev/null
	)
}

# Only a volume's serial begins with v-.
list_disks() {
	sizes=
	for listed in /sys/block/[sv]d*; do
		recall_serial "$listed"
		case $value in *[!a-z0-9-]*) ;; v-*)
			read -r sectors <"$listed/size"
			sizes="$sizes${sizes:+,}\"$value\":$((sectors * 512))"
			;;
		esac
	done
}

sample() {
	bytes=0 packets=0
	count_traffic "$management" - "${has_forwards:+input}"
	each_nic count_traffic
	# nft is slow to start, so an idle guest does not ask it.
	if [ "$packets" != "$packets_seen" ] && counted=$(nft list chain ip gridwire requests 2>/dev/null); then
		counted=${counted#*packets }
		requests=${counted%% *} packets_seen=$packets
	fi
	[ $((samples % 3)) != 0 ] || measure_disks
	[ $((samples % 12)) != 11 ] || trim_logs
	samples=$((samples + 1))
	{
		echo "traffic $bytes $requests ${response_time-}$newline$fullest"
		[ ! -e "$run/done/served" ] || each_watch take_watch
	} >"$run/readings"
	list_disks
	metrics=$($quick awk -v "memory=$run/counters" -f "$current/metrics.awk" "$run/readings")",\"disks\":{$sizes}"
}
