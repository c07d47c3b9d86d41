#!/bin/sh
# Finds the instance's configuration and hands over to the kit in it.
# Images bake this file in as /usr/lib/gridwire/bootstrap, so a change here rebuilds them all.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
export PATH
config=/run/gridwire/config

mount_config() {
	for disk in /sys/block/vd*; do
		serial=
		[ ! -r "$disk/serial" ] || read -r serial <"$disk/serial"
		if [ "$serial" = gridwire-config ]; then
			mount -t iso9660 -o ro "/dev/${disk##*/}" "$config"
			return
		fi
	done
	mount -t virtiofs -o ro gridwire-config "$config"
}

if [ "$1" = start ] && [ ! -e "$config/kit" ]; then
	mkdir -p "$config"
	chmod 755 /run/gridwire
	until mount_config; do
		echo "gridwire: waiting for the configuration" >&2
		sleep 1
	done
fi
exec sh "$config/kit" "$@"
