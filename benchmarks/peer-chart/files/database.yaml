#cloud-config
fs_setup: [{device: /dev/disk/by-id/virtio-data, filesystem: ext4, partition: auto}]
mounts: [[/dev/disk/by-id/virtio-data, /srv/data, ext4, defaults]]
write_files:
- path: /etc/systemd/system/database.service
  content: |
    [Unit]
    RequiresMountsFor=/srv/data
    [Service]
    Type=notify
    User=postgres
    RuntimeDirectory=postgresql
    ExecStart=/usr/lib/postgresql/15/bin/postgres -D /srv/data/postgresql -h * --hba-file=/etc/pg_hba.conf
    KillSignal=SIGINT
    KillMode=mixed
    Restart=on-failure
    [Install]
    WantedBy=multi-user.target
- path: /etc/pg_hba.conf
  content: |
    local all postgres peer
    host app app {{ .Values.wires.db }}.0/24 scram-sha-256
runcmd:
- set -e; mountpoint /srv/data; cd /srv/data
- test -e postgresql || { mkdir postgresql; tar -xf /usr/share/postgresql/empty.tar -C postgresql; }
- systemctl enable --now database.service
- runuser -u postgres -- /usr/lib/postgresql/15/bin/psql -c "CREATE USER app PASSWORD '{{ .password }}'" -c "CREATE DATABASE app OWNER app STRATEGY file_copy" || true
