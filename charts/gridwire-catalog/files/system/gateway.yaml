apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: gateway-1.0.0}
spec:
  name: gateway
  version: 1.0.0
  description: >-
    The way into an application, on nginx. It passes the listed TCP and UDP ports from `in` to the same ports
    of `out`, and nothing else.
  delivery: live
  resources:
    cpu: {min: 50m, default: 100m, max: "8"}
    memory: {min: 128Mi, default: 192Mi, max: 8Gi}
  terminals:
    in: {direction: input, protocol: any, description: "Traffic from outside. Expose it, naming the ports."}
    out: {direction: output, protocol: any, mandatory: true, description: What serves that traffic.}
  properties:
    tcp_ports:
      default: "80"
      pattern: '([1-9][0-9]{0,4}( [1-9][0-9]{0,4})*)?'
      description: TCP ports to pass, separated by spaces.
    udp_ports:
      default: ""
      pattern: '([1-9][0-9]{0,4}( [1-9][0-9]{0,4})*)?'
      description: UDP ports to pass, separated by spaces.
    allowed_sources:
      default: 0.0.0.0/0
      pattern: '[0-9]{1,3}(\.[0-9]{1,3}){3}(/[0-9]{1,2})?( [0-9]{1,3}(\.[0-9]{1,3}){3}(/[0-9]{1,2})?)*'
      description: Client addresses and networks to admit, separated by spaces.
    idle_timeout:
      {type: integer, default: 3600, min: 1, max: 86400, description: Seconds before an idle TCP connection is closed.}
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
        load_module modules/ngx_stream_module.so;
        user www-data;
        pid /run/nginx.pid;
        error_log /dev/console crit;
        worker_processes auto;
        worker_rlimit_nofile 16384;
        worker_shutdown_timeout 15m;
        events { worker_connections 8192; }
        stream {
          {% for source in properties.allowed_sources.split() %}
          allow {{ source }};
          {% endfor %}
          deny all;
          proxy_connect_timeout 5s;
          proxy_half_close on;
          {% for port in properties.tcp_ports.split() %}
          server { listen in:{{ port }}; proxy_pass out:{{ port }}; proxy_timeout {{ properties.idle_timeout }}s; }
          {% endfor %}
          {% for port in properties.udp_ports.split() %}
          server { listen in:{{ port }} udp reuseport; proxy_pass out:{{ port }}; proxy_timeout 30s; }
          {% endfor %}
        }
  hooks:
    start: nginx
    changed: nginx -s reload
    stop: start-stop-daemon --stop --oknodo --name nginx --retry QUIT/5/KILL/5
    check: read -r pid </run/nginx.pid && kill -0 "$pid"
