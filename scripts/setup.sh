#!/bin/sh
# Installs what the demo needs, or with "test" what the tests need too, and leaves .venv/bin/gridwire.
set -eu
cd "$(dirname "$0")/.."

packages="python3 python3-venv ca-certificates qemu-system-x86 qemu-utils genisoimage iproute2 nftables util-linux
mmdebstrap syslinux syslinux-common mtools e2fsprogs fdisk uidmap openssh-client"
command -v npm >/dev/null || packages="$packages npm"
project=.
if [ "${1:-}" = test ]; then
    packages="$packages curl ovmf swtpm shellcheck skopeo docker-registry chromium buildah git"
    project='.[dev]'
fi

missing=
for package in $packages; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done
if [ -n "$missing" ]; then
    sudo=sudo
    [ "$(id -u)" -ne 0 ] || sudo=
    echo "Installing these Debian packages${sudo:+ with sudo}:$missing"
    $sudo apt-get update -qq || echo "Some package lists could not be updated; trying with those at hand."
    # shellcheck disable=SC2086
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

stamp=.venv/installed-${1:-demo}
if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing Gridwire and its Python packages into .venv"
    [ -x .venv/bin/python ] || python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --editable "$project"
    .venv/bin/python -m compileall -q operator
    cp pyproject.toml "$stamp"
fi
