apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: linux-1.0.0}
spec:
  name: linux
  version: 1.0.0
  description: >-
    Debian 12 with no service of its own, to log in to and to branch from. Wire `net` to a network gateway and
    apt works. It runs /etc/rc.local, if there is one, at each start. Its boot volume is kept when the member goes.
  resources:
    cpu: {min: 50m, default: 100m, max: "64"}
    memory: {min: 128Mi, default: 256Mi, max: 512Gi}
  terminals:
    in: {direction: input, protocol: any, description: Whatever you run here serves on it.}
    out: {direction: output, protocol: any, description: A server that it uses.}
    net: {direction: output, protocol: any, gateway: true, description: The default route and name server.}
  volumes:
    data: {type: placeholder, mount: /srv/data, description: Room for data.}
    boot:
      boot: true
      size: 2Gi
      source: {registry: {url: "docker://registry.example/gridwire/linux:1.0.0"}}
      build: {}
  hooks:
    start: '[ ! -x /etc/rc.local ] || /etc/rc.local'
