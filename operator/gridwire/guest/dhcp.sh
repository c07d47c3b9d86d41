# shellcheck shell=sh disable=SC2154
# What udhcpc runs when it has a lease.
case $1 in bound | renew) ;; *) exit 0 ;; esac

if [ -z "${ONLY_DNS-}" ]; then
	ip address replace "$ip/${mask:-24}" dev "$interface"
	[ -n "$USE_ROUTER" ] || exit 0
	[ -z "$router" ] || ip route replace default via "${router%% *}" dev "$interface"
fi
[ -z "$mtu" ] || ip link set "$interface" mtu "$mtu"
{
	[ -z "${search:-$domain}" ] || echo "search ${search:-$domain}"
	for server in $dns; do echo "nameserver $server"; done
} >/etc/resolv.conf
