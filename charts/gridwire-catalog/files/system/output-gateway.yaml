apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: output-gateway-1.0.0}
spec:
  name: output-gateway
  version: 1.0.0
  description: >-
    The way out to one server, on nginx. It passes the listed ports from `in` to `remote_host`, and follows
    that name when DNS changes.
  egress: true
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 192Mi, max: 8Gi}
  terminals:
    in: {direction: input, protocol: any, description: Traffic for the remote host.}
  properties:
    remote_host:
      pattern: '[A-Za-z0-9]([A-Za-z0-9.-]{0,251}[A-Za-z0-9])?'
      description: An IPv4 address or a full DNS name. Search domains are not tried.
    remote_port:
      {type: integer, default: 0, min: 0, max: 65535, description: The remote port. 0 keeps the port that the client used.}
    tcp_ports:
      default: 80 443
      pattern: '([1-9][0-9]{0,4}( [1-9][0-9]{0,4})*)?'
      description: TCP ports to pass, separated by spaces.
    udp_ports:
      default: ""
      pattern: '([1-9][0-9]{0,4}( [1-9][0-9]{0,4})*)?'
      description: UDP ports to pass, separated by spaces.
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
        worker_shutdown_timeout 5s;
        events { worker_connections 8192; }
        stream {
          include /run/resolver.conf;
          # nginx looks a name up again only when it comes from a variable.
          map "" $remote_host { default {{ properties.remote_host }}; }
          proxy_connect_timeout 10s;
          proxy_half_close on;
          {% for port in properties.tcp_ports.split() %}
          server { listen in:{{ port }}; proxy_pass $remote_host:{{ properties.remote_port or port }}; proxy_timeout 1h; }
          {% endfor %}
          {% for port in properties.udp_ports.split() %}
          server { listen in:{{ port }} udp reuseport; proxy_pass $remote_host:{{ properties.remote_port or port }}; proxy_timeout 30s; }
          {% endfor %}
        }
  hooks:
    configure: |
      awk '$1 == "nameserver" { print "resolver", $2, "ipv6=off;"; exit }' /etc/resolv.conf >/run/resolver.conf
    start: nginx
    stop: start-stop-daemon --stop --oknodo --name nginx --retry QUIT/10/KILL/5
    check: read -r pid </run/nginx.pid && kill -0 "$pid"
