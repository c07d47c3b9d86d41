#!/bin/sh
# Makes busybox the init of a kit image. Runs inside the image, before the recipe's script.

ln -sf ../bin/busybox /usr/sbin/init
mkdir /usr/lib/gridwire/dev
cp -a /dev/fd /dev/stdin /dev/stdout /dev/stderr /usr/lib/gridwire/dev

# The initramfs loads a module in a fraction of the time that modprobe takes to start.
modules=virtio_pci,virtio_blk,virtio_net,button,evdev,isofs,virtiofs,nf_tables,nft_ct,nft_objref,nft_reject_ipv4
echo "INCLUDE_MODULES=$modules" >>/etc/tiny-initramfs/tiny-initramfs.conf
update-tirfs
