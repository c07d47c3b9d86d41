PASSWORD = "correct horse"

SHOP = f"""\
# The shop. Ask Zoë before changing it.
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {{name: shop}}
spec:
  description: >-
    Sells things, and has a description
    that someone wrapped by hand.
  properties:
    db_password: {{secretKeyRef: {{name: shop-db, key: password}}}}
  volumes:
    orders:   {{size: 1Gi}}      # never shrink
  members:
    # In front.
    balancer: {{class: system/balancer}}
    web:
      class: system/web
      standby: no
      properties:
        title: 'Corner shop'   # shown in the tab
        db_password: {{from: db_password}}

    # Behind.
    store:
      class: system/postgresql
      properties: {{password: {{from: db_password}}}}
      volumes: {{data: orders}}
  connections:                      # left to right
    - {{from: balancer.out, to: web.in}}
    - {{from: web.db, to: store.in}}
  expose:
    www: {{to: balancer.in}}
---
apiVersion: v1
kind: Secret
metadata: {{name: shop-db}}
stringData:
  password: {PASSWORD}
"""

SMALL = """\
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: small}
spec:
  members:
    web: {class: system/web, properties: {title: First}}
    spare: {class: system/linux}
"""

TIERS = """\
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: tiers}
spec:
  members:
    sound: {class: tier}
    open: {class: tier}
    web: {class: system/web}
  connections:
    - {from: sound.out, to: web.in}
---
apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: tier}
spec:
  terminals:
    out: {direction: output, protocol: http}
  members:
    lb: {class: system/balancer} # here
  connections:
    - {from: lb.out, to: out}
"""

SEATS = """\
apiVersion: gridwire.io/v1alpha1
kind: Assembly
metadata: {name: seat}
spec:
  members:
    desk: {class: system/linux}
---
apiVersion: gridwire.io/v1alpha1
kind: Application
metadata: {name: seats}
spec:
  members:
    seat: {class: seat, replicas: 3}
    web: {class: system/web}
  expose:
    www: {to: web.in, type: NodePort}
"""
