#!/bin/sh
# Unpacks the base into ./root and applies the recipe in ./recipe to it. Runs as root in its own mount
# and PID namespaces, so no mount and no daemon outlives it.
# Usage: root.sh BASE_ARCHIVE PACKAGE_CACHE
set -eu
base=$1 downloads=$2

mkdir root
tar -xf "$base" -C root --numeric-owner --xattrs --xattrs-include='security.*' --exclude='./dev/*'

mount -t proc proc root/proc
mount -t tmpfs tmpfs root/run
mount -t tmpfs tmpfs root/tmp
mount -t tmpfs -o mode=755 tmpfs root/dev
for device in null zero full random urandom; do
    touch "root/dev/$device"
    mount --bind "/dev/$device" "root/dev/$device"
done
mkdir root/dev/pts root/dev/shm root/run/lock
ln -s /proc/self/fd root/dev/fd
ln -s fd/0 root/dev/stdin
ln -s fd/1 root/dev/stdout
ln -s fd/2 root/dev/stderr
cat /etc/resolv.conf >root/etc/resolv.conf
cat /etc/hosts >root/etc/hosts
cp -R recipe root/run/recipe

inside() {
    env -i PATH=/usr/sbin:/usr/bin HOME=/root LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} \
        ${no_proxy:+"no_proxy=$no_proxy"} chroot root "$@"
}

# apt locks its archive, so builds that run side by side each get a private copy of the shared one.
archives=root/var/cache/apt/archives
find "$downloads" -name '*.deb' -exec cp -t "$archives" {} +
inside sh -eu /run/recipe/install.sh
find "$archives" -maxdepth 1 -name '*.deb' -exec mv -t "$downloads" {} +

(cd recipe/files && find . -type f) | tar -c -C recipe/files -T - | inside tar -x -C / --no-same-owner
inside sh -eux /run/recipe/script.sh
inside sh -eu /run/recipe/finish.sh
