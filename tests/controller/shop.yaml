apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: balancer}
spec:
  guest: kit
  delivery: live
  terminals:
    in: {direction: input, protocol: http}
    out: {direction: output, protocol: http, mandatory: true}
  volumes:
    boot: {type: instance, boot: true, disposable: true, size: 1Gi, source: {registry: {url: "docker://images.example/lb:1"}}}
  files:
    /etc/backends:
      template: "{% for peer in terminals.out.peers %}{{ peer.address }} {% endfor %}"
  hooks: {start: balance, changed: rebalance}
  readiness: {terminal: in}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: web}
spec:
  guest: kit
  terminals:
    in: {direction: input, protocol: http}
    db: {direction: output, protocol: postgresql, mandatory: true}
  properties:
    title: {type: string, default: Welcome}
    api_key: {type: string, secret: true}
  volumes:
    boot: {type: instance, boot: true, disposable: true, size: 1Gi, source: {registry: {url: "docker://images.example/web:1"}}}
  hooks: {start: serve}
  readiness: {terminal: in}
---
apiVersion: gridwire.io/v1alpha1
kind: ApplianceClass
metadata: {name: database}
spec:
  guest: cloud-init
  terminals:
    in: {direction: input, protocol: postgresql}
  properties:
    password: {type: string, secret: true}
  volumes:
    boot: {type: instance, boot: true, size: 4Gi, source: {registry: {url: "docker://images.example/db:1"}}}
    data: {type: placeholder, mount: /var/lib/db, mandatory: true}
  readiness: {terminal: in}
---
apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: web-tier}
spec:
  terminals:
    in: {direction: input, protocol: http}
    db: {direction: output, protocol: postgresql, mandatory: true}
  properties:
    title: {type: string, default: Welcome}
    api_key: {type: string, secret: true}
  members:
    lb: {class: balancer}
    web:
      class: web
      replicas: 2
      properties: {title: {from: title}, api_key: {from: api_key}}
  connections:
    - {from: in, to: lb.in}
    - {from: lb.out, to: web.in}
    - {from: web.db, to: db}
---
apiVersion: v1
kind: Secret
metadata: {name: shop-keys}
stringData: {api: first-key-7f3a9c}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  volumes:
    orders: {size: 2Gi, filesystem: ext4}
  members:
    front:
      class: web-tier
      startOrder: 2
      properties:
        title: Corner shop
        api_key: {secretKeyRef: {name: shop-keys, key: api}}
    store:
      class: database
      startOrder: 1
      properties: {password: {generate: true}}
      volumes: {data: orders}
  connections:
    - {from: front.db, to: store.in}
  expose:
    www: {to: front.in}
