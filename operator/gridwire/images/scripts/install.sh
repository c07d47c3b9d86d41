#!/bin/sh
# Installs the recipe's packages. Runs inside the image.

printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d

apt-get update --error-on=any
# Without Pattern-Only, apt reads a misspelt name with a dot or a plus as a regular expression.
xargs -a /run/recipe/packages apt-get install --yes --no-install-recommends \
    -o APT::Cmd::Pattern-Only=true -o Dpkg::Use-Pty=false -o Dpkg::Options::=--force-confold
