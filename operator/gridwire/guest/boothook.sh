# shellcheck shell=sh
# cloud-init runs this early in every boot. It only queues the kit: waiting here would hang the boot.
mkdir -p /run/gridwire /run/systemd/system
cat >/run/gridwire/bootstrap <<'BOOTSTRAP'
@BOOTSTRAP@
BOOTSTRAP
cat >/run/systemd/system/gridwire.service <<'UNIT'
[Unit]
Description=Gridwire guest kit
After=network.target cloud-init.service cloud-init-network.service
[Service]
ExecStart=/bin/sh /run/gridwire/bootstrap start
ExecStop=/bin/sh /run/gridwire/bootstrap stop
TimeoutStopSec=infinity
OOMPolicy=continue
StandardOutput=journal+console
UNIT
systemctl daemon-reload
systemctl start --no-block gridwire.service
