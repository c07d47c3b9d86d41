# shellcheck shell=sh disable=SC2034,SC2154
# Names, addresses and guards the NICs. No wire comes up before the firewall stands.

ipv4=/proc/sys/net/ipv4

# SELinux confines nft, ip and tc, so that they can read a pipe but not the kit's files: piped FILE COMMAND...
piped() {
	input=$1
	shift
	# Nor could they write their complaints to one.
	complaints=$($quick cat "$input" | "$@" 2>&1) || { printf '%s\n' "$complaints" && return 1; }
}

# Sets nic to the present name of the NIC with this MAC.
find_nic() {
	for nic in /sys/class/net/*; do
		[ -e "$nic/device" ] || continue
		recall "$nic/address"
		nic=${nic##*/}
		[ "$value" != "$1" ] || return 0
	done
	fail "no NIC has the MAC address $1"
}

# Each NIC answers ARP only for its own address, also when two are on one wire.
tune_nic() {
	echo 1 >"$ipv4/conf/$1/arp_ignore"
	echo 2 >"$ipv4/conf/$1/arp_announce"
	echo 1 >"$ipv4/conf/$1/arp_notify"
	echo 0 >"$ipv4/conf/$1/rp_filter"
	[ ! -d "/proc/sys/net/ipv6/conf/$1" ] || echo 1 >"/proc/sys/net/ipv6/conf/$1/disable_ipv6"
}

start_management() {
	find_nic "$management_mac" || return
	management=$nic
	echo "$management" >"$run/management"
	echo "$hostname" >/proc/sys/kernel/hostname
	echo 0 >"$ipv4/conf/all/rp_filter"
	tune_nic "$management"
}

# The masquerade binding always leases this address. Taking it at once saves a DHCP exchange.
management_batch() {
	[ "$kind" != kit ] || printf '%s\n' "address replace 10.0.2.2/24 dev $management" "link set $management up" \
		"route replace default via 10.0.2.1 metric 1000"
	echo "route replace default via 10.0.2.1 dev $management onlink table 9470"
}

name_nic() {
	find_nic "$2" >&3 || return
	if [ "$nic" = "$1" ]; then
		[ -e "$run/done/lease.$1" ] || echo "address flush dev $1"
	else
		! command -v nmcli >/dev/null || nmcli device set "$nic" managed no >&3
		tune_nic "$nic"
		printf '%s\n' "link set $nic down" "link set $nic name $1"
	fi
}

apply_addresses() {
	differs addresses || return 0
	{
		[ ! -e "$run/done/addressed" ] || echo "rule flush protocol static"
		management_batch
		each_nic name_nic || return
		while read -r line; do echo "$line"; done <"$current/addresses"
	} 3>&1 >"$run/batch"
	: >"$run/done/addressed"
	must "address the terminals" piped "$run/batch" ip -batch - && applied addresses
}

apply_firewall() {
	differs firewall || return 0
	command -v nft >/dev/null ||
		fail "the image has no nft, so its terminals stay down: add nftables to it, or install that in a node part" ||
		return
	# One modprobe is much quicker than the kernel's calling it for each module.
	$quick modprobe -qa nf_tables nft_ct nft_reject_ipv4 ${translates:+nft_chain_nat nft_nat}
	must "load the firewall" piped "$current/firewall" nft -D "management=$management" -f - || return
	applied firewall
	[ -z "$forwarding" ] || echo 1 >"$ipv4/ip_forward"
	# The kernel's own limit is a few thousand connections in a small guest.
	recall /proc/sys/net/netfilter/nf_conntrack_max
	[ "$value" -ge 65536 ] || echo 65536 >/proc/sys/net/netfilter/nf_conntrack_max
	echo 10 >/proc/sys/net/netfilter/nf_conntrack_tcp_timeout_time_wait
}

# lease DEVICE VARIABLE GATEWAY NAMES
lease() {
	progress "waiting for a DHCP lease on $1"
	if [ -n "$quick" ]; then
		must "get a DHCP lease on $1" \
			env "USE_ROUTER=$3" busybox udhcpc -n -t 10 -T 1 -O mtu -i "$1" -s "$kept/dhcp"
	elif command -v dhclient >/dev/null; then
		must "get a DHCP lease on $1" dhclient -1 -pf "$run/dhclient.$1" "$1"
	else
		must "get a DHCP lease on $1" dhcpcd -4 -1 "$1"
	fi
}

name_lease() {
	once "lease.$1" lease "$@" || return
	leased=$(ip -4 -o address show dev "$1")
	leased=${leased#* inet }
	leased=${leased%%/*}
	[ -z "$4" ] || echo "$leased $4" >>/etc/hosts
	echo "export GRIDWIRE_ADDRESS_$2=$leased" >>"$run/profile"
}

apply_names() {
	# A rename, so that a service never reads half of the file.
	$quick cp "$current/hosts" /etc/hosts.new && $quick mv /etc/hosts.new /etc/hosts ||
		fail "cannot write /etc/hosts" || return
	[ -e /etc/host.conf ] || echo 'multi on' >/etc/host.conf
	if [ -n "$name_server" ]; then
		publish /etc/resolv.conf "nameserver $name_server"
	elif [ -n "$needs_dns" ] && [ "$kind" = kit ]; then
		once dns ask_management yes || return
	fi
	# Only a virtio NIC is told the pod network's MTU by the machine.
	[ "$kind" != kit ] || [ -e "/sys/class/net/$management/device/features" ] || [ -e "$run/done/dns" ] ||
		once mtu ask_management ''
}

# Takes the MTU from the management NIC's lease, and the name servers if asked to.
ask_management() {
	must "get a DHCP lease on the management NIC" \
		env KEEP_ADDRESS=yes "USE_DNS=$1" busybox udhcpc -n -q -t 10 -T 1 -O mtu -i "$management" -s "$kept/dhcp"
}

shape_nic() {
	[ ! -e "/sys/class/net/q${1#t}" ] || {
		tc qdisc delete dev "$1" root
		tc qdisc delete dev "$1" ingress
		ip link delete "q${1#t}"
	} 2>/dev/null
	[ ! -e "$current/shaping" ] || echo "link add q${1#t} up type ifb"
}

apply_shaping() {
	differs shaping || return 0
	each_nic shape_nic >"$run/batch"
	if [ -e "$current/shaping" ]; then
		$quick modprobe -qa sch_tbf sch_ingress cls_u32 act_mirred
		must "limit the bandwidth" piped "$run/batch" ip -batch - || return
		must "limit the bandwidth" piped "$current/shaping" tc -batch - || return
	fi
	applied shaping
}

apply_network() {
	apply_firewall || {
		# The operator must be able to read why.
		management_batch | ip -batch -
		return 1
	}
	apply_addresses && apply_names && each_lease name_lease
}
