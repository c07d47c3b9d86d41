apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: url-switch-1.0.0}
spec:
  name: url-switch
  version: 1.0.0
  description: >-
    Sorts HTTP requests by their path, on nginx. A request leaves by the first output whose pattern matches,
    or by `aux` if none does.
  delivery: live
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 192Mi, max: 8Gi}
  terminals:
    in: {direction: input, protocol: http, description: Requests.}
    out1: {direction: output, protocol: http, description: Requests that match pattern1.}
    out2: {direction: output, protocol: http, description: Requests that match pattern2.}
    out3: {direction: output, protocol: http, description: Requests that match pattern3.}
    out4: {direction: output, protocol: http, description: Requests that match pattern4.}
    aux: {direction: output, protocol: http, description: "All other requests. Unconnected, they get a 404."}
  properties:
    pattern1: &pattern
      default: ""
      pattern: '[^\x00-\x1f]{0,1000}'
      description: A PCRE expression to look for in the decoded path. When empty, the output is not used.
    pattern2: *pattern
    pattern3: *pattern
    pattern4: *pattern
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
          map $http_upgrade $connection_header { default upgrade; "" close; }
          server {
            listen in:80;
            proxy_http_version 1.1;
            proxy_connect_timeout 5s;
            proxy_buffering off;
            proxy_request_buffering off;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $connection_header;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
            {% for number in "1234" if properties["pattern" ~ number] %}
            location ~ "{{ properties["pattern" ~ number] | replace("\\", "\\\\") | replace('"', '\\"') }}" {
              proxy_pass http://out{{ number }}:{{ terminals["out" ~ number].port }};
            }
            {% endfor %}
            location / { {{ "proxy_pass http://aux:" ~ terminals.aux.port if terminals.aux.connected else "return 404" }}; }
          }
        }
  hooks:
    start: nginx
    changed: nginx -s reload
    stop: start-stop-daemon --stop --oknodo --name nginx --retry QUIT/5/KILL/5
    check: read -r pid </run/nginx.pid && kill -0 "$pid"
  readiness: {terminal: in}
