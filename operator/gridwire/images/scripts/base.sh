#!/bin/sh
# Writes the root file system that every image starts from, as a tar archive.
# Usage: base.sh ARCHIVE [MIRROR]
set -eu

# The package lists stay, so that each image's `apt-get update` has little to fetch.
# shellcheck disable=SC2016
exec mmdebstrap --variant=apt --architectures=amd64 --format=tar --verbose \
    --include=linux-image-cloud-amd64,tiny-initramfs,e2fsprogs,fdisk,iproute2,netbase \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/*/copyright' \
    --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-include=/usr/share/man/man[0-9]' \
    --dpkgopt='path-exclude=/usr/share/info/*' --dpkgopt='path-exclude=/usr/share/locale/*/*' \
    --hook-dir=/usr/share/mmdebstrap/hooks/merged-usr \
    --setup-hook='echo force-unsafe-io >"$1/etc/dpkg/dpkg.cfg.d/building"' \
    --setup-hook='mkdir "$1/etc/tiny-initramfs"' \
    --setup-hook='printf "%s\n" MICROCODE=no AUTO_MODULES=no INCLUDE_MODULES=virtio_pci,virtio_blk \
        >"$1/etc/tiny-initramfs/tiny-initramfs.conf"' \
    --skip=cleanup/apt/lists \
    bookworm "$@"
