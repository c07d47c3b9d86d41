#!/bin/sh
: >/run/power-button
exec busybox poweroff
