#cloud-config
write_files:
- path: /etc/nginx/nginx.conf
  content: |
    load_module modules/ngx_stream_module.so;
    user www-data;
    pid /run/nginx.pid;
    events {}
    stream {
      server { listen 80; proxy_pass {{ .Values.wires.front }}.{{ .Values.roles.balancer.host }}:80; }
    }
runcmd: [systemctl enable --now nginx.service]
