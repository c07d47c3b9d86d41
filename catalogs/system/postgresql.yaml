apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: postgresql-1.1.0}
spec:
  name: postgresql
  version: 1.1.0
  description: >-
    PostgreSQL 15. At each start it creates the user and the database if they are missing, and sets the
    password. The superuser can log in only from inside the appliance.
  delivery: live
  maxReplicas: 1
  resources:
    cpu: {min: 100m, default: 500m, max: "64"}
    memory: {min: 256Mi, default: 512Mi, max: 512Gi}
  terminals:
    in: {direction: input, protocol: postgresql, description: Clients.}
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
      description: Its owner.
    password:
      secret: true
      pattern: '(?s).+'
      patternDescription: at least one character
      description: The owner's password.
    max_connections: {type: integer, default: 100, min: 10, max: 10000, description: Clients served at once. A change restarts the server.}
  volumes:
    data: {type: placeholder, mount: /srv/data, mandatory: true, description: The databases.}
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/postgresql:1.0.0"}}
      build:
        packages: [postgresql-15]
        # Unpacking an empty cluster is many times quicker than running initdb in the guest.
        script: |
          pg_dropcluster 15 main
          runuser -u postgres -- /usr/lib/postgresql/15/bin/initdb --no-sync --data-checksums --auth=reject \
            --locale=C.UTF-8 /tmp/empty
          tar --create --sparse --file /usr/share/postgresql/empty.tar --directory /tmp/empty .
  files:
    /etc/postgresql/postgresql.conf:
      template: |
        data_directory = '/srv/data/postgresql'
        hba_file = '/etc/postgresql/pg_hba.conf'
        ident_file = '/etc/postgresql/pg_ident.conf'
        listen_addresses = 'in'
        max_connections = {{ properties.max_connections }}
        max_wal_size = 256MB
        min_wal_size = 32MB
        logging_collector = on
        log_directory = '/var/log/postgresql'
        log_filename = '%a.log'
        log_truncate_on_rotation = on
        log_checkpoints = off
        log_min_error_statement = panic
    /etc/postgresql/pg_hba.conf:
      content: |
        local all postgres peer map=local
        host all postgres all reject
        host all all all scram-sha-256
    /etc/postgresql/pg_ident.conf:
      content: |
        local root postgres
        local postgres postgres
    /usr/local/sbin/database:
      mode: "0755"
      content: |
        #!/bin/sh -e
        # Usage: database start | stop | update
        PATH=/usr/lib/postgresql/15/bin:$PATH
        as_postgres="setpriv --reuid postgres --regid postgres --clear-groups env -i PATH=$PATH"
        sql() { psql -X -q -U postgres -v ON_ERROR_STOP=1 -v VERBOSITY=terse "$@"; }
        # The file's first line is the server's PID and its eighth the state. A power cut leaves an old one behind.
        is_ready() {
          { read -r pid && for _ in 2 3 4 5 6 7 8; do read -r state; done; } </srv/data/postgresql/postmaster.pid &&
            [ "$pid $state" = "$1 ready" ]
        }
        [ "$1" = stop ] || [ "$user" != postgres ] || { echo "user: postgres is the superuser; choose another"; exit 1; }
        case $1 in
        start)
          read -r _ memory_kb _ </proc/meminfo
          $as_postgres postgres --config-file=/etc/postgresql/postgresql.conf --shared-buffers="$((memory_kb / 4))kB" &
          until is_ready $! 2>/dev/null; do
            kill -0 $! 2>/dev/null || { tail -n 5 "/var/log/postgresql/$(date +%a).log"; exit 1; }
            busybox sleep 0.3
          done
          sql -f /etc/postgresql/accounts.sql ;;
        stop)
          $as_postgres pg_ctl stop --pgdata /srv/data/postgresql --mode fast --timeout 280 ;;
        update)
          if [ "$(sql -At -c 'SHOW max_connections')" = "$max_connections" ]; then
            sql -f /etc/postgresql/accounts.sql
          else
            "$0" stop
            "$0" start
          fi ;;
        esac
    /etc/postgresql/accounts.sql:
      content: |
        \getenv user user
        \getenv database database
        \getenv password password
        SELECT format('CREATE ROLE %I LOGIN', :'user') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'user') \gexec
        ALTER ROLE :"user" PASSWORD :'password';
        SELECT format('CREATE DATABASE %I OWNER %I STRATEGY file_copy', :'database', :'user')
          WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'database') \gexec
  hooks:
    configure: |
      cd /srv/data
      if [ ! -e postgresql ]; then
        # A power cut must leave a whole cluster or none.
        rm -rf postgresql.partial
        mkdir postgresql.partial
        tar --extract --touch --file /usr/share/postgresql/empty.tar --directory postgresql.partial
        sync -f .
        mv postgresql.partial postgresql
      fi
      [ "$(stat -c %U postgresql)" = postgres ] || chown -R postgres: postgresql
      install -d -o postgres -g postgres /run/postgresql
    start: database start
    changed: database update
    stop: database stop
    check: read -r pid </srv/data/postgresql/postmaster.pid && kill -0 "$pid"
  readiness: {terminal: in}
  stopTimeout: 5m
