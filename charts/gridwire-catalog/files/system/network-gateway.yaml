apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: network-gateway-1.0.0}
spec:
  name: network-gateway
  version: 1.0.0
  description: >-
    The way out to any network, on nftables. It is the router and name server of the gateway outputs that are
    wired to it. Link-local addresses, where clouds keep their metadata services, are always refused.
  egress: true
  resources:
    cpu: {min: 50m, default: 100m, max: "16"}
    memory: {min: 128Mi, default: 192Mi, max: 8Gi}
  terminals:
    in: {direction: input, protocol: any, forwarding: true, description: Gateway outputs.}
  properties:
    allowed_networks:
      default: 0.0.0.0/0
      pattern: '[0-9]{1,3}(\.[0-9]{1,3}){3}(/[0-9]{1,2})?( [0-9]{1,3}(\.[0-9]{1,3}){3}(/[0-9]{1,2})?)*'
      description: Addresses and networks that clients may reach, separated by spaces.
    denied_networks:
      default: ""
      pattern: '([0-9]{1,3}(\.[0-9]{1,3}){3}(/[0-9]{1,2})?( |$))*'
      description: Exceptions to allowed_networks.
  volumes:
    boot:
      boot: true
      disposable: true
      size: 1Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
  files:
    /etc/router.nft:
      template: |
        table ip router
        delete table ip router
        table ip router {
          chain names {
            type nat hook prerouting priority dstnat;
            iifname != "eth0" ip daddr {{ terminals.in.address }} meta l4proto { tcp, udp } th dport 53 dnat to $name_server
          }
          chain forward {
            type filter hook forward priority filter; policy drop;
            ct state established,related accept
            oifname != "eth0" drop
            iifname "eth0" drop
            ct status dnat accept
            ip daddr 169.254.0.0/16 reject
            {% for network in properties.denied_networks.split() %}
            ip daddr {{ network }} reject
            {% endfor %}
            {% for network in properties.allowed_networks.split() %}
            ip daddr {{ network }} accept
            {% endfor %}
            reject
          }
          chain leave {
            type nat hook postrouting priority srcnat;
            oifname "eth0" masquerade
          }
        }
  hooks:
    start: |
      name_server=$(awk '$1 == "nameserver" { print $2; exit }' /etc/resolv.conf)
      nft --define "name_server=${name_server:-0.255.255.255}" --file /etc/router.nft
      echo 1 >/proc/sys/net/ipv4/ip_forward
