# shellcheck shell=sh disable=SC2086
# Answers one HTTP request on standard input and output. The arguments give `read` a time limit.

run=/run/gridwire
carriage_return=$(printf '\r')
read "$@" -r method path _ || exit
authorization='' headers=0
while read "$@" -r header content && [ -n "${header%"$carriage_return"}" ]; do
	[ $((headers += 1)) -le 100 ] || exit
	case $header in [Aa]uthorization:) authorization=${content%"$carriage_return"} ;; esac
done

read -r body <"$run/status"

status='200 OK' type=application/json
case "$method $path" in
'GET /status') ;;
'GET /ready')
	case $body in '{"ready":true'*) body='{"ready":true}' ;; *) status='503 Not Ready' body='{"ready":false}' ;; esac
	;;
'GET /challenge')
	read -r boot </proc/sys/kernel/random/boot_id
	read -r unique </proc/sys/kernel/random/uuid
	read -r uptime _ </proc/uptime
	type=text/plain body=$boot.${uptime%.*}.$unique
	;;
'POST /operations/'*)
	set -f
	set -- $authorization
	case ${path#/operations/}$2$3 in
	*[!A-Za-z0-9_.-]*) status='400 Bad Request' body='{"error":"malformed request"}' ;;
	*) exec /bin/sh "$run/current/kit" operate "${path#/operations/}" "$2" "$3" ;;
	esac
	;;
*) status='404 Not Found' body='{"error":"no such path"}' ;;
esac
# Closing the connection ends the body: shells disagree on whether a length counts bytes.
printf 'HTTP/1.0 %s\r\nContent-Type: %s\r\n\r\n%s\n' "$status" "$type" "$body"
