# shellcheck shell=sh disable=SC2154
# What udhcpc runs when it has a lease.
case $1 in bound | renew) ;; *) exit 0 ;; esac

[ -z "$mtu" ] || ip link set "$interface" mtu "$mtu"
if [ -z "${KEEP_ADDRESS-}" ]; then
	ip address replace "$ip/${mask:-24}" dev "$interface"
	[ -z "$USE_ROUTER" ] || [ -z "$router" ] || ip route replace default via "${router%% *}" dev "$interface"
fi
[ -n "$USE_DNS$USE_ROUTER" ] || exit 0
{
	[ -z "${search:-$domain}" ] || echo "search ${search:-$domain}"
	for server in $dns; do echo "nameserver $server"; done
} >/etc/resolv.conf.new && mv -f /etc/resolv.conf.new /etc/resolv.conf
