# Turns readings into the metrics of the report. The file `memory` keeps counters from one run to the next.

function growth(name, count) {
	counters = counters sprintf("%s %.6f\n", name, count)
	return name in before && count >= before[name] ? count - before[name] : -1
}

function rate(name, count,    grown) {
	delete metric[name]
	grown = growth(($1 == "traffic" ? "." : "") name, count)
	if (grown >= 0 && elapsed > 0) metric[name] = grown / elapsed
}

function printed(file,    line, words, last) {
	while ((getline line <file) > 0) if (split(line, words, " ")) last = words[1]
	return last ~ /^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$/ ? last : ""
}

BEGIN {
	while ((getline <memory) > 0) before[$1] = $2 + 0
	close(memory)
	getline <"/proc/uptime"
	uptime = $1
	elapsed = growth(".uptime", uptime)
	getline <"/proc/stat"
	busy = growth(".busy", $2 + $3 + $4 + $7 + $8 + $9)
	idle = growth(".idle", $5 + $6)
	if (busy >= 0 && idle >= 0 && busy + idle > 0) metric["cpu"] = 100 * busy / (busy + idle)
	while ((getline <"/proc/meminfo") > 0 && $1 != "MemAvailable:") if ($1 == "MemTotal:") total = $2
	metric["memory"] = 100 - 100 * $2 / total
}

$1 == "traffic" {
	bytes = $2
	rate("request_rate", $3)
	if ($4 != "") metric["response_time"] = $4 / 100
}

$1 == "disk" && $2 - $3 + $4 > 0 {
	full = 100 * ($2 - $3) / ($2 - $3 + $4)
	if (full > fullest) metric["disk"] = fullest = full
}

$1 == "missing" || $1 == "gauge" || $1 == "counter" { delete metric[$2] }
$1 == "stopwatch" { metric[$2] = $3 / 100 }
$1 == "gauge" && (number = printed($4)) != "" { metric[$2] = number + 0 }
$1 == "counter" && (number = printed($4)) != "" { rate($2, number + 0) }

END {
	printf "%s", counters >memory
	printf ",\"uptime\":%s,\"network_bytes\":%s,\"metrics\":{", uptime, bytes
	for (name in metric) {
		number = sprintf("%.10g", metric[name])
		if (number ~ /^-?[0-9]/) printf "%s\"%s\":%s", listed++ ? "," : "", name, number
	}
	printf "}"
}
