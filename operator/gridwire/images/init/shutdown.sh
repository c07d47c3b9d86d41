#!/bin/sh
# Stops the appliance and leaves every file system clean. init runs this before a power-off or a reboot.

/usr/lib/gridwire/bootstrap stop

# Kernel threads have no executable, and an interactive shell ignores TERM.
others_remain() {
    for process in /proc/[0-9]*; do
        case ${process#/proc/} in 1 | "$$") continue ;; esac
        [ -e "$process/exe" ] && return 0
    done
    return 1
}

busybox killall -q -HUP bash
kill -TERM -1
tenths=50
while [ "$tenths" -gt 0 ] && others_remain; do
    busybox sleep 0.1
    tenths=$((tenths - 1))
done
kill -KILL -1 2>/dev/null

[ -e /run/power-button ] && power_button=pressed
busybox sync
# A network file system whose server has gone would hang the unmount.
busybox timeout -s KILL 10 busybox umount -a -r -t ext4,xfs 2>/dev/null
busybox mount -o remount,ro /

# init would sleep two more seconds for processes that are gone already.
[ -z "${power_button-}" ] || exec busybox poweroff -f
