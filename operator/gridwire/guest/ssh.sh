# shellcheck shell=sh disable=SC2034,SC2154
# Lets the Application's keys log in as root on the management NIC.

# The host key is kept under the MAC address, so a copy of this disk makes its own.
run_dropbear() {
	host_key=$kept/host-key.$management_mac
	if [ ! -s "$host_key" ]; then
		rm -f "$kept"/host-key.*
		dropbearkey -t ed25519 -f "$host_key" >/dev/null 2>&1
	fi
	dropbear -s -r "$host_key" -p 10.0.2.2:22 -P "$run/dropbear.pid"
}

start_dropbear() {
	{ $quick sleep 1 && run_dropbear; } </dev/null &
}

allow_ssh() {
	[ -d /root/.ssh ] || $quick mkdir -m 700 /root/.ssh
	: >"$kept/authorized"
	must "install the SSH keys" install -m 600 "$current/authorized_keys" /root/.ssh/authorized_keys || return
	[ "$kind" != kit ] || once dropbear start_dropbear
}
