# A classroom of router labs. Every seat has the same addresses, and no seat can see another.
#
#   desk ---- inside 192.168.1.0/24 ---- router ---- outside 192.168.2.0/24 ---- server
#
#   gridwire image build -f examples/estates/classroom.yaml
#   kubectl apply -f examples/estates/classroom.yaml
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: lab-router}
spec:
  description: A sealed router. It asks for its addresses by DHCP, and loads startup-config from its config disk.
  guest: none
  resources:
    cpu: {default: 100m}
    memory: {default: 128Mi}
  machine:
    managementNic: false
    nicOrder: [outside, inside]     # eth0 and eth1
  terminals:
    outside: {direction: output, forwarding: true}
    inside: {direction: input, forwarding: true}
  properties:
    open_port: {type: integer, default: 80, min: 1, max: 65535, description: What may pass from inside to outside.}
  files:
    /startup-config:
      template: |
        table ip lab {
          chain forward {
            type filter hook forward priority 0; policy drop;
            ct state established,related accept
            iifname eth1 oifname eth0 tcp dport {{ properties.open_port }} accept
          }
        }
  readiness: {delay: 10s}
  volumes:
    boot:
      boot: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/estates/router:1"}}
      # A vendor's image would go in source, with no build. This one replaces the kit with a script of its own.
      build:
        files:
          - path: /usr/lib/gridwire/bootstrap
            mode: "0755"
            content: |
              #!/bin/sh
              [ "$1" = start ] || exit 0
              mount -t iso9660 -o ro /dev/vdb /mnt && nft -f /mnt/startup-config &&
                  echo 1 >/proc/sys/net/ipv4/ip_forward
              for nic in /sys/class/net/eth*; do
                  ip link set "${nic##*/}" up
                  busybox udhcpc -f -i "${nic##*/}" -T 1 -s /etc/lease &
              done
              wait
          - path: /etc/lease
            mode: "0755"
            content: |
              #!/bin/sh
              [ "$1" = bound ] || exit 0
              ip address replace "$ip/$mask" dev "$interface"
              [ -z "$router" ] || ip route replace default via "$router"
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: lab-desk}
spec:
  description: The student's machine. Its page shows what it gets from the server.
  resources:
    cpu: {default: 100m}
    memory: {default: 128Mi}
  terminals:
    page: {direction: input, protocol: http}
    lan: {direction: output, gateway: true, mandatory: true}
  files:
    /srv/www/cgi-bin/index.cgi:
      mode: "0755"
      content: |
        #!/bin/sh
        printf 'Content-Type: text/plain\r\n\r\n'
        busybox timeout 3 busybox wget -q -O - http://192.168.2.10/ || echo no answer
  hooks:
    start: busybox httpd -h /srv/www
  readiness: {terminal: page}
  volumes:
    boot: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}, build: {}}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: lab-server}
spec:
  description: A web server that says who it is, who asks, and how often it has started.
  resources:
    cpu: {default: 100m}
    memory: {default: 128Mi}
  terminals:
    web: {direction: input, protocol: http}
    route: {direction: output, gateway: true, mandatory: true}
  files:
    /srv/www/cgi-bin/index.cgi:
      mode: "0755"
      template: |
        #!/bin/sh
        printf 'Content-Type: text/plain\r\n\r\n'
        echo "{{ instance.name }} answers $REMOTE_ADDR after start $(wc -l </var/lib/starts)"
  hooks:
    configure: date >>/var/lib/starts
    start: busybox httpd -p "$GRIDWIRE_ADDRESS_web:80" -h /srv/www
  readiness: {terminal: web}
  volumes:
    boot: {boot: true, size: 1Gi, source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}, build: {}}
---
apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: lab}
spec:
  description: One seat. Each copy has networks of its own.
  terminals:
    page: {direction: input, protocol: http}
  networks:
    inside: {subnet: 192.168.1.0/24, router: 192.168.1.1, dhcp: true}
    outside: {subnet: 192.168.2.0/24, router: 192.168.2.1, dhcp: true}
  members:
    desk: {class: lab-desk}
    router: {class: lab-router}
    server: {class: lab-server}
  connections:
    - {from: page, to: desk.page}
    - {from: desk.lan, network: inside, address: 192.168.1.10}
    - {from: router.inside, network: inside, address: 192.168.1.1}
    - {from: router.outside, network: outside, address: 192.168.2.1}
    - {from: server.web, network: outside, address: 192.168.2.10}
    - {from: server.route, network: outside}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: classroom}
spec:
  members:
    seat: {class: lab, replicas: 2}
  expose:
    desk: {to: seat.page, perReplica: true}
