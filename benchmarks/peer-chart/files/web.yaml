#cloud-config
write_files:
- path: /etc/nginx/sites-available/default
  content: |
    server {
      listen 80;
      root /srv/www;
      location / { try_files $uri /index.php$is_args$args; }
      location ~ \.php$ {
        include snippets/fastcgi-php.conf;
        fastcgi_pass unix:/run/php/php8.2-fpm.sock;
      }
    }
- path: /etc/php/8.2/fpm/pool.d/www.site.conf
  permissions: "0600"
  content: |
    [www]
    env[GRIDWIRE_INSTANCE] = {{ quote .instance }}
    env[SITE_TITLE] = {{ quote .Values.title }}
    env[PGHOST] = {{ .Values.wires.db }}.{{ .Values.roles.database.host }}
    env[PGUSER] = app
    env[PGPASSWORD] = {{ quote .password }}
runcmd: [systemctl enable --now php8.2-fpm.service nginx.service]
