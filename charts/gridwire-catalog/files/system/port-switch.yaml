apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: port-switch-1.0.0}
spec:
  name: port-switch
  version: 1.0.0
  description: >-
    Sends each TCP or UDP port of `in` to one of eight outputs, on nginx. An output's property lists its ports,
    separated by spaces: `80` is TCP, `53/udp` is UDP, and `8080:80` takes port 8080 to port 80.
  delivery: live
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 192Mi, max: 8Gi}
  terminals:
    in: {direction: input, protocol: any, description: Traffic to sort.}
    out1: {direction: output, protocol: any, description: The ports in out1_ports.}
    out2: {direction: output, protocol: any, description: The ports in out2_ports.}
    out3: {direction: output, protocol: any, description: The ports in out3_ports.}
    out4: {direction: output, protocol: any, description: The ports in out4_ports.}
    out5: {direction: output, protocol: any, description: The ports in out5_ports.}
    out6: {direction: output, protocol: any, description: The ports in out6_ports.}
    out7: {direction: output, protocol: any, description: The ports in out7_ports.}
    out8: {direction: output, protocol: any, description: The ports in out8_ports.}
  properties:
    out1_ports: &ports
      default: ""
      pattern: '([1-9][0-9]{0,4}(:[1-9][0-9]{0,4})?(/udp)?( |$))*'
      description: The ports that go to this output.
    out2_ports: *ports
    out3_ports: *ports
    out4_ports: *ports
    out5_ports: *ports
    out6_ports: *ports
    out7_ports: *ports
    out8_ports: *ports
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
          proxy_connect_timeout 5s;
          proxy_half_close on;
          {% for output in ["out1", "out2", "out3", "out4", "out5", "out6", "out7", "out8"] %}
          {% for rule in properties[output ~ "_ports"].split() %}
          {% set ports = rule.split("/")[0].split(":") %}
          server {
            listen in:{{ ports[0] }}{{ " udp reuseport" if "/udp" in rule else "" }};
            proxy_pass {{ output }}:{{ ports[-1] }};
            proxy_timeout {{ "30s" if "/udp" in rule else "1h" }};
          }
          {% endfor %}
          {% endfor %}
        }
  hooks:
    start: nginx
    changed: nginx -s reload
    stop: start-stop-daemon --stop --oknodo --name nginx --retry QUIT/5/KILL/5
    check: read -r pid </run/nginx.pid && kill -0 "$pid"
