apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: web-1.1.0}
spec:
  name: web
  version: 1.1.0
  description: >-
    A web server, on nginx and PHP. It serves the `content` volume. Without one it serves a sample page, which
    names the replica that answered and keeps visitors' notes in PostgreSQL. PHP code finds the `db` output
    in the standard PG* environment variables.
  resources:
    cpu: {min: 50m, default: 250m, max: "16"}
    memory: {min: 192Mi, default: 256Mi, max: 32Gi}
  terminals:
    in: {direction: input, protocol: http, description: Requests.}
    db: {direction: output, protocol: postgresql, description: The site's database.}
    fs: {direction: output, protocol: cifs, description: "Shared files, mounted at /srv/shared."}
    log: {direction: output, protocol: syslog, description: The access log and errors.}
  properties:
    title: {default: Welcome, description: "The site's name, which PHP code finds in SITE_TITLE."}
    document_root:
      default: /srv/www
      pattern: '/srv(/[A-Za-z0-9_][A-Za-z0-9_.-]*)+'
      patternDescription: a directory below /srv, such as /srv/www
      description: "The directory to serve: /srv/www, /srv/shared, or one below either."
    workers: {type: integer, default: 4, min: 1, max: 512, description: PHP requests served at once.}
    db_name: {default: app, description: The database to use.}
    db_user: {default: app, description: The user to connect as.}
    db_password: {secret: true, mandatory: false, description: That user's password.}
  volumes:
    content: {type: placeholder, mount: /srv/www, readOnly: true, description: "The site's files, which replicas can share."}
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/web:1.0.0"}}
      build:
        packages: [nginx, php-fpm, php-pgsql]
        files:
          - path: /srv/www/index.php
            content: |
              <?php
              $replica = getenv('GRIDWIRE_INSTANCE');
              $notes = [];
              header("X-Replica: $replica");
              header('Cache-Control: no-store');

              function refuse(int $status, string $reason): never {
                  http_response_code($status);
                  header('Content-Type: text/plain');
                  exit("$reason\n");
              }

              if (parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH) !== '/') refuse(404, 'Not found.');
              if (getenv('PGHOST')) {
                  $db = pg_pconnect('connect_timeout=45') or refuse(503, 'The database does not answer.');
                  $latest = 'SELECT text, replica FROM notes ORDER BY id DESC LIMIT 50';
                  // The lock keeps two replicas from creating the table at once.
                  $create = 'SELECT pg_advisory_xact_lock(1); CREATE TABLE IF NOT EXISTS notes
                      (id bigserial PRIMARY KEY, text text NOT NULL, replica text NOT NULL)';
                  $rows = @pg_query($db, $latest) ?: pg_query($db, "$create; $latest");
                  $notes = pg_fetch_all($rows ?: refuse(503, 'The notes cannot be read.'));
              }
              if ($_SERVER['REQUEST_METHOD'] === 'POST') {
                  $text = $_POST['note'] ?? null;
                  if (!isset($db)) refuse(503, 'No database is wired to the db output.');
                  if (!is_string($text) || !preg_match('/\A[^\x00]{1,1000}\z/u', $text)) {
                      refuse(400, 'The field note must hold 1 to 1000 characters of UTF-8.');
                  }
                  pg_query_params($db, 'INSERT INTO notes (text, replica) VALUES ($1, $2)', [$text, $replica])
                      or refuse(503, 'The note cannot be saved.');
                  header('Location: /', true, 303);
                  exit;
              }
              if (!str_contains($_SERVER['HTTP_ACCEPT'] ?? '', 'text/html')) {
                  header('Content-Type: application/json');
                  exit(json_encode(['title' => getenv('SITE_TITLE'), 'replica' => $replica, 'notes' => $notes]) . "\n");
              }
              ?>
              <!doctype html>
              <html lang="en">
              <meta name="viewport" content="width=device-width">
              <title><?= htmlspecialchars(getenv('SITE_TITLE')) ?></title>
              <style>:root { color-scheme: light dark } body { font: 1.1rem/1.5 system-ui; max-width: 40rem; margin: 3rem auto }</style>
              <h1><img src="/images/logo.svg" alt=""> <?= htmlspecialchars(getenv('SITE_TITLE')) ?></h1>
              <p>Served by <strong><?= htmlspecialchars($replica) ?></strong>.</p>
              <?php if (isset($db)): ?>
              <form method="post"><label>Note <input name="note" required maxlength="1000"></label> <button>Save</button></form>
              <ul>
                <?php foreach ($notes as $note): ?>
                <li><?= htmlspecialchars($note['text']) ?> <small>saved by <?= htmlspecialchars($note['replica']) ?></small></li>
                <?php endforeach ?>
              </ul>
              <?php endif ?>
          - path: /srv/www/images/logo.svg
            content: |
              <svg xmlns="http://www.w3.org/2000/svg" width="32" height="32" fill="none" stroke="#2a7de1" stroke-width="3">
                <path d="M2 2h11v11H2zM19 19h11v11H19zM13 7.500h11.500V19"/>
              </svg>
  files:
    /etc/nginx/nginx.conf:
      template: |
        user www-data;
        pid /run/nginx.pid;
        worker_processes auto;
        worker_rlimit_nofile 8192;
        worker_shutdown_timeout 20s;
        {% if terminals.log.connected %}
        error_log syslog:server=log;
        {% else %}
        error_log /dev/console;
        {% endif %}
        events { worker_connections 4096; }
        http {
          include mime.types;
          default_type application/octet-stream;
          server_tokens off;
          sendfile on;
          log_not_found off;
          absolute_redirect off;
          client_max_body_size 8m;
          access_log {{ "syslog:server=log" if terminals.log.connected else "off" }};
          server {
            listen in:80;
            root {{ properties.document_root }};
            index index.php index.html;
            location / { try_files $uri $uri/ /index.php$is_args$args; }
            location ~ /\.(?!well-known/) { return 404; }
            location ~ \.php$ {
              try_files $uri =404;
              include fastcgi.conf;
              fastcgi_pass unix:/run/php.sock;
            }
          }
        }
    /etc/php/fpm.conf:
      template: |
        [global]
        pid = /run/php.pid
        error_log = /dev/console
        log_level = error
        process_control_timeout = 20s
        [www]
        user = www-data
        listen = /run/php.sock
        listen.owner = www-data
        pm = ondemand
        pm.max_children = {{ properties.workers }}
        pm.process_idle_timeout = 10m
        env[GRIDWIRE_INSTANCE] = "{{ instance.name }}"
        env[SITE_TITLE] = $title
        {% if terminals.db.connected %}
        ; A connection that a worker has kept is dead once the database has restarted.
        php_admin_flag[pgsql.auto_reset_persistent] = on
        env[PGHOST] = db
        env[PGDATABASE] = $db_name
        env[PGUSER] = $db_user
        env[PGPASSWORD] = $db_password
        {% endif %}
  hooks:
    configure: |
      [ -n "$GRIDWIRE_PEERS_fs" ] && ! mountpoint -q /srv/shared || exit 0
      mkdir -p /srv/shared
      # The server may still be booting.
      for _ in $(seq 120); do
        mount -t cifs "//${GRIDWIRE_PEERS_fs%% *}/share" /srv/shared \
          -o sec=none,uid=33,gid=33,nosuid,nodev,echo_interval=10 && exit
        sleep 1
      done
      exit 1
    start: |
      php-fpm8.2 --fpm-config /etc/php/fpm.conf
      nginx
    stop: |
      start-stop-daemon --stop --oknodo --name nginx --retry QUIT/25/KILL/5
      start-stop-daemon --stop --oknodo --name php-fpm8.2 --retry TERM/5/KILL/5
      ! mountpoint -q /srv/shared || sync -f /srv/shared
    check: |
      read -r nginx </run/nginx.pid
      read -r php </run/php.pid || true
      kill -0 "$nginx" && kill -0 "$php"
  readiness: {terminal: in}
