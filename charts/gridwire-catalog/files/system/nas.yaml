apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: nas-1.1.0}
spec:
  name: nas
  version: 1.1.0
  description: >-
    Shared files, on Samba and nginx. The share `share` needs no password, because only what is wired to the
    appliance can reach it. Do not expose its inputs unless the files are public.
  maxReplicas: 1
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 192Mi, default: 256Mi, max: 64Gi}
  terminals:
    cifs: {direction: input, protocol: cifs, description: The share `share`.}
    http: {direction: input, protocol: http, description: "The same files, read-only."}
  properties:
    read_only: {type: boolean, default: false, description: Clients cannot change the files.}
  volumes:
    data: {type: placeholder, mount: /srv/data, mandatory: true, description: The files.}
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/samba:1.0.0"}}
      build: {packages: [nginx, samba]}
  files:
    /etc/samba/smb.conf:
      template: |
        [global]
        server role = standalone server
        netbios name = nas
        disable netbios = yes
        smb ports = 445
        load printers = no
        disable spoolss = yes
        map to guest = bad user
        guest account = www-data
        [share]
        path = /srv/data
        guest ok = yes
        guest only = yes
        read only = {{ "yes" if properties.read_only else "no" }}
        veto files = /lost+found/
    /etc/nginx/nginx.conf:
      content: |
        user www-data;
        pid /run/nginx.pid;
        error_log /dev/console crit;
        worker_shutdown_timeout 5s;
        events { worker_connections 1000; }
        http {
          include mime.types;
          default_type application/octet-stream;
          server_tokens off;
          access_log off;
          sendfile on;
          server { listen 80; root /srv/data; disable_symlinks on; }
        }
  hooks:
    configure: |
      chown www-data: /srv/data
      mkdir -p /run/samba
    start: |
      smbd --daemon
      nginx
    stop: |
      start-stop-daemon --stop --oknodo --name nginx --retry QUIT/10/KILL/5
      start-stop-daemon --stop --oknodo --name smbd --retry TERM/30/KILL/5
    check: |
      read -r nginx </run/nginx.pid
      read -r smbd </run/samba/smbd.pid
      kill -0 "$nginx" && kill -0 "$smbd"
  readiness: {terminal: cifs}
