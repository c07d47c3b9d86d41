apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: balancer-1.1.0}
spec:
  name: balancer
  version: 1.1.0
  description: >-
    An HTTP load balancer, on HAProxy. It spreads requests over every replica behind its outputs, leaves out
    those that fail their health check, and learns of replicas that come and go with no restart. A request
    that cannot connect goes to another replica, as does a GET or HEAD that gets no answer.
  delivery: live
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 192Mi, max: 16Gi}
  terminals:
    in: {direction: input, protocol: http, description: Requests.}
    out: {direction: output, protocol: http, mandatory: true, description: "Web servers, usually one member with replicas."}
    out2: {direction: output, protocol: http, description: Further web servers.}
    out3: {direction: output, protocol: http, description: Further web servers.}
    out4: {direction: output, protocol: http, description: Further web servers.}
    log: {direction: output, protocol: syslog, description: "A line for each request, and for each change in a server's health."}
  properties:
    algorithm:
      default: roundrobin
      values: [roundrobin, leastconn, source]
      description: "Each server in turn, the one with the fewest connections, or one chosen by the client's address."
    sticky: {type: boolean, default: false, description: A cookie keeps each client on one server.}
    health_path:
      default: ""
      pattern: '(/[A-Za-z0-9/._~?=&-]*)?'
      patternDescription: empty, or a path such as /health
      description: A server is healthy while a GET of this path succeeds. When empty, a connection is enough.
    timeout: {type: integer, default: 60, min: 1, max: 86400, description: Seconds that a client or a server may stay silent.}
    max_connections: {type: integer, default: 1000, min: 1, max: 200000, description: Clients served at once. Others wait.}
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/haproxy:1.0.0"}}
      build: {packages: [haproxy]}
  files:
    /etc/haproxy/haproxy.cfg:
      template: |
        global
          user haproxy
          group haproxy
          maxconn {{ properties.max_connections }}
          hard-stop-after 15m
          {% if terminals.log.connected %}
          log log:514 local0
          log-send-hostname
          {% endif %}
        defaults
          mode http
          log global
          timeout connect 2s
          timeout check 5s
          timeout http-request 30s
          timeout client {{ properties.timeout }}s
          timeout server {{ properties.timeout }}s
          timeout tunnel 1h
        frontend in
          bind in:80
          option forwardfor
          option idle-close-on-response
          {% if terminals.log.connected %}
          option httplog
          option dontlognull
          {% endif %}
          default_backend out
        backend out
          balance {{ properties.algorithm }}
          retries 5
          option redispatch 1
          retry-on conn-failure empty-response 502
          http-request disable-l7-retry unless METH_GET
          {% if properties.sticky %}
          cookie server insert indirect nocache httponly dynamic
          dynamic-cookie-key gridwire
          {% endif %}
          {% if properties.health_path %}
          option httpchk GET {{ properties.health_path }}
          {% endif %}
          default-server check inter 2s fastinter 500ms downinter 250ms rise 1 fall 3
          {% for output in ["out", "out2", "out3", "out4"] %}
          {% for peer in terminals[output].peers %}
          server {{ output }}:{{ peer.name }} {{ peer.address }}:{{ terminals[output].port }}
          {% endfor %}
          {% endfor %}
  hooks:
    start: haproxy -W -D -p /run/haproxy.pid -f /etc/haproxy/haproxy.cfg
    changed: |
      haproxy -c -f /etc/haproxy/haproxy.cfg
      read -r pid </run/haproxy.pid
      # The signal only asks for a reload. It has happened once the youngest worker is another.
      read -r before <"/proc/$pid/task/$pid/children" || :
      kill -USR2 "$pid"
      while kill -0 "$pid"; do
        read -r workers <"/proc/$pid/task/$pid/children" || :
        case " $before " in *" ${workers##* } "*) busybox sleep 0.1 ;; *) exit 0 ;; esac
      done
      exit 1
    stop: start-stop-daemon --stop --oknodo --name haproxy --retry USR1/5/KILL/5
    check: read -r pid </run/haproxy.pid && kill -0 "$pid"
  readiness: {terminal: in}
