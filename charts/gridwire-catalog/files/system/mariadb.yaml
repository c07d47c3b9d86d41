apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: mariadb-1.1.0}
spec:
  name: mariadb
  version: 1.1.0
  description: >-
    MariaDB 10.11. At each start it creates the user and the database if they are missing, and sets the
    password. root can log in only from inside the appliance.
  maxReplicas: 1
  resources:
    cpu: {min: 100m, default: 500m, max: "64"}
    memory: {min: 384Mi, default: 512Mi, max: 512Gi}
  terminals:
    in: {direction: input, protocol: mysql, description: Clients.}
  properties:
    database:
      default: app
      pattern: '[A-Za-z_][A-Za-z0-9_-]{0,62}'
      patternDescription: up to 63 letters, digits, underscores and hyphens, with a letter or underscore first
      description: The database to create.
    user:
      default: app
      pattern: '[A-Za-z_][A-Za-z0-9_-]{0,62}'
      patternDescription: up to 63 letters, digits, underscores and hyphens, with a letter or underscore first
      description: The user who has all rights on it.
    password:
      secret: true
      pattern: '(?s).+'
      patternDescription: at least one character
      description: That user's password.
    max_connections: {type: integer, default: 100, min: 10, max: 10000, description: Clients served at once.}
  volumes:
    data: {type: placeholder, mount: /srv/data, mandatory: true, description: The databases.}
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/mariadb:1.0.0"}}
      build:
        packages: [mariadb-server]
        # Unpacking an empty data directory is many times quicker than making one in the guest.
        script: |
          mariadb-install-db --no-defaults --user=mysql --datadir=/tmp/empty --skip-test-db --skip-name-resolve \
            --innodb-log-file-size=16M
          tar --create --file /usr/share/mysql/empty.tar --directory /tmp/empty .
          rm -r /var/lib/mysql
  files:
    /etc/mysql/my.cnf:
      template: |
        [client-server]
        socket = /run/mysqld/mysqld.sock
        [server]
        user = mysql
        datadir = /srv/data/mariadb
        pid_file = /run/mysqld/mysqld.pid
        init_file = /run/mysqld/accounts.sql
        bind_address = in
        skip_name_resolve
        character_set_server = utf8mb4
        max_connections = {{ properties.max_connections }}
        innodb_log_file_size = 16M
        key_buffer_size = 8M
        aria_pagecache_buffer_size = 16M
  hooks:
    configure: |
      cd /srv/data
      if [ ! -e mariadb ]; then
        # A power cut must leave a whole data directory or none.
        rm -rf mariadb.partial
        mkdir mariadb.partial
        tar --extract --touch --file /usr/share/mysql/empty.tar --directory mariadb.partial
        sync -f .
        mv mariadb.partial mariadb
      fi
      [ "$(stat -c %U mariadb)" = mysql ] || chown -R mysql: mariadb
      install -d -o mysql -g mysql -m 700 /run/mysqld
      # As a hash, the password needs no quoting. In a GRANT, _ is a wildcard unless it is escaped.
      hash=$(printf %s "$password" | sha1sum | cut -c -40 | xxd -r -p | sha1sum | cut -c -40 | tr a-f A-F)
      cat >/run/mysqld/accounts.sql <<END
      CREATE DATABASE IF NOT EXISTS \`$database\`;
      CREATE USER IF NOT EXISTS '$user'@'%';
      ALTER USER '$user'@'%' IDENTIFIED BY PASSWORD '*$hash';
      GRANT ALL ON \`$(echo "$database" | sed 's/_/\\_/g')\`.* TO '$user'@'%';
      END
    start: |
      read -r _ memory_kb _ </proc/meminfo
      env -i /usr/sbin/mariadbd --innodb-buffer-pool-size="$((memory_kb / 3))K" &
      until [ -S /run/mysqld/mysqld.sock ] && mariadb --execute 'DO 1' 2>/dev/null; do
        kill -0 $! 2>/dev/null
        busybox sleep 0.5
      done
    stop: start-stop-daemon --stop --oknodo --name mariadbd --retry TERM/280
    check: read -r pid </run/mysqld/mysqld.pid && kill -0 "$pid"
  readiness: {terminal: in}
  stopTimeout: 5m
