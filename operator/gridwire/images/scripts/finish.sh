#!/bin/sh
# Takes the build and its machine out of the image, and whatever two instances must not share.
# Runs inside the image.

if command -v busybox >/dev/null; then
    for applet in $(busybox --list); do
        [ -e "/usr/bin/$applet" ] || [ -e "/usr/sbin/$applet" ] || ln -sf busybox "/usr/bin/$applet"
    done
fi

rm -f /usr/sbin/policy-rc.d /etc/dpkg/dpkg.cfg.d/building
rm -f /etc/ssh/ssh_host_* /etc/dropbear/dropbear_*_host_key* /var/lib/dbus/machine-id
rm -f /etc/ssl/private/ssl-cert-snakeoil.key /etc/ssl/certs/ssl-cert-snakeoil.pem
rm -f /var/lib/systemd/random-seed /var/cache/debconf/*-old /var/lib/dpkg/*-old
find /var/lib/apt/lists /var/cache/apt -type f -delete
find /var/log -type f -exec truncate --size=0 {} +
: >/etc/machine-id
: >/etc/resolv.conf
echo localhost >/etc/hostname
printf '127.0.0.1 localhost\n::1 localhost\n' >/etc/hosts
