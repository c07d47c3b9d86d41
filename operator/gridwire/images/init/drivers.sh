#!/bin/sh
# There is no udev to load the drivers of other devices, such as the balloon. They wait for the service to start.
busybox sleep 20
cat /sys/bus/virtio/devices/*/modalias | xargs modprobe --all --quiet
