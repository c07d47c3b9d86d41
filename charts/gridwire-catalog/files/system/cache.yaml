apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: cache-1.0.0}
spec:
  name: cache
  version: 1.0.0
  description: >-
    An HTTP cache in memory, on nginx. It honours Cache-Control, and says HIT, MISS or BYPASS in the header
    X-Cache. Requests with credentials or cookies are passed on and their answers are never kept. It uses up
    to a quarter of the appliance's memory.
  delivery: live
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 192Mi, default: 256Mi, max: 64Gi}
  terminals:
    in: {direction: input, protocol: http, description: Requests.}
    out: {direction: output, protocol: http, mandatory: true, description: The server whose answers are kept.}
  properties:
    default_ttl:
      type: integer
      default: 600
      min: 1
      max: 31536000
      description: Seconds to keep a successful answer that does not say how long it lasts.
    drop_cookies:
      type: boolean
      default: false
      description: Remove cookies from requests, so that visitors who have some are served from the cache too.
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/nginx:1.0.0"}}
      build: {packages: [libnginx-mod-stream, nginx]}
  files:
    /etc/nginx/nginx.conf:
      template: |
        user www-data;
        pid /run/nginx.pid;
        error_log /dev/console crit;
        worker_processes auto;
        worker_rlimit_nofile 16384;
        worker_shutdown_timeout 15m;
        events { worker_connections 8192; }
        http {
          server_tokens off;
          access_log off;
          client_max_body_size 0;
          include /run/cache.conf;
          {% set private = "$http_authorization" if properties.drop_cookies else "$http_authorization$http_cookie" %}
          map "{{ private }}" $private { default 1; "" 0; }
          server {
            listen in:80;
            location / {
              proxy_pass http://out:{{ terminals.out.port }};
              proxy_http_version 1.1;
              proxy_connect_timeout 5s;
              proxy_request_buffering off;
              proxy_set_header Host $http_host;
              proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
              {% if properties.drop_cookies %}
              proxy_set_header Cookie "";
              {% endif %}
              proxy_cache memory;
              proxy_cache_key "$http_host $request_uri";
              proxy_cache_valid 200 {{ properties.default_ttl }}s;
              proxy_cache_bypass $private;
              proxy_no_cache $private;
              proxy_cache_lock on;
              proxy_cache_revalidate on;
              add_header X-Cache $upstream_cache_status always;
            }
          }
        }
  hooks:
    configure: |
      read -r _ memory_kb _ </proc/meminfo
      echo "proxy_cache_path /run/cache keys_zone=memory:$((memory_kb / 64))k max_size=$((memory_kb / 4))k" \
        "inactive=1y use_temp_path=off;" >/run/cache.conf
    start: nginx
    changed: nginx -s reload
    stop: start-stop-daemon --stop --oknodo --name nginx --retry QUIT/5/KILL/5
    check: read -r pid </run/nginx.pid && kill -0 "$pid"
  readiness: {terminal: in}
