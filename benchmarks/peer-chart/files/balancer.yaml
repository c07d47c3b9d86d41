#cloud-config
write_files:
- path: /etc/haproxy/haproxy.cfg
  content: |
    global
      user haproxy
    listen web
      bind :80
      mode http
      timeout connect 2s
      timeout client 60s
      timeout server 60s
      option forwardfor
      option redispatch 1
      default-server check inter 2s downinter 250ms rise 1
      {{- range until (int .Values.roles.web.replicas) }}
      server web{{ . }} {{ $.Values.wires.web }}.{{ add $.Values.roles.web.host . }}:80
      {{- end }}
runcmd: [systemctl enable --now haproxy.service]
