#!/bin/sh
# Runs a command on the checkout as root of a Debian 12 container, which is what the tests are written for.
# Guests and image builds need namespaces and devices, and buildah a /tmp that is no overlay.
set -eu
exec docker run --rm --init --privileged --network host --volume /tmp --volume "$PWD:$PWD" --workdir "$PWD" debian:12 \
    sh -ec 'apt-get update -qq
        apt-get install -y -qq --no-install-recommends git make
        git config --global safe.directory "$PWD"
        exec "$@"' sh "$@"
