# WordPress from Debian's packages on three tiers: a balancer, two web servers, and MariaDB with a NAS for uploads.
# Build its images first: gridwire image build -f examples/wordpress.yaml
# The site installs itself. Log in as admin, with the password that you give it:
#   kubectl create secret generic blog-admin --from-literal=password=...
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: blog}
spec:
  properties:
    db_password: {generate: true}
  volumes:
    posts: {size: 2Gi}
    uploads: {size: 2Gi}
  members:
    balancer: {class: system/balancer}
    web:
      class: wordpress
      replicas: 2
      properties:
        title: A wired blog
        admin_password: {secretKeyRef: {name: blog-admin, key: password}}
        db_password: {from: db_password}
    database:
      class: system/mariadb
      properties:
        password: {from: db_password}
      volumes: {data: posts}
    files: {class: system/nas, volumes: {data: uploads}}
  connections:
    - {from: balancer.out, to: web.in}
    - {from: web.db, to: database.in}
    - {from: web.fs, to: files.cifs}
  expose:
    www: {to: balancer.in}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: wordpress}
spec:
  description: WordPress on Apache.
  resources:
    cpu: {default: 500m}
    memory: {min: 256Mi, default: 512Mi}
  terminals:
    in: {direction: input, protocol: http}
    db: {direction: output, protocol: mysql, mandatory: true}
    fs: {direction: output, protocol: cifs, mandatory: true}
  properties:
    title: {description: The title of a new site.}
    url: {default: "", description: "The site's address. Set it in production: when empty, each request's Host is trusted."}
    admin_password: {secret: true, pattern: .+, description: The first password of the user admin.}
    db_password: {secret: true}
    cookie_key: {secret: true, generate: true}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/wordpress:1.0.0"}}
      build:
        packages: [apache2, libapache2-mod-php, wordpress, wordpress-theme-twentytwentythree]
  files:
    /etc/apache2/sites-available/000-default.conf:
      content: |
        ServerName wordpress
        MaxRequestWorkers 10
        DocumentRoot /usr/share/wordpress
        Alias /wp-content /var/lib/wordpress/wp-content
        <Directory /usr/share/wordpress>
          FallbackResource /index.php
        </Directory>
        <Directory /var/lib/wordpress/wp-content>
          Require all granted
        </Directory>
        <Directory /var/lib/wordpress/wp-content/uploads>
          php_admin_flag engine off
          EnableMMAP off
        </Directory>
    /etc/wordpress/config-default.php:
      content: |
        <?php
        define('DB_HOST', 'db');
        define('DB_NAME', 'app');
        define('DB_USER', 'app');
        define('DB_PASSWORD', getenv('db_password'));
        define('WP_CONTENT_DIR', '/var/lib/wordpress/wp-content');
        define('WP_HOME', getenv('url') ?: "http://$_SERVER[HTTP_HOST]");
        define('WP_SITEURL', WP_HOME);
        // Code comes from the image, so that all replicas run the same, and no wire leads outside.
        define('DISALLOW_FILE_MODS', true);
        define('WP_HTTP_BLOCK_EXTERNAL', true);
        foreach (['AUTH', 'SECURE_AUTH', 'LOGGED_IN', 'NONCE'] as $use) {
            foreach (["{$use}_KEY", "{$use}_SALT"] as $name) define($name, hash_hmac('sha256', $name, getenv('cookie_key')));
        }
    /etc/wordpress/install.php:
      content: |
        <?php
        define('WP_INSTALLING', true);
        define('WP_DISABLE_FATAL_ERROR_HANDLER', true);
        $_SERVER['HTTP_HOST'] = 'localhost';
        function wp_new_blog_notification() {}
        require '/usr/share/wordpress/wp-load.php';
        require ABSPATH . 'wp-admin/includes/upgrade.php';
        add_filter('pre_http_request', fn() => new WP_Error('installing', 'The site does not serve yet.'));
        // One replica installs while the others wait, and none serves the open installation page.
        $wpdb->get_var("SELECT GET_LOCK('install', 600)") or exit(1);
        wp_cache_flush();
        if (!is_blog_installed()) {
            wp_install(getenv('title'), 'admin', 'admin@example.com', true, '', wp_slash(getenv('admin_password')));
        }
        echo "installed\n";
  hooks:
    configure: |
      uploads=/var/lib/wordpress/wp-content/uploads
      mountpoint -q $uploads || mount -t cifs "//$GRIDWIRE_PEERS_fs/share" $uploads -o sec=none,uid=33,gid=33,nosuid,nodev
      # WordPress exits with 0 even when it fails.
      php /etc/wordpress/install.php >/run/install.out
      grep -qx installed /run/install.out || { tail -n 3 /run/install.out; exit 1; }
    start: env -u admin_password apache2ctl start
    stop: apache2ctl graceful-stop
  readiness: {terminal: in}
